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

const ROUNDS: usize = 5;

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

/// `time` gives the seconds for the small input and for the large. A round times one just after the
/// other, so that the machine's load falls on both, and the round with the median ratio counts.
fn compare<T>(
    report: &mut Report,
    what: &str,
    inputs: &mut [T; 2],
    mut time: impl FnMut(&mut T) -> f64,
) {
    let mut rounds = [(); ROUNDS].map(|()| inputs.each_mut().map(&mut time));
    rounds.sort_by(|a, b| f64::total_cmp(&(a[1] / a[0]), &(b[1] / b[0])));
    let [small, large] = rounds[ROUNDS / 2].map(|seconds| seconds * 1e3);
    let measured = format_args!("{small:.1} ms, {large:.1} ms, {:.1}×", large / small);
    report.target(what, measured, "15×", large <= 15.0 * small);
}
