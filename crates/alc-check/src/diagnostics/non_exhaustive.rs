//! A choice that has no branch for some value.

use alc_ir::Value;
use alc_syntax::{Code, Diagnostic, Span};

use crate::types::Ty;

const CODE: Code = Code::NonExhaustive;

/// `missing` is none for a type with too many values to list.
pub(crate) fn route(at: Span, ty: &Ty, routed: Span, missing: Option<&[Value]>) -> Diagnostic {
    let spell = |value: &Value| match value {
        Value::Bool(flag) => format!("`#{}`", if *flag { 't' } else { 'f' }),
        _ => format!("`{value}`"),
    };
    let (what, repair) = match missing {
        Some(missing) => (
            missing.iter().map(spell).collect::<Vec<_>>().join(", "),
            "add a branch for each, or `(else …)`",
        ),
        None => (format!("any other {ty}"), "add `(else …)`, or route on an enum"),
    };
    Diagnostic::new(CODE, routed, format!("this route has no branch for {what}"))
        .label(format!("this is {ty}"))
        .related(
            Span { start: at.end.saturating_sub(1).max(at.start), ..at },
            "the branches end here",
        )
        .hint(repair)
}

pub(crate) fn cond(at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, "this `cond` has no value when every test fails")
        .label("it has no `else`")
        .hint("end it with `(else …)`, such as `(else (fail \"why\"))`")
}
