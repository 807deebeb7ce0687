//! A rule that cannot be kept. These are cases of `ERR_INVALID_VALUE`.

use alc_syntax::{Code, Diagnostic, Span};

const CODE: Code = Code::InvalidValue;

pub(crate) fn no_condition(tool: &str, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("this rule for `{tool}` asks for nothing"))
        .label("it would let every call through")
        .hint("give it `:require`, `:max-calls`, `:max-total`, `:once-per`, `:origin` or `:links`")
        .hint(format!("to let every call through, write `:allow ({tool})`"))
}

pub(crate) fn window_alone(at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, "`:window` needs `:per`, which says whose count it is")
        .label("without `:per`, a count is one run's")
        .hint("add `:per (get deps customer)`, or `:per \"everyone\"` for one count that all runs share")
}

pub(crate) fn per_chosen_by_model(at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, "`:per` may not depend on what a model wrote")
        .label("a model could get a fresh count by changing this")
        .hint("use the deps, as in `:per (get deps customer)`")
        .hint("to allow one call for each value of an argument, write `:once-per`")
}

pub(crate) fn untrusted_source(tool: &str, at: Span, why: &str) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("`{tool}` cannot be a source: {why}"))
        .label("this cannot be trusted")
        .hint("if only some fields are a stranger's, give the tool an `:output` type, and mark just those `:untrusted #t`")
}

pub(crate) fn misplaced_earlier(at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, "`earlier` is only for a rule's `:require` and an approval's `:when`")
        .label("it has no meaning here")
        .hint("to use it in a function, pass `(earlier tool)` to that function as an argument")
}
