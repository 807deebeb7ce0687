//! Tells a marker that a model wrote from one that it quoted.

/// Where the first of `markers` stands outside fences, backticks and JSON's strings, among the
/// places that `counts` allows.
pub(crate) fn find_unquoted(
    text: &str,
    markers: &[&str],
    counts: impl Fn(usize) -> bool,
) -> Option<usize> {
    if !markers.iter().any(|marker| text.contains(marker)) {
        return None;
    }
    let (mut in_fence, mut in_ticks, mut in_string, mut is_escaped) = (false, false, false, false);
    // Prose may leave a quote open, so one counts only within brackets, or at the very start.
    let mut depth = usize::from(text.trim_start().starts_with('"'));
    let bytes = text.as_bytes();
    for (at, byte) in bytes.iter().enumerate() {
        let is_marker = || markers.iter().any(|marker| bytes[at..].starts_with(marker.as_bytes()));
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' if in_string => is_escaped = true,
            _ if in_string => in_string = *byte != b'"',
            b'`' if bytes[at..].starts_with(b"```") && !bytes[..at].ends_with(b"`") => {
                in_fence = !in_fence;
            }
            b'`' => in_ticks = !in_ticks,
            b'\n' => in_ticks = false,
            _ if in_fence || in_ticks => {}
            _ if is_marker() && counts(at) => return Some(at),
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            b'"' => in_string = depth > 0,
            _ => {}
        }
    }
    None
}

pub(crate) fn starts_a_line(text: &str, at: usize) -> bool {
    text[..at].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n')
}
