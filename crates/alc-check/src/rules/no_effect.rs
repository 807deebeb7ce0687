//! A setting that is read and checked, but changes nothing.

use alc_syntax::{Diagnostic, Span};

pub(super) const CODE: &str = "WARN_NO_EFFECT";

pub(crate) fn later(at: Span, what: &str) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("{what} has no effect in this release of alc"))
        .label("this is ignored")
}

pub(crate) fn here(at: Span, what: &str, why: &str) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("{what} has no effect here")).label(why)
}
