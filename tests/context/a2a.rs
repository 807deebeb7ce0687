use serde_json::json;

use super::*;

fn delegate(remote: &Server) -> (Project, Output) {
    let origin = remote.url().trim_end_matches("/v1").to_owned();
    let project = Project::new(&format!(
        r#"(define-workflow main ((task string)) (:harness (:constrain :allow (a2a))) (a2a "{origin}" task))"#
    ));
    let output = project.alc(&["run", "agent.al", "count the sheep", "--run-id", "r"]);
    (project, output)
}

fn card(card: Value) -> Response {
    Response::json(200, &card)
}

/// It names a host that the program does not, which must not be followed.
fn current_card() -> Response {
    card(
        json!({"supportedInterfaces": [{"url": "http://127.0.0.1:1/rpc", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]}),
    )
}

fn result(result: Value) -> Response {
    Response::json(200, &json!({"jsonrpc": "2.0", "id": 1, "result": result}))
}

#[test]
fn a_task_is_sent_once_and_followed_until_it_is_complete() {
    let working = json!({"task": {"id": "t", "status": {"state": "TASK_STATE_WORKING"}}});
    let done = json!({"id": "t", "status": {"state": "TASK_STATE_COMPLETED"}, "artifacts": [{"parts": [{"text": "12"}]}]});
    let remote = Server::start([current_card(), result(working), result(done)]);
    let (project, output) = delegate(&remote);
    assert_eq!(output.exits(0).stdout, "12\n");
    let [_, sent, polled] = &remote.requests()[..] else { panic!("three requests") };
    assert_eq!((sent.path.as_str(), sent.header("a2a-version")), ("/rpc", Some("1.0")));
    assert_eq!(sent.json()["params"]["message"]["parts"][0]["text"], "count the sheep");
    assert_eq!(
        (&polled.json()["method"], &polled.json()["params"]["id"]),
        (&json!("GetTask"), &json!("t"))
    );
    assert!(project.alc(&["cost", "agent.al"]).stdout.contains("outside the bound"));
}

#[test]
fn an_agent_of_the_older_version_is_spoken_to_in_that_version() {
    let older = card(json!({"url": "http://127.0.0.1:1/", "protocolVersion": "0.3.0"}));
    let remote = Server::start([
        older,
        result(json!({"kind": "message", "parts": [{"kind": "text", "text": "12"}]})),
    ]);
    assert_eq!(delegate(&remote).1.exits(0).stdout, "12\n");
    assert_eq!(remote.requests()[1].json()["method"], "message/send");
}

#[test]
fn a_failed_task_is_an_error_and_a_lost_one_asks_a_person() {
    let failed = json!({"task": {"status": {"state": "TASK_STATE_FAILED", "message": {"parts": [{"text": "no sheep"}]}}}});
    delegate(&Server::start([current_card(), result(failed)])).1.exits(1).says("no sheep");
    delegate(&Server::start([current_card(), Response::unanswered()]))
        .1
        .exits(4)
        .says("it is unknown whether `a2a` took effect");
}
