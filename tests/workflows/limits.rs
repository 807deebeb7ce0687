//! The request cap that the bound rests on, and the stop for an agent that repeats itself.

use serde_json::json;

use super::{events, served};
use crate::support::Project;
use crate::support::loopback::{Response, Server, openai};

#[test]
fn an_input_that_cannot_fit_fails_before_any_call() {
    let server = Server::start([]);
    let project =
        Project::new(r#"(define-agent a (:model :name "openai/gpt-4o" :max-history-tokens 500))"#);
    let output =
        served(&project, &server, &[&"字".repeat(2000)]).exits(1).says(":max-history-tokens");
    assert_eq!(output.json()["error"]["code"], "ERR_REQUEST_TOO_LARGE");
    assert!(server.requests().is_empty());
}

#[test]
fn no_request_passes_the_cap_and_each_carries_the_cap_on_output() {
    let server = Server::answering(|request| {
        let call =
            json!({"name": "pad", "arguments": format!("{{\"n\": {}}}", request.body.len())});
        Response::events([
            openai::piece(json!({"index": 0, "id": "c", "function": call})),
            openai::finish("tool_calls"),
            json!("[DONE]"),
        ])
    });
    let project = Project::new(
        r#"(define-tool pad :input ((n int)) :effect pure :body (range n (+ n 600)))
           (define-agent a (:model :name "openai/gpt-4o" :max-history-tokens 5000 :max-tokens 77)
             (:tools pad) (:harness :max-turns 12))"#,
    );
    let trace = served(&project, &server, &["go"]).exits(1).json();
    assert!(!events(&trace, "compressed").is_empty());
    for request in server.requests() {
        // This server counts nothing, and no text has under a token for eight bytes.
        assert!(request.body.len() <= 8 * 5000, "{}", request.body);
        assert_eq!(request.json()["max_tokens"], 77);
    }
}

const POLLER: &str = r#"(define-tool same :input ((a int) (b int)) :effect pure :body "pending")
  (define-tool ticking :effect read :body (remember "n" (+ 1 (cast int (or-else (recall "n") 0)))))
  (define-agent poller (:tools same ticking) (:harness :max-turns 12))"#;

#[test]
fn an_agent_that_repeats_one_call_with_one_result_is_warned_and_then_stopped() {
    let spellings = [r#"{"a":1,"b":2}"#, r#"{ "b": 2, "a": 1 }"#].repeat(6);
    let server = Server::start(spellings.iter().map(|args| openai::call("c", "same", args)));
    let project = Project::new(POLLER);
    let trace = served(&project, &server, &["go", "--model", "openai/gpt-4o"]).exits(1).json();
    assert_eq!(trace["error"]["code"], "ERR_NO_PROGRESS");
    assert_eq!(events(&trace, "repeated"), [3, 4, 5, 6, 7]);
    let warned: Vec<_> =
        server.requests().iter().map(|r| r.body.contains("same result again")).collect();
    assert_eq!(warned, [false, false, false, true, true, true, true]);
}

#[test]
fn one_call_whose_result_changes_is_no_repeat() {
    let trace = Project::new(POLLER)
        .play(json!([{"tool": "ticking", "repeat": true}]), &["go"])
        .exits(1)
        .json();
    assert_eq!(trace["error"]["code"], "ERR_MAX_TURNS");
    assert!(events(&trace, "repeated").is_empty());
}

#[test]
fn an_agent_that_heeds_the_warning_goes_on() {
    let call = json!({"tool": "same", "args": {"a": 1, "b": 2}});
    let script = json!([call, call, call, {"tool": "ticking"}, call, "done"]);
    assert_eq!(
        events(&Project::new(POLLER).play(script, &["go"]).exits(0).json(), "repeated"),
        [3]
    );
}
