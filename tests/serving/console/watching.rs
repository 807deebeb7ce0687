//! What the page of a run shows of it.

use serde_json::json;

use super::HOSTILE;
use crate::serving::browser::Browser;
use crate::serving::puppet::Puppet;
use crate::serving::server::{Gateway, eventually, path_of};
use crate::serving::{complaint, serve, shop};
use crate::support::Project;

const TEAM: &str = r#"
    (define-tool look :input ((word string)) :effect read :command ("sh" "-c" "sleep 0.2; echo Found."))
    (define-tool pay :input ((n int)) :command ("true"))
    (define-agent boss
      (:model :provider "openai" :name "gpt-4o")
      (:tools pay)
      (:harness (:constrain :require-human-approval (pay)))
      (:multiagent :workers ((scoped-worker busy (:tools look)) (scoped-worker lazy (:tools look)))))"#;

#[test]
fn the_graph_counts_the_calls_that_ran_at_each_place() {
    let project = Project::new(TEAM);
    let script = json!([
        {"agent": "boss", "tool": "busy", "args": {"task": "a"}},
        {"agent": "boss", "tool": "lazy", "args": {"task": "b"}},
        {"agent": "boss", "tool": "pay", "args": {"n": 1}},
        {"agent": "busy", "tool": "look", "args": {"word": "one"}},
        {"agent": "busy", "tool": "look", "args": {"word": "two"}},
        {"agent": "busy", "text": "Found both."},
        {"agent": "lazy", "text": "No need."},
        {"agent": "boss", "text": "Done."},
    ]);
    project.write("script.json", script.to_string());
    let gateway = Gateway::start(&project, &["--script", "script.json"]);
    let run = path_of(&gateway.run("boss", json!("Go")));
    gateway.post(&format!("{run}/reject"), json!({})).is(200);
    let browser = Browser::as_operator(&gateway, &run[3..], 1280, 800);
    browser.sees_all(".node", &["boss ×1", "pay", "busy ×1", "look ×2", "lazy ×1", "look"]);
    browser.sees(".call.error", "not run");
}

#[test]
fn a_workers_turns_are_nested_in_its_call_which_lasts_as_long_as_they_do() {
    let (project, model) = (Project::new(TEAM), Puppet::new());
    let gateway = serve(&project, &model, &[]);
    let run = gateway.begin("boss", json!({"inputs": "Go"}));
    let browser = Browser::as_operator(&gateway, &run[3..], 1280, 800);
    model.call().use_tool("busy", json!({"task": "a"}));
    model.call().use_tool("look", json!({"word": "one"}));
    let mut call = model.call();
    call.say("It was");
    browser.sees(".call .turn .draft", "It was");
    call.answer(" there.");
    model.call().answer("Done.");
    browser.sees(".result", "Done.");
    browser.sees_all(".card > .timeline > .turn > .line strong", &["boss", "boss"]);
    browser.sees_all(".call .turn > .line strong", &["busy", "busy"]);
    browser.sees(".call .call", "Found.");

    let millis = gateway.get(&run).is(200)["turns"][0]["calls"][0]["duration_ms"].as_u64().unwrap();
    assert!(millis >= 200, "{millis}");
    assert_ne!(browser.text(".call > .line > .meta"), "0 ms");
    assert_eq!(browser.complaints(), [""; 0]);
}

#[test]
fn a_streaming_run_shows_what_it_has_spent_as_alc_trace_does_and_a_running_clock() {
    let (project, model) = (shop(), Puppet::new());
    let gateway = serve(&project, &model, &[]);
    let run = gateway.begin("clerk", json!({"inputs": complaint()}));
    let first = model.call();
    let browser = Browser::as_operator(&gateway, &run[3..], 1280, 800);
    browser.sees(".meter", "$0.00 of");
    let earlier = browser.text(".clock");
    eventually("the clock moved", || (browser.text(".clock") != earlier).then_some(()));

    // Each call costs $0.00307, and the second one's worst case is not yet spent.
    first.use_tool("find-order", json!({"order": "A-1"}));
    let mut second = model.call();
    second.say("Let me see.");
    browser.sees(".draft", "Let me see.");
    browser.sees(".meter", "$0.0031 of");
    browser.sees(".meters", "1,560 of");
    second.answer(" No refund.");
    browser.sees(".result", "No refund.");
    browser.sees(".meter", "$0.0062 of");
    let printed = project.alc(&["trace", run.rsplit('/').next().unwrap()]).exits(0).stdout;
    assert!(printed.contains("$0.0062"), "{printed}");
}

#[test]
fn a_typed_answer_shows_field_by_field_while_it_streams_beside_the_runs_deps() {
    let project = Project::new(
        r#"(define-agent writer :deps ((desk string))
             :output (record (title string) (total decimal) (verdict string))
             (:model :provider "openai" :name "gpt-4o"))"#,
    );
    let model = Puppet::new();
    let gateway = serve(&project, &model, &[]);
    let run = gateway.begin("writer", json!({"inputs": "Go", "deps": {"desk": HOSTILE}}));
    let mut call = model.call();
    let browser = Browser::as_operator(&gateway, &run[3..], 1280, 800);
    browser.sees(".deps", HOSTILE);
    call.say(r#"{"title": "<b>Tea"#);
    browser.sees_all(".draft :is(dt, dd)", &["title", "<b>Tea"]);
    call.say(r#"pots", "total": 19.50, "verdict": "Worth"#);
    let fields = ["title", "<b>Teapots", "total", "19.50", "verdict", "Worth"];
    browser.sees_all(".draft :is(dt, dd)", &fields);
    call.answer(r#" it"}"#);
    browser.sees(".result", "19.50");
    assert_eq!(browser.find("//main//script | //main//img | //main//b"), None);
}
