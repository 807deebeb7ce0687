//! Writes `crates/alc/layout.ld`, from the functions that some usual commands call.

mod script;

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

use crate::Report;
use crate::peers::model::{Model, note};
use crate::support::{Output, Project, repository};

/// Names a release build that has its symbols and no layout. `cargo xtask layout` sets it.
pub(crate) const BINARY: &str = "ALC_BENCH_LAYOUT_BINARY";
pub(crate) const BENCH: crate::Bench = ("layout", write);

const TURNS: usize = 3;

/// The symbols of the functions that a command calls.
fn called(binary: &Path, project: &Project, args: &[&str]) -> HashSet<String> {
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--tool=callgrind", "--demangle=no", "--compress-strings=no"]);
    valgrind.args(["--separate-recs=1", "--callgrind-out-file=calls"]).arg(binary).args(args);
    Output::of(valgrind.current_dir(project.path(""))).exits(0);
    let calls = project.read("calls");
    calls.lines().filter_map(|line| line.strip_prefix("fn=")).map(str::to_owned).collect()
}

fn write(report: &mut Report) {
    let binary = std::path::PathBuf::from(std::env::var_os(BINARY).unwrap());
    let project = Project::new(include_str!("../peers/agent.al"));
    for (name, text) in (0..TURNS).map(note) {
        project.write(&name, text);
    }
    let run = |store| {
        let model = Model::start(1, TURNS);
        let args = ["run", "agent.al", "Go.", "--base-url", &model.url, "--store", store];
        called(&binary, &project, &args)
    };
    let example = repository().join("examples/refund");
    let tests = called(&binary, &project, &["test", example.to_str().unwrap()]);

    let symbols =
        Output::of(Command::new("nm").args(["--defined-only", "--format=sysv"]).arg(&binary));
    let script = script::of(&symbols.exits(0).stdout, &[run("memory"), run(".alc"), tests]);
    report.figure("lines of the script", script.lines().count());
    std::fs::write(repository().join("crates/alc/layout.ld"), script).unwrap();
}
