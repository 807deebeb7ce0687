//! What counts as an answer, and the checks that it must pass.

use serde_json::json;

use super::{agent, call, checks, events, failed, forever, messages, outcomes, serve};
use crate::support::Project;
use crate::support::loopback::{Server, openai};

#[test]
fn terminate_answers_only_when_it_is_called_by_itself() {
    let project = agent(":output ((sum int)) (:tools calculator terminate)");
    let (add, end) = (call("calculator", json!({"expression": "1+2"})), |sum: u8| {
        call("terminate", json!({"answer": {"sum": sum}}))
    });
    let trace = project.play(json!([{"calls": [add, end(9)]}, end(3)]), &[]).exits(0).json();
    assert_eq!(outcomes(&trace), ["ok", "ERR_REFUSED"]);
    assert_eq!(trace["final_answer"], json!({"sum": 3}));
}

#[test]
fn a_rejected_answer_stays_in_the_trace_and_only_its_diagnostic_reaches_the_model() {
    let project = agent(r#":output ((count int)) (:model :provider "openai") (:tools calculator)"#);
    let server = Server::start([
        openai::call("a", "calculator", r#"{"expression": "6*7"}"#),
        openai::text("a zebra's guess"),
        openai::text(r#"{"zebra": 42}"#),
        openai::text(" "),
        openai::text("Here it is:\n```json\n{\"count\": 42}\n```"),
    ]);
    let trace = serve(&project, &server, &[]).exits(0).says("is not JSON").json();
    assert_eq!(trace["final_answer"], json!({"count": 42}));
    assert_eq!(trace["turns"][1]["thought"], "a zebra's guess");
    let last = server.requests().pop().unwrap();
    assert!(!last.body.contains("zebra"), "{}", last.body);
    for kept in ["6*7", "is not JSON", "does not fit its type", "was empty"] {
        assert!(last.body.contains(kept), "no `{kept}` in {}", last.body);
    }
}

const CHECKED: &str = r#"(define-workflow judge ((answer string)) -> bool (= answer "good"))
    (define-agent main
      (:tools write-file)
      (:harness (:constrain :workspace-root ".")
        (:verify :linter-check "test -e tidy" :test-runner "test -e right" :reviewer-agent judge)))"#;

#[test]
fn the_linter_the_tests_and_the_reviewer_run_in_order_as_far_as_the_first_failure() {
    let make = |path| call("write-file", json!({"path": path, "content": ""}));
    let script = json!(["bad", make("tidy"), "bad", make("right"), "bad", "good"]);
    let trace = Project::new(CHECKED).play(script, &[]).exits(0).json();
    assert_eq!(
        checks(&trace).join(", "),
        "linter-check false, linter-check true, test-runner false, \
         linter-check true, test-runner true, reviewer-agent false, \
         linter-check true, test-runner true, reviewer-agent true"
    );
    assert_eq!(json!([trace["final_answer"], trace["unverified"]]), json!(["good", false]));
}

#[test]
fn the_syntax_check_reads_the_files_that_the_run_changed() {
    let project = agent(
        r#"(:tools write-file) (:harness (:constrain :workspace-root ".") (:verify :linter-check #t))"#,
    );
    project.write("broken-before.json", "{");
    let old = std::fs::File::open(project.path("broken-before.json")).unwrap();
    old.set_modified(std::time::UNIX_EPOCH).unwrap();
    let write = |content| call("write-file", json!({"path": "a.json", "content": content}));
    let mut fix = write("[1]");
    fix["match"] = "a.json".into();
    let trace = project.play(json!([write("[1,"), "done", fix, "done"]), &[]).exits(0).json();
    assert_eq!(checks(&trace), ["linter-check false", "linter-check true"]);
}

#[test]
fn an_empty_test_runner_is_none() {
    let project = agent(r#"(:harness (:verify :test-runner ""))"#);
    assert!(checks(&project.play(json!(["done"]), &[]).exits(0).json()).is_empty());
}

#[test]
fn a_check_that_cannot_tell_passes_only_if_it_is_advisory() {
    let project = |verify: &str| {
        agent(&format!("(:harness (:verify :test-runner {verify}) (:correct :max-retries 0))"))
    };
    let strict = project(r#""./missing""#).play(json!(["done"]), &[]);
    assert_eq!(checks(&failed(strict, "ERR_VERIFY_FAILED", 1)), ["test-runner unknown"]);

    let lenient = project(r#""./missing" :advisory (test-runner)"#);
    let trace = lenient.play(json!(["done"]), &[]).exits(0).says("unverified").json();
    assert_eq!(json!([trace["final_answer"], trace["unverified"]]), json!(["done", true]));
    assert_eq!(events(&trace, "unverified")[0]["check"], "test-runner");

    for failing in [r#""false""#, r#""sleep 600" :timeout 100ms"#] {
        let output = project(&format!("{failing} :advisory (test-runner)")).play(json!(["x"]), &[]);
        assert_eq!(checks(&failed(output, "ERR_VERIFY_FAILED", 1)), ["test-runner false"]);
    }
}

const REVIEWED: &str = r#"(:model :provider "openai")
    (:harness (:verify :reviewer-agent critic ADVISORY) (:correct :max-retries 1))
    (:multiagent :topology judge-driven
      :workers ((scoped-worker critic (:model :system-prompt "Be strict."))))"#;

#[test]
fn a_reviewer_sees_the_task_and_the_answer_and_its_feedback_goes_back() {
    let server = Server::start(
        [
            "first draft",
            r#"{"approved": false, "feedback": "it needs a date"}"#,
            "second draft",
            r#"{"approved": true, "feedback": ""}"#,
        ]
        .map(openai::text),
    );
    let project = agent(&REVIEWED.replace("ADVISORY", ""));
    let trace = serve(&project, &server, &["write the notice"]).exits(0).json();
    assert_eq!(trace["final_answer"], "second draft");
    let requests = server.requests();
    assert!(requests[0].json().get("tools").is_none());
    let review = messages(&requests[1]);
    assert!(review[0]["content"].as_str().unwrap().starts_with("Be strict."));
    let shown = review[1]["content"].as_str().unwrap();
    assert!(shown.contains("write the notice") && shown.contains("first draft"), "{shown}");
    assert!(requests[2].body.contains("it needs a date"));
    assert!(!requests[3].body.contains("first draft"));
}

#[test]
fn a_reviewer_that_breaks_approves_nothing() {
    let script = json!([{"agent": "critic", "error": 400, "repeat": true}, "one", "two"]);
    let output = agent(&REVIEWED.replace("ADVISORY", "")).play(script.clone(), &[]);
    assert_eq!(checks(&failed(output, "ERR_VERIFY_FAILED", 4)), ["reviewer-agent unknown"; 2]);

    let advisory = agent(&REVIEWED.replace("ADVISORY", ":advisory (reviewer-agent)"));
    let trace = advisory.play(script, &[]).exits(0).json();
    assert_eq!(json!([trace["final_answer"], trace["unverified"]]), json!(["one", true]));
}

#[test]
fn a_reviewer_that_names_itself_reviews_once() {
    let project = agent("(:harness (:verify :reviewer-agent main))");
    let approval = forever(json!({"text": {"approved": true, "feedback": ""}}));
    let trace = project.play(json!(["draft", approval]), &[]).exits(0).json();
    assert_eq!(json!([trace["final_answer"], trace["usage"]["model_calls"]]), json!(["draft", 2]));
}
