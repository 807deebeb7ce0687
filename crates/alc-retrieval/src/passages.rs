//! Cuts a file into passages, at headings and blank lines where it can.

/// Small embedding models read about this much.
const LARGEST_BYTES: usize = 1000;

#[derive(Debug, Default)]
pub(crate) struct Passage<'a> {
    /// The Markdown heading that it stands under.
    pub(crate) heading: &'a str,
    pub(crate) start_line: usize,
    pub(crate) end_line: usize,
    /// Counts the parts of a line that is too long for one passage; otherwise 0.
    pub(crate) piece: usize,
    pub(crate) text: String,
}

pub(crate) fn cut(text: &str, is_markdown: bool) -> Vec<Passage<'_>> {
    let lines: Vec<&str> = text.lines().collect();
    let mut fenced = false;
    let headings: Vec<bool> = lines
        .iter()
        .map(|line| {
            fenced ^= line.trim_start().starts_with("```");
            is_markdown
                && !fenced
                && line.starts_with('#')
                && line.trim_start_matches('#').starts_with(' ')
        })
        .collect();
    let is_blank = |at: &usize| lines[*at].trim().is_empty();
    let (mut passages, mut heading, mut start) = (Vec::new(), "", 0);
    while let Some(first) = (start..lines.len()).find(|at| !is_blank(at)) {
        if headings[first] {
            heading = lines[first];
        }
        let mut size = lines[first].len();
        let full = (first + 1..lines.len()).find(|at| {
            size += lines[*at].len() + 1;
            headings[*at] || size > LARGEST_BYTES
        });
        start = match full {
            // The line after a heading stays with it.
            Some(at) if !headings[at] => (first + 2..=at).rfind(is_blank).unwrap_or(at),
            other => other.unwrap_or(lines.len()),
        };
        let last = (first..start).rfind(|at| !is_blank(at)).unwrap_or(first);
        let whole = lines[first..=last].join("\n");
        let (mut rest, mut piece) = (whole.as_str(), usize::from(whole.len() > LARGEST_BYTES));
        while !rest.is_empty() {
            let mut end = rest.floor_char_boundary(LARGEST_BYTES);
            if end < rest.len() {
                end = rest[..end].rfind(' ').map_or(end, |space| space + 1);
            }
            let text = rest[..end].to_owned();
            passages.push(Passage {
                heading,
                start_line: first + 1,
                end_line: last + 1,
                piece,
                text,
            });
            (rest, piece) = (&rest[end..], piece + 1);
        }
    }
    passages
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passages_hold_all_of_any_text_and_stand_on_the_lines_that_they_name() {
        let mut random = fastrand::Rng::with_seed(5);
        let parts = ["\n", "\n\n", "\r\n", "# h", "```", " ", "word ", "汉字", &"长".repeat(200)];
        for _ in 0..300 {
            let text: String =
                (0..random.usize(..80)).map(|_| parts[random.usize(..parts.len())]).collect();
            let passages = cut(&text, random.bool());
            let solid = |text: &str| text.replace(char::is_whitespace, "");
            let joined: String = passages.iter().map(|passage| solid(&passage.text)).collect();
            assert_eq!(joined, solid(&text));
            let lines: Vec<&str> = text.lines().collect();
            for passage in passages {
                assert!(passage.text.len() <= LARGEST_BYTES);
                let named = lines[passage.start_line - 1..passage.end_line].join("\n");
                assert!(
                    named == passage.text || passage.piece > 0 && named.contains(&passage.text)
                );
            }
        }
    }
}
