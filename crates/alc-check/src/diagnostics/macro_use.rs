//! A macro that cannot be expanded, or that reports something itself.

use alc_syntax::{Code, Datum, Diagnostic, Span};

const CODE: Code = Code::Macro;

/// The codes that a macro may raise. The first of each severity is its default.
pub(crate) const RAISABLE: &[Code] = &[
    CODE,
    Code::DuplicateName,
    Code::InvalidValue,
    Code::NonExhaustive,
    Code::TypeMismatch,
    Code::Unbounded,
    Code::UnknownKey,
    Code::UnknownName,
    Code::NoEffect,
    Code::Unbound,
    Code::Unreachable,
    Code::Unused,
];

pub(crate) fn no_rule(name: &Datum, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("this use of `{name}` fits none of its rules"))
}

pub(crate) fn no_key(name: &Datum, key: &str, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("`{name}` has no key `:{key}`"))
}

/// A fault in the macro's own text.
pub(crate) fn fails(at: Span, message: String) -> Diagnostic {
    Diagnostic::new(CODE, at, message)
}

pub(crate) fn raised(code: Code, at: Span, message: String) -> Diagnostic {
    Diagnostic::new(code, at, message)
}
