//! How soon the language server's diagnostics follow an edit.

#[path = "../editor/client.rs"]
mod client;

use std::time::{Duration, Instant};

use crate::{Bench, Report};

pub(crate) const BENCHES: &[Bench] = &[("editor", editor)];

fn editor(report: &mut Report) {
    let source = std::fs::read_to_string(crate::compiler::program(2000)).unwrap();
    let mut editor = client::Editor::start();
    // Every other edit leaves a wrong name, as typing does.
    let edit = |n: usize| {
        let text = format!("{source}(define-workflow typed ((x int)) {})", ["x", "xy"][n % 2]);
        let began = Instant::now();
        assert_eq!(editor.type_in("a.al", &text).as_array().unwrap().len(), n % 2);
        began.elapsed()
    };
    let mut times: Vec<Duration> = (0..200).map(edit).collect();
    times.sort();
    report.figure("median of 200 edits to 2,000 lines", format_args!("{:.1?}", times[100]));
    let slow = times[190];
    report.target(
        "95th percentile",
        format_args!("{slow:.1?}"),
        "within 20 ms",
        slow <= Duration::from_millis(20),
    );
}
