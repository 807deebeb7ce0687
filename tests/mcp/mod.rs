//! Tools from MCP servers: the reference servers, and a fake for what they never do.

mod catalog;
mod customers;
mod faults;
mod gates;
mod http;
mod login;
mod questions;
mod reference;
mod typed;

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::serving::server::{Gateway, path_of};
use crate::support::loopback::{Request, Response, Server, openai};
use crate::support::{Output, Project, repository};

/// The fake's address, as it is written in a program.
fn fake_address() -> Value {
    format!("stdio://{}", repository().join("tests/mcp/fake-server").display()).into()
}

/// `(import-mcp …)` for the fake, with these keys.
fn fake(keys: &str) -> String {
    format!("(import-mcp {} {keys})", fake_address())
}

/// An agent that may call any of `tools` unattended.
fn trusting(tools: &str) -> Project {
    Project::new(&format!(
        "(define-agent a (:tools {tools})
           (:harness (:constrain :allow (*)) (:correct :circuit-breaker 10)))"
    ))
}

/// A model that makes these calls, one a turn, and then says `done`.
fn script(calls: &[(&str, Value)]) -> Value {
    let calls = calls.iter().map(|(tool, args)| json!({"tool": tool, "args": args}));
    calls.chain([json!({"text": "done"})]).collect()
}

fn calling(tools: &[&str]) -> Value {
    script(&tools.iter().map(|tool| (*tool, json!({}))).collect::<Vec<_>>())
}

/// What the model was told after each call.
fn observations(trace: &Value) -> Vec<String> {
    let turns = trace["turns"].as_array().unwrap().iter();
    let text = |seen: &Value| seen.as_str().map_or_else(|| seen.to_string(), str::to_owned);
    turns.filter(|turn| turn["action"].is_string()).map(|turn| text(&turn["observation"])).collect()
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "not all of {parts:?} in: {text}");
}

/// Runs `agent.al` against `model`.
fn run_on(project: &Project, model: &Server) -> Output {
    project.alc(&["run", "agent.al", "--model", "openai/gpt-4o", "--base-url", &model.url(), "go"])
}

/// The tools as the model is sent them.
fn offered(project: &Project) -> Vec<Value> {
    let model = Server::start([openai::text("done")]);
    run_on(project, &model).exits(0);
    let tools = model.requests()[0].json()["tools"].as_array().unwrap().clone();
    let functions = tools.into_iter().map(|tool| tool["function"].clone());
    functions.filter(|tool| tool["name"] != "terminate").collect()
}

#[track_caller]
fn wait_until(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Whether any of the fake's processes is alive. A zombie only waits for its parent.
fn has_servers(project: &Project) -> bool {
    let ids = project.read("servers").lines().collect::<Vec<_>>().join(",");
    assert!(!ids.is_empty(), "no server started");
    let listed = Output::of(std::process::Command::new("ps").args(["-o", "stat=", "-p", &ids]));
    listed.stdout.lines().any(|state| !state.trim().starts_with('Z'))
}

#[track_caller]
fn assert_no_server_is_left(project: &Project) {
    wait_until(|| !has_servers(project));
}

fn calls_heard(project: &Project) -> usize {
    project.read("heard").matches(r#""tools/call""#).count()
}
