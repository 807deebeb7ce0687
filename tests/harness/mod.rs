//! One turn, its gates and its checks, against models that misbehave and vendors that fail.
//!
//! The agents here use a POSIX shell.
#![cfg(unix)]

mod answers;
mod approvals;
mod calls;
mod failure;
mod fixed;
mod hostile;
mod repair;
mod secrets;
mod sloppy;
mod start;
mod terminal;
mod vendors;
mod workers;

use serde_json::{Value, json};

use crate::support::loopback::{Request, Server};
use crate::support::{Output, Project};

/// A project whose only agent has these keys and blocks.
fn agent(body: &str) -> Project {
    Project::new(&format!("(define-agent main {body})"))
}

fn call(tool: &str, args: Value) -> Value {
    json!({"tool": tool, "args": args})
}

fn bash(command: &str) -> Value {
    call("bash", json!({"command": command}))
}

fn forever(mut entry: Value) -> Value {
    entry["repeat"] = true.into();
    entry
}

/// Runs `agent.al` as the run `r` with `server` as its vendor, and prints the trace.
fn serve(project: &Project, server: &Server, args: &[&str]) -> Output {
    let run = ["run", "agent.al", "--base-url", &server.url(), "--run-id", "r", "--json"];
    project.alc(&[&run, args].concat())
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The result of every tool call, in order.
fn results(trace: &Value) -> Vec<&str> {
    let calls = list(&trace["turns"]).iter().flat_map(|turn| list(&turn["calls"]));
    calls.map(|call| call["observation"].as_str().unwrap_or("(none yet)")).collect()
}

/// The code of each of [`results`], or `ok`.
fn outcomes(trace: &Value) -> Vec<&str> {
    let code = |result| str::split(result, ':').next().filter(|code| code.starts_with("ERR_"));
    results(trace).into_iter().map(|result| code(result).unwrap_or("ok")).collect()
}

fn events<'a>(trace: &'a Value, kind: &str) -> Vec<&'a Value> {
    let found = list(&trace["events"]).iter().filter(|event| event["kind"] == kind);
    found.map(|event| &event["value"]).collect()
}

/// Each check that ran, with its result.
fn checks(trace: &Value) -> Vec<String> {
    let line = |check: &Value| format!("{} {}", check["check"], check["result"]).replace('"', "");
    events(trace, "check").into_iter().map(line).collect()
}

/// The trace of a run that failed with `code` after so many replies, and gave no answer.
#[track_caller]
fn failed(output: Output, code: &str, model_calls: u64) -> Value {
    let trace = output.exits(1).says(code).json();
    assert_eq!(
        json!([trace["status"], trace["error"]["code"], trace["final_answer"]]),
        json!(["failed", code, null])
    );
    assert_eq!(trace["usage"]["model_calls"], model_calls, "{trace:#}");
    trace
}

fn messages(request: &Request) -> Vec<Value> {
    list(&request.json()["messages"]).to_vec()
}

/// What a Chat Completions request tells the model about each call.
fn told(request: &Request) -> Vec<String> {
    let results = messages(request).into_iter().filter(|message| message["role"] == "tool");
    results.map(|message| message["content"].as_str().unwrap().to_owned()).collect()
}
