//! Moves a diagnostic out of a macro's expansion, to the text that the user can edit.

use crate::{Diagnostic, ExpansionId, Label, Sources, Span};

pub fn at_users_text(sources: &Sources, diagnostic: &Diagnostic) -> Diagnostic {
    let mut placed = diagnostic.clone();
    let within = placed.primary.span;
    for label in placed.related.iter_mut().chain([&mut placed.primary]) {
        label.span = sources.user_span(label.span);
    }
    placed.fixes.retain(|fix| sources.expansion(fix.span.expansion).is_none());
    if let Some(expansion) = sources.user_expansion(within) {
        let call = expansion.call;
        placed.message += &format!(" (in the expansion of `{}`)", expansion.name);
        placed.related.retain(|label| label.span != call);
        let span = Span { expansion: ExpansionId::default(), ..within };
        let is_call = span.file == call.file && (call.start..call.end).contains(&span.start);
        if !is_call && !sources.is_library(span.file) {
            placed.related.push(Label { span, text: "the macro wrote this".into() });
        }
    }
    placed
}
