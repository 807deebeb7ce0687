//! Names that a program can write, and that a model's API takes.

use std::collections::HashSet;

/// `text`, with one `joint` for each stretch of characters that no name may hold.
pub(crate) fn plain(text: &str, joint: char) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-'));
    let name = Vec::from_iter(words.filter(|it| !it.is_empty())).join(&joint.to_string());
    // Or it could be read as a number.
    if name.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        name
    } else {
        format!("_{name}")
    }
}

/// Takes `name`, with a number after it if it is taken.
pub(crate) fn unused(mut name: String, joint: char, taken: &mut HashSet<String>) -> String {
    if taken.contains(&name) && !taken.contains(&format!("{name}{joint}2")) {
        name += &format!("{joint}2");
    }
    while taken.contains(&name) {
        name += &format!("{joint}{}", taken.len());
    }
    taken.insert(name.clone());
    name
}
