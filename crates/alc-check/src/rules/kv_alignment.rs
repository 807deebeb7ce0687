//! A prompt's prefix that would move, and so never be read from the vendor's cache.

use alc_syntax::{Diagnostic, Span};

use crate::checker::Checker;
use crate::keys::Keys;

const CODE: &str = "ERR_KV_ALIGNMENT_VIOLATION";
const REPAIR: &str =
    "send what varies in the user's message: `:user-prompt`, or the input of `llm`";

pub(crate) fn check_order(checker: &Checker, agent: &Keys) {
    let mut rest = agent.given.iter().skip_while(|given| given.key.name != "context");
    let Some(context) = rest.next() else { return };
    for late in rest.filter(|given| ["model", "tools"].contains(&given.key.name)) {
        let name = late.key.name;
        let mut diagnostic =
            Diagnostic::new(CODE, late.at, format!("`:{name}` comes after `:context`"))
                .label("this is the same in every request")
                .related(context.at, "this changes from turn to turn")
                .hint(format!("move `(:{name} …)` above `(:context …)`"));
        diagnostic.malformed = true;
        checker.report(diagnostic);
    }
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
