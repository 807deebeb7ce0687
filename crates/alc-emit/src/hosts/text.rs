//! Puts the user's text into Python or TypeScript so that it stays text. They escape alike.

use crate::text::{WIDTH, is_hidden, json_lines};

/// Every hidden character is in the basic plane.
pub(super) fn escaped(text: &str, special: &[char]) -> String {
    let spell = |c: char| match c {
        _ if is_hidden(c) => format!("\\u{:04x}", u32::from(c)),
        _ if special.contains(&c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(spell).collect()
}

pub(super) fn literal(text: &str) -> String {
    format!("\"{}\"", escaped(text, &['"', '\\']))
}

/// Literals of one line each, which joined are `json` again.
pub(super) fn json_literals(json: &str) -> Vec<String> {
    json_lines(json).into_iter().map(|line| format!("'{}'", escaped(line, &['\'', '\\']))).collect()
}

/// Lines of words, with an empty one between paragraphs.
pub(super) fn wrapped(text: &str, escape: impl Fn(&str) -> String) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for paragraph in text.split("\n\n").filter(|paragraph| !paragraph.trim().is_empty()) {
        lines.extend((!lines.is_empty()).then(String::new));
        let mut room = 0;
        for word in paragraph.split_whitespace().map(&escape) {
            let width = word.chars().count() + 1;
            match lines.last_mut() {
                Some(line) if width <= room => line.extend([" ", &word]),
                _ => {
                    lines.push(word);
                    room = WIDTH;
                }
            }
            room = room.saturating_sub(width);
        }
    }
    lines
}
