//! Texts in which a value may stand whole. A search costs no more as they grow.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::Arc;

use alc_ir::{Digits, Value};

use crate::words::{normal, without_scheme, words};

struct Text {
    whole: Arc<str>,
    words: Vec<Range<usize>>,
    /// The arguments of the call that gave it, in lower case.
    given: Arc<str>,
}

#[derive(Default)]
pub(crate) struct Corpus {
    texts: Vec<Text>,
    /// By the hash of a [`Key`]: a text, and a word of it.
    places: HashMap<u64, Vec<(u32, u32)>>,
    hasher: RandomState,
}

#[derive(Hash)]
enum Key<'a> {
    Word(&'a str),
    Number(&'a str),
    /// All of a text that has no word, such as `*`.
    Marks(&'a str),
}

/// One spelling for `1,200.50` and `1200.5`.
fn number(word: &str) -> Option<String> {
    let unsigned = word.strip_prefix('-').unwrap_or(word);
    let is_plain = unsigned.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let is_grouped =
        || whole.split(',').skip(1).all(|group| group.len() == 3) && !fraction.contains(',');
    let digits = (is_plain && is_grouped()).then(|| Digits::parse(&word.replace(',', "")))??;
    Some(digits.trimmed().to_string())
}

impl Corpus {
    /// `value` has no parts. Nothing that is in `given` will be found in it.
    pub(crate) fn add(&mut self, value: &Value, given: &Arc<str>) {
        let whole: Arc<str> = match value {
            Value::Str(text) => text.clone(),
            _ => value.digits().map_or_else(|| value.to_text(), |it| it.to_string()).into(),
        };
        let (words, text) = (words(&whole), self.texts.len() as u32);
        let mut note = |key: Key, word: usize| {
            self.places.entry(self.hasher.hash_one(key)).or_default().push((text, word as u32));
        };
        for (index, word) in words.iter().map(|at| &whole[at.clone()]).enumerate() {
            note(Key::Word(&normal(word)), index);
            number(word).iter().for_each(|number| note(Key::Number(number), index));
        }
        if words.is_empty() {
            note(Key::Marks(&whole), 0);
        }
        self.texts.push(Text { whole, words, given: given.clone() });
    }

    fn places(&self, key: Key) -> &[(u32, u32)] {
        self.places.get(&self.hasher.hash_one(key)).map_or(&[], Vec::as_slice)
    }

    /// The texts at these places that do not merely repeat `sought` from their call.
    fn at<'a>(
        &'a self,
        places: &'a [(u32, u32)],
        sought: &str,
    ) -> impl Iterator<Item = (&'a Text, usize)> {
        let sought = normal(sought).to_lowercase();
        let found =
            places.iter().rev().map(|(text, word)| (&self.texts[*text as usize], *word as usize));
        found.filter(move |(text, _)| text.given.is_empty() || !text.given.contains(&sought))
    }

    /// Whether a value with no parts stands whole in one of the texts.
    pub(crate) fn holds(&self, value: &Value) -> bool {
        let Some(digits) = value.digits() else { return self.holds_text(&value.to_text()) };
        let sought = digits.trimmed().to_string();
        let places = self.places(Key::Number(&sought));
        let is_it = |word: &str| number(word).is_some_and(|own| own == sought);
        places.iter().rev().any(|(text, word)| {
            let text = &self.texts[*text as usize];
            let was_given = || words(&text.given).into_iter().any(|at| is_it(&text.given[at]));
            text.word(*word as usize).is_some_and(is_it) && !was_given()
        })
    }

    pub(crate) fn holds_text(&self, sought: &str) -> bool {
        let sought = sought.trim();
        let sought = without_scheme(sought)
            .filter(|rest| rest.contains('@') && !rest.contains('/'))
            .unwrap_or(sought);
        let own = Text { whole: sought.into(), words: words(sought), given: Arc::default() };
        let of_word =
            |index| (self.places(Key::Word(&normal(own.word(index).unwrap_or("")))), index);
        match (0..own.words.len()).map(of_word).min_by_key(|rarest| rarest.0.len()) {
            None => {
                self.at(self.places(Key::Marks(sought)), sought).any(|it| *it.0.whole == *sought)
            }
            Some((places, index)) => self.at(places, sought).any(|(text, word)| {
                word.checked_sub(index).is_some_and(|first| text.has(&own, first))
            }),
        }
    }
}

impl Text {
    fn word(&self, index: usize) -> Option<&str> {
        self.words.get(index).map(|at| &self.whole[at.clone()])
    }

    /// What comes before a word, since the last. The one past the last word is the text's end.
    fn gap(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |last| self.words[last].end);
        &self.whole[start..self.words.get(index).map_or(self.whole.len(), |word| word.start)]
    }

    /// Whether all of `part` is here, from the word `first` on. Marks count too, or they could
    /// carry a message.
    fn has(&self, part: &Text, first: usize) -> bool {
        let count = part.words.len();
        let is_same_word =
            |index| part.word(index).map(normal) == self.word(first + index).map(normal);
        let is_same_gap = |index| {
            let (own, theirs) = (self.gap(first + index), part.gap(index));
            own.is_empty() == theirs.is_empty()
                && own.split_whitespace().eq(theirs.split_whitespace())
        };
        (0..count).all(is_same_word)
            && (1..count).all(is_same_gap)
            && self.gap(first).ends_with(part.gap(0))
            && self.gap(first + count).starts_with(part.gap(count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(text: &str, given: &str) -> Corpus {
        let mut corpus = Corpus::default();
        corpus.add(&text.into(), &given.into());
        corpus
    }

    #[test]
    fn a_value_stands_as_whole_words() {
        let corpus = of(
            "Mail dan@X.example and o'neil@x.example, see www.x.example/Docs (Le Petit\n Bistro). 请给张三",
            "",
        );
        for whole in [
            "dan@x.example",
            "mailto:dan@x.EXAMPLE",
            "HTTPS://WWW.x.example/Docs",
            "Le Petit Bistro",
            "张三",
            "(Le",
        ] {
            assert!(corpus.holds_text(whole), "{whole}");
        }
        for part in [
            "an@x.example",
            "neil@x.example",
            "Dan@x.example",
            "x.example",
            "dan@x.exam",
            "www.x.example",
            "www.x.example/docs",
            "www.x.example/Docs/secret",
            "ftp://www.x.example/Docs",
            "Petit; Bistro",
            "Le Bistro",
            "dan@x.example;;",
            "",
            "*",
            "张 三",
        ] {
            assert!(!corpus.holds_text(part), "{part}");
        }
    }

    #[test]
    fn a_number_stands_however_it_is_written() {
        let corpus = of("Send $1,200.50 for order 007, on 2027-01-03; items 4,5", "");
        let holds = |json| corpus.holds(&Value::from_json(json).unwrap());
        assert_eq!(["1200.5", "7", "\"007\""].map(holds), [true; 3]);
        assert_eq!(["200.5", "1200", "2027", "45", "-7", "\"7\""].map(holds), [false; 6]);
    }

    #[test]
    fn what_a_call_was_given_is_not_found_in_its_result() {
        let corpus = of("Nobody is eve@x.example, 12. Try dan@x.example, 2", "<eve@x.example>\n12");
        assert!(corpus.holds_text("dan@x.example") && corpus.holds(&Value::Int(2)));
        assert!(!corpus.holds_text("eve@X.example") && !corpus.holds(&Value::Int(12)));
    }
}
