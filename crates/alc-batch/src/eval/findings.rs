//! A report in words and figures.

use alc_engine::words::{count, dollars, duration, grouped};

use super::{Report, Summary};

pub(super) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A row for each measure, with its name first.
pub fn measures(report: &Report) -> Vec<Vec<String>> {
    type Measure = (&'static str, fn(&Summary) -> String);
    let measures: [Measure; 10] = [
        ("", |p| p.label.clone()),
        ("model", |p| p.models.join(", ")),
        ("passed", |p| format!("{} of {} ({})", p.passed, p.cases, percent(p.pass_rate))),
        ("95% interval", |p| p.interval.map(percent).join(" to ")),
        ("mean score", |p| p.mean_score.map(|mean| format!("{mean:.3}")).unwrap_or_default()),
        ("gave no answer", |p| p.errors.to_string()),
        ("tokens", |p| grouped(p.tokens)),
        ("cost", |p| dollars(p.usd)),
        ("cost of scoring", |p| dollars(p.scoring_usd)),
        ("median, p95", |p| format!("{}, {}", duration(p.median_ms), duration(p.p95_ms))),
    ];
    let row = |(name, measure): Measure| {
        [name.to_owned()].into_iter().chain(report.programs.iter().map(measure)).collect()
    };
    let rows = measures.into_iter().map(row);
    rows.filter(|row: &Vec<String>| row[1..].iter().any(|cell| !cell.is_empty())).collect()
}

/// What the figures come to, in sentences.
pub fn findings(report: &Report) -> Vec<String> {
    let first = &report.programs[0];
    let compared = report.comparison.iter().zip(report.programs.get(1)).map(|(test, second)| {
        let better = if test.only_first > test.only_second { first } else { second };
        let upshot = match test.p_value < 0.05 {
            true => format!("{} is better, at the 5% level", better.label),
            false => "that can be chance".to_owned(),
        };
        let p = if test.p_value < 1e-4 {
            "< 0.0001".to_owned()
        } else {
            format!("= {:.4}", test.p_value)
        };
        format!(
            "{} passed only with {}, and {} only with {}. McNemar's {} test gives p {p}: {upshot}.",
            count(test.only_first as u64, "case"),
            first.label,
            test.only_second,
            second.label,
            if test.exact { "exact" } else { "chi-squared" },
        )
    });
    let unscored = report.programs.iter().filter(|program| program.unscored > 0).map(|program| {
        format!(
            "The scorer failed on {} of {}.",
            count(program.unscored as u64, "case"),
            program.label
        )
    });
    let threshold = report.threshold.map(|least| {
        let side = if first.pass_rate >= least { "reaches" } else { "is below" };
        format!("{} {side} the threshold of {}.", percent(first.pass_rate), percent(least))
    });
    let judges =
        (!report.judges.is_empty()).then(|| format!("Judged by {}.", report.judges.join(", ")));
    judges.into_iter().chain(compared).chain(unscored).chain(threshold).collect()
}
