//! The built packages, installed away from the checkout and with no Rust, run the examples.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::host::{Host, command_in, copy_files, node_tool, variable};
use crate::support::{Output, Project, without_ids_and_times};

const PRINTED: &str = "approving pay of 89.90\nI have refunded 89.90 euros for the kettle.\n";

fn example(host: Host) -> Project {
    let project = Project::new("");
    copy_files(&project, &format!("examples/{}", host.name()));
    project
}

fn package(host: Host, out: &Project) -> PathBuf {
    let mut xtask = Command::new(variable("ALC_TEST_XTASK"));
    xtask.args(["package", host.name(), "--binary", env!("CARGO_BIN_EXE_alc"), "--out"]);
    Output::of(xtask.arg(out.path("built"))).exits(0);
    std::fs::read_dir(out.path("built")).unwrap().next().unwrap().unwrap().path()
}

/// With no folder on the `PATH` that has Cargo or another `alc`.
fn run(project: &Project, program: impl AsRef<Path>, args: &[&str]) -> Output {
    let path = std::env::var_os("PATH").unwrap();
    let is_plain =
        |folder: &PathBuf| ["cargo", "rustc", "alc"].iter().all(|it| !folder.join(it).exists());
    let path = std::env::join_paths(std::env::split_paths(&path).filter(is_plain)).unwrap();
    Output::of(command_in(project, program).args(args).env("PATH", path)).exits(0)
}

/// The one run in the project has the trace that `alc run` gives with commands as its tools.
fn assert_same_trace(project: &Project, alc: &str) {
    let alc = |args: &[&str]| run(project, project.path(alc), args).json();
    let listed = alc(&["runs", "--json"]);
    let from_host = alc(&["trace", listed[0]["run_id"].as_str().unwrap(), "--json"]);
    let mut command =
        project.command(&["run", "support.al", "--run-id", "r", "--script", "script.json"]);
    command.args([
        r#"{"message": "The kettle of order A-1 leaks."}"#,
        "--deps",
        r#"{"customer": "ann"}"#,
    ]);
    command.args(["--bind", r#"find-order=echo '{"item":"kettle","price":89.90}'"#]);
    command.args(["--bind", r#"pay=echo '{"number":1,"amount":89.90}'"#]);
    Output::of(&mut command).exits(4);
    let from_command: Value = project.alc(&["approve", "r", "--json"]).exits(0).json();
    assert_eq!(without_ids_and_times(from_host), without_ids_and_times(from_command));
}

#[test]
fn the_wheel_brings_the_command_and_runs_the_example() {
    let project = example(Host::Python);
    let wheel = package(Host::Python, &project);
    run(&project, variable("ALC_TEST_HOST_PYTHON"), &["-m", "venv", "venv"]);
    run(
        &project,
        project.path("venv/bin/pip"),
        &["install", "--no-compile", wheel.to_str().unwrap()],
    );
    run(&project, project.path("venv/bin/alc"), &["-i", "support.al", "-o", "support.py"]);
    assert_eq!(run(&project, project.path("venv/bin/python"), &["main.py"]).stdout, PRINTED);
    assert_same_trace(&project, "venv/bin/alc");
}

#[test]
fn the_npm_package_brings_the_command_and_runs_the_example() {
    let project = example(Host::TypeScript);
    let tarball = package(Host::TypeScript, &project);
    run(&project, "npm", &["install", "--no-audit", "--no-fund", tarball.to_str().unwrap()]);
    run(&project, "npx", &["--no", "--", "alc", "-i", "support.al", "-o", "support.ts"]);
    Output::of(&mut node_tool(&project, "tsc")).exits(0);
    assert_eq!(run(&project, "node", &["main.js"]).stdout, PRINTED);
    assert_same_trace(&project, "node_modules/.bin/alc");
}
