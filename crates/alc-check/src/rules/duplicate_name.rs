//! A name, a key or a block that is given twice.

use alc_syntax::{Diagnostic, Span};

const CODE: &str = "ERR_DUPLICATE_NAME";

pub(crate) fn twice(what: &str, name: &str, at: Span, first: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("the {what} `{name}` appears twice"))
        .label("again here")
        .related(first, "first here")
        .hint("rename or remove one of them")
}

pub(crate) fn key_twice(key: &str, at: Span, first: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("`{key}` is given twice"))
        .label("again here")
        .related(first, "first here")
        .hint("keep one of them, with all that you need in it")
}
