//! Workflows, budgets and the bound.

mod bad_input;
mod bound;
mod budgets;
mod channels;
mod concurrency;
mod constructs;
mod cost;
mod data;
pub(crate) mod generator;
mod growth;
mod libraries;
mod limits;
mod lisp;
mod reading;
mod testing;
pub(crate) mod trial;

use serde_json::Value;

use crate::support::loopback::{Request, Server};
use crate::support::{Output, Project};

/// A program whose `main` has `body` on its second line.
fn workflow(body: &str) -> Project {
    Project::new(&format!("(define-workflow main () (:model :name \"openai/gpt-4o\")\n{body})"))
}

/// Runs `agent.al` on the mock, which echoes, and prints the trace.
fn echo(project: &Project) -> Output {
    project.alc(&["run", "agent.al", "--model", "mock", "--run-id", "r", "--json"])
}

#[track_caller]
fn value_of(body: &str) -> Value {
    echo(&workflow(body)).exits(0).json()["final_answer"].take()
}

/// The trace of a run that fails with `code`.
#[track_caller]
fn failing(body: &str, code: &str) -> Value {
    let trace = echo(&workflow(body)).exits(1).json();
    assert_eq!(trace["error"]["code"], code, "{body}: {}", trace["error"]);
    trace
}

/// Runs `agent.al` against `server`, and prints the trace.
fn served(project: &Project, server: &Server, args: &[&str]) -> Output {
    let run = ["run", "agent.al", "--base-url", &server.url(), "--run-id", "r", "--json"];
    project.alc(&[&run, args].concat())
}

fn last_message(request: &Request) -> String {
    let body = request.json();
    body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap().to_owned()
}

fn events(trace: &Value, kind: &str) -> Vec<Value> {
    let all = trace["events"].as_array().unwrap().iter();
    all.filter(|event| event["kind"] == kind).map(|event| event["value"].clone()).collect()
}
