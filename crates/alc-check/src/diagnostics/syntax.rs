//! A form with the wrong shape. The reader reports text that is no form at all.

use alc_syntax::{Code, Datum, Diagnostic, Span};

const CODE: Code = Code::Syntax;

pub(crate) fn misshapen(at: Span, usage: &str) -> Diagnostic {
    Diagnostic::new(CODE, at, "this form has the wrong parts")
        .label("it does not match its shape")
        .hint(format!("write `{usage}`"))
}

pub(crate) fn no_expression(datum: &Datum) -> Diagnostic {
    match datum.as_keyword() {
        Some(key) => Diagnostic::new(
            CODE,
            datum.span,
            format!("`:{key}` is a key, and nothing here takes keys"),
        ),
        None => Diagnostic::new(CODE, datum.span, "a dotted pair is no expression")
            .hint("write `(pair a b)`"),
    }
    .label("a value is needed here")
}

pub(crate) fn expected(at: Span, shape: &str) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("expected {shape}"))
}
