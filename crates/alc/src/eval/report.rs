//! What an evaluation found, as JSON and as a table.

use serde::Serialize;

use super::statistics::{McNemar, interval, mcnemar, percentile};
use super::trial::{Scored, Verdict};
use crate::console::{brief, count, dollars, duration};

const FAILURES_SHOWN: usize = 10;

#[derive(Serialize)]
pub(super) struct Report {
    version: u32,
    pub(super) name: String,
    pub(super) threshold: Option<f64>,
    /// Whether every case was scored, and the first program reached the threshold.
    pub(super) ok: bool,
    pub(super) programs: Vec<Summary>,
    pub(super) comparison: Option<McNemar>,
}

#[derive(Serialize)]
pub(super) struct Summary {
    pub(super) label: String,
    pub(super) cases: usize,
    pub(super) passed: usize,
    errors: usize,
    pub(super) unscored: usize,
    pub(super) pass_rate: f64,
    pub(super) interval: [f64; 2],
    mean_score: Option<f64>,
    tokens: u64,
    usd: Option<f64>,
    scoring_usd: Option<f64>,
    median_ms: u64,
    p95_ms: u64,
    pub(super) results: Vec<Scored>,
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

impl Summary {
    /// `results` is not empty.
    pub(super) fn of(label: String, results: Vec<Scored>) -> Summary {
        let with = |verdict| results.iter().filter(|case| case.verdict == verdict).count();
        let (cases, passed) = (results.len(), with(Verdict::Passed));
        let mut times: Vec<u64> = results.iter().map(|case| case.duration_ms).collect();
        times.sort();
        let scores: Vec<f64> = results.iter().filter_map(|case| case.score).collect();
        Summary {
            label,
            cases,
            passed,
            errors: with(Verdict::Error),
            unscored: with(Verdict::Unscored),
            pass_rate: passed as f64 / cases as f64,
            interval: interval(passed, cases),
            mean_score: (!scores.is_empty())
                .then(|| scores.iter().sum::<f64>() / scores.len() as f64),
            tokens: results.iter().map(|case| case.tokens).sum(),
            usd: results.iter().map(|case| case.usd).sum(),
            scoring_usd: results.iter().map(|case| case.scoring_usd).sum(),
            median_ms: percentile(&times, 50),
            p95_ms: percentile(&times, 95),
            results,
        }
    }

    pub(super) fn failures(&self) -> impl Iterator<Item = &Scored> {
        self.results.iter().filter(|case| case.verdict != Verdict::Passed)
    }
}

impl Report {
    pub(super) fn of(name: String, threshold: Option<f64>, programs: Vec<Summary>) -> Report {
        let only = |winner: &Summary, loser: &Summary| {
            let pairs = winner.results.iter().zip(&loser.results);
            pairs
                .filter(|(won, lost)| {
                    won.verdict == Verdict::Passed && lost.verdict != Verdict::Passed
                })
                .count()
        };
        let comparison = match &programs[..] {
            [first, second] => Some(mcnemar(only(first, second), only(second, first))),
            _ => None,
        };
        let ok = programs.iter().all(|program| program.unscored == 0)
            && threshold.is_none_or(|least| programs[0].pass_rate >= least);
        Report { version: 1, name, threshold, ok, programs, comparison }
    }

    /// A row for each measure, with its name first.
    pub(super) fn rows(&self) -> Vec<Vec<String>> {
        type Measure = (&'static str, fn(&Summary) -> String);
        let measures: [Measure; 9] = [
            ("", |p| p.label.clone()),
            ("passed", |p| format!("{} of {} ({})", p.passed, p.cases, percent(p.pass_rate))),
            ("95% interval", |p| p.interval.map(percent).join(" to ")),
            ("mean score", |p| p.mean_score.map(|mean| format!("{mean:.3}")).unwrap_or_default()),
            ("gave no answer", |p| p.errors.to_string()),
            ("tokens", |p| indicatif::HumanCount(p.tokens).to_string()),
            ("cost", |p| dollars(p.usd)),
            ("cost of scoring", |p| dollars(p.scoring_usd)),
            ("median, p95", |p| format!("{}, {}", duration(p.median_ms), duration(p.p95_ms))),
        ];
        let row = |(name, measure): Measure| {
            [name.to_owned()].into_iter().chain(self.programs.iter().map(measure)).collect()
        };
        let rows = measures.into_iter().map(row);
        rows.filter(|row: &Vec<String>| row[1..].iter().any(|cell| !cell.is_empty())).collect()
    }

    /// What the figures come to, in sentences.
    pub(super) fn findings(&self) -> Vec<String> {
        let first = &self.programs[0];
        let compared = self.comparison.iter().zip(self.programs.get(1)).map(|(test, second)| {
            let better = if test.only_first > test.only_second { first } else { second };
            let upshot = match test.p_value < 0.05 {
                true => format!("{} is better, at the 5% level", better.label),
                false => "that can be chance".to_owned(),
            };
            let p = if test.p_value < 1e-4 { "< 0.0001".to_owned() } else { format!("= {:.4}", test.p_value) };
            format!(
                "{} passed only with {}, and {} only with {}. McNemar's {} test gives p {p}: {upshot}.",
                count(test.only_first as u64, "case"),
                first.label,
                test.only_second,
                second.label,
                if test.exact { "exact" } else { "chi-squared" },
            )
        });
        let unscored = self.programs.iter().filter(|program| program.unscored > 0).map(|program| {
            format!(
                "The scorer failed on {} of {}.",
                count(program.unscored as u64, "case"),
                program.label
            )
        });
        let threshold = self.threshold.map(|least| {
            let side = if first.pass_rate >= least { "reaches" } else { "is below" };
            format!("{} {side} the threshold of {}.", percent(first.pass_rate), percent(least))
        });
        compared.chain(unscored).chain(threshold).collect()
    }

    pub(super) fn table(&self) -> String {
        let rows = self.rows();
        let width =
            |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let line = |row: &Vec<String>| {
            let cells =
                row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column)));
            format!("  {}", cells.collect::<Vec<_>>().join("   ").trim_end())
        };
        let failures = self.programs[0].failures().take(FAILURES_SHOWN).map(|case| {
            let detail =
                if case.reason.is_empty() { case.answer.to_text() } else { case.reason.clone() };
            format!("  line {} failed: {}", case.line, brief(&detail, 100))
        });
        let more = self.programs[0].failures().count().saturating_sub(FAILURES_SHOWN);
        let more =
            (more > 0).then(|| format!("  and {more} more, which `--html` and `--json` show"));
        let table = [self.name.clone()].into_iter().chain(rows.iter().map(line));
        let parts: [Vec<String>; 3] =
            [table.collect(), failures.chain(more).collect(), self.findings()];
        let parts = parts.iter().filter(|part| !part.is_empty()).map(|part| part.join("\n"));
        parts.collect::<Vec<_>>().join("\n\n")
    }
}
