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
