//! An import that cannot be followed.

use alc_syntax::{Code, Diagnostic, Span};

const CODE: Code = Code::Import;

pub(crate) fn misplaced(at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, "`import` must be written at the top level of a file")
}

pub(crate) fn cycle(files: &[&str], at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("these files import each other: {}", files.join(" → ")))
        .hint("move what they share to a file of its own")
}

pub(crate) fn unreadable(path: &str, why: &std::io::Error, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("cannot read `{path}`: {why}"))
        .hint("the path is relative to the file that holds the import")
}
