//! Code that can never run.

use alc_syntax::{Diagnostic, Span};

pub(crate) fn after(at: Span, cause: Span, why: &str) -> Diagnostic {
    Diagnostic::new("WARN_UNREACHABLE", at, "this can never run")
        .label("it is never reached")
        .related(cause, why)
        .hint("remove it, or move it earlier")
}
