//! A setting that is read and checked, but changes nothing.

use alc_syntax::{Diagnostic, Span};

pub(super) const CODE: &str = "WARN_NO_EFFECT";

pub(crate) fn here(at: Span, what: &str, why: &str) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("{what} has no effect here")).label(why)
}
