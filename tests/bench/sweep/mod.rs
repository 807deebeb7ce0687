//! Each operation, through each way to it, on an input and on one ten times as large.

mod editor;
mod runs;
mod sources;
mod upkeep;

use std::fmt;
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

/// The seconds for the small input and for the large.
#[derive(Clone, Copy)]
struct Times([f64; 2]);

impl Times {
    /// A round times one just after the other, so that the machine's load falls on both, and the
    /// round with the median ratio counts.
    fn of<T>(inputs: &mut [T; 2], mut time: impl FnMut(&mut T) -> f64) -> Times {
        let mut rounds = [(); ROUNDS].map(|()| Times(inputs.each_mut().map(&mut time)));
        rounds.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
        rounds[ROUNDS / 2]
    }

    fn ratio(self) -> f64 {
        self.0[1] / self.0[0]
    }
}

impl fmt::Display for Times {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [small, large] = self.0.map(|seconds| seconds * 1e3);
        write!(out, "{small:.1} ms, {large:.1} ms, {:.1}×", self.ratio())
    }
}

fn compare<T>(
    report: &mut Report,
    what: &str,
    inputs: &mut [T; 2],
    time: impl FnMut(&mut T) -> f64,
) {
    let times = Times::of(inputs, time);
    report.target(what, times, "15×", times.ratio() <= 15.0);
}
