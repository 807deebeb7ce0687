//! A name, a key or a block that is given twice.

use alc_syntax::{Code, Datum, Diagnostic, Span};

use crate::hash::HashMap;

const CODE: Code = Code::DuplicateName;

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

pub(crate) fn setting_twice(key: &str, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("`:{key}` is given twice"))
}

pub(crate) fn defined_twice(what: &str, again: &Datum, first: Span) -> Diagnostic {
    Diagnostic::new(CODE, again.span, format!("{what} `{}` is defined twice", again.preview()))
        .related(first, "first defined here")
}

pub(crate) fn in_two_loops(node: &Datum) -> Diagnostic {
    Diagnostic::new(CODE, node.span, format!("`{node}` is in a loop already"))
}

/// Adds the name to `seen`, unless it is there already, which is the fault.
pub(crate) fn claim<'a>(
    what: &str,
    name: &'a str,
    at: Span,
    seen: &mut HashMap<&'a str, Span>,
) -> Option<Diagnostic> {
    if let Some(first) = seen.get(name) {
        return Some(twice(what, name, at, *first));
    }
    seen.insert(name, at);
    None
}
