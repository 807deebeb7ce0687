//! The OpenAPI document is valid, and true of the server.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use super::server::{Gateway, path_of};
use super::{basket, complaint, scripted_shop};
use crate::support::Output;

#[test]
fn the_document_passes_an_openapi_validator() {
    let (project, flags) = scripted_shop();
    let mut document = Gateway::start(&project, &flags).get("/openapi.json").is(200);
    let folder = std::env::var_os("ALC_TEST_CONSOLE_BIN").expect("`cargo xtask test` sets it");
    let validate = |document: &Value| {
        project.write("openapi.json", document.to_string());
        let mut validator = Command::new(PathBuf::from(&folder).join("validate-api"));
        Output::of(validator.arg(project.path("openapi.json")))
    };
    assert_eq!(validate(&document).exits(0).json()["valid"], true);
    document["paths"]["/health"]["get"]["responses"]["200"] = json!({"descriptoin": ""});
    validate(&document).exits(1);
}

#[test]
fn requests_and_replies_fit_the_schemas_of_the_document() {
    let (project, flags) = scripted_shop();
    let gateway = Gateway::start(&project, &flags);
    let document = gateway.get("/openapi.json").is(200);
    let problems = |part: &Value, value: &Value| {
        let mut schema = part["content"]["application/json"]["schema"].clone();
        assert!(schema.is_object(), "it is not described: {value}");
        schema["components"] = document["components"].clone();
        let validator = jsonschema::draft202012::new(&schema).unwrap();
        Vec::from_iter(validator.iter_errors(value).map(|error| error.to_string()))
    };
    let check = |line: &str, id: &str, body: Value| {
        let (method, path) = line.split_once(' ').unwrap();
        let operation = &document["paths"][path][method.to_lowercase()];
        let reply = gateway.ask(&line.replace("{id}", id).replace("{name}", id), &[], &body);
        if method == "POST" {
            let fits = problems(&operation["requestBody"], &body).is_empty();
            assert_eq!(fits, reply.status != 422, "{body} got {}", reply.text);
        }
        let value = reply.is(reply.status);
        let described = &operation["responses"][reply.status.to_string()];
        assert_eq!(problems(described, &value), [""; 0], "{line}");
        value
    };
    let id = |trace: &Value| path_of(trace)["/v1/runs/".len()..].to_owned();
    let quote = check("POST /v1/agents/quote/run", "", json!({"inputs": basket()}));
    check("POST /v1/agents/quote/run", "", json!({"inputs": complaint()}));
    let mut done = check("POST /v1/runs/{id}/approve", &id(&quote), json!({"answer": 3}));
    let of_quote = &document["paths"]["/v1/agents/quote/run"]["post"]["responses"]["200"];
    assert_eq!(problems(of_quote, &done), [""; 0]);
    done["final_answer"]["price"] = json!("three");
    assert_ne!(problems(of_quote, &done), [""; 0]);

    let clerk = |session| {
        let body = json!({"inputs": complaint(), "session_id": session});
        id(&check("POST /v1/agents/clerk/run", "", body))
    };
    check("POST /v1/runs/{id}/reject", &clerk("s"), json!({"reason": "No."}));
    check("POST /v1/erase", "", json!({"session": "s"}));
    let of_sums = &document["paths"]["/v1/sums"]["get"]["responses"]["200"];
    assert_eq!(problems(of_sums, &gateway.get("/v1/sums?group_by=user").is(200)), [""; 0]);
    check("POST /v1/runs/{id}/cancel", &clerk("s"), json!({}));
    for (line, id) in [
        ("GET /health", ""),
        ("GET /v1/agents", ""),
        ("GET /v1/agents/{name}/graph", "clerk"),
        ("GET /v1/runs", ""),
        ("GET /v1/sums", ""),
        ("GET /v1/runs/{id}", &clerk("s")),
        ("GET /v1/runs/{id}", "missing"),
        ("GET /v1/sessions", ""),
        ("GET /v1/sessions/{id}", "s"),
    ] {
        check(line, id, Value::Null);
    }
}
