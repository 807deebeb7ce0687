//! A value that does not fit its place.

use std::ops::RangeInclusive;

use alc_ir::Mismatch;
use alc_syntax::{Code, Datum, Diagnostic, Span};

use crate::types::{Field, Signature, Ty, Typed, Want};

fn mismatch(at: Span, message: impl Into<String>, label: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::TypeMismatch, at, message).label(label)
}

/// Shows where the value came from, and says how to rule out a null.
fn of_value(found: &Typed, at: Span, message: String) -> Diagnostic {
    let mut diagnostic = mismatch(at, message, format!("this is {}", found.ty));
    if let Some(from) = found.from.as_ref().filter(|from| from.output_at != at) {
        diagnostic =
            diagnostic.related(from.output_at, format!("`{}` gives {}", from.name, from.output));
    }
    diagnostic
}

const MAY_BE_NULL: &str =
    "it may be null: use `(or-else e default)`, or test it with `null?` first";

pub(crate) const TAKE_APART: &str =
    "`(route x (case …) …)` takes a union apart: in each branch, the variable `x` is that case";

pub(crate) fn misfit(found: &Typed, at: Span, want: Want) -> Diagnostic {
    let (ty, wanted) = (&found.ty, want.ty);
    let message = match (want.by.filter(|by| by.0 != "->"), &found.from) {
        (Some((name, _)), Some(from)) => {
            format!("`{}` gives {ty}, but `{name}` needs {wanted}", from.name)
        }
        (Some((name, _)), None) => format!("`{name}` needs {wanted}, but this is {ty}"),
        (None, _) => format!("expected {wanted}, but this is {ty}"),
    };
    let mut diagnostic = of_value(found, at, message);
    if let Some((_, declared)) = want.by.filter(|by| by.1 != at) {
        diagnostic = diagnostic.related(declared, format!("this asks for {wanted}"));
    }
    let field = ty.fields().iter().find(|field| field.ty.fits(wanted));
    diagnostic.hints.extend(match (ty.bare(), wanted.shape()) {
        (Ty::Optional(inner), _) if inner.fits(wanted) => Some(MAY_BE_NULL.to_owned()),
        (Ty::Record(_), Ty::Record(_) | Ty::Union(_)) => ty.misfit(wanted.present()),
        (Ty::Union(_), Ty::Record(_)) => Some(TAKE_APART.to_owned()),
        (Ty::Number, Ty::Decimal) => Some(
            "a number is not exact: convert it with `(round e scale)` or `(cast decimal e)`"
                .to_owned(),
        ),
        (Ty::Decimal, Ty::Number) => Some("to give up its exactness: `(cast number e)`".to_owned()),
        (Ty::Datetime, Ty::Date) => Some("take its date: `(date-of e)`".to_owned()),
        (Ty::Enum(_), Ty::Enum(cases)) => Some(format!("the cases are {}", cases.cases.join(", "))),
        (Ty::Number | Ty::Decimal, Ty::Int) => Some("round it: `(round e)`".to_owned()),
        (Ty::String, Ty::Enum(_) | Ty::Date | Ty::Datetime | Ty::Decimal) => {
            Some(format!("check it when it arrives: `(cast {wanted} e)`"))
        }
        _ if field.is_some() => {
            field.map(|field| format!("take one field, such as `(get e {})`", field.name))
        }
        (_, Ty::String) => Some("turn it into text: `(format \"{}\" e)`".to_owned()),
        _ => None,
    });
    diagnostic
}

pub(crate) fn wrong_kind(found: &Typed, at: Span, wanted: &str) -> Diagnostic {
    let diagnostic = of_value(found, at, format!("expected {wanted}, but this is {}", found.ty));
    if let Ty::Optional(_) = found.ty.bare() { diagnostic.hint(MAY_BE_NULL) } else { diagnostic }
}

pub(crate) fn branches(first: (&Ty, Span), other: (&Ty, Span)) -> Diagnostic {
    mismatch(
        other.1,
        format!("one branch gives {}, and another {}", first.0, other.0),
        format!("this is {}", other.0),
    )
    .related(first.1, format!("this is {}", first.0))
    .hint("give them one type, or wrap one in `(cast any e)`")
}

pub(crate) fn never_equal(a: (&Ty, Span), b: (&Ty, Span)) -> Diagnostic {
    mismatch(b.1, format!("{} is never equal to {}", a.0, b.0), format!("this is {}", b.0))
        .related(a.1, format!("this is {}", a.0))
}

pub(crate) fn hopeless_cast(from: &Ty, to: &Ty, at: Span) -> Diagnostic {
    mismatch(at, format!("{from} is never {to}"), "a cast checks a value; it does not convert one")
        .hint("convert with `format`, `string->number` or `parse-json`")
}

pub(crate) fn arity(
    name: &str,
    takes: RangeInclusive<usize>,
    given: usize,
    at: Span,
) -> Diagnostic {
    let (count, last) = match (*takes.start(), *takes.end()) {
        (least, usize::MAX) => (format!("at least {least}"), least),
        (least, most) if least == most => (least.to_string(), most),
        (least, most) => (format!("{least} to {most}"), most),
    };
    let plural = if last == 1 { "" } else { "s" };
    mismatch(at, format!("{name} takes {count} argument{plural}"), format!("this gives it {given}"))
}

pub(crate) fn missing_argument(callee: &Signature, field: &Field, at: Span) -> Diagnostic {
    mismatch(
        at,
        format!("`{}` needs its argument `{}`", callee.name, field.name),
        format!("no {} is given for it", field.ty),
    )
    .related(callee.input_at, format!("it takes {}", callee.input))
}

pub(crate) fn function_as_value(at: Span) -> Diagnostic {
    mismatch(at, "a function cannot be used as a value here", "this is a function")
        .hint("call it, bind it with `let`, or pass it straight to another function")
}

pub(crate) fn not_a_function(name: &Datum) -> Diagnostic {
    mismatch(name.span, format!("`{name}` is not a function"), "this cannot be called or passed")
        .hint("to pass a construct, wrap it in a `lambda`")
}

pub(crate) fn computed_closure(at: Span) -> Diagnostic {
    mismatch(
        at,
        "a function that makes a function takes only names, literals and functions",
        "this is computed",
    )
    .hint("bind it with `let` first")
}

pub(crate) fn ever_growing(at: Span) -> Diagnostic {
    mismatch(at, "the type of what this carries round keeps growing", "each round nests it deeper")
        .hint("state the type: `(loop ((x type init)) …)`, or start from `(cast any init)`")
}

pub(crate) fn deps(field: &Field, at: Span, first: &Ty, first_at: Span) -> Diagnostic {
    mismatch(at, format!("`deps.{}` has two types", field.name), format!("here it is {}", field.ty))
        .related(first_at, format!("here it is {first}"))
        .hint("a run has one record of deps, so give them one type or two names")
}

pub(crate) fn example(which: &str, side: &str, why: &Mismatch, at: Span) -> Diagnostic {
    mismatch(
        at,
        format!("the {side} of {which} does not fit: {why}"),
        "the model would be shown the wrong type",
    )
}

pub(crate) fn no_verdict(reviewer: &Signature, at: Span) -> Diagnostic {
    mismatch(
        at,
        format!("`{}` gives no verdict", reviewer.name),
        "a reviewer gives a bool, or a record with the bool `approved`",
    )
    .related(reviewer.output_at, format!("it gives {}", reviewer.output))
}

pub(crate) fn compensation(
    tool: &Signature,
    undo: &Signature,
    field: &Field,
    at: Span,
) -> Diagnostic {
    let message = format!(
        "`{}` needs `{}` as {}, which `{}` does not supply",
        undo.name, field.name, field.ty, tool.name
    );
    mismatch(at, message, "its arguments are filled by name")
        .related(undo.input_at, format!("it takes {}", undo.input))
        .hint("name each after an argument of the call or a field of its result; `result` is the whole result")
}

pub(crate) fn reducer(name: &str, wanted: &str, at: Span, ty: Span) -> Diagnostic {
    mismatch(at, format!("`{name}` needs a field whose `:type` is {wanted}"), "")
        .related(ty, "this is its type")
}
