//! How soon the language server's diagnostics follow an edit.

#[path = "../editor/client.rs"]
pub(crate) mod client;

use std::time::{Duration, Instant};

use crate::{Bench, Report};

pub(crate) const BENCHES: &[Bench] = &[("editor", editor)];

fn editor(report: &mut Report) {
    edits(report, 2000, 200, Duration::from_millis(20));
    edits(report, 60_000, 60, Duration::from_millis(100));
}

fn edits(report: &mut Report, lines: usize, count: usize, longest: Duration) {
    let source = std::fs::read_to_string(crate::compiler::program(lines)).unwrap();
    let mut editor = client::Editor::start();
    // Every other edit leaves a wrong name, as typing does.
    let edit = |n: usize| {
        let text = format!("{source}(define-workflow typed ((x int)) {})", ["x", "xy"][n % 2]);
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
    let peak = crate::serving::megabytes(&editor.server, "VmHWM");
    report.figure("peak memory", format_args!("{peak:.0} MB"));
}
