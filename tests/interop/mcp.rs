//! `alc mcp`, with the official client.

use super::*;

pub(super) const REVISIONS: [&str; 2] = ["2025-11-25", "2026-07-28"];

fn client(project: &Project, revision: &str, flags: &[&str]) -> Client {
    let server = [revision, env!("CARGO_BIN_EXE_alc"), "mcp", "agent.al"];
    Client::of(node("mcp-client.mjs").args(server).args(flags).current_dir(project.path("")))
}

pub(super) fn call(name: &str, arguments: Value) -> Value {
    json!({"name": name, "arguments": arguments})
}

#[track_caller]
pub(super) fn error_text(result: &Value) -> &str {
    assert_eq!(result["isError"], true, "{result}");
    result["content"][0]["text"].as_str().unwrap()
}

#[test]
fn the_official_client_lists_and_calls_agents_in_either_revision() {
    for revision in REVISIONS {
        let project = desk();
        let mut client = client(&project, revision, &SCRIPT);
        assert_eq!(client.ask("revision", Value::Null), revision);
        let listed = client.ask("list", Value::Null);
        let tools = listed["tools"].as_array().unwrap_or_else(|| panic!("{listed}"));
        let tool = |title: &str| tools.iter().find(|tool| tool["title"] == title).unwrap();
        assert_eq!(tool("clerk")["description"], "Refunds an order.");
        assert_eq!(tool("clerk")["inputSchema"]["required"], json!(["order", "complaint"]));
        assert_eq!(tool("double")["outputSchema"]["properties"]["total"]["type"], "integer");

        let sum = client.ask("call", call("main", json!({"input": "6 times 7?"})));
        assert_eq!(sum["content"], json!([{"type": "text", "text": "Сорок два."}]));
        let doubled = client.ask("call", call("double", json!({"count": 21})));
        assert_eq!(doubled["structuredContent"], json!({"total": 42}));

        let renamed = tool("price?")["name"].as_str().unwrap();
        assert!(renamed.starts_with("price_-"), "{renamed}");
        for (name, arguments, words) in [
            (renamed, json!({"count": 1}), "What does one cost?"),
            ("double", json!({"count": "two"}), "`inputs.count`"),
            ("main", json!({}), "`input`"),
            ("refuse", json!({"why": "Closed."}), "ERR_FAILED: Closed."),
        ] {
            let result = client.ask("call", call(name, arguments));
            assert!(error_text(&result).contains(words), "{result}");
        }
        client.is_refused("call", call("nobody", json!({})), "no tool `nobody`");
    }
}

#[test]
fn a_gated_call_waits_for_a_person_at_the_command_line() {
    let project = desk();
    let mut client = client(&project, REVISIONS[1], &[&SCRIPT[..], &["--store", "runs"]].concat());
    let result = client.ask("call", call("clerk", complaint()));
    assert!(!project.path("paid").exists());
    let advice = error_text(&result).split('`').find(|it| it.starts_with("alc approve")).unwrap();
    let answer = project.alc(&Vec::from_iter(advice.split(' ').skip(1))).exits(0).json();
    assert_eq!(answer, json!({"refunded": true}));
    assert_eq!(project.read("paid").trim(), r#"{"amount":70}"#);
}

#[test]
fn a_call_tells_its_progress_and_a_cancelled_one_ends_its_run() {
    for revision in REVISIONS {
        let project = desk();
        let script = json!([
            {"tool": "calculator", "args": {"expression": "1"}},
            {"text": "One.", "delay_ms": 600_000},
        ]);
        project.write("script.json", script.to_string());
        let mut client = client(&project, revision, &SCRIPT);
        let progress = client.ask("begin", call("main", json!({"input": "1?"})));
        assert_eq!(progress["message"], "Called calculator.");
        client.ask("abandon", Value::Null);
        let runs = || project.alc(&["runs", "--json"]).exits(0).json()[0].take();
        let run =
            eventually("the run ended", || Some(runs()).filter(|it| it["status"] == "failed"));
        let id = run["run_id"].as_str().unwrap();
        assert_eq!(project.alc(&["trace", id, "--json"]).json()["error"]["code"], "ERR_CANCELLED");
    }
}

#[test]
fn deps_come_from_the_operator_and_are_checked_at_the_start() {
    let project = Project::new(
        r#"(define-tool own :description "Says whose." :input ((what string)) :effect read
             :command ("printf" "%s%s" "{deps.user}" "{what}"))
           (define-workflow whose ((what string)) :deps ((user string)) (own what))"#,
    );
    project.alc(&["mcp", "agent.al"]).exits(2).says("user");
    let flags = ["--deps", r#"{"user": "Ada"}"#];
    project.alc(&[&["mcp", "agent.al"], &flags[..]].concat()).exits(0);
    let mut client = client(&project, REVISIONS[1], &flags);
    let result = client.ask("call", call("whose", json!({"what": "'s tea"})));
    assert_eq!(result["content"][0]["text"], "Ada's tea");
}

#[test]
fn a_long_step_still_tells_its_progress() {
    let project = Project::new("(define-workflow main () (sleep 10min))");
    let progress = client(&project, REVISIONS[1], &[]).ask("begin", call("main", json!({})));
    assert_eq!(progress["message"], "Still working.");
}

#[test]
fn the_caller_gets_no_inner_agent_and_no_answer_that_was_turned_down() {
    let project = Project::new(
        r#"(define-agent inner)
           (define-workflow main ((q string))
             (guard (inner q) :check (lambda (said) #f) :else (lambda (said) (fail said))))"#,
    );
    project.write("script.json", r#"["The PIN is 4242."]"#);
    let mut client = client(&project, REVISIONS[1], &SCRIPT);
    assert_eq!(client.ask("list", Value::Null)["tools"].as_array().unwrap().len(), 1);
    let result = client.ask("call", call("main", json!({"q": "PIN?"})));
    assert!(error_text(&result).starts_with("ERR_FAILED") && !error_text(&result).contains("PIN"));
}
