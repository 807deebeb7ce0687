//! A type that cannot stand as it is written, and a constant that its type refuses.

use alc_ir::Mismatch;
use alc_syntax::{Code, Diagnostic, Span};

use crate::tree::Given;
use crate::types::{Field, Ty};

fn invalid(at: Span, message: impl Into<String>, label: &str) -> Diagnostic {
    Diagnostic::new(Code::InvalidValue, at, message).label(label)
}

pub(crate) fn endless(name: &str, at: Span) -> Diagnostic {
    invalid(at, format!("`{name}` has no finite value"), "every value would have to hold another")
        .hint("let it hold itself in a record's field, through a list, a dict, an optional, or a union with a case that ends")
}

pub(crate) fn crossed(low: &Given, high: &Given) -> Diagnostic {
    let message = format!("`:{}` is above `:{}`, so no value fits", low.key.name, high.key.name);
    invalid(low.value.span, message, "this is the lower bound")
        .related(high.value.span, "this is the upper one")
}

pub(crate) fn pattern(at: Span, why: &str) -> Diagnostic {
    invalid(at, format!("this is no regular expression: {why}"), "this pattern").hint(
        "in a string a backslash is doubled, as in \"\\\\d+\"; there is no look-around and no back-reference",
    )
}

pub(crate) fn constant(at: Span, ty: &Ty, why: &Mismatch) -> Diagnostic {
    Diagnostic::new(Code::TypeMismatch, at, format!("this does not fit {ty}: {why}"))
        .label("it is known while compiling")
}

pub(crate) fn test_needs_a_run(at: Span) -> Diagnostic {
    invalid(at, "the test of a type sees only its value", "this uses `deps` or `guard`")
        .hint("check it in a workflow, or in `(:verify :check f)`")
}

pub(crate) fn case_is_no_record(at: Span, ty: &Ty) -> Diagnostic {
    invalid(at, format!("a case of a union is a record, not {ty}"), "it has no place for the tag")
        .hint(format!("give it a field: `(record (value {ty}))`"))
}

pub(crate) fn tag_taken(at: Span, field: &Field, case: &str) -> Diagnostic {
    let message =
        format!("the field `{}` is the union's tag, so it must hold `{case}`", field.name);
    invalid(at, message, &format!("here it is {}", field.ty))
        .hint("choose another with `:tag name`")
}

pub(crate) fn schema(at: Span, file: &str, why: &str) -> Diagnostic {
    invalid(at, format!("{file} cannot be a type: {why}"), "this schema")
}

/// Names the type that does what an unknown one would.
pub(crate) fn with_hint(name: &str, unknown: Diagnostic) -> Diagnostic {
    match name {
        "map" | "hashmap" | "mapping" => {
            unknown.hint("a map is `(dict T)`, whose keys are strings")
        }
        "money" | "amount" | "currency" => unknown.hint("an amount is `(decimal :min 0 :scale 2)`"),
        "time" | "timestamp" | "instant" => unknown.hint("a time with its offset is `datetime`"),
        _ => unknown,
    }
}
