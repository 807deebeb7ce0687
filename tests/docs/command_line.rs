//! The generated parts of the manual: the commands, the run-time errors and the server's routes.

use std::collections::{BTreeMap, BTreeSet};

use alc_ports::Code;
use serde_json::Value;

use crate::serving::server::Gateway;
use crate::support::{Project, repository};

/// Checks that `generated` follows the page's mark, or with `ALC_UPDATE_DOCS` writes it there.
fn assert_ends_with(name: &str, generated: &str) {
    const MARK: &str = "with ALC_UPDATE_DOCS=1. -->\n";
    let path = repository().join(name);
    let page = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let wanted = page.split_once(MARK).unwrap().0.to_owned() + MARK + generated;
    if std::env::var_os("ALC_UPDATE_DOCS").is_some() {
        // Other tests are reading the page.
        let next = path.with_extension("new");
        return std::fs::write(&next, wanted).and_then(|()| std::fs::rename(next, path)).unwrap();
    }
    assert!(page == wanted, "{name} is out of date: run the tests with ALC_UPDATE_DOCS=1");
}

/// A table's rows for the entries under one heading of a help. clap puts an entry's meaning beside
/// it, or further indented on the next line.
fn rows(entries: &str) -> String {
    let mut rows = String::new();
    for entry in entries.replace("\n          ", "  ").lines().map(str::trim) {
        let (name, meaning) = entry.split_once("  ").unwrap_or((entry, ""));
        if name != "-h, --help" {
            let meaning = meaning.trim().replace("=]", "]").replace('|', "\\|");
            rows += &format!("| `{name}` | {meaning} |\n");
        }
    }
    rows
}

/// The section for `command`, and those for the commands under it.
fn section(project: &Project, command: &[&str]) -> String {
    let help = project.alc(&[command, &["-h"]].concat()).exits(0).stdout;
    let mut text = format!("\n### {}\n", [&["alc"][..], command].concat().join(" "));
    let (mut table, mut below) = (String::new(), String::new());
    for paragraph in help.trim_end().split("\n\n") {
        if let Some(usage) = paragraph.strip_prefix("Usage: ") {
            text += &format!("\n```text\n{}\n```\n", usage.replace("\n       ", "\n"));
        } else if let Some(listed) = paragraph.strip_prefix("Commands:\n") {
            let names = listed.lines().filter_map(|line| line.split_whitespace().next());
            for name in names.filter(|name| *name != "help") {
                below += &section(project, &[command, &[name]].concat());
            }
        } else if let Some((_, entries)) = paragraph.split_once(":\n") {
            table += &rows(entries);
        } else {
            text += &format!("\n{}.\n", paragraph.trim_end_matches('.'));
        }
    }
    if !table.is_empty() {
        text += &format!("\n| Argument | Meaning |\n| --- | --- |\n{table}");
    }
    text + below.as_str()
}

#[test]
fn the_reference_has_the_help_of_every_command_and_every_run_time_code() {
    let mut text = "\n## Commands and flags\n".to_owned();
    text += &section(&Project::new(""), &[]);
    text += "\n## Run-time errors\n\n| Code | Class | Meaning |\n| --- | --- | --- |\n";
    for code in Code::ALL {
        text += &format!("| `{code}` | `{}` | {} |\n", code.class().name(), code.explanation());
    }
    assert_ends_with("docs/cli.md", &text);
}

/// The names of an operation's query parameters, and of the fields of its body.
fn fields(path: &Value, operation: &Value) -> String {
    let mut names = BTreeSet::new();
    for owner in [path, operation] {
        for parameter in owner["parameters"].as_array().into_iter().flatten() {
            if parameter["in"] == "query" {
                names.insert(format!("`{}`", parameter["name"].as_str().unwrap()));
            }
        }
    }
    let body = &operation["requestBody"]["content"]["application/json"]["schema"];
    if let Some(properties) = body["properties"].as_object() {
        names.extend(properties.keys().map(|name| format!("`{name}`")));
    }
    Vec::from_iter(names).join(", ")
}

#[test]
fn the_table_of_routes_is_that_of_the_openapi_document() {
    let project = Project::new(include_str!("../../examples/hello/agent.al"));
    let document = Gateway::start(&project, &[]).get("/openapi.json").is(200);
    let mut table = "\n| Route | Does | Query or body |\n| --- | --- | --- |\n".to_owned();
    for (route, path) in BTreeMap::from_iter(document["paths"].as_object().unwrap()) {
        for method in ["GET", "POST", "DELETE"] {
            let operation = &path[method.to_lowercase()];
            if let Some(summary) = operation["summary"].as_str() {
                let names = fields(path, operation);
                table += &format!("| `{method} {route}` | {summary} | {names} |\n");
            }
        }
    }
    assert_ends_with("docs/serving.md", &table.replace("hello", "{name}"));
}
