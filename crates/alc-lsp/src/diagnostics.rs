//! Diagnostics, and the fixes that come with them.

use alc_syntax::{Diagnostic, Label, Span, at_users_text};
use lsp_types::{
    CodeAction, CodeActionKind, CodeActionResponse, DiagnosticRelatedInformation,
    DiagnosticSeverity, NumberOrString, Range, TextEdit, WorkspaceEdit,
};

use crate::analysis::{Analysis, OWN};

fn placed(analysis: &Analysis) -> impl Iterator<Item = Diagnostic> {
    analysis.document.diagnostics().map(|one| at_users_text(analysis.sources(), one))
}

/// An error in an imported file is shown on the first line, since it stops this file too.
fn shown(analysis: &Analysis, diagnostic: &Diagnostic) -> lsp_types::Diagnostic {
    let (span, is_own) = (diagnostic.primary.span, diagnostic.primary.span.file == OWN);
    let place =
        if is_own { String::new() } else { format!("in {}: ", analysis.sources().name(span.file)) };
    let hints: String = diagnostic.hints.iter().map(|hint| format!("\n{hint}")).collect();
    let labels = diagnostic.related.iter().chain((!is_own).then_some(&diagnostic.primary));
    let related = |label: &Label| DiagnosticRelatedInformation {
        location: analysis.location(label.span),
        message: label.text.clone(),
    };
    let severity =
        if diagnostic.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING };
    lsp_types::Diagnostic {
        range: analysis.range(if is_own { span } else { Span::default() }),
        severity: Some(severity),
        code: Some(NumberOrString::String(diagnostic.code.to_string())),
        source: Some("alc".to_owned()),
        message: format!("{place}{}{hints}", diagnostic.message),
        related_information: Some(labels.map(related).collect()),
        ..Default::default()
    }
}

pub(crate) fn all(analysis: &Analysis) -> Vec<lsp_types::Diagnostic> {
    let relevant = placed(analysis).filter(|one| one.is_error() || one.primary.span.file == OWN);
    relevant.map(|one| shown(analysis, &one)).collect()
}

pub(crate) fn fixes(analysis: &Analysis, range: Range) -> CodeActionResponse {
    let [start, end] = [range.start, range.end].map(|side| analysis.offset(side) as u32);
    let touches = |span: Span| span.file == OWN && span.start <= end && start <= span.end;
    let mut actions = Vec::new();
    for diagnostic in placed(analysis).filter(|one| touches(one.primary.span)) {
        for fix in &diagnostic.fixes {
            let edit = TextEdit::new(analysis.range(fix.span), fix.replacement.clone());
            let action = CodeAction {
                title: if fix.replacement.is_empty() {
                    "Delete it".to_owned()
                } else {
                    format!("Write `{}`", fix.replacement)
                },
                kind: Some(CodeActionKind::QUICKFIX),
                diagnostics: Some(vec![shown(analysis, &diagnostic)]),
                edit: Some(WorkspaceEdit::new(
                    [(analysis.uri_of(fix.span.file), vec![edit])].into(),
                )),
                ..CodeAction::default()
            };
            actions.push(action.into());
        }
    }
    actions
}
