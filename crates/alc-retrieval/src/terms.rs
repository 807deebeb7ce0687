//! Prepares text for SQLite's tokenizer, which parts words only at spaces and punctuation.

/// Whether `c` belongs to a script that is written without spaces, or that joins its particles on.
fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{0E00}'..='\u{0EFF}' | '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}'
        | '\u{AC00}'..='\u{D7AF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}')
}

/// The words of `text`. An unspaced script gives each character and each pair of neighbours, so
/// a word of any length is found with no dictionary. `parseJson` also gives `parse` and `Json`.
pub(crate) fn terms(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let mut word = 0;
        let mut previous = None;
        for (at, c) in run.char_indices() {
            let end = at + c.len_utf8();
            if is_unspaced(c) {
                add_word(&run[word..at], &mut found);
                found.push(&run[at..end]);
                found.extend(previous.map(|start| &run[start..end]));
                word = end;
            }
            previous = is_unspaced(c).then_some(at);
        }
        add_word(&run[word..], &mut found);
    }
    found
}

fn add_word<'a>(word: &'a str, found: &mut Vec<&'a str>) {
    let mut start = 0;
    for (at, pair) in word.as_bytes().windows(2).enumerate() {
        if pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase() {
            found.push(&word[start..=at]);
            start = at + 1;
        }
    }
    found.extend((start > 0).then_some(&word[start..]));
    found.extend((!word.is_empty()).then_some(word));
}

#[cfg(test)]
mod tests {
    use super::terms;

    #[test]
    fn chinese_is_cut_into_characters_and_pairs_and_names_into_their_parts() {
        assert_eq!(terms("用Rust泡茶。"), ["用", "Rust", "泡", "茶", "泡茶"]);
        assert_eq!(terms("parseJson(a_b)"), ["parse", "Json", "parseJson", "a", "b"]);
    }
}
