//! An import or an include that cannot be followed.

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

pub(crate) fn unincludable(path: &str, why: &std::io::Error, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("cannot include `{path}`: {why}"))
        .hint("it takes a text file, by a path relative to the file that holds the `include`")
}

pub(crate) fn computed_include(at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, "`include` takes one path, written in quotes")
        .hint("write `(include \"prompt.md\")`; to read a file during a run, call `read-file`")
}
