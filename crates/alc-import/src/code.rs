//! Generated `.al` text that remembers which part of the YAML each piece came from.
//!
//! Pieces are plain strings, and [`at`] brackets one with marks. The marks are control characters,
//! which the functions that quote the author's text never let through.

use std::fmt::Write;
use std::sync::Arc;

use alc_syntax::{Datum, FileId, Kind, Sources, Span};

const OPEN: char = '\u{1}';
const BODY: char = '\u{2}';
const CLOSE: char = '\u{3}';

pub(crate) fn at(span: Span, code: impl std::fmt::Display) -> String {
    format!("{OPEN}{} {} {}{BODY}{code}{CLOSE}", span.file.0, span.start, span.end)
}

pub(crate) fn string(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            _ if c.is_control() => drop(write!(quoted, "\\u{{{:x}}}", u32::from(c))),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

/// Several lines become a here-string, which ends its own line.
pub(crate) fn prose(text: &str) -> String {
    let text = text.trim_end();
    let is_plain = !text.contains(|c: char| c.is_control() && !"\n\t".contains(c));
    match is_plain && text.contains('\n') && !text.lines().any(|line| line.trim_end() == "END") {
        true => format!("#<<END\n{text}\nEND\n"),
        false => string(text),
    }
}

pub(crate) fn name(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    if is_plain && alc_syntax::is_symbol_name(text) { text.to_owned() } else { string(text) }
}

/// `(head a b …)` with an item on each line, or nothing if there are no items.
pub(crate) fn block(head: &str, items: impl IntoIterator<Item = String>) -> Option<String> {
    let mut lines = items.into_iter();
    let mut code = format!("({head} {}", lines.next()?);
    for line in lines {
        let ends_line = code.trim_end_matches(CLOSE).ends_with('\n');
        code.extend([if ends_line { "" } else { "\n" }, &line]);
    }
    Some(code + ")")
}

/// A configuration, as `.al`.
#[derive(Debug)]
pub struct Translation {
    text: String,
    /// From each offset to the next, the text stands for this span.
    origins: Vec<(u32, Span)>,
}

impl Translation {
    pub(crate) fn new(marked: &str, whole: Span) -> Translation {
        let (mut text, mut open, mut origins) = (String::new(), vec![whole], vec![(0, whole)]);
        for piece in marked.split_inclusive([OPEN, BODY, CLOSE]) {
            if let Some(numbers) = piece.strip_suffix(BODY) {
                let mut numbers = numbers.split(' ').flat_map(str::parse);
                let [file, start, end] = [(); 3].map(|()| numbers.next().unwrap_or_default());
                let span = Span { file: FileId(file), start, end, ..Span::default() };
                // A default has no place of its own.
                open.push(if span == Span::default() { open[open.len() - 1] } else { span });
            } else {
                text.push_str(piece.trim_end_matches([OPEN, CLOSE]));
                open.truncate(open.len() - usize::from(piece.ends_with(CLOSE)));
            }
            origins.push((text.len() as u32, open[open.len() - 1]));
        }
        Translation { text, origins }
    }

    /// The source, laid out as `alc fmt` would.
    pub fn source(&self) -> String {
        let mut sources = Sources::default();
        let file = sources.add("", &*self.text);
        alc_syntax::format(&sources, file).unwrap_or_else(|_| self.text.clone())
    }

    /// What reading the source gives, but with spans that point into the YAML.
    pub fn read(&self) -> alc_syntax::Tree {
        let mut sources = Sources::default();
        let file = sources.add("", &*self.text);
        let mut tree = alc_syntax::read(&sources, file);
        tree.comments.clear();
        tree.data = tree.data.iter().map(|datum| self.moved(datum)).collect();
        for diagnostic in &mut tree.diagnostics {
            let span = self.origin(diagnostic.primary.span);
            *diagnostic = alc_syntax::Diagnostic::new(diagnostic.code, span, &diagnostic.message);
        }
        tree
    }

    fn origin(&self, span: Span) -> Span {
        self.origins[self.origins.partition_point(|origin| origin.0 <= span.start) - 1].1
    }

    fn moved(&self, datum: &Datum) -> Datum {
        let kind = match &datum.kind {
            Kind::List(items) => Kind::List(items.iter().map(|item| self.moved(item)).collect()),
            Kind::Quote(quoted) => Kind::Quote(Arc::new(self.moved(quoted))),
            atom => atom.clone(),
        };
        Datum { kind, span: self.origin(datum.span) }
    }
}
