//! A program that is past one of the compiler's limits.

use alc_syntax::{Code, Diagnostic, Span};

use crate::checked::summary::MAX_FEW;
use crate::types::{MAX_DEPTH, MAX_SIZE};

const CODE: Code = Code::LimitExceeded;

pub(crate) fn type_too_large(at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, "this type is too large")
        .label(format!("written out, a type may have {MAX_SIZE} parts and {MAX_DEPTH} levels"))
        .hint("use `any` or `dict` for an inner part")
}

pub(crate) fn too_much_work(at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, "inlining functions and computing constants takes too many steps")
        .label("the limit was reached here")
        .hint("a lambda is copied at each call; a function defined at the top level, and passed by name, is built once")
}

pub(crate) fn chain_too_long(at: Span, most: usize) -> Diagnostic {
    Diagnostic::new(
        CODE,
        at,
        format!("more than {most} definitions depend on one another in a chain"),
    )
    .label("the limit was reached here")
}

pub(crate) fn too_many_deps(at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("a program may have {MAX_FEW} fields of `:deps`"))
        .label("this has more")
        .hint("group some in a record")
}

pub(crate) fn invalid_program(at: Span, why: &str) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("the runtime could not load this program: {why}"))
        .label("the program ends here")
}

pub(crate) fn too_many_effects(at: Span) -> Diagnostic {
    let most = MAX_FEW - 1;
    Diagnostic::new(CODE, at, format!("this can call more than {most} tools with a side effect"))
        .label("the checks cannot follow that many")
}

pub(crate) fn imports_too_deep(at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("imports nest more than {} deep", alc_syntax::MAX_DEPTH))
}

pub(crate) fn expansion(at: Span, message: &str) -> Diagnostic {
    Diagnostic::new(CODE, at, message)
        .hint("a macro that uses itself needs a rule that stops, and a smaller input each time")
}

pub(crate) fn graph_too_large(at: Span, parts: usize, edges: usize) -> Diagnostic {
    Diagnostic::new(
        CODE,
        at,
        format!("a graph may have {parts} fields, {parts} nodes and {edges} edges"),
    )
}
