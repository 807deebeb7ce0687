//! Two patterns that one agent cannot both have.

use alc_syntax::{Code, Datum, Diagnostic, Span};

pub(crate) fn between(
    agent: &Datum,
    group: Option<impl std::fmt::Display>,
    (first, first_at): (&str, Span),
    (second, at): (&str, Span),
) -> Diagnostic {
    let message = match group {
        Some(group) if first != second => format!(
            "`{first}` and `{second}` are both in the group `{group}`, so `{agent}` can have only one"
        ),
        _ => format!("`{agent}` has the pattern `{first}` twice"),
    };
    let diagnostic = Diagnostic::new(Code::PatternConflict, at, message)
        .label("the second")
        .related(first_at, "the first")
        .hint("keep one, or give each its own agent and compose the two in a workflow");
    Diagnostic { agent: agent.as_name().map(str::to_owned), ..diagnostic }
}
