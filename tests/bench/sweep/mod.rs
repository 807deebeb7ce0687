//! Each operation, through each way to it, on an input and on one ten times as large.

mod editor;
mod runs;
mod sources;
mod upkeep;

use std::time::Instant;

use crate::support::Project;
use crate::{Bench, Report};

pub(crate) const BENCHES: &[Bench] = &[
    ("sweep-sources", sources::sweep),
    ("sweep-editor", editor::sweep),
    ("sweep-runs", runs::sweep),
    ("sweep-upkeep", upkeep::sweep),
];

const ROUNDS: usize = 3;

/// A debug build checks the bench itself, at a small size.
fn sizes(small: usize) -> [usize; 2] {
    let small = if cfg!(debug_assertions) { small.div_ceil(20) } else { small };
    [small, 10 * small]
}

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64()
}

/// The seconds of `alc` with these words, which must succeed.
fn command(project: &Project, line: &str) -> f64 {
    seconds(|| project.alc(&Vec::from_iter(line.split(' '))).exits(0))
}

/// `time` gives the seconds for the small input and for the large. They take turns, and the best
/// time of each counts, so that the machine's load hardly moves the ratio.
fn compare<T>(
    report: &mut Report,
    what: &str,
    inputs: &mut [T; 2],
    mut time: impl FnMut(&mut T) -> f64,
) {
    let mut best = [f64::INFINITY; 2];
    for _ in 0..ROUNDS {
        for (input, best) in inputs.iter_mut().zip(&mut best) {
            *best = best.min(time(input));
        }
    }
    let [small, large] = best.map(|seconds| seconds * 1e3);
    let measured = format_args!("{small:.1} ms, {large:.1} ms, {:.1}×", large / small);
    report.target(what, measured, "15×", large <= 15.0 * small);
}
