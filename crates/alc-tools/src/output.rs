//! Turns a stream of any length into a result: redacted first, then cut.

use std::collections::VecDeque;

use alc_ir::{Type, Value};
use alc_ports::{Failure, Redactor};

use crate::room::{MAX_JSON_BYTES, Room, is_text, too_much_json};

/// How much of a program's or a server's complaint goes into an error or a verdict.
pub const DETAIL_BYTES: usize = 2_000;
/// Room for the note that says where text was cut.
pub const NOTE_BYTES: usize = 100;

/// The two ends of a stream, in bounded memory.
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    /// The most that each end holds.
    keep: usize,
    total: usize,
}

impl Capture {
    /// It can give `cap` bytes from either end, and see past them to the end of any secret.
    pub fn new(cap: usize, redactor: &Redactor) -> Capture {
        Capture {
            head: Vec::new(),
            tail: VecDeque::new(),
            keep: cap + redactor.longest(),
            total: 0,
        }
    }

    /// Large enough for [`Capture::decode`].
    pub fn for_type(ty: &Type, cap: usize, redactor: &Redactor) -> Capture {
        Capture::new(if is_text(ty) { cap } else { cap.max(MAX_JSON_BYTES / 2) }, redactor)
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.total = self.total.saturating_add(bytes.len());
        let (head, rest) = bytes.split_at(bytes.len().min(self.keep - self.head.len()));
        self.head.extend(head);
        self.tail.extend(rest);
        self.tail.drain(..self.tail.len().saturating_sub(self.keep));
    }

    pub fn total(&self) -> usize {
        self.total
    }

    pub fn drop_last_newline(&mut self) {
        for end in [b'\n', b'\r'] {
            if self.tail.back().or(self.head.last()) != Some(&end) {
                return;
            }
            self.tail.pop_back().or_else(|| self.head.pop());
            self.total -= 1;
        }
    }

    fn whole(&self) -> Option<Vec<u8>> {
        let is_whole = self.total == self.head.len() + self.tail.len();
        is_whole.then(|| self.head.iter().chain(&self.tail).copied().collect())
    }

    /// The two redacted ends, and the bytes between them; or all of it as the first, and none.
    fn ends(&self, redactor: &Redactor) -> (String, String, usize) {
        if let Some(whole) = self.whole() {
            return (redact_between(redactor, &[], &whole, &[]), String::new(), 0);
        }
        let tail = Vec::from(self.tail.clone());
        let (head, after) = self.head.split_at(self.head.len() - redactor.longest());
        let (before, tail) = tail.split_at(redactor.longest().min(tail.len()));
        let between = self.total - head.len() - tail.len();
        (
            redact_between(redactor, &[], head, after),
            redact_between(redactor, before, tail, &[]),
            between,
        )
    }

    /// At most `cap` bytes: all of it, or its start and its end around a note.
    pub fn text(&self, cap: usize, redactor: &Redactor) -> String {
        let (head, tail, between) = self.ends(redactor);
        if between == 0 {
            cut(&head, cap)
        } else {
            join(&head, &tail, head.len() + between + tail.len(), cap)
        }
    }

    /// The last words, for an error or a verdict.
    pub fn end(&self, redactor: &Redactor) -> String {
        let (head, tail, between) = self.ends(redactor);
        let text = if between == 0 { head.trim() } else { tail.trim() };
        let end = last_bytes(text, DETAIL_BYTES);
        if between == 0 && end.len() == text.len() { end.to_owned() } else { format!("…{end}") }
    }

    /// Whether what was kept holds bytes that are not UTF-8.
    pub fn is_garbled(&self) -> bool {
        match self.whole() {
            Some(whole) => str::from_utf8(&whole).is_err(),
            None => str::from_utf8(&self.head).is_err_and(|error| error.error_len().is_some()),
        }
    }

    /// The stream as a value of the type. The runtime checks that it fits.
    pub fn decode(&self, ty: &Type, room: Room, redactor: &Redactor) -> Result<Value, Failure> {
        match (self.whole(), ty.present()) {
            (Some(whole), _) => room.value(&whole, encoding_rs::UTF_8, ty, redactor),
            (None, Type::String | Type::Any | Type::Enum { .. }) => {
                room.admit(self.total)?;
                let note = room.garbled(self.is_garbled())?;
                Ok((self.text(room.bytes.saturating_sub(note.len()), redactor) + note).into())
            }
            (None, _) => Err(too_much_json()),
        }
    }
}

/// Redacts `text`, and any secret that runs into it from the bytes before or after it.
pub fn redact_between(redactor: &Redactor, before: &[u8], text: &[u8], after: &[u8]) -> String {
    let redact = |bytes: &[u8]| redactor.text(&String::from_utf8_lossy(bytes)).into_owned();
    let all = redact(&[before, text, after].concat());
    // Each side reads the same alone as in the whole, up to a secret that crosses its edge.
    let start = shared(all.chars(), redact(before).chars());
    let end = all.len() - shared(all.chars().rev(), redact(after).chars().rev());
    all.get(start..end).unwrap_or_default().to_owned()
}

fn shared(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|pair| pair.0.len_utf8()).sum()
}

/// Cuts the middle from text that is already redacted.
pub fn cut(text: &str, cap: usize) -> String {
    if text.len() <= cap { text.to_owned() } else { join(text, text, text.len(), cap) }
}

fn join(head: &str, tail: &str, total: usize, cap: usize) -> String {
    let note = |bytes| format!("\n[{bytes} bytes cut here]\n");
    let half = cap.saturating_sub(note(total).len()) / 2;
    let (head, tail) = (first_bytes(head, half), last_bytes(tail, half));
    let text = format!("{head}{}{tail}", note(total - head.len() - tail.len()));
    first_bytes(&text, cap).to_owned()
}

pub fn first_bytes(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

fn last_bytes(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}
