//! A name that nothing defines.

use alc_syntax::{Code, Diagnostic, Span};

const CODE: Code = Code::UnknownName;

pub(crate) fn unknown(what: &str, name: &str, at: Span, meant: Option<&str>) -> Diagnostic {
    let diagnostic =
        Diagnostic::new(CODE, at, format!("there is no {what} `{name}`")).label("not defined");
    match meant {
        Some(meant) => diagnostic.hint(format!("did you mean `{meant}`?")).fix(at, meant),
        None => diagnostic,
    }
}

pub(crate) fn nothing_named(what: &str, name: &str, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("there is no {what} named `{name}`"))
}

pub(crate) fn topology(name: &str, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("`{name}` is no topology"))
}
