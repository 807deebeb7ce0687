//! The library's patterns, and which of them can share an agent.

use std::fmt::Write;

use alc_stdlib::library::FILES;
use alc_syntax::Sources;

use crate::expand::context::Context;
use crate::expand::definitions::{Definition, Space};

pub fn patterns_report() -> String {
    let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
    let mut cx = Context::new(&mut sources, &mut diagnostics);
    let found =
        FILES.iter().filter_map(|file| match cx.find_in(file, Space::Kind, file.pattern()?)? {
            Definition::Pattern(pattern) => Some(pattern),
            _ => None,
        });
    let patterns: Vec<_> = found.collect();
    let width = patterns.iter().map(|pattern| pattern.kind().len()).max().unwrap_or(0);
    let mut out = String::new();
    for (number, pattern) in (1..).zip(&patterns) {
        let macros: Vec<_> = pattern.macros.iter().map(ToString::to_string).collect();
        let group = pattern.group.as_deref().unwrap_or("none");
        let _ = writeln!(
            out,
            "{number:>2} {} (group {group}): {}",
            pattern.kind(),
            pattern.description
        );
        let _ = writeln!(out, "   {}  :{}", macros.join(", "), pattern.key_names().join(" :"));
    }
    let numbers: String = (1..=patterns.len()).map(|number| format!("{number:>3}")).collect();
    let _ = writeln!(out, "\n   {:width$}{numbers}", "");
    for (number, row) in (1..).zip(&patterns) {
        let cells = patterns.iter().map(|column| match row.conflicts_with(column) {
            true if row.kind() == column.kind() => "  -",
            true => "  x",
            false => "  +",
        });
        let _ = writeln!(out, "{number:>2} {:width$}{}", row.kind(), cells.collect::<String>());
    }
    out + "\n+ they nest, the first declared outermost\nx one group: ERR_PATTERN_CONFLICT\n"
}
