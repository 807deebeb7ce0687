//! A report as a table.

use alc_batch::{Report, findings, measures};

use crate::console::brief;

const FAILURES_SHOWN: usize = 10;

pub(super) fn table(report: &Report) -> String {
    let rows = measures(report);
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &Vec<String>| {
        let cells =
            row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column)));
        format!("  {}", cells.collect::<Vec<_>>().join("   ").trim_end())
    };
    let failures = report.programs[0].failures().take(FAILURES_SHOWN).map(|case| {
        let detail =
            if case.reason.is_empty() { case.answer.to_text() } else { case.reason.clone() };
        format!("  line {} failed: {}", case.line, brief(&detail, 100))
    });
    let more = report.programs[0].failures().count().saturating_sub(FAILURES_SHOWN);
    let more = (more > 0).then(|| format!("  and {more} more, which `--html` and `--json` show"));
    let table = [report.name.clone()].into_iter().chain(rows.iter().map(line));
    let parts: [Vec<String>; 3] =
        [table.collect(), failures.chain(more).collect(), findings(report)];
    let parts = parts.iter().filter(|part| !part.is_empty()).map(|part| part.join("\n"));
    parts.collect::<Vec<_>>().join("\n\n")
}
