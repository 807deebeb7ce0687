//! Sandboxes: `local` on the real kernel, and `docker` and `e2b` against fakes of their APIs.
#![cfg(target_os = "linux")]

mod confining;
mod declaring;
mod docker;
mod e2b;
mod fake_http;
mod isolation;
mod limits;
mod real_services;

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Output, Project};

/// An agent whose shell runs unattended in this `:sandbox`.
fn shell_in(sandbox: &str) -> Project {
    Project::new(&format!(
        "(define-agent main (:tools (import-builtin bash))
           (:harness (:constrain :sandbox {sandbox} :allow (bash)) (:correct :circuit-breaker 20)))"
    ))
}

fn bash(command: &str) -> Value {
    json!({"tool": "bash", "args": {"command": command}})
}

/// The run `r`, whose model makes these calls and then says `done`.
fn calling(project: &Project, calls: impl IntoIterator<Item = Value>) -> Command {
    let script: Value = calls.into_iter().chain([json!({"text": "done"})]).collect();
    project.write("script.json", script.to_string());
    let run = ["run", "agent.al", "go", "--script", "script.json", "--run-id", "r", "--json"];
    let mut command = project.command(&run);
    // No test reaches a service that it did not set up, or name.
    command.env("DOCKER_HOST", format!("unix://{}", project.path("no-daemon").display()));
    command.env_remove("E2B_API_URL").env_remove("E2B_SANDBOX_URL").env_remove("E2B_DOMAIN");
    command
}

fn typing(project: &Project, commands: &[&str]) -> Command {
    calling(project, commands.iter().map(|command| bash(command)))
}

/// What the model was told after each call, in a run that finished.
#[track_caller]
fn told(command: &mut Command) -> Vec<String> {
    let trace = Output::of(command).exits(0).json();
    let turns = trace["turns"].as_array().unwrap().iter();
    let calls = turns.flat_map(|turn| turn["calls"].as_array().cloned().unwrap_or_default());
    calls.map(|call| call["observation"].as_str().unwrap().to_owned()).collect()
}

/// What a command printed, if it succeeded.
#[track_caller]
fn printed(told: &str) -> Option<String> {
    let record: Value = serde_json::from_str(told).unwrap_or_else(|_| panic!("it was told {told}"));
    (record["exit_code"] == 0).then(|| record["stdout"].as_str().unwrap().trim().to_owned())
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "not all of {parts:?} in: {text}");
}

/// The run was refused for this reason, with nothing on record, and so with no model call.
#[track_caller]
fn assert_refused(project: &Project, command: &mut Command, why: &str) {
    let output = Output::of(command);
    assert_ne!(output.code, Some(0));
    assert_holds(&(output.stdout + &output.stderr), &["ERR_SANDBOX_UNAVAILABLE", why]);
    assert_ne!(project.alc(&["trace", "r"]).code, Some(0));
}

#[track_caller]
fn wait_until(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(100), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}
