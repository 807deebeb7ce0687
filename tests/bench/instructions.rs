//! Counts a command's instructions, which unlike its time do not move with the machine's load.

use std::process::Command;

use tempfile::NamedTempFile;

use crate::support::Output;

pub(crate) struct Counter(NamedTempFile);

impl Counter {
    pub(crate) fn new() -> Counter {
        Counter(NamedTempFile::new().unwrap())
    }

    pub(crate) fn around(&self, command: &Command) -> Command {
        let mut valgrind = Command::new("valgrind");
        valgrind.args(["--quiet", "--tool=cachegrind", "--cache-sim=no", "--branch-sim=no"]);
        valgrind.arg(format!("--cachegrind-out-file={}", self.0.path().display()));
        valgrind.arg(command.get_program()).args(command.get_args());
        valgrind.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
        valgrind
    }

    /// Once the command has ended.
    pub(crate) fn total(self) -> f64 {
        let counts = std::fs::read_to_string(self.0).unwrap();
        let total = counts.lines().find_map(|line| line.strip_prefix("summary: "));
        total.unwrap().trim().parse().unwrap()
    }
}

pub(crate) fn count(command: &Command) -> f64 {
    let counter = Counter::new();
    Output::of(&mut counter.around(command)).exits(0);
    counter.total()
}
