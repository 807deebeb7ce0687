//! Diagnostics as JSON, for tools.

use serde::Serialize;

use crate::placed::at_users_text;
use crate::{Diagnostic, Sources, Span};

#[derive(Serialize)]
struct Entry<'a> {
    schema_version: &'static str,
    code: &'static str,
    severity: &'static str,
    message: String,
    agent_name: Option<String>,
    srcloc: Srcloc<'a>,
    hints: Vec<String>,
    related: Vec<Related<'a>>,
    fixes: Vec<Edit<'a>>,
}

#[derive(Serialize)]
struct Srcloc<'a> {
    source: &'a str,
    line: u32,
    column: u32,
    position: u32,
    span: u32,
}

#[derive(Serialize)]
struct Related<'a> {
    message: String,
    srcloc: Srcloc<'a>,
}

#[derive(Serialize)]
struct Edit<'a> {
    replacement: String,
    srcloc: Srcloc<'a>,
}

fn srcloc(sources: &Sources, span: Span) -> Srcloc<'_> {
    let start = sources.position(span);
    let end = sources.position(Span { start: span.end, ..span });
    Srcloc {
        source: sources.name(span.file),
        line: start.line,
        column: start.column,
        position: start.offset,
        span: end.offset.saturating_sub(start.offset),
    }
}

fn entry<'a>(sources: &'a Sources, diagnostic: &Diagnostic) -> Entry<'a> {
    let placed = at_users_text(sources, diagnostic);
    Entry {
        schema_version: "1",
        code: placed.code.name(),
        severity: if placed.is_error() { "error" } else { "warning" },
        message: placed.message,
        agent_name: placed.agent,
        srcloc: srcloc(sources, placed.primary.span),
        hints: placed.hints,
        related: (placed.related.into_iter())
            .map(|label| Related { message: label.text, srcloc: srcloc(sources, label.span) })
            .collect(),
        fixes: (placed.fixes.into_iter())
            .map(|fix| Edit { replacement: fix.replacement, srcloc: srcloc(sources, fix.span) })
            .collect(),
    }
}

/// One array, with no line end after it.
pub fn render_json(sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    let entries: Vec<_> = diagnostics.iter().map(|one| entry(sources, one)).collect();
    serde_json::to_string_pretty(&entries).expect("an entry holds only strings and numbers")
}
