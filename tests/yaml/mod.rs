//! lambdagent's YAML, `alc import` and `alc lint`.

mod bad_input;
mod lint;
mod running;

use serde_json::Value;

use crate::support::{Output, Project, repository};

fn project(yaml: &str) -> Project {
    let project = Project::new("");
    project.write("agent.yml", yaml);
    project
}

fn config(name: &str) -> String {
    std::fs::read_to_string(repository().join("tests/yaml/configs").join(name)).unwrap()
}

/// Prints the trace.
fn play(project: &Project, file: &str, script: &Value, args: &[&str]) -> Output {
    project.write("script.json", script.to_string());
    project.alc(&[&["run", file, "--script", "script.json", "--json"], args].concat())
}
