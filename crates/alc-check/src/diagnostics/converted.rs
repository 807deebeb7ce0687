//! A value of an older workflow's step that arrives as its JSON.

use alc_syntax::{Code, Datum, Diagnostic, Span};

pub(crate) fn to_json(path: &str, tool: &str, key: &Datum, at: Span) -> Diagnostic {
    Diagnostic::new(
        Code::Converted,
        at,
        format!("`{path}` is not text, so `{tool}` gets its JSON as `{key}`"),
    )
    .hint("name a field that is a string, if its JSON is not what you mean")
}
