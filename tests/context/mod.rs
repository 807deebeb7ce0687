//! What an agent is given besides its task, and the prompt cache that it must not spoil.

mod a2a;
mod files;
mod history;
mod memory;
mod retrieval;
mod sessions;
mod sizes;
mod skills;

use serde_json::Value;

use crate::support::loopback::{Request, Response, Server, openai};
use crate::support::{Output, Project};

/// Runs `agent.al` against `server`, and prints the trace.
fn run(project: &Project, server: &Server, args: &[&str]) -> Output {
    let run =
        ["run", "agent.al", "--model", "openai/gpt-4o", "--base-url", &server.url(), "--json"];
    project.alc(&[&run, args].concat())
}

/// A model that always gives this answer.
fn saying(text: &'static str) -> Server {
    Server::answering(move |_| openai::text(text))
}

fn calling_then_done(tool: &str, arguments: &[&str]) -> Server {
    let calls =
        arguments.iter().enumerate().map(|(n, args)| openai::call(&format!("c{n}"), tool, args));
    Server::start(calls.chain([openai::text("done")]).collect::<Vec<Response>>())
}

fn messages(request: &Request) -> Vec<Value> {
    request.json()["messages"].as_array().unwrap().clone()
}

fn last_request(server: &Server) -> String {
    server.requests().last().unwrap().json()["messages"].to_string()
}

fn events<'a>(trace: &'a Value, kind: &str) -> Vec<&'a Value> {
    let all = trace["events"].as_array().unwrap().iter();
    all.filter(|event| event["kind"] == kind).map(|event| &event["value"]).collect()
}

/// As a vendor demands: every call is followed by its result, and no result stands alone.
fn assert_valid(request: &Request) {
    let mut open: Vec<Value> = Vec::new();
    for message in messages(request) {
        if message["role"] == "tool" {
            assert_eq!(open.first(), Some(&message["tool_call_id"]), "{}", request.body);
            open.remove(0);
        } else {
            assert!(open.is_empty(), "{}", request.body);
            open = message["tool_calls"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|call| call["id"].clone())
                .collect();
            assert!(!open.is_empty() || message["content"] != "", "{}", request.body);
        }
    }
    assert!(open.is_empty(), "{}", request.body);
}
