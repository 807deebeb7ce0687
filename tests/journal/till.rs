//! Tools that write what they do to a file, and ways to watch a process that uses them.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Output, Project};

/// `hold` waits, after it has taken effect, until the file `go` exists.
const TOOLS: &str = r#"
(define-tool unpay :input ((to string)) :output string :unused-ok #t
  :command ("sh" "-c" "test ! -e closed && echo unpay $1 >> ledger" "sh" "{to}"))
(define-tool pay :input ((to string)) :output string :compensate unpay :unused-ok #t
  :command ("sh" "-c" "echo $1 >> ledger; echo paid $1" "sh" "{to}"))
(define-tool hold :output string :unused-ok #t
  :command ("sh" "-c" "echo $$ > pid; echo held >> ledger; until test -e go -o ! -e pid; do sleep 0.02; done"))
"#;

/// An agent that may pay only with approval.
pub(super) const CLERK: &str = r#"
(define-agent clerk
  (:model :system-prompt "You pay bills.")
  (:tools pay)
  (:harness (:constrain :require-human-approval (pay))))
"#;

pub(super) fn till(source: &str) -> Project {
    Project::new(&format!("{TOOLS}{source}"))
}

/// A workflow in which every tool may run unattended.
pub(super) fn unattended(body: &str) -> Project {
    till(&format!("(define-workflow main () (:harness (:constrain :allow (*))) {body})"))
}

pub(super) fn pays(to: &str) -> Value {
    json!({"tool": "pay", "args": {"to": to}})
}

pub(super) fn ledger(project: &Project) -> Vec<String> {
    project.read("ledger").lines().map(str::to_owned).collect()
}

/// Runs `alc` with the words of `line`.
pub(super) fn alc(project: &Project, line: &str) -> Output {
    project.alc(&line.split(' ').collect::<Vec<_>>())
}

/// The same, for the run's first question.
pub(super) fn answer(project: &Project, line: &str) -> Output {
    project.answer(&line.split(' ').collect::<Vec<_>>())
}

pub(super) fn spawn(project: &Project, line: &str) -> Child {
    let mut command = project.command(&line.split(' ').collect::<Vec<_>>());
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

pub(super) fn ended(child: Child) -> Output {
    child.wait_with_output().unwrap().into()
}

pub(super) fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

pub(super) fn ctrl_c(child: &Child) {
    let line = format!("kill -INT {}", child.id());
    assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
}

#[track_caller]
pub(super) fn wait_until(mut is_so: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never came to that");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub(super) fn wait_until_held(project: &Project) {
    wait_until(|| project.read("ledger").contains("held"));
}

/// The ids of the questions that a paused run printed with `--json`.
#[track_caller]
pub(super) fn questions(output: Output) -> Vec<String> {
    let trace = output.exits(4).json();
    let pending = trace["pending"].as_array().unwrap();
    pending.iter().map(|question| question["id"].as_str().unwrap().to_owned()).collect()
}

/// Changes the project's source.
#[track_caller]
pub(super) fn edit(project: &Project, from: &str, to: &str) {
    let source = project.read("agent.al");
    assert!(source.contains(from), "no `{from}` in {source}");
    project.write("agent.al", source.replace(from, to));
}
