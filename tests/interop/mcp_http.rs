//! `/mcp` of `alc serve`, with the official client.

use super::mcp::{REVISIONS, call, error_text};
use super::*;

fn client(server: &Gateway, revision: &str, headers: Value) -> Client {
    let url = format!("{}/mcp", server.url);
    Client::of(node("mcp-client.mjs").args([revision, &url, &headers.to_string()]))
}

fn post(server: &Gateway, headers: &[(&str, &str)], body: &str) -> crate::serving::server::Reply {
    let kinds =
        [("accept", "application/json, text/event-stream"), ("content-type", "application/json")];
    let (url, headers) = (format!("{}/mcp", server.url), [&kinds, headers].concat());
    crate::serving::server::send("POST", &url, &headers, body.as_bytes()).whole()
}

const HELLO: &str = r#"{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params":
    {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}}"#;

#[test]
fn the_official_client_calls_agents_and_only_the_operator_answers_them() {
    for revision in REVISIONS {
        let project = desk();
        let server = Gateway::start(&project, &SCRIPT);
        let mut client = client(&server, revision, json!({}));
        assert_eq!(client.ask("revision", Value::Null), revision);
        assert_eq!(client.ask("list", Value::Null)["tools"].as_array().unwrap().len(), 6);
        let doubled = client.ask("call", call("double", json!({"count": 21})));
        assert_eq!(doubled["structuredContent"], json!({"total": 42}));

        let paused = client.ask("call", call("clerk", complaint()));
        let advice = error_text(&paused).split('`').find(|it| it.starts_with("alc approve"));
        let id = advice.unwrap().split(' ').nth(2).unwrap();
        assert!(!project.path("paid").exists());
        server.post(&format!("/v1/runs/{id}/approve"), json!({})).is(200);
        assert_eq!(project.read("paid").trim(), r#"{"amount":70}"#);
    }
}

#[test]
fn a_call_that_its_client_gives_up_ends_its_run() {
    for revision in REVISIONS {
        let project = desk();
        let script = json!([
            {"tool": "calculator", "args": {"expression": "1"}},
            {"text": "One.", "delay_ms": 600_000},
        ]);
        project.write("script.json", script.to_string());
        let server = Gateway::start(&project, &SCRIPT);
        let mut client = client(&server, revision, json!({}));
        let progress = client.ask("begin", call("main", json!({"input": "1?"})));
        assert_eq!(progress["message"], "Called calculator.");
        client.ask("abandon", Value::Null);
        let run = crate::serving::server::path_of(&project.alc(&["runs", "--json"]).json()[0]);
        assert_eq!(server.once(&run, "failed")["error"]["code"], "ERR_CANCELLED");
    }
}

#[test]
fn the_gateways_guards_hold_and_even_the_operators_token_gets_a_clients_view() {
    let project = Project::new(
        r#"(define-agent inner)
           (define-workflow main ((q string))
             (guard (inner q) :check (lambda (said) #f) :else (lambda (said) (fail said))))"#,
    );
    project.write("script.json", r#"["The PIN is 4242."]"#);
    let tokens = [("ALC_RUN_TOKEN", "runner-1"), ("ALC_APPROVE_TOKEN", "operator-1")];
    let server = Gateway::of(Gateway::command(&project, &SCRIPT).envs(tokens));
    let runner = ("authorization", "Bearer runner-1");
    post(&server, &[], HELLO).refuses(401, "ERR_UNAUTHORIZED");
    post(&server, &[runner, ("origin", "http://other.test")], HELLO).refuses(403, "ERR_FORBIDDEN");
    post(&server, &[runner, ("host", "other.test")], HELLO).refuses(403, "ERR_FORBIDDEN");
    assert_eq!(post(&server, &[runner], &" ".repeat(9 << 20)).status, 413);
    assert!((400..500).contains(&post(&server, &[runner], "{").status));
    assert_eq!(post(&server, &[runner], HELLO).status, 200);

    let mut client = client(&server, REVISIONS[0], json!({"authorization": "Bearer operator-1"}));
    let result = client.ask("call", call("main", json!({"q": "PIN?"})));
    assert!(error_text(&result).starts_with("ERR_FAILED") && !error_text(&result).contains("PIN"));
}

#[test]
fn deps_come_from_a_header() {
    let project = Project::new("(define-workflow whose () :deps ((user string)) (get deps user))");
    let server = Gateway::start(&project, &[]);
    let whose =
        |headers| client(&server, REVISIONS[1], headers).ask("call", call("whose", json!({})));
    assert_eq!(whose(json!({"Alc-Deps": r#"{"user": "Ada"}"#}))["content"][0]["text"], "Ada");
    assert!(error_text(&whose(json!({}))).contains("user"));
    assert!(error_text(&whose(json!({"Alc-Deps": "Ada"}))).contains("`Alc-Deps` is not JSON"));
}

#[test]
fn another_replica_goes_on_with_a_session_and_decimals_keep_their_digits() {
    let project = Project::new("(define-workflow same ((sum decimal)) (record (sum sum)))");
    let [first, second] = [(); 2].map(|()| Gateway::start(&project, &[]));
    let greeted = post(&first, &[], HELLO);
    let session = ("mcp-session-id", greeted.headers["mcp-session-id"].to_str().unwrap());
    let asking = r#"{"jsonrpc": "2.0", "id": 2, "method": "tools/call",
        "params": {"name": "same", "arguments": {"sum": 0.10000000000000000001}}}"#;
    let reply = post(&second, &[session], asking).text;
    assert!(reply.contains(r#""structuredContent":{"sum":0.10000000000000000001}"#), "{reply}");
    assert_eq!(post(&second, &[("mcp-session-id", "unknown")], asking).status, 404);
}
