//! What an evaluation found.

use serde::Serialize;

use super::statistics::{McNemar, interval, mcnemar, percentile};
use super::trial::{Scored, Verdict};

#[derive(Serialize)]
#[non_exhaustive]
pub struct Report {
    version: u32,
    pub name: String,
    pub threshold: Option<f64>,
    /// Whether every case was scored, and the first program reached the threshold.
    pub ok: bool,
    /// The scorer's models.
    pub judges: Vec<String>,
    pub programs: Vec<Summary>,
    pub comparison: Option<McNemar>,
}

#[derive(Serialize)]
#[non_exhaustive]
pub struct Summary {
    pub label: String,
    /// The first choice of each of its agents.
    pub models: Vec<String>,
    pub cases: usize,
    pub passed: usize,
    pub errors: usize,
    pub unscored: usize,
    pub pass_rate: f64,
    pub interval: [f64; 2],
    pub mean_score: Option<f64>,
    pub tokens: u64,
    pub usd: Option<f64>,
    pub scoring_usd: Option<f64>,
    pub median_ms: u64,
    pub p95_ms: u64,
    pub results: Vec<Scored>,
}

impl Summary {
    /// `results` is not empty.
    pub(crate) fn of(label: String, models: Vec<String>, results: Vec<Scored>) -> Summary {
        let with = |verdict| results.iter().filter(|case| case.verdict == verdict).count();
        let (cases, passed) = (results.len(), with(Verdict::Passed));
        let mut times: Vec<u64> = results.iter().map(|case| case.duration_ms).collect();
        times.sort();
        let scores: Vec<f64> = results.iter().filter_map(|case| case.score).collect();
        Summary {
            label,
            models,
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

    pub fn failures(&self) -> impl Iterator<Item = &Scored> {
        self.results.iter().filter(|case| case.verdict != Verdict::Passed)
    }
}

impl Report {
    pub(crate) fn of(
        name: String,
        threshold: Option<f64>,
        judges: Vec<String>,
        programs: Vec<Summary>,
    ) -> Report {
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
        Report { version: 1, name, threshold, ok, judges, programs, comparison }
    }
}
