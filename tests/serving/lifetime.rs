//! A run outlives its client, and its server.

use serde_json::json;

use super::puppet::Puppet;
use super::server::{Gateway, eventually, path_of};
use super::{complaint, payments, scripted_shop, serve, shop};
use crate::support::redis_server::RedisServer;

#[test]
fn a_run_goes_on_when_its_client_leaves() {
    let (project, model) = (shop(), Puppet::new());
    let gateway = serve(&project, &model, &[]);
    let mut stream = gateway.stream("chat", json!("Hi"));
    let (run, mut call) = (path_of(&stream.hears("start")), model.call());
    drop(stream);
    eventually("the server saw the client leave", || {
        call.say(".");
        gateway.get("/metrics").text.contains("\nalc_followers 0\n").then_some(())
    });
    call.answer("Hello.");
    assert!(gateway.once(&run, "success")["final_answer"].as_str().unwrap().ends_with(".Hello."));
}

#[test]
fn a_client_that_does_not_read_holds_up_nothing_and_misses_only_drafts() {
    let (project, model) = (shop(), Puppet::new());
    let gateway = serve(&project, &model, &["--set", "max-tokens=16000"]);
    let mut stream = gateway.stream("chat", json!("Hi"));
    let (run, mut call) = (path_of(&stream.hears("start")), model.call());
    // Each is written as six bytes, which makes more than the sockets between them hold.
    let (piece, pieces) = ("\u{1}".repeat(1 << 15), 64);
    (0..pieces).for_each(|_| call.say(&piece));
    call.answer("");
    eventually("the run finished", || {
        gateway.get("/metrics").text.contains(r#"status="success"} 1"#).then_some(())
    });
    let events = Vec::from_iter(stream);
    let drafted: usize = events.iter().filter_map(|e| Some(e.data["text"].as_str()?.len())).sum();
    assert!(drafted < piece.len() * pieces, "the reader was never behind");
    let last = events.last().unwrap();
    assert_eq!((&*last.name, path_of(&last.data)), ("done", run));
}

#[test]
fn after_a_crash_unfinished_runs_continue_and_no_side_effect_happens_twice() {
    let (project, model) = (shop(), Puppet::new());
    project.write("hold", "");
    let gateway = serve(&project, &model, &[]);
    let paying = gateway.begin("clerk", json!({"inputs": complaint()}));
    model.call().use_tool("pay", json!({"order": "A-1", "amount": 1}));
    gateway.once(&paying, "human_required");
    let at_once = [("prefer", "respond-async")];
    gateway.ask(&format!("POST {paying}/approve"), &at_once, &json!({})).is(202);
    eventually("the payment began", || payments(&project).pop());
    let (chatting, _lost) = (gateway.begin("chat", json!({"inputs": "Hi"})), model.call());
    drop(gateway);

    let gateway = serve(&project, &model, &[]);
    model.call().answer("Hello.");
    assert_eq!(gateway.once(&chatting, "success")["final_answer"], "Hello.");
    assert_eq!(gateway.once(&paying, "human_required")["pending"][0]["kind"], "outcome");
    std::fs::remove_file(project.path("hold")).unwrap();
    gateway.post(&format!("{paying}/cancel"), json!({})).refuses(409, "ERR_NOT_CANCELLABLE");
    let id = gateway.get(&paying).is(200)["pending"][0]["id"].take();
    gateway
        .post(&format!("{paying}/approve"), json!({"outcome": "happened"}))
        .refuses(400, "ERR_USAGE");
    gateway.post(&format!("{paying}/approve"), json!({"id": id})).refuses(422, "ERR_INVALID_INPUT");
    let happened = json!({"id": id, "outcome": "happened"});
    gateway.ask(&format!("POST {paying}/approve"), &at_once, &happened).is(202);
    model.call().answer("Refunded.");
    gateway.once(&paying, "success");
    assert_eq!(payments(&project).len(), 1);
}

#[test]
fn a_run_that_the_command_line_left_is_not_taken_up() {
    let (project, model) = (shop(), Puppet::new());
    let run = ["run", "agent.al", "Mine", "--entry", "chat", "--run-id", "own"];
    let mut own = project.command(&[&run[..], &model.flags()].concat()).spawn().unwrap();
    let _lost = model.call();
    own.kill().unwrap();
    own.wait().unwrap();
    let gateway = serve(&project, &model, &[]);
    let (served, _lost) = (gateway.begin("chat", json!({"inputs": "Served"})), model.call());
    drop(gateway);

    // The oldest run is taken up first.
    let gateway = serve(&project, &model, &["--max-runs", "1"]);
    let call = model.call();
    assert!(call.request.contains("Served"), "{}", call.request);
    call.answer("Hello.");
    gateway.once(&served, "success");
    assert_eq!(gateway.get("/v1/runs/own").is(200)["status"], "pending");
}

#[test]
fn an_approval_lapses_by_itself_even_across_a_restart() {
    let (project, flags) = scripted_shop();
    let lapsing = ":require-human-approval (pay) :approval-timeout 1";
    project.write(
        "agent.al",
        project.read("agent.al").replace(":require-human-approval (pay)", lapsing),
    );
    let gateway = Gateway::start(&project, &flags);
    let first = path_of(&gateway.run("clerk", complaint()));
    gateway.once(&first, "success");
    let second = path_of(&gateway.run("clerk", complaint()));
    drop(gateway);
    let trace = Gateway::start(&project, &flags).once(&second, "success");
    assert!(trace["turns"][0]["observation"].as_str().unwrap().contains("in time"), "{trace}");
    assert!(payments(&project).is_empty());
}

#[test]
fn a_run_goes_on_by_itself_once_its_store_is_back() {
    let (project, model, mut redis) = (shop(), Puppet::new(), RedisServer::start());
    let gateway = serve(&project, &model, &["--store", &redis.url()]);
    let mut stream = gateway.stream("chat", json!("Hi"));
    let (run, call) = (path_of(&stream.hears("start")), model.call());
    redis.stop();
    call.answer("Lost.");
    let stalled = stream.last().unwrap().data;
    assert_eq!(
        (&stalled["status"], &stalled["error"]["code"]),
        (&json!("pending"), &json!("ERR_STORE"))
    );
    redis.restart();
    model.call().answer("Hello.");
    assert_eq!(gateway.once(&run, "success")["final_answer"], "Hello.");
}

#[cfg(unix)]
#[test]
fn sigterm_refuses_new_work_and_lets_running_work_finish() {
    let (project, model) = (shop(), Puppet::new());
    let mut gateway = serve(&project, &model, &["--grace", "600"]);
    let (stream, call) = (gateway.stream("chat", json!("Hi")), model.call());
    gateway.terminate();
    eventually("it was draining", || (gateway.get("/health").status == 503).then_some(()));
    let refused = gateway.post("/v1/agents/chat/run", json!({"inputs": "More"}));
    refused.refuses(503, "ERR_DRAINING");
    assert!(refused.headers.contains_key("retry-after"));
    call.answer("Hello.");
    assert_eq!(stream.last().unwrap().data["final_answer"], "Hello.");
    assert_eq!(gateway.process.wait().unwrap().code(), Some(0));
}

#[cfg(unix)]
#[test]
fn a_run_that_outlasts_the_drain_is_left_for_the_next_server() {
    let (project, model) = (shop(), Puppet::new());
    let mut gateway = serve(&project, &model, &["--grace", "0"]);
    let (stream, _lost) = (gateway.stream("chat", json!("Hi")), model.call());
    gateway.terminate();
    let last = stream.last().unwrap();
    assert_eq!((&*last.name, &last.data["error"]["code"]), ("error", &json!("ERR_DRAINING")));
    assert_eq!(gateway.process.wait().unwrap().code(), Some(0));

    let gateway = serve(&project, &model, &[]);
    model.call().answer("Hello.");
    gateway.once(&path_of(&last.data), "success");
}
