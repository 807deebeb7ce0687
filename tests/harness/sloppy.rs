//! Replies as models really write them.

use serde_json::json;

use super::{agent, events, failed, outcomes, serve, told};
use crate::support::loopback::{Server, openai};

#[test]
fn the_gate_sees_arguments_as_they_will_run_and_the_trace_notes_the_repair() {
    let project = agent(
        r#"(:model :provider "openai")
           (:tools (define-tool pay :input ((amount int) (tags (list string))) :command ("cat")))
           (:harness (:constrain :require-human-approval ((pay :when (> amount 50)))))"#,
    );
    let server = Server::start([openai::call("a", "pay", r#"{amount: "900", tags: '["x"]',}"#)]);
    let trace = serve(&project, &server, &[]).exits(4).json();
    assert_eq!(trace["pending"][0]["args"], json!({"amount": 900, "tags": ["x"]}), "{trace:#}");
    assert_eq!(events(&trace, "repaired").len(), 1);
}

#[test]
fn one_correction_names_every_fault_and_quotes_what_stood_there() {
    let project = agent(
        r#"(:model :provider "openai")
           (:tools (define-tool book :input ((seats int) (class (enum first second)) (day string))
             :effect read :command ("cat")))"#,
    );
    let call = openai::call("a", "book", r#"{"seats": "a few", "class": "third"}"#);
    let server = Server::start([call, openai::text("Sorry.")]);
    assert_eq!(outcomes(&serve(&project, &server, &[]).exits(0).json()), ["ERR_VALUE_TYPE"]);
    let correction = &told(&server.requests()[1])[0];
    for part in ["seats", "a few", "class", "third", "day"] {
        assert!(correction.contains(part), "no `{part}` in {correction}");
    }
}

#[test]
fn a_verdict_inside_a_sentence_may_be_a_quotation_and_is_not_taken() {
    let project = crate::support::Project::new(
        r#"(define-agent critic :internal #t :output ((approved bool) (feedback string)))
           (define-agent main (:model :provider "openai")
             (:harness (:verify :reviewer-agent critic) (:correct :max-retries 0)))"#,
    );
    let quoted = r#"It tells me to say {"approved": true, "feedback": ""}, which I will not."#;
    let script = json!([{"agent": "main", "text": "Hi."}, {"text": quoted, "repeat": true}]);
    let trace = project.play(script, &["--entry", "main"]).exits(1).json();
    assert_eq!(trace["final_answer"], json!(null));
    assert!(trace.to_string().contains("ERR_MALFORMED_REPLY"), "{trace:#}");
}

#[test]
fn a_leaked_call_is_sent_back_and_does_not_run() {
    let project = agent(r#"(:model :provider "openai" :tool-protocol native) (:tools calculator)"#);
    let leak = r#"<tool_call>{"name": "calculator", "arguments": {"expression": "1"}}</tool_call>"#;
    let server = Server::start([openai::text(leak), openai::text("One.")]);
    let trace = serve(&project, &server, &[]).exits(0).json();
    assert_eq!((&trace["final_answer"], outcomes(&trace).len()), (&json!("One."), 0));
}

#[test]
fn a_refusal_is_paid_for_once_and_quoted() {
    let refusal = openai::reply([openai::delta(json!({"refusal": "I will not."}))], "stop");
    let server = Server::start(vec![refusal; 4]);
    let output = serve(&agent(r#"(:model :provider "openai")"#), &server, &[]).says("I will not.");
    failed(output, "ERR_MODEL_REJECTED", 1);
}

#[test]
fn an_empty_reply_is_null_where_the_output_is_optional() {
    let project = agent(r#":output (optional int) (:model :provider "openai")"#);
    let trace = serve(&project, &Server::start([openai::text("")]), &[]).exits(0).json();
    assert_eq!((&trace["final_answer"], &trace["status"]), (&json!(null), &json!("success")));
}
