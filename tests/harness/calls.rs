//! The request of a turn, and its tool calls.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::{agent, bash, call, messages, outcomes, results, serve, told};
use crate::support::loopback::{Response, Server, openai};

fn calling(calls: &[(&str, &str)]) -> Response {
    let piece = |(index, (name, arguments)): (usize, &(&str, &str))| {
        let function = json!({"name": name, "arguments": arguments});
        openai::piece(json!({"index": index, "id": format!("c{index}"), "function": function}))
    };
    openai::reply(calls.iter().enumerate().map(piece), "tool_calls")
}

#[test]
fn each_request_extends_the_one_before_and_ends_with_the_status_bar() {
    let project = agent(
        r#"(:model :provider "openai" :system-prompt "Add." :examples (("1+1" "2")))
           (:tools calculator) (:context :status-bar (:step-count #t :test-status #t))
           (:harness (:verify :test-runner "test -e once || ! touch once"))"#,
    );
    let add = || openai::call("a", "calculator", r#"{ "expression" :"2+2"}"#);
    let server = Server::start([add(), openai::text("5"), add(), openai::text("4")]);
    serve(&project, &server, &["2+2"]).exits(0);
    let requests = server.requests();
    let mut before = Vec::new();
    for (index, request) in requests.iter().enumerate() {
        let sent = messages(request);
        let tests = if index < 2 { "not run" } else { "failing" };
        let status = format!("<status>\nturn: {} of 30\ntests: {tests}\n</status>", index + 1);
        assert_eq!(sent.last().unwrap()["content"], status);
        assert!(sent.len() > before.len() && sent.starts_with(&before), "{}", request.body);
        assert_eq!(request.json()["tools"], requests[0].json()["tools"]);
        before = sent;
    }
    let opening: Vec<&Value> = before[..4].iter().map(|message| &message["content"]).collect();
    assert_eq!(opening, ["Add.", "1+1", "2", "2+2"]);
    assert_eq!(before[5]["tool_calls"][0]["function"]["arguments"], r#"{ "expression" :"2+2"}"#);
}

#[test]
fn every_call_gets_exactly_one_result_whatever_is_wrong_with_it() {
    let project = agent(
        r#"(:model :provider "openai")
           (:tools calculator list-files
             (define-tool count :effect read :output int :command ("echo" "[1]")))
           (:harness (:correct :circuit-breaker 10))"#,
    );
    let calls = calling(&[
        ("calculator", r#"{"expression": "1+1"}"#),
        ("nothing", "{}"),
        ("calculator", r#"{"expression": "#),
        ("calculator", "{}"),
        ("count", ""),
        ("list-files", ""),
    ]);
    let server = Server::start([calls, openai::text("done")]);
    let trace = serve(&project, &server, &[]).exits(0).json();
    assert_eq!(
        outcomes(&trace),
        ["ok", "ERR_UNKNOWN_TOOL", "ERR_MALFORMED_REPLY", "ERR_VALUE_TYPE", "ERR_VALUE_TYPE", "ok"]
    );
    let next = &server.requests()[1];
    assert_eq!(told(next), results(&trace));
    assert!(told(next)[1].contains("calculator") && told(next)[3].contains("expression"));
    let sent = messages(next);
    let (asked, answered) = sent[sent.len() - 7..].split_first().unwrap();
    for (index, result) in answered.iter().enumerate() {
        let call = &asked["tool_calls"][index];
        assert_eq!(result["tool_call_id"], call["id"]);
        let arguments = call["function"]["arguments"].as_str().unwrap();
        assert!(serde_json::from_str::<Value>(arguments).unwrap().is_object());
    }
}

#[test]
fn calls_that_only_read_run_together() {
    let (arrived, changed) = (Mutex::new(0), Condvar::new());
    let service = Server::answering(move |request| {
        let mut count = arrived.lock().unwrap();
        *count += 1;
        changed.notify_all();
        let waited = changed.wait_timeout_while(count, Duration::from_secs(60), |count| *count < 3);
        let status = if waited.unwrap().1.timed_out() { 500 } else { 200 };
        Response::raw(status, "text/plain", request.path.clone())
    });
    let project = agent(&format!(
        r#"(:tools (define-tool get :input ((page string)) :effect read :http (:url "{}/{{page}}")))"#,
        service.url()
    ));
    let calls = ["a", "b", "c"].map(|page| call("get", json!({"page": page})));
    let trace = project.play(json!([{"calls": calls}, "done"]), &[]).exits(0).json();
    assert_eq!(results(&trace), ["/a", "/b", "/c"]);
}

#[test]
fn side_effects_run_in_order_and_a_read_sees_only_those_before_it() {
    let project = agent("(:tools bash read-file) (:harness (:constrain :allow (bash)))");
    let read = call("read-file", json!({"path": "log"}));
    let calls = [
        bash("sleep 0.2; printf a >> log"),
        bash("printf b >> log"),
        read.clone(),
        bash("printf c >> log"),
        read,
    ];
    let trace = project.play(json!([{"calls": calls}, "done"]), &[]).exits(0).json();
    assert_eq!([results(&trace)[2].trim(), results(&trace)[4].trim()], ["ab", "abc"]);
}

#[test]
fn a_turn_runs_at_most_max_tool_calls() {
    for (harness, limit) in [("", 16), (":max-tool-calls 2", 2)] {
        let project = agent(&format!("(:tools calculator) (:harness {harness})"));
        let calls = vec![call("calculator", json!({"expression": "1"})); 40];
        let trace = project.play(json!([{"calls": calls}, "done"]), &[]).exits(0).json();
        assert_eq!(outcomes(&trace), [vec!["ok"; limit], vec!["ERR_REFUSED"; 40 - limit]].concat());
        assert_eq!(trace["usage"]["tool_calls"], limit);
    }
}

#[test]
fn a_model_with_no_native_calls_uses_tools_through_text() {
    let project = agent(r#"(:model :provider "openai" :tool-protocol text) (:tools calculator)"#);
    let action = r#"I will add. {"action": "calculator", "input": {"expression": "1/3 + 1/6"}}"#;
    let server = Server::start([action, "a half"].map(openai::text));
    let trace = serve(&project, &server, &[]).exits(0).json();
    assert_eq!((results(&trace), &trace["final_answer"]), (vec!["0.5"], &json!("a half")));
    let requests = server.requests();
    assert!(requests[0].json().get("tools").is_none() && requests[0].body.contains("calculator"));
    assert!(messages(&requests[1]).last().unwrap()["content"].as_str().unwrap().contains("0.5"));
}

#[test]
fn the_trace_has_the_documented_shape() {
    let mut add = call("calculator", json!({"expression": "1+1"}));
    add["text"] = "I will add.".into();
    let project = agent("(:tools calculator)");
    let trace = project.play(json!([add, "two"]), &[]).exits(0).json();
    assert_eq!(project.alc(&["trace", "r", "--json"]).exits(0).json(), trace);
    let fields = |value: &Value, names: &str| -> Value {
        names.split(' ').map(|name| value.get(name).expect(name).clone()).collect()
    };
    assert_eq!(
        fields(&trace, "run_id agent_name status error final_answer events"),
        json!(["r", "main", "success", null, "two", []])
    );
    assert!(trace["started_at"].as_str() <= trace["finished_at"].as_str());
    assert!(trace["duration_ms"].is_u64() && trace["turns"][0]["duration_ms"].is_u64());
    assert_eq!(fields(&trace["usage"], "model_calls tool_calls usd"), json!([2, 1, 0.0]));
    let turn = |n: usize| {
        fields(&trace["turns"][n], "index thought action action_input observation answer")
    };
    assert_eq!(turn(0), json!([0, "I will add.", "calculator", {"expression": "1+1"}, "2", null]));
    assert_eq!(turn(1), json!([1, null, null, null, null, "two"]));
}
