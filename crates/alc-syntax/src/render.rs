//! Diagnostics as text, for people.
//!
//! ariadne draws the labels of one line at a time, on a clipped copy of that line, so the time that
//! a diagnostic takes depends on the size of neither the file nor the line.

use std::fmt::Write;
use std::ops::Range;

use ariadne::{Color, Config, Fmt, Report, ReportKind, Source};

use crate::placed::at_users_text;
use crate::{Diagnostic, Label, Sources};

/// How many errors are shown, and how many warnings.
const MAX_SHOWN: usize = 100;
/// How many characters of a line are shown on each side of a label's start.
const CONTEXT: usize = 120;
const MAX_MESSAGE: usize = 2000;

pub fn render_text(sources: &Sources, diagnostics: &[Diagnostic], color: bool) -> String {
    let mut out = String::new();
    let mut counts = [0usize; 2];
    for diagnostic in diagnostics {
        let count = &mut counts[usize::from(diagnostic.is_error())];
        *count += 1;
        if *count <= MAX_SHOWN {
            render(sources, &at_users_text(sources, diagnostic), color, &mut out);
        }
    }
    for (count, what) in counts.into_iter().zip(["warnings", "errors"]) {
        if count > MAX_SHOWN {
            let _ = writeln!(out, "{} more {what} are not shown", count - MAX_SHOWN);
        }
    }
    out
}

fn render(sources: &Sources, diagnostic: &Diagnostic, color: bool, out: &mut String) {
    let (severity, tint) =
        if diagnostic.is_error() { ("error", Color::Red) } else { ("warning", Color::Yellow) };
    let tint = color.then_some(tint);
    let title = format!("{severity}[{}]", diagnostic.code);
    let _ = writeln!(out, "{}: {}", title.fg(tint), shortened(&diagnostic.message));

    let primary = &diagnostic.primary;
    let mut labels: Vec<&Label> = [primary].into_iter().chain(&diagnostic.related).collect();
    labels.sort_by_key(|label| (label.span.file != primary.span.file, label.span));
    let line = |label: &Label| sources.position(label.span).line.to_string();
    let width = labels.iter().map(|label| line(label).len()).max().unwrap_or(1);
    let margin = " ".repeat(width + 2);
    for (index, file) in labels.chunk_by(|a, b| a.span.file == b.span.file).enumerate() {
        let (corner, first) = if index == 0 { ('╭', primary) } else { ('├', file[0]) };
        let (name, at) = (sources.name(first.span.file), sources.position(first.span));
        let _ = writeln!(out, "{margin}{corner}─[ {}:{}:{} ]", shortened(name), at.line, at.column);
        let text = sources.text(first.span.file);
        for labels in file.chunk_by(|a, b| window(text, a) == window(text, b)) {
            let mut rows = draw(text, labels).into_iter();
            let source = rows.next().unwrap_or_default();
            let _ =
                writeln!(out, "{}", format!(" {:>width$} │ {source}", line(labels[0])).trim_end());
            for row in rows {
                let _ = writeln!(out, "{margin}│ {}", row.fg(tint));
            }
        }
    }
    for hint in &diagnostic.hints {
        let help = "Help".fg(color.then_some(Color::Cyan));
        let hint = shortened(hint).replace('\n', &format!("\n{margin}│       "));
        let _ = writeln!(out, "{margin}│ {help}: {hint}");
    }
    let _ = writeln!(out, "{}╯", "─".repeat(width + 2));
}

/// The part of its line that is shown with a label.
fn window(text: &str, label: &Label) -> Range<usize> {
    let at = text.floor_char_boundary(label.span.start as usize);
    let length = |chars: &mut dyn Iterator<Item = char>| -> usize {
        chars.take(CONTEXT).take_while(|c| *c != '\n').map(char::len_utf8).sum()
    };
    at - length(&mut text[..at].chars().rev())..at + length(&mut text[at..].chars())
}

/// The source line, and then the rows beneath it.
fn draw(text: &str, labels: &[&Label]) -> Vec<String> {
    let shown = window(text, labels[0]);
    let cut_before =
        if shown.start == 0 || text[..shown.start].ends_with('\n') { "" } else { "…" };
    let cut_after =
        if text[shown.end..].chars().next().is_none_or(|c| c == '\n') { " " } else { "…" };
    let line: String = text[shown.clone()].chars().map(visible).collect();
    let column = |at: u32| {
        let at = text.floor_char_boundary((at as usize).clamp(shown.start, shown.end));
        cut_before.chars().count() + text[shown.start..at].chars().count()
    };
    let marks = labels.iter().map(|label| {
        let start = column(label.span.start);
        let words = if label.text.is_empty() { "here".into() } else { shortened(&label.text) };
        ariadne::Label::new(start..column(label.span.end).max(start + 1))
            .with_message(words.replace('\n', " "))
    });
    let mut drawn = Vec::new();
    Report::build(ReportKind::Error, 0..0)
        .with_config(Config::new().with_color(false))
        .with_labels(marks)
        .finish()
        .write(Source::from(format!("{cut_before}{line}{cut_after}")), &mut drawn)
        .expect("writing to memory cannot fail");
    let drawn = String::from_utf8_lossy(&drawn);
    let rows = drawn.lines().skip(3).filter_map(|row| row.split_once("│ "));
    rows.map(|(_, row)| row.trim_end().to_owned()).collect()
}

/// Keeps a source's control characters from acting on the terminal.
fn visible(c: char) -> char {
    match c {
        '\t' | '\n' => c,
        '\r' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{200b}' | '\u{feff}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ if c.is_control() => '\u{fffd}',
        _ => c,
    }
}

fn shortened(text: &str) -> String {
    let mut chars = text.chars();
    let start: String = chars.by_ref().take(MAX_MESSAGE).map(visible).collect();
    if chars.next().is_some() { start + "…" } else { start }
}
