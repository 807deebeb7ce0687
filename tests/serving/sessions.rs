//! Conversations that span runs.

use serde_json::{Value, json};

use super::puppet::Puppet;
use super::{basket, serve, shop};
use crate::support::redis_server::RedisServer;

fn a_session_runs_one_run_at_a_time_until_deleted(store: &str) {
    let (project, model) = (shop(), Puppet::new());
    let gateway = serve(&project, &model, &["--store", store]);
    let say = |text: &str| json!({"inputs": text, "session_id": "ana/1"});
    let (path, delete) = ("/v1/sessions/ana%2F1", "DELETE /v1/sessions/ana%2F1");
    gateway.get(path).refuses(404, "ERR_UNKNOWN_SESSION");

    let first = gateway.begin("chat", say("I am Ana."));
    let call = model.call();
    gateway.post("/v1/agents/chat/run", say("Hello?")).refuses(409, "ERR_SESSION_BUSY");
    gateway.ask(delete, &[], &Value::Null).refuses(409, "ERR_SESSION_BUSY");
    assert_eq!(gateway.get(path).is(200)["active_run"], first["/v1/runs/".len()..]);
    call.answer("Hello, Ana.");
    gateway.once(&first, "success");

    let second = gateway.begin("chat", say("Who am I?"));
    let call = model.call();
    assert!(call.request.contains("Hello, Ana."));
    call.answer("Ana.");
    gateway.once(&second, "success");
    let session = gateway.get(path).is(200);
    assert_eq!(session["exchanges"][1], json!({"message": "Who am I?", "answer": "Ana."}));
    assert_eq!(session["active_run"], Value::Null);

    assert_eq!(gateway.ask(delete, &[], &Value::Null).status, 204);
    gateway.get(path).refuses(404, "ERR_UNKNOWN_SESSION");
    gateway.begin("chat", say("And now?"));
    assert!(!model.call().request.contains("Ana"));
}

#[test]
fn a_session_in_sqlite_runs_one_run_at_a_time_until_deleted() {
    a_session_runs_one_run_at_a_time_until_deleted(".alc");
}

#[test]
fn a_session_in_memory_runs_one_run_at_a_time_until_deleted() {
    a_session_runs_one_run_at_a_time_until_deleted("memory");
}

#[test]
fn a_session_in_redis_runs_one_run_at_a_time_until_deleted() {
    let redis = RedisServer::start();
    a_session_runs_one_run_at_a_time_until_deleted(&redis.url());
}

#[test]
fn of_many_runs_at_once_a_session_takes_one_and_a_paused_one_keeps_it_across_a_restart() {
    let (project, model) = (shop(), Puppet::new());
    let gateway = serve(&project, &model, &[]);
    let body = json!({"inputs": super::complaint(), "session_id": "s"});
    let start = || gateway.ask("POST /v1/agents/clerk/run", &[("prefer", "respond-async")], &body);
    let mut replies: Vec<_> = std::thread::scope(|scope| {
        let all = Vec::from_iter((0..6).map(|_| scope.spawn(start)));
        all.into_iter().map(|one| one.join().unwrap()).collect()
    });
    replies.sort_by_key(|reply| reply.status);
    assert_eq!(
        Vec::from_iter(replies.iter().map(|reply| reply.status)),
        [202, 409, 409, 409, 409, 409]
    );
    let run = super::server::path_of(&replies[0].is(202));
    model.call().use_tool("pay", json!({"order": "A-1", "amount": 1}));
    gateway.once(&run, "human_required");

    drop(gateway);
    let gateway = serve(&project, &model, &[]);
    gateway.post("/v1/agents/clerk/run", body.clone()).refuses(409, "ERR_SESSION_BUSY");
    gateway.post(&format!("{run}/cancel"), json!({})).is(200);
    gateway.begin("clerk", body);

    let unread =
        gateway.post("/v1/agents/quote/run", json!({"inputs": basket(), "session_id": "t"}));
    assert_eq!(unread.refuses(422, "ERR_INVALID_INPUT")["field"], "session_id");
}
