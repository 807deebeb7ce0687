//! The compiler's speed and memory, measured on the `alc` command.
//!
//! The generated programs stay in `target/tmp/`, for a profiler.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::{Bench, Report};

pub(crate) const BENCHES: &[Bench] = &[("check-small", small), ("check-large", large)];

/// One department's program. `@` is its number, and `%` that of the department that it escalates to.
const DEPARTMENT: &str = include_str!("department.al");
const FRONT_DESK: &str = r#"(define-workflow escalate-0 ((note string)) -> string note)
(define-workflow handle-0 ((customer string) (message string)) -> string message)
"#;

/// A program of exactly so many lines, in which the departments call one another as a tree.
pub(crate) fn program(lines: usize) -> PathBuf {
    let (front, each) = (FRONT_DESK.lines().count(), DEPARTMENT.lines().count());
    let mut source = FRONT_DESK.to_owned();
    for number in 1..=(lines - front) / each {
        let parent = (number / 2).to_string();
        source += &DEPARTMENT.replace('@', &number.to_string()).replace('%', &parent);
    }
    source.extend(
        (0..(lines - front) % each)
            .map(|n| format!("(define-workflow fee-{n} ((x int)) (* x {n}))\n")),
    );
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("lines-{lines}.al"));
    std::fs::write(&path, source).unwrap();
    path
}

fn alc(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_alc"));
    command.args(args).stdout(Stdio::null());
    command
}

fn compiling(lines: usize, flag: &str) -> Command {
    let mut command = alc(&[flag, "--deny-warnings", "--input"]);
    command.arg(program(lines));
    command
}

#[derive(Clone, Copy)]
struct Cost {
    millis: f64,
    megabytes: f64,
}

/// The median time and the highest peak of memory of each command. They take turns, so that a
/// change in the machine's load falls on all of them.
fn measure<const N: usize>(mut commands: [Command; N], rounds: usize) -> [Cost; N] {
    let mut costs = [(); N].map(|()| Vec::new());
    for _ in 0..rounds {
        for (command, costs) in commands.iter_mut().zip(&mut costs) {
            let began = Instant::now();
            let ended = command.spawn().and_then(Wait4::wait4).unwrap();
            let millis = began.elapsed().as_secs_f64() * 1e3;
            assert!(ended.status.success(), "{command:?} failed");
            costs.push(Cost { millis, megabytes: ended.rusage.maxrss as f64 / 1e6 });
        }
    }
    costs.map(|mut costs| {
        costs.sort_by(|a, b| a.millis.total_cmp(&b.millis));
        let megabytes = costs.iter().map(|cost| cost.megabytes).fold(0.0, f64::max);
        Cost { megabytes, ..costs[rounds / 2] }
    })
}

fn small(report: &mut Report) {
    let [version, check] = measure([alc(&["--version"]), compiling(100, "--check-only")], 201);
    report.figure("alc --version", format_args!("{:.2} ms", version.millis));
    let ratio = check.millis / version.millis;
    let measured = format!("{:.2} ms, {ratio:.1} times that", check.millis);
    report.target("check 100 lines", measured, "3 times", ratio <= 3.0);
}

fn large(report: &mut Report) {
    let checks = [10_000, 100_000].map(|lines| compiling(lines, "--check-only"));
    let [fewer, more] = checks.each_ref().map(crate::instructions::count);
    let [tenth, whole] = measure(checks, 7);
    let shown = |cost: Cost| format!("{:.0} ms, {:.0} MB", cost.millis, cost.megabytes);
    report.figure("check 10,000 lines", shown(tenth));
    let met = whole.millis < 1000.0 && whole.megabytes < 200.0;
    report.target("check 100,000 lines", shown(whole), "under 1,000 ms and 200 MB", met);
    let ratio = more / fewer;
    let measured = format!("{ratio:.1} times the instructions");
    report.target("ten times the input", measured, "12 times", ratio <= 12.0);

    let [bundle, rust] =
        measure(["--emit=bundle", "--emit=rust"].map(|f| compiling(100_000, f)), 3);
    report.figure("100,000 lines to a bundle", shown(bundle));
    report.figure("100,000 lines to Rust", shown(rust));
}
