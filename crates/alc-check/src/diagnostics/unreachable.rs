//! Code that can never run.

use alc_syntax::{Code, Diagnostic, Span};

pub(crate) fn after(at: Span, cause: Span, why: &str) -> Diagnostic {
    Diagnostic::new(Code::Unreachable, at, "this can never run")
        .label("it is never reached")
        .related(cause, why)
        .hint("remove it, or move it earlier")
}

pub(crate) fn edge(at: Span) -> Diagnostic {
    Diagnostic::new(Code::Unreachable, at, "an earlier edge with no `:when` is taken instead")
}

pub(crate) fn node(entry: &str, name: &str, at: Span) -> Diagnostic {
    Diagnostic::new(Code::Unreachable, at, format!("no edge leads from `{entry}` to `{name}`"))
}

pub(crate) fn step(name: &str, at: Span) -> Diagnostic {
    Diagnostic::new(Code::Unreachable, at, format!("no step leads to `{name}`"))
}
