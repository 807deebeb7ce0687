//! Finds a character of a long string by its number, without reading all that come before it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

/// The characters between two marks. A string of fewer bytes is just read.
const STRIDE: usize = 1024;
const MOST_KEPT: usize = 8;

struct Marked {
    text: Arc<str>,
    /// Where every `STRIDE`th character starts.
    marks: Vec<usize>,
    chars: usize,
}

/// The long strings that were last measured or cut.
#[derive(Default)]
pub struct Texts(Mutex<VecDeque<Marked>>);

/// Where the character with this number starts, or else the end.
fn start_of(text: &str, number: usize) -> usize {
    let mut chars = text.chars();
    number.checked_sub(1).map(|skipped| chars.nth(skipped));
    text.len() - chars.as_str().len()
}

impl Marked {
    fn new(text: &Arc<str>) -> Marked {
        let next =
            |at: &usize| Some(at + start_of(&text[*at..], STRIDE)).filter(|at| *at < text.len());
        let marks = std::iter::successors(Some(0), next).collect();
        Marked { text: text.clone(), marks, chars: text.chars().count() }
    }

    fn start_of(&self, number: usize) -> usize {
        let mark = self.marks.get(number / STRIDE);
        mark.map_or(self.text.len(), |at| at + start_of(&self.text[*at..], number % STRIDE))
    }
}

impl Texts {
    fn with<T>(&self, text: &Arc<str>, read: impl FnOnce(&Marked) -> T) -> T {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = kept.iter().position(|marked| Arc::ptr_eq(&marked.text, text));
        let marked = found.and_then(|at| kept.remove(at)).unwrap_or_else(|| Marked::new(text));
        let result = read(&marked);
        kept.push_front(marked);
        kept.truncate(MOST_KEPT);
        result
    }

    /// How many bytes must be read to find a place in it.
    pub(super) fn unread(&self, text: &Arc<str>) -> usize {
        let kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if kept.iter().any(|marked| Arc::ptr_eq(&marked.text, text)) { STRIDE } else { text.len() }
    }

    pub(super) fn length(&self, text: &Arc<str>) -> usize {
        if text.len() < STRIDE { text.chars().count() } else { self.with(text, |it| it.chars) }
    }

    /// The characters from `start` to `end`, as far as it has them.
    pub(super) fn between<'a>(&self, text: &'a Arc<str>, start: usize, end: usize) -> &'a str {
        let [from, to] = match text.len().min(end) {
            ..STRIDE => [start.min(end), end].map(|number| start_of(text, number)),
            _ => self.with(text, |marked| [start.min(end), end].map(|it| marked.start_of(it))),
        };
        &text[from..to]
    }
}
