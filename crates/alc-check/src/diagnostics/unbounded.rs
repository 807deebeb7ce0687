//! Recursion, and repetition with no bound.

use alc_syntax::{Code, Diagnostic, Span};

const CODE: Code = Code::Unbounded;
const REPAIR: &str = "repeat with `(loop ((x init)) :max N … (recur …))`, which always ends";

/// `cycle` starts with the definition that is needed again at `at`.
pub(crate) fn recursion(cycle: &[&str], at: Span) -> Diagnostic {
    let mut names = cycle.to_vec();
    names.dedup();
    let first = names.first().copied().unwrap_or_default();
    if names.len() > 8 {
        names.splice(4..names.len() - 3, ["…"]);
    }
    Diagnostic::new(
        CODE,
        at,
        format!("`{first}` depends on itself: {} → {first}", names.join(" → ")),
    )
    .label("this closes the cycle")
    .hint("nothing may use itself, even through others; to repeat work, use `loop` with `:max`")
}

pub(crate) fn self_application(at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, "this function calls itself").label("it has no end").hint(REPAIR)
}

pub(crate) fn endless_loop(at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, "this loop has no bound")
        .label("it needs `:max`")
        .hint("add `:max N`, the most rounds that it may take")
}

/// `variables` is the loop's list of them, as written.
pub(crate) fn older_loop(at: Span, variables: &str) -> Diagnostic {
    Diagnostic::new(CODE, at, "this loop has no bound").label("it needs `:max`").hint(format!(
        "write `(loop {variables} :max N …)`, where N is the most rounds that it may take"
    ))
}

pub(crate) fn list_work(at: Span, function: Span) -> Diagnostic {
    Diagnostic::new(
        CODE,
        function,
        "this calls a model or a tool for each item, with no bound on the items",
    )
    .label("this has an effect")
    .related(
        Span { start: at.end.saturating_sub(1).max(at.start), ..at },
        "no `:max` comes before the end",
    )
    .hint("add `:max N`; a longer list then fails before its first call")
}

pub(crate) fn stray_recur(at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, "`recur` is outside the body of a loop")
        .label("there is nothing to repeat")
        .hint(REPAIR)
}

pub(crate) fn misplaced_recur(at: Span, around: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, "`recur` must be the last thing that a round does")
        .label("this never gives a value")
        .related(around, "this would go on after it")
        .hint("carry the result so far in a variable of the loop")
}

pub(crate) fn graph_cycle(nodes: &[&str], at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("the cycle {} has no bound", nodes.join(" → ")))
        .hint("write it as `(conditional-loop :nodes (…) :while test :max-rounds N)`")
}

pub(crate) fn graph_loop(at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, "this loop has no bound")
        .hint("add `:max-rounds`, with a number above 0")
}

pub(crate) fn step_cycle((last, at): (&str, Span), (first, start): (&str, Span)) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("`{last}` leads back to `{first}`, so the steps never end"))
        .related(start, "the cycle starts here")
        .hint("end with `#:next #f`, or repeat with `(loop … :max N …)`")
}
