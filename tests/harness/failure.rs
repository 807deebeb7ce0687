//! Retries, `:on-failure` and the circuit breaker.

use serde_json::{Value, json};

use super::{agent, call, events, failed, forever, outcomes, serve};
use crate::support::Project;
use crate::support::loopback::{Server, openai};

/// Only the answer `good` passes.
fn picky(model: &str, correct: &str) -> Project {
    Project::new(&format!(
        r#"(define-workflow judge ((answer string)) -> bool (= answer "good"))
           (define-agent main (:model :provider "openai" {model})
             (:harness :max-turns 8 (:verify :reviewer-agent judge) (:correct {correct})))"#
    ))
}

fn always_bad() -> Value {
    json!([forever(json!({"text": "bad"}))])
}

#[test]
fn abort_fails_once_the_retries_are_spent() {
    for (retries, replies) in [(0, 1), (2, 3)] {
        let project = picky("", &format!(":max-retries {retries} :on-failure abort"));
        failed(project.play(always_bad(), &[]), "ERR_VERIFY_FAILED", replies);
    }
    picky("", ":max-retries 2").play(json!(["bad", "bad", "good"]), &[]).exits(0);
}

#[test]
fn last_gives_the_latest_answer_that_had_the_right_type_marked_unverified() {
    let project = || {
        agent(
            r#":output int
               (:harness (:verify :test-runner "false") (:correct :max-retries 2 :on-failure last))"#,
        )
    };
    let trace = project().play(json!(["1", "2", "three"]), &[]).exits(0).says("unverified").json();
    assert_eq!(json!([trace["final_answer"], trace["unverified"]]), json!([2, true]));
    failed(project().play(always_bad(), &[]), "ERR_MALFORMED_REPLY", 3);
}

#[test]
fn fallback_model_gives_the_next_model_retries_of_its_own() {
    let project = || {
        picky(r#":fallback ("openai/gpt-4o-mini")"#, ":max-retries 1 :on-failure fallback-model")
    };
    let server = Server::start(["bad", "bad", "bad", "good"].map(openai::text));
    let trace = serve(&project(), &server, &[]).exits(0).json();
    let models: Vec<Value> = server.requests().iter().map(|r| r.json()["model"].clone()).collect();
    assert_eq!(models, ["gpt-6.2-sol", "gpt-6.2-sol", "gpt-4o-mini", "gpt-4o-mini"]);
    assert_eq!(events(&trace, "fallback")[0]["because"], "ERR_VERIFY_FAILED");
    failed(project().play(always_bad(), &[]), "ERR_VERIFY_FAILED", 4);
}

#[test]
fn ask_human_pauses_and_the_persons_advice_reaches_the_model() {
    let project = picky("", ":max-retries 1 :on-failure ask-human");
    let script = json!([{"match": "say good", "text": "good"}, forever(json!({"text": "bad"}))]);
    project.play(script, &[]).exits(4).says("out of retries");
    // Each yes gives fresh retries and clears the failure budget, which six failures would pass.
    for replies in [4, 6] {
        let trace = project.answer(&["approve", "r", "--json"]).exits(4).json();
        assert_eq!(trace["usage"]["model_calls"], replies);
    }
    assert_eq!(project.answer(&["approve", "r", "--answer", "say good"]).exits(0).stdout, "good\n");
}

#[test]
fn a_person_who_says_no_ends_an_agent_that_is_out_of_retries() {
    let project = picky("", ":max-retries 0 :on-failure ask-human");
    project.play(always_bad(), &[]).exits(4);
    failed(project.alc(&["reject", "r", "--json"]), "ERR_VERIFY_FAILED", 1);
}

#[test]
fn corrections_count_as_turns_and_the_last_words_are_no_answer() {
    let project = picky("", ":max-retries 20 :circuit-breaker 20 :on-failure last");
    failed(project.play(always_bad(), &[]), "ERR_MAX_TURNS", 8);
}

#[test]
fn the_breaker_halts_before_the_retries_are_spent() {
    let project = picky("", ":max-retries 6 :circuit-breaker 2 :on-failure last");
    failed(project.play(always_bad(), &[]), "ERR_CIRCUIT_OPEN", 2);
}

fn brittle() -> Project {
    agent(
        r#"(:tools calculator write-file read-file
             (define-tool slow :effect read :timeout 50ms :command ("sleep" "600")))
           (:harness (:constrain :workspace-root ".") (:correct :circuit-breaker 3))"#,
    )
}

#[test]
fn every_kind_of_failure_counts_towards_the_breaker() {
    for (code, wrong) in [
        ("ERR_UNKNOWN_TOOL", call("nothing", json!({}))),
        ("ERR_MALFORMED_REPLY", call("calculator", json!("{broken"))),
        ("ERR_VALUE_TYPE", call("calculator", json!({"expression": []}))),
        ("ERR_REFUSED", call("read-file", json!({"path": "../x"}))),
        ("ERR_TOOL_FAILED", call("read-file", json!({"path": "missing"}))),
        ("ERR_TOOL_TIMEOUT", call("slow", json!({}))),
    ] {
        let trace = failed(brittle().play(json!([forever(wrong)]), &[]), "ERR_CIRCUIT_OPEN", 3);
        assert_eq!(outcomes(&trace), [code; 3]);
    }
}

#[test]
fn a_success_takes_back_one_failure_and_banks_nothing() {
    let script = |steps: &str| {
        let step = |(index, step)| match step {
            '+' => call("calculator", json!({"expression": format!("{index}")})),
            _ => call("nothing", json!({})),
        };
        Value::from_iter(steps.char_indices().map(step).chain([json!("done")]))
    };
    brittle().play(script("--+-+-+-"), &[]).exits(0);
    failed(brittle().play(script("++++--+--"), &[]), "ERR_CIRCUIT_OPEN", 9);
}

#[test]
fn once_the_breaker_opens_the_rest_of_the_turn_does_not_run() {
    let project = brittle();
    let (wrong, write) =
        (call("nothing", json!({})), call("write-file", json!({"path": "late", "content": ""})));
    let output = project.play(json!([{"calls": [wrong, wrong, wrong, write]}]), &[]);
    assert_eq!(outcomes(&failed(output, "ERR_CIRCUIT_OPEN", 1))[3], "ERR_REFUSED");
    assert!(!project.path("late").exists());
}
