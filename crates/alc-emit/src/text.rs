//! Puts the user's text into Rust source so that it stays text: in literals, and in comments.

use std::fmt::Write;

/// What fits on a line after the deepest indentation.
pub(crate) const WIDTH: usize = 84;

/// rustc or clippy refuses these in source, or they would hide what a line says.
pub(crate) fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{feff}')
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
}

fn escaped(text: &str, special: &[char]) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) {
            let _ = write!(out, "{}", c.escape_unicode());
        } else {
            out.extend(special.contains(&c).then_some('\\'));
            out.push(c);
        }
    }
    out
}

/// Not `{:?}`, whose escapes change with the Unicode tables of the Rust that built alc.
pub(crate) fn literal(text: &str) -> String {
    format!("\"{}\"", escaped(text, &['"', '\\']))
}

/// Literals of one line each, which `concat!` joins to `json` again.
pub(crate) fn json_literals(json: &str) -> Vec<String> {
    let literals = json_lines(json).into_iter().map(|line| {
        let fits_raw = !line.contains("\"#") && !line.contains(is_hidden);
        if fits_raw { format!("r#\"{line}\"#") } else { literal(line) }
    });
    literals.collect()
}

/// `json` in pieces that each fit on a line.
pub(crate) fn json_lines(mut json: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    while !json.is_empty() {
        let end = match json.char_indices().nth(WIDTH) {
            Some((limit, _)) => json[..limit].rfind([',', ' ']).map_or(limit, |gap| gap + 1),
            None => json.len(),
        };
        let (line, rest) = json.split_at(end);
        lines.push(line);
        json = rest;
    }
    lines
}

/// Text for a `//` comment.
pub(crate) fn one_line(text: &str) -> String {
    escaped(text, &[])
}

/// The lines of a doc comment. Markdown sees only paragraphs in them, so none is run as a doctest.
pub(crate) fn doc_comment(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for paragraph in text.split("\n\n").filter(|paragraph| !paragraph.trim().is_empty()) {
        lines.extend((!lines.is_empty()).then(|| "///".into()));
        let mut room = 0;
        for word in paragraph.split_whitespace() {
            let word = escaped(word, &['\\', '[', ']', '<']);
            let width = word.chars().count() + 1;
            match lines.last_mut() {
                Some(line) if width <= room => line.extend([" ", &word]),
                _ => {
                    lines.push(format!("/// {}", opening_no_block(word)));
                    room = WIDTH;
                }
            }
            room = room.saturating_sub(width);
        }
    }
    lines
}

/// The first word of a line could open a list, a quote, a heading, a rule, a table or a fence.
fn opening_no_block(mut word: String) -> String {
    let rest = word.trim_start_matches(|c: char| c.is_ascii_digit());
    if word.starts_with(['-', '+', '*', '>', '#', '=', '_', '|', '~', ':'])
        || word.starts_with("```")
    {
        word.insert(0, '\\');
    } else if rest == "." || rest == ")" {
        word.insert(word.len() - 1, '\\');
    }
    word
}
