//! `solve`, its executors and `:sql` tools, with the real SQLite, z3, Python and Lean.

mod attempts;
mod calculator;
mod compiling;
mod lean;
#[cfg(unix)]
mod postgres;
mod python;
mod smt;
mod sql;
mod sql_tools;

use serde_json::{Value, json};

use crate::support::{Output, Project};

const KEY: &str = "sk-solve-4f9a71c2d8";

/// A program that gives each artifact to an executor's tool, which has these keys.
fn executor(keys: &str) -> Project {
    let patience = if keys.contains(":timeout") { "" } else { ":timeout 5min" };
    Project::new(&format!(
        "(define-tool run {keys} {patience})
         (define-workflow main ((calls (list dict)))
           (map (lambda (call) (apply run (cast any call))) calls :max 64))"
    ))
}

fn run(project: &Project, input: &Value) -> Output {
    let mut command = project.command(&["run", "agent.al", "--json", &input.to_string()]);
    Output::of(command.env("OPENAI_API_KEY", KEY))
}

#[track_caller]
fn results(project: &Project, calls: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let trace = run(project, &json!({"calls": Vec::from_iter(calls)})).exits(0).json();
    trace["final_answer"].as_array().unwrap().clone()
}

#[track_caller]
fn result(project: &Project, artifact: &str) -> Value {
    results(project, [json!({"artifact": artifact})]).remove(0)
}

#[track_caller]
fn assert_values(project: &Project, cases: &[(&str, Value)]) {
    let results = results(project, cases.iter().map(|case| json!({"artifact": case.0})));
    for ((artifact, value), result) in cases.iter().zip(results) {
        let found = (result["status"].as_str(), &result["output"]);
        assert_eq!(found, (Some("ok"), value), "{artifact}\n{result:#}");
    }
}

#[track_caller]
fn assert_fault(artifact: &str, result: &Value, status: &str, words: &str) {
    assert_eq!(result["status"], status, "{artifact}\n{result:#}");
    assert!(result["output"].is_null(), "{artifact}\n{result:#}");
    assert!(result["diagnostic"].as_str().unwrap().contains(words), "{artifact}\n{result:#}");
}

/// Each case is an artifact, its status, and words of its diagnostic.
#[track_caller]
fn assert_faults(project: &Project, cases: &[(&str, &str, &str)]) {
    let results = results(project, cases.iter().map(|case| json!({"artifact": case.0})));
    for ((artifact, status, words), result) in cases.iter().zip(results) {
        assert_fault(artifact, &result, status, words);
    }
}

fn database(project: &Project, script: &str) -> rusqlite::Connection {
    let connection = rusqlite::Connection::open(project.path("shop.db")).unwrap();
    connection.execute_batch(script).unwrap();
    connection
}

fn file_hash(project: &Project, name: &str) -> String {
    alc_ir::sha256_hex(std::fs::read(project.path(name)).unwrap())
}
