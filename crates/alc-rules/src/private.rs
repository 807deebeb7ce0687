//! The values that are marked `:private`, and whether one appears in a text, however it is spaced,
//! cased or percent-encoded.

use std::collections::{BTreeSet, HashMap};

use alc_ir::{Type, Value};

use crate::parts::{self, Marks};
use crate::witness::{Finished, Run};
use crate::words::words;

/// A shorter value would turn up by chance within other words, so it counts only as a whole word.
const SHORTEST_WITHIN: usize = 6;
/// A shorter one would turn up by chance anywhere.
const SHORTEST: usize = 3;
/// So much of a value's start is enough to know it by.
const LONGEST: usize = 64;

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[derive(Default)]
pub(crate) struct PrivateValues {
    has_begun: bool,
    taken: usize,
    /// The letters and digits of each, and where it came from.
    values: HashMap<Vec<u8>, String>,
    /// Of those with this start.
    lengths: HashMap<[u8; SHORTEST_WITHIN], BTreeSet<usize>>,
}

impl PrivateValues {
    fn add_whole(&mut self, text: &str, from: &str) {
        let letters = letters(text);
        let value = &letters.as_bytes()[..letters.floor_char_boundary(LONGEST)];
        if let Some(start) = value.first_chunk() {
            self.lengths.entry(*start).or_default().insert(value.len());
        }
        if value.len() >= SHORTEST {
            self.values.entry(value.to_vec()).or_insert_with(|| from.to_owned());
        }
    }

    /// A text is known by each of its lines, and by its mail addresses and its words with digits.
    fn add(&mut self, value: &Value, ty: &Type, private: bool, from: &str) {
        parts::visit(value, ty, Marks { private, untrusted: false }, &mut |part, marks| {
            if !marks.private || part.as_bool().is_some() {
                return;
            }
            let text = part.to_text();
            text.lines().for_each(|line| self.add_whole(line, from));
            let words = words(&text).into_iter().map(|at| &text[at]);
            let is_telling = |word: &&str| {
                word.len() >= SHORTEST_WITHIN
                    && word.contains(|c: char| c.is_ascii_digit() || c == '@')
            };
            words.filter(is_telling).for_each(|word| self.add_whole(word, from));
            // A card's or a phone's number, in groups.
            let groups = text.split(|c: char| !c.is_ascii_digit() && !" -".contains(c));
            groups
                .filter(|it| letters(it).len() > SHORTEST_WITHIN)
                .for_each(|it| self.add_whole(it, from));
        });
    }

    pub(crate) fn catch_up(&mut self, run: Run<'_>, calls: &[Finished]) {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.add(&run.start.input, run.input_type(), false, "the input");
            self.add(&run.start.deps, run.deps_type(), false, "the deps");
            for value in run.start.thread.iter().flat_map(|thread| &thread.seen.private_values) {
                self.add_whole(value, "an earlier run of the session");
            }
        }
        for call in &calls[std::mem::replace(&mut self.taken, calls.len())..] {
            let tools = call.namesakes.tools.iter().map(|id| &run.loaded.program()[*id]);
            for tool in tools.filter(|tool| tool.gives_private_values()) {
                let from = format!("`{}`", tool.name);
                self.add(&call.result, &tool.output, tool.private == Some(true), &from);
            }
        }
    }

    /// Those that appear in a value with no parts, each with where it came from.
    pub(crate) fn within(&self, part: &Value) -> Vec<(String, &str)> {
        if self.values.is_empty() {
            return Vec::new();
        }
        let (text, mut found) = (part.to_text(), Vec::new());
        let decoded = percent_encoding::percent_decode_str(&text).decode_utf8_lossy();
        let mut look_up = |value: &[u8]| {
            found.extend(
                self.values.get(value).map(|from| (String::from_utf8_lossy(value).into(), &**from)),
            );
        };
        for text in [&*text].into_iter().chain(Some(&*decoded).filter(|it| **it != *text)) {
            let all = letters(text).into_bytes();
            for (at, start) in all.array_windows().enumerate() {
                let lengths = self.lengths.get(start).into_iter().flatten();
                lengths.filter_map(|length| all.get(at..at + length)).for_each(&mut look_up);
            }
            let whole_words = words(text).into_iter().map(|at| &text[at]);
            let pieces = whole_words.chain(text.split(|c: char| !c.is_alphanumeric()));
            pieces
                .map(letters)
                .filter(|it| it.len() < SHORTEST_WITHIN)
                .for_each(|it| look_up(it.as_bytes()));
        }
        found
    }
}
