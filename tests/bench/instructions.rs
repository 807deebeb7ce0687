//! Counts a command's instructions, which unlike its time do not move with the machine's load.

use std::process::Command;

use crate::support::Output;

pub(crate) fn count(command: &Command) -> f64 {
    let counts = tempfile::NamedTempFile::new().unwrap();
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--tool=cachegrind", "--cache-sim=no", "--branch-sim=no"]);
    valgrind.arg(format!("--cachegrind-out-file={}", counts.path().display()));
    valgrind.arg(command.get_program()).args(command.get_args());
    valgrind.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
    Output::of(&mut valgrind).exits(0);
    let counts = std::fs::read_to_string(counts).unwrap();
    counts.lines().find_map(|line| line.strip_prefix("summary: ")).unwrap().trim().parse().unwrap()
}
