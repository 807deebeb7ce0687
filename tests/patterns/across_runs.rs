//! What a `define-test` cannot show: indexes, skills on disk, real pauses and the wire.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::loopback::{Response, Server, openai};

fn events<'t>(trace: &'t Value, kind: &str) -> Vec<&'t Value> {
    let all = trace["events"].as_array().unwrap().iter();
    all.filter(|event| event["kind"] == kind).map(|event| &event["value"]).collect()
}

#[test]
fn a_pattern_runs_with_its_defaults_on_the_echoing_mock() {
    let project = Project::new(r#"(defpriority-agent s :criteria "urgency" :levels 3)"#);
    let output = project.alc(&["run", "agent.al", "the roof leaks", "--model", "mock"]).exits(0);
    assert_eq!(output.json()[0]["item"], "the roof leaks");
}

#[test]
fn the_next_run_has_the_lesson_in_its_prompt() {
    let project = Project::new("");
    project.write("shop/agent.al", r#"(deflearning-agent tailor :provider "openai")"#);
    let lesson = json!({"topic": "../../units", "lesson": "Use centimetres: never \"inches\"."});
    let nothing = json!({"topic": "", "lesson": ""});
    let replies = ["24 inches", &lesson.to_string(), "61 cm", &nothing.to_string()];
    let model = Server::start(replies.map(openai::text));
    for task in ["How long? We are metric.", "How wide?"] {
        project.alc(&["run", "shop/agent.al", task, "--base-url", &model.url()]).exits(0);
    }
    let prompt = |at: usize| model.requests()[at].json()["messages"][0]["content"].to_string();
    assert!(!prompt(0).contains("centimetres") && prompt(2).contains("Use centimetres: never"));
    assert_eq!(project.path("shop/skills").read_dir().unwrap().count(), 1);
}

#[test]
fn a_lesson_waits_for_a_person_if_the_harness_says_so() {
    let project = Project::new("(deflearning-agent a :require-human-approval (save-skill))");
    let output = project.play(json!(["done", {"text": {"topic": "t", "lesson": "l"}}]), &["hi"]);
    assert_eq!(output.json()["pending"][0]["tool"], "save-skill");
    assert!(!output.stderr.contains("WARN_") && !project.path("skills").exists());
}

#[test]
fn passages_come_from_an_index_and_only_they_may_be_cited() {
    let project = Project::new(r#"(defrag-agent guide :retriever "notes" :top-k 1)"#);
    project.write("notes/tea.md", "Steep green tea for two minutes.\n");
    project.write("notes/bread.md", "Bake bread for an hour.\n");
    project.alc(&["index", "notes"]).exits(0);
    let script = json!([
        {"text": "An hour [source: bread.md:1-1].", "match": "two minutes"},
        "Two minutes [source: tea.md:1-1].",
    ]);
    let trace = project.play(script, &["How long to steep green tea?"]).exits(0).json();
    assert_eq!(events(&trace, "rag-bad-citation"), [&json!(["bread.md:1-1"])]);
    assert_eq!(events(&trace, "rag-cited"), [&json!(["tea.md:1-1"])]);
}

#[test]
fn a_peer_is_sent_the_task_and_its_answer_comes_back() {
    let card = json!({"url": "http://127.0.0.1/", "protocolVersion": "0.3.0"});
    let message = json!({"kind": "message", "parts": [{"kind": "text", "text": "thé"}]});
    let reply = json!({"jsonrpc": "2.0", "id": 1, "result": message});
    let peer = Server::start([card, reply].map(|body| Response::json(200, &body)));
    let url = peer.url().trim_end_matches("/v1").to_owned();
    let project = Project::new(&format!(r#"(defa2a-server a :peers ((fr "{url}")) :allow (fr))"#));
    let script = json!([{"tool": "fr", "args": {"message": "tea"}}, "done"]);
    let trace = project.play(script, &["translate"]).exits(0).json();
    assert_eq!(peer.requests()[1].json()["params"]["message"]["parts"][0]["text"], "tea");
    assert_eq!(events(&trace, "a2a-delegation")[0]["reply"], "thé");
}

fn writing(timeout: &str) -> Project {
    let project = Project::new(&format!(
        r#"(defhitl-agent a :tools (write-file) :workspace-root "." :timeout {timeout})"#
    ));
    let script = json!([{"tool": "write-file", "args": {"path": "x", "content": "y"}}, "over"]);
    assert_eq!(project.play(script, &["write"]).json()["status"], "human_required");
    project
}

#[test]
fn an_approval_that_times_out_is_a_rejection_and_replays_as_one() {
    let project = writing("1ms");
    project.alc(&["approve", "r"]).says("timed out");
    let trace = project.alc(&["resume", "r", "--json"]).exits(0).json();
    let observed = trace["turns"][0]["observation"].as_str().unwrap();
    assert!(observed.contains("nobody answered in time"), "{observed}");
    assert!(!project.path("x").exists());
    project.alc(&["replay", "r"]).exits(0);
}

#[test]
fn an_approval_waits_until_its_timeout() {
    let project = writing("90d");
    assert_eq!(project.alc(&["resume", "r", "--json"]).json()["status"], "human_required");
    project.alc(&["approve", "r"]).exits(0);
    assert_eq!(project.read("x"), "y");
}

#[test]
fn an_answer_that_nobody_signs_off_in_time_is_not_given() {
    let project = Project::new("(defhitl-agent a :approval-before answer :timeout 1ms)");
    project.play(json!(["the answer"]), &["ask"]);
    let output = project.alc(&["resume", "r"]).exits(1).says("nobody answered in time");
    assert_eq!(output.stdout, "");
}

#[test]
fn an_approval_setting_that_cannot_be_read_asks_about_every_call() {
    for setting in [":approval-policy (cost>5 pii)", ":approval-before (calculater)"] {
        let project = Project::new(&format!("(defhitl-agent a :tools (calculator) {setting})"));
        let script = json!([{"tool": "calculator", "args": {"expression": "1+1"}}, "2"]);
        assert_eq!(project.play(script, &["add"]).json()["pending"][0]["tool"], "calculator");
        project.alc(&["check", "agent.al"]).says("a person is asked about every call");
    }
}

#[test]
fn a_pattern_takes_no_approval_away() {
    for own in ["#t", "(calculator)"] {
        let project = Project::new(&format!(
            "(defhitl-agent a :tools (calculator) :require-human-approval {own}
               :approval-policy ((calculator :when #f)))"
        ));
        let script = json!([{"tool": "calculator", "args": {"expression": "1+1"}}, "2"]);
        assert_eq!(project.play(script, &["add"]).json()["pending"][0]["tool"], "calculator");
    }
}

#[test]
fn a_state_that_does_not_exist_is_corrected_within_the_retries() {
    let project = Project::new("(deffsm-agent a :transitions ((s ok => won) (s bad => lost)))");
    let script = json!(["worked", {"text": {"happened": "drawn"}}, {"text": {"happened": "ok"}}]);
    assert_eq!(project.play(script, &["go"]).exits(0).json()["final_answer"]["state"], "won");
}
