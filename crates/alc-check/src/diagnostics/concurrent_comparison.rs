//! A value that depends on which branch ran first.

use alc_syntax::{Code, Diagnostic, Span};

const CODE: Code = Code::ConcurrentComparison;

/// There is no `other` where both writes are the same code.
pub(crate) fn two_writes(key: &str, at: Span, other: Option<Span>) -> Diagnostic {
    let message =
        format!("two branches remember `{key}` at once, so timing decides which value stays");
    let diagnostic = Diagnostic::new(CODE, at, message).hint(
        "give each branch its own key, or combine their results afterwards and remember that",
    );
    match other {
        None => diagnostic.label("more than one branch writes it here"),
        Some(other) => {
            diagnostic.label("this branch writes it").related(other, "and so does this one")
        }
    }
}

pub(crate) fn timing_decides(at: Span, source: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, "this compares a value that depends on which branch ran first")
        .label("its outcome can differ from run to run")
        .related(source, "timing decides this")
        .hint("use `parallel`, which waits for every branch, and compare its results")
}

pub(crate) fn unordered_nodes([a, b]: [&str; 2], field: &str, at: Span, first: Span) -> Diagnostic {
    Diagnostic::new(
        CODE,
        at,
        format!("`{a}` and `{b}` both write `{field}`, and no edge orders them"),
    )
    .related(first, "the other branch writes it here")
    .hint(format!("give `{field}` a `:reducer`, or add `(edge {a} {b})`"))
}
