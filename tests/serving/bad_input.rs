//! Requests and flags that are wrong, and what each gets.

use serde_json::{Value, json};

use super::puppet::Puppet;
use super::server::{Gateway, send};
use super::{basket, serve, shop};
use crate::support::Project;

#[test]
fn a_value_of_the_wrong_type_gets_422_with_its_field_and_starts_nothing() {
    let project = shop();
    let gateway = Gateway::start(&project, &["--model", "mock"]);
    let with = |field: &str, value: Value| {
        let mut inputs = basket();
        inputs[field] = value;
        json!({"inputs": inputs})
    };
    let deep = (0..110).fold(json!(1), |inner, _| json!([inner]));
    for (body, field) in [
        (
            with("lines", json!([{"sku": "a", "count": 1}, {"sku": "b", "count": 1.5}])),
            "inputs.lines[1].count",
        ),
        (with("speed", json!("warp")), "inputs.speed"),
        (with("gift", Value::Null), "inputs.gift"),
        (json!({"inputs": "a teapot"}), "inputs"),
        (json!({"inputs": deep}), "inputs"),
        (json!({}), "inputs.lines"),
        (json!({"input": basket()}), "input"),
        (json!({"inputs": basket(), "deps": 1}), "deps"),
        (json!({"inputs": basket(), "session_id": 1}), "session_id"),
        (json!({"inputs": basket(), "session_id": ""}), "session_id"),
    ] {
        let error = gateway.post("/v1/agents/quote/run", body).refuses(422, "ERR_INVALID_INPUT");
        assert_eq!(error["field"], field, "{error}");
    }
    assert_eq!(gateway.get("/v1/runs").is(200)["runs"], json!([]));
    for query in ["limit=0", "limit=many", "status=odd", "cursor=x", "stauts=failed"] {
        gateway.get(&format!("/v1/runs?{query}")).refuses(422, "ERR_INVALID_INPUT");
    }
    let odd = gateway.ask("GET /v1/runs/r/events", &[("last-event-id", "x")], &Value::Null);
    assert_eq!(odd.refuses(422, "ERR_INVALID_INPUT")["field"], "Last-Event-ID");
}

#[test]
fn a_body_is_json_of_at_most_8_mib_however_it_was_saved() {
    let project = Project::new("(define-workflow size ((text string)) (length text))");
    let gateway = Gateway::start(&project, &["--store", "memory"]);
    let url = format!("{}/v1/agents/size/run", gateway.url);
    let post = |body: &[u8]| send("POST", &url, &[], body).whole();
    let body = "\u{feff}{\r\n\"inputs\": {\"text\": \"abc\"}}\r\n";
    let padded = |length: usize| body.to_owned() + &" ".repeat(length - body.len());
    assert_eq!(post(padded(8 << 20).as_bytes()).is(200)["final_answer"], 3);
    post(padded((8 << 20) + 1).as_bytes()).refuses(413, "ERR_BODY_TOO_LARGE");
    post(padded(20 << 20).as_bytes()).refuses(413, "ERR_BODY_TOO_LARGE");
    for malformed in [&b"{\"inputs\": "[..], b"{\"inputs\": \"\xff\"}", &b"[".repeat(100_000)] {
        post(malformed).refuses(400, "ERR_USAGE");
    }
    post(b"[]").refuses(422, "ERR_INVALID_INPUT");
}

#[test]
fn what_is_not_there_gets_404_with_a_code() {
    let project = shop();
    let gateway = Gateway::start(&project, &["--model", "mock", "--entry", "chat"]);
    for (line, status, code) in [
        ("POST /v1/agents/nobody/run", 404, "ERR_UNKNOWN_AGENT"),
        ("POST /v1/agents/clerk/run", 404, "ERR_UNKNOWN_AGENT"),
        ("GET /v1/agents/nobody/graph", 404, "ERR_UNKNOWN_AGENT"),
        ("GET /v1/runs/r", 404, "ERR_UNKNOWN_RUN"),
        ("GET /v1/runs/r/events", 404, "ERR_UNKNOWN_RUN"),
        ("POST /v1/runs/r/approve", 404, "ERR_UNKNOWN_RUN"),
        ("POST /v1/runs/r/reject", 404, "ERR_UNKNOWN_RUN"),
        ("POST /v1/runs/r/cancel", 404, "ERR_UNKNOWN_RUN"),
        ("DELETE /v1/sessions/s", 404, "ERR_UNKNOWN_SESSION"),
        ("GET /console/agent.al", 404, "ERR_UNKNOWN_ROUTE"),
        ("GET /v1/agents/chat/run", 405, "ERR_UNKNOWN_ROUTE"),
        ("GET /v1/runs/%ff", 400, "ERR_USAGE"),
    ] {
        gateway.ask(line, &[], &json!({})).refuses(status, code);
    }
}

#[test]
fn too_many_runs_get_429_and_a_paused_run_takes_no_place() {
    let (project, model) = (shop(), Puppet::new());
    let gateway = serve(&project, &model, &["--max-runs", "1"]);
    let paused = super::server::path_of(&gateway.run("quote", basket()));
    let (stream, call) = (gateway.stream("chat", json!("One")), model.call());
    let refused = gateway.post("/v1/agents/chat/run", json!({"inputs": "Two"}));
    refused.refuses(429, "ERR_TOO_MANY_RUNS");
    assert_eq!(refused.headers["retry-after"], "1");
    let answered = gateway.post(&format!("{paused}/approve"), json!({"answer": 1})).is(200);
    assert_eq!(answered["status"], "success");
    call.answer("Hello.");
    assert_eq!(stream.last().unwrap().name, "done");
    gateway.begin("chat", json!({"inputs": "Three"}));
}

#[test]
fn a_server_that_could_not_do_its_work_does_not_start() {
    let project = shop();
    project.write("empty.al", "(define n 1)").write("broken.al", "(define-agent");
    let serve =
        |flags: &str| project.alc(&Vec::from_iter(["serve"].into_iter().chain(flags.split(' '))));
    serve("agent.al --port 0").exits(1).says("OPENAI_API_KEY");
    serve("agent.al agent.al --model mock --port 0").exits(2).says("two programs have");
    serve("agent.al --model mock --entry nobody --port 0").exits(2).says("`nobody`");
    serve("agent.al --model mock --bind nothing=cat --port 0").exits(2).says("nothing");
    serve("empty.al --port 0").exits(2).says("no agent or workflow");
    serve("broken.al --port 0").exits(2);
    let first = Gateway::start(&project, &["--model", "mock"]);
    let port = first.url.rsplit(':').next().unwrap();
    serve(&format!("agent.al --model mock --port {port}")).exits(3).says("cannot listen");
}
