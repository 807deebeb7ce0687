//! Diagnostics, and the fixes that come with them.

use alc_syntax::{Diagnostic, Label, Span, at_users_text};
use serde_json::{Value, json};

use crate::analysis::{Analysis, OWN};

fn placed(analysis: &Analysis) -> impl Iterator<Item = Diagnostic> {
    analysis.compilation.diagnostics.iter().map(|one| at_users_text(analysis.sources(), one))
}

/// An error in an imported file is shown on the first line, since it stops this file too.
fn shown(analysis: &Analysis, diagnostic: &Diagnostic) -> Value {
    let (span, is_own) = (diagnostic.primary.span, diagnostic.primary.span.file == OWN);
    let place =
        if is_own { String::new() } else { format!("in {}: ", analysis.sources().name(span.file)) };
    let hints: String = diagnostic.hints.iter().map(|hint| format!("\n{hint}")).collect();
    let labels = diagnostic.related.iter().chain((!is_own).then_some(&diagnostic.primary));
    let related =
        |label: &Label| json!({"location": analysis.location(label.span), "message": label.text});
    json!({
        "range": analysis.range(if is_own { span } else { Span::default() }),
        "severity": if diagnostic.is_error() { 1 } else { 2 },
        "code": diagnostic.code,
        "source": "alc",
        "message": format!("{place}{}{hints}", diagnostic.message),
        "relatedInformation": labels.map(related).collect::<Vec<_>>(),
    })
}

pub(crate) fn all(analysis: &Analysis) -> Vec<Value> {
    let relevant = placed(analysis).filter(|one| one.is_error() || one.primary.span.file == OWN);
    relevant.map(|one| shown(analysis, &one)).collect()
}

pub(crate) fn fixes(analysis: &Analysis, range: &Value) -> Value {
    let [start, end] = ["start", "end"].map(|side| analysis.offset(&range[side]) as u32);
    let touches = |span: Span| span.file == OWN && span.start <= end && start <= span.end;
    let mut actions = Vec::new();
    for diagnostic in placed(analysis).filter(|one| touches(one.primary.span)) {
        for fix in &diagnostic.fixes {
            let edit = json!({"range": analysis.range(fix.span), "newText": fix.replacement});
            actions.push(json!({
                "title": if fix.replacement.is_empty() { "Delete it".to_owned() } else { format!("Write `{}`", fix.replacement) },
                "kind": "quickfix",
                "diagnostics": [shown(analysis, &diagnostic)],
                "edit": {"changes": {analysis.uri_of(fix.span.file): [edit]}},
            }));
        }
    }
    actions.into()
}
