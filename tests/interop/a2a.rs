//! A2A, both ways, with the official SDK.

use super::*;

fn client(gateway: &Gateway, path: &str, token: &str) -> Client {
    Client::of(node("a2a-client.mjs").args([&format!("{}{path}", gateway.url), token]))
}

fn message(part: Value) -> Value {
    let id = fastrand::u64(..).to_string();
    json!({"message": {"messageId": id, "role": "ROLE_USER", "parts": [part]}})
}

fn reply_to(task: &Value, part: Value) -> Value {
    let mut reply = message(part);
    reply["message"]["taskId"] = task["id"].clone();
    reply
}

#[track_caller]
fn in_state(task: Value, state: &str) -> Value {
    assert_eq!(task["status"]["state"], format!("TASK_STATE_{state}"), "{task}");
    task
}

fn rest_of_stream(client: &mut Client) -> Vec<Value> {
    std::iter::repeat_with(|| client.hear()).take_while(|event| !event.is_null()).collect()
}

#[test]
fn the_official_client_finds_an_agent_and_talks_with_it_in_one_context() {
    let project = desk();
    let gateway = Gateway::start(&project, &SCRIPT);
    let mut client = client(&gateway, "", "");
    let card = client.ask("card", Value::Null);
    assert_eq!([&card["name"], &card["skills"][0]["description"]], ["main", "Does sums."]);

    let question = message(json!({"text": "6 times 7?"}));
    let first = in_state(client.ask("send", question.clone()), "COMPLETED");
    assert_eq!(first["artifacts"][0]["parts"], json!([{"text": "Сорок два."}]));
    assert_eq!(client.ask("get", json!({"id": first["id"]})), first);
    assert_eq!(client.ask("send", question), first, "a message that is sent twice runs once");

    let mut next = message(json!({"text": "And again?"}));
    next["message"]["contextId"] = first["contextId"].clone();
    let second = in_state(client.ask("send", next), "COMPLETED");
    let session = gateway.get(&format!("/v1/sessions/{}", first["contextId"].as_str().unwrap()));
    assert_eq!(session.is(200)["exchanges"][1]["message"], "And again?");

    client.ask("send", message(json!({"text": "In another context."})));
    let mut search = json!({"contextId": first["contextId"], "pageSize": 1});
    let page = client.ask("list", search.clone());
    search["pageToken"] = page["nextPageToken"].clone();
    let last = client.ask("list", search);
    assert_eq!(page["totalSize"], 2);
    let found = [&page["tasks"][0]["id"], &last["tasks"][0]["id"]];
    assert!(found.contains(&&first["id"]) && found.contains(&&second["id"]), "{page} {last}");
    assert!(last["nextPageToken"].as_str().unwrap_or_default().is_empty(), "{last}");
}

#[test]
fn a_stream_gives_the_task_then_progress_then_the_answer() {
    let project = desk();
    let gateway = Gateway::start(&project, &SCRIPT);
    let mut client = client(&gateway, "", "");
    let first = client.ask("stream", message(json!({"text": "6 times 7?"})));
    in_state(first["task"].clone(), "WORKING");
    let events = rest_of_stream(&mut client);
    let [progress @ .., answer, end] = &events[..] else { panic!("{events:?}") };
    let text = |it: &Value| it["statusUpdate"]["status"]["message"]["parts"][0]["text"].clone();
    let said: String = progress.iter().map(|it| text(it).as_str().unwrap().to_owned()).collect();
    assert_eq!(said, "Called calculator.Сорок два.");
    assert_eq!(answer["artifactUpdate"]["artifact"]["parts"][0]["text"], "Сорок два.");
    in_state(end["statusUpdate"].clone(), "COMPLETED");
}

#[test]
fn a_paused_run_is_input_required_and_only_the_approvers_token_answers_it() {
    let project = desk();
    let tokens = [("ALC_RUN_TOKEN", "runner"), ("ALC_APPROVE_TOKEN", "approver")];
    let gateway = Gateway::of(Gateway::command(&project, &SCRIPT).envs(tokens));
    gateway.get("/.well-known/agent-card.json").refuses(401, "ERR_UNAUTHORIZED");
    gateway.post("/a2a/clerk", json!({})).refuses(401, "ERR_UNAUTHORIZED");
    let [mut runner, mut approver] = tokens.map(|token| client(&gateway, "/a2a/clerk/", token.1));
    let schemes = runner.ask("card", Value::Null)["securitySchemes"].take();
    assert_eq!(schemes["token"]["httpAuthSecurityScheme"]["scheme"], "Bearer");

    let task =
        in_state(runner.ask("send", message(json!({"data": complaint()}))), "INPUT_REQUIRED");
    let asked = &task["status"]["message"]["parts"];
    assert_eq!(asked[0]["text"], r#"May `pay` run with {"amount":70}?"#);
    runner.is_refused("send", reply_to(&task, json!({"text": "approve"})), "ERR_FORBIDDEN");
    runner.is_refused("stream", reply_to(&task, json!({"text": "approve"})), "ERR_FORBIDDEN");
    approver.is_refused("send", reply_to(&task, json!({"text": "yes, but half"})), "`approve`");
    assert!(!project.path("paid").exists());

    in_state(runner.ask("subscribe", json!({"id": task["id"]}))["task"].take(), "INPUT_REQUIRED");
    let id = &asked[1]["data"]["pending"][0]["id"];
    let edit = json!({"data": {"decision": "approve", "id": id, "args": {"amount": 35}}});
    let done = in_state(approver.ask("send", reply_to(&task, edit.clone())), "COMPLETED");
    assert_eq!(done["artifacts"][0]["parts"][0]["data"], json!({"refunded": true}));
    in_state(rest_of_stream(&mut runner).pop().unwrap()["statusUpdate"].take(), "COMPLETED");
    approver.is_refused("send", reply_to(&task, edit), "has ended");

    let task = runner.ask("send", message(json!({"data": complaint()})));
    in_state(approver.ask("send", reply_to(&task, json!({"text": "No."}))), "COMPLETED");
    assert_eq!(project.read("paid").trim(), r#"{"amount":35}"#);
}

#[test]
fn a_workflow_takes_typed_text_and_keeps_the_clients_context() {
    let project = desk();
    let gateway = Gateway::start(&project, &SCRIPT);
    let mut client = client(&gateway, "/a2a/price%3F/", gateway.token.as_ref().unwrap());
    client.is_refused("send", message(json!({"text": "three"})), "inputs.count");
    client.is_refused("send", message(json!({"raw": "AAAA"})), "ContentTypeNotSupported");
    let mut order = message(json!({"text": "3"}));
    order["message"]["contextId"] = "my basket".into();
    let task = in_state(client.ask("send", order), "INPUT_REQUIRED");
    let done = in_state(client.ask("send", reply_to(&task, json!({"text": "14"}))), "COMPLETED");
    assert_eq!(done["artifacts"][0]["parts"][0]["data"], json!({"total": 42}));
    assert_eq!(done["contextId"], "my basket");
    client.is_refused("cancel", json!({"id": task["id"]}), "TaskNotCancelable");

    let other = gateway.run("double", json!({"count": 1}));
    client.is_refused("get", json!({"id": other["run_id"]}), "TaskNotFound");
}

#[test]
fn a_task_that_is_under_way_can_be_cancelled() {
    let project = desk();
    let gateway = Gateway::start(&project, &SCRIPT);
    let mut client = client(&gateway, "/a2a/dawdle/", "");
    let mut request = message(json!({"text": "slowly"}));
    request["configuration"] = json!({"returnImmediately": true});
    let task = in_state(client.ask("send", request), "WORKING");
    in_state(client.ask("cancel", json!({"id": task["id"]})), "CANCELED");
    in_state(client.ask("get", json!({"id": task["id"]})), "CANCELED");
}

#[test]
fn a_bad_request_gets_its_json_rpc_error() {
    let project = desk();
    let gateway = Gateway::start(&project, &SCRIPT);
    let call =
        |method, params| json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    for (version, request, code) in [
        ("1.0", json!([]), -32600),
        ("1.0", json!({"id": 1, "method": "GetTask"}), -32600),
        ("1.0", call("Dance", json!({})), -32601),
        ("1.0", call("SendMessage", json!({"message": 1})), -32602),
        ("1.0", call("ListTasks", json!({"pageSize": 0})), -32602),
        ("1.0", call("GetTask", json!({"id": "../\u{0}"})), -32001),
        ("1.0", call("CreateTaskPushNotificationConfig", json!({})), -32003),
        ("2.0", call("GetTask", json!({"id": "r"})), -32009),
        ("", call("message/send", json!({})), -32009),
    ] {
        let reply = gateway.ask("POST /a2a/main", &[("a2a-version", version)], &request).is(200);
        assert_eq!(reply["error"]["code"], code, "{request}: {reply}");
    }
    let url = format!("{}/a2a/main", gateway.url);
    let garbled = crate::serving::server::send("POST", &url, &[], b"{\xff").whole();
    assert_eq!(garbled.is(200)["error"]["code"], -32700);
    gateway.post("/a2a/nobody", json!({})).refuses(404, "ERR_UNKNOWN_AGENT");
}

fn caller_of(url: &str) -> Project {
    Project::new(&format!(
        r#"(define-tool peer :description "A peer." :a2a "{url}")
           (define-workflow main ((said string))
             (:harness (:constrain :allow (peer)))
             (peer said))"#
    ))
}

#[test]
fn our_client_calls_an_agent_on_the_official_sdk_in_either_version() {
    for version in ["1.0", "0.3"] {
        let server = Gateway::of(node("a2a-server.mjs").arg(version));
        let project = caller_of(&server.url);
        for (said, answer) in [("thé", "THÉ"), ("briefly: tea", "BRIEFLY: TEA")] {
            let trace = project.alc(&["run", "agent.al", said, "--json"]).exits(0).json();
            assert_eq!(trace["final_answer"], answer, "{version}");
        }
        project.alc(&["run", "agent.al", "fail now"]).exits(1).says("task is failed: FAIL NOW");
    }
}

#[test]
fn our_client_calls_our_server() {
    let project = desk();
    let gateway = Gateway::start(&project, &SCRIPT);
    let call = |agent: &str| {
        caller_of(&format!("{}/a2a/{agent}", gateway.url)).alc(&["run", "agent.al", "21"])
    };
    assert_eq!(call("double").exits(0).json(), json!({"total": 42}));
    call("refuse").exits(1).says("task is failed: ERR_FAILED: 21");
}

#[test]
fn our_client_takes_a_5xx_for_an_unknown_outcome_and_reads_a_part_that_is_a_file() {
    use crate::support::loopback::{Response, Server};
    for status in [502, 200] {
        let server = Server::answering(move |request| {
            let url = format!("http://{}/rpc", request.header("host").unwrap());
            let way = json!({"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"});
            let message =
                json!({"role": "ROLE_AGENT", "parts": [{"raw": "dGVh", "filename": "a.txt"}]});
            match &*request.path {
                "/rpc" => Response::json(
                    status,
                    &json!({"jsonrpc": "2.0", "id": 1, "result": {"message": message}}),
                ),
                _ => Response::json(200, &json!({"supportedInterfaces": [way]})),
            }
        });
        let output = caller_of(&server.url()).alc(&["run", "agent.al", "hi"]);
        assert_eq!(
            (output.code, &*output.stdout),
            if status == 200 { (Some(0), "tea\n") } else { (Some(4), "") }
        );
    }
}

#[test]
fn an_unknown_task_is_named_in_the_errors_data() {
    let project = desk();
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "GetTask", "params": {"id": "none"}});
    let reply = Gateway::start(&project, &SCRIPT).post("/a2a/main", call).is(200);
    assert_eq!(reply["error"]["data"][0]["reason"], "TASK_NOT_FOUND");
}
