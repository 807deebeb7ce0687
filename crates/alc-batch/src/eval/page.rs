//! A report as one HTML page, with no script and nothing to fetch.

use minijinja::Environment;
use minijinja::value::Serde;
use serde_json::json;

use alc_engine::words::duration;

use super::findings::{findings, measures, percent};
use super::{Report, Scored, Summary};

const BINS: u64 = 20;
const MOST_FAILURES: usize = 500;

/// For each program, the height of each bin as a share of the tallest.
fn histogram(
    title: &str,
    report: &Report,
    measure: fn(&Scored) -> u64,
    show: fn(u64) -> String,
) -> serde_json::Value {
    let all = report.programs.iter().flat_map(|program| &program.results);
    let step = all.map(measure).max().unwrap_or(0) / BINS + 1;
    let counts = |program: &Summary| {
        let mut bins = [0usize; BINS as usize];
        program.results.iter().for_each(|case| bins[(measure(case) / step) as usize] += 1);
        bins
    };
    let series: Vec<_> = report.programs.iter().map(counts).collect();
    let tallest = series.iter().flatten().max();
    json!({"title": title, "series": series, "tallest": tallest, "middle": show(step * BINS / 2), "end": show(step * BINS)})
}

pub fn html(report: &Report) -> String {
    let failure = |case: &Scored| {
        let text = |value: &alc_engine::Value| {
            value.as_str().map_or_else(
                || serde_json::to_string_pretty(value).unwrap_or_default(),
                str::to_owned,
            )
        };
        json!({"line": case.line, "verdict": case.verdict, "run_id": case.run_id,
               "case": text(&case.case), "answer": text(&case.answer), "reason": case.reason})
    };
    let program = |program: &Summary| {
        json!({"label": program.label, "rate": program.pass_rate, "shown": percent(program.pass_rate),
               "interval": program.interval, "failed": program.cases - program.passed,
               "failures": program.failures().take(MOST_FAILURES).map(failure).collect::<Vec<_>>()})
    };
    let context = json!({
        "name": report.name,
        "threshold": report.threshold,
        "findings": findings(report),
        "rows": measures(report),
        "programs": report.programs.iter().map(program).collect::<Vec<_>>(),
        "histograms": [
            histogram("Time for a case", report, |case| case.duration_ms, duration),
            histogram("Tokens for a case", report, |case| case.tokens, |n| n.to_string()),
        ],
    });
    // A template whose name ends in `.html` escapes every value.
    Environment::new()
        .render_named_str("report.html", include_str!("report.html.jinja"), Serde(&context))
        .expect("the template fits a report")
}
