//! `import-openapi`, and the parameters of `:http`.

mod documents;
mod real_server;
mod styles;

use serde_json::{Value, json};

use crate::support::loopback::{Request, Response, Server};
use crate::support::{Output, Project};

/// A project with `api.json`, which has these paths and schemas.
fn with_api(source: &str, paths: Value, schemas: Value) -> Project {
    let project = Project::new(source);
    let (servers, components) =
        (json!([{"url": "https://api.example"}]), json!({"schemas": schemas}));
    let document =
        json!({"openapi": "3.0.3", "servers": servers, "paths": paths, "components": components});
    project.write("api.json", document.to_string());
    project
}

fn check(project: &Project) -> Output {
    project.alc(&["check", "agent.al"])
}

/// Runs `agent.al` with the dep `url`, a server that answers each request with `answer`.
fn run_against(project: &Project, answer: Value) -> (Output, Vec<Request>) {
    let server = Server::answering(move |_| Response::json(200, &answer));
    let deps = json!({"url": server.url()}).to_string();
    (project.alc(&["run", "agent.al", "--json", "--deps", &deps]), server.requests())
}

/// A workflow that may call any of its tools.
fn main_of(body: &str) -> String {
    format!(
        "(define-workflow main () :deps ((url string)) (:harness (:constrain :allow (*))) {body})"
    )
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn content(schema: Value) -> Value {
    json!({"content": {"application/json": {"schema": schema}}, "required": true})
}
