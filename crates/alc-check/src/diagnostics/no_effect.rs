//! A setting that is read and checked, but changes nothing.

use alc_syntax::{Code, Diagnostic, Span};

pub(super) const CODE: Code = Code::NoEffect;

pub(crate) fn here(at: Span, what: &str, why: &str) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("{what} has no effect here")).label(why)
}

/// `why` is the whole message.
pub(crate) fn ignored(at: Span, why: impl Into<String>) -> Diagnostic {
    Diagnostic::new(CODE, at, why)
}

/// Each operation with its cause.
pub(crate) fn operations_left_out(
    left_out: &[(&str, &alc_openapi::Cause)],
    at: Span,
) -> Diagnostic {
    let mut by_cause = std::collections::BTreeMap::<String, Vec<&str>>::new();
    for (name, cause) in left_out {
        by_cause.entry(cause.to_string()).or_default().push(name);
    }
    let message = match left_out.len() {
        1 => "1 operation cannot be a tool, and is left out".to_owned(),
        count => format!("{count} operations cannot be tools, and are left out"),
    };
    let causes = by_cause.iter().map(|(cause, names)| format!("`{}`: {cause}", names.join("`, `")));
    causes
        .fold(Diagnostic::new(CODE, at, message), Diagnostic::hint)
        .hint("list them in `:except`, or list what you need in `:only`")
}
