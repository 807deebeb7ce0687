//! How soon the language server's diagnostics follow an edit.

#[path = "../editor/client.rs"]
pub(crate) mod client;

use std::time::{Duration, Instant};

use serde_json::json;

use crate::{Bench, Report};

pub(crate) const BENCHES: &[Bench] = &[("editor", editor)];

fn editor(report: &mut Report) {
    edits(report, 2000, 200, Duration::from_millis(20));
    edits(report, 60_000, 60, Duration::from_millis(100));
}

fn edits(report: &mut Report, lines: usize, count: usize, longest: Duration) {
    let source = std::fs::read_to_string(crate::compiler::program(lines)).unwrap();
    let mut editor = client::Editor::start();
    editor.type_in("a.al", &source);
    // In a workflow halfway down, which calls agents and other workflows. Every other edit leaves
    // a wrong name, as typing does.
    let (half, call) = (source.len() / 2, "customer message");
    let (before, after) = source.split_at(half + source[half..].find(call).unwrap() + call.len());
    let edit = |n: usize| {
        let text = format!("{before}{}{after}", [" ", "s"][n % 2]);
        let began = Instant::now();
        assert_eq!(editor.type_in("a.al", &text).as_array().unwrap().len(), n % 2);
        began.elapsed()
    };
    let mut times: Vec<Duration> = (0..count).map(edit).collect();
    times.sort();
    let (median, slow) = (times[count / 2], times[count * 95 / 100]);
    report
        .figure(&format!("median of {count} edits to {lines} lines"), format_args!("{median:.1?}"));
    let target = format!("within {longest:?}");
    report.target("95th percentile", format_args!("{slow:.1?}"), &target, slow <= longest);
    let position = json!({"line": before.lines().count() - 1, "character": 8});
    let place = json!({"textDocument": {"uri": editor.uri("a.al")}, "position": position});
    // Only the last waits for a check of the whole.
    for request in ["completion", "documentSymbol", "hover"] {
        let began = Instant::now();
        editor.ask(&format!("textDocument/{request}"), place.clone());
        report.figure(&format!("then {request}"), format_args!("{:.1?}", began.elapsed()));
    }
    let peak = crate::serving::megabytes(&editor.server, "VmHWM");
    report.figure("peak memory", format_args!("{peak:.0} MB"));
}
