//! Diagnostics as the workflow commands from which GitHub Actions makes annotations.

use crate::placed::at_users_text;
use crate::{Diagnostic, Sources};

fn escaped(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

/// One line for each.
pub fn render_github(sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    let line = |diagnostic| {
        let placed = at_users_text(sources, diagnostic);
        let (span, code) = (placed.primary.span, placed.code);
        let file = escaped(sources.name(span.file).trim_start_matches("./"));
        let (file, at) = (file.replace(':', "%3A").replace(',', "%2C"), sources.position(span));
        let level = if placed.is_error() { "error" } else { "warning" };
        let text = escaped(&[vec![placed.message], placed.hints].concat().join("\n"));
        format!("::{level} file={file},line={},col={},title={code}::{text}\n", at.line, at.column)
    };
    diagnostics.iter().map(line).collect()
}
