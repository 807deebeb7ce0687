//! A prompt's prefix that would move, and so never be read from the vendor's cache.

use alc_syntax::{Code, Diagnostic, Span};

const CODE: Code = Code::KvAlignmentViolation;
const REPAIR: &str =
    "send what varies in the user's message: `:user-prompt`, or the input of `llm`";

pub(crate) fn late_block(name: &str, at: Span, context: Span) -> Diagnostic {
    let diagnostic = Diagnostic::new(CODE, at, format!("`:{name}` comes after `:context`"))
        .label("this is the same in every request")
        .related(context, "this changes from turn to turn")
        .hint(format!("move `(:{name} …)` above `(:context …)`"));
    Diagnostic { malformed: true, ..diagnostic }
}

pub(crate) fn varying(place: &str, source: Span, text: Span) -> Diagnostic {
    let diagnostic = Diagnostic::new(
        CODE,
        source,
        format!("{place} depends on a value that changes from run to run"),
    )
    .label("this varies")
    .hint(REPAIR);
    if source == text {
        diagnostic
    } else {
        diagnostic.related(text, "this must be the same in every request")
    }
}

pub(crate) fn hole(place: &str, name: &str, at: Span) -> Diagnostic {
    Diagnostic::new(
        CODE,
        at,
        format!("{place} asks for `{{{name}}}`, which changes from run to run"),
    )
    .label("this text is sent as it is, and must be the same in every request")
    .hint(REPAIR)
    .hint(format!("if it is only a placeholder for the model to read, write `<{name}>`"))
}

pub(crate) fn state_field(name: &str, at: Span, field: Span) -> Diagnostic {
    let message = format!(
        "the state field `{name}` changes during a run, so it cannot be in a `:static` prompt"
    );
    Diagnostic::new(CODE, at, message)
        .label("this would move the cached prefix")
        .related(field, "the field")
        .hint("move it to `:dynamic`")
}
