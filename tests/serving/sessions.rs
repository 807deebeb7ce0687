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
    let last = &session["exchanges"][1];
    assert_eq!([&last["message"], &last["answer"]], ["Who am I?", "Ana."]);
    assert_eq!(gateway.get("/v1/sessions").is(200)["sessions"][0]["session_id"], "ana/1");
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
fn of_many_runs_at_once_a_session_takes_one_and_a_paused_one_lets_the_next_in_after_a_restart() {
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
    gateway.ask("DELETE /v1/sessions/s", &[], &Value::Null).refuses(409, "ERR_SESSION_BUSY");
    let next = gateway.begin("clerk", body.clone());
    let call = model.call();
    assert!(call.request.contains("this call waits for a person"));
    call.answer("It waits.");
    gateway.once(&next, "success");
    gateway.post(&format!("{run}/cancel"), json!({})).is(200);
    gateway.begin("clerk", body);
    assert!(model.call().request.contains("was stopped, and changed nothing"));

    let unread =
        gateway.post("/v1/agents/quote/run", json!({"inputs": basket(), "session_id": "t"}));
    assert_eq!(unread.refuses(422, "ERR_INVALID_INPUT")["field"], "session_id");
}

#[test]
fn a_run_that_is_cancelled_amid_a_reply_leaves_its_calls_in_its_session() {
    let (project, model) = (shop(), Puppet::new());
    let gateway = serve(&project, &model, &[]);
    let body = json!({"inputs": super::complaint(), "session_id": "s"});
    let run = gateway.begin("clerk", body.clone());
    model.call().use_tool("find-order", json!({"order": "A-1"}));
    let _unanswered = model.call();
    gateway.post(&format!("{run}/cancel"), json!({})).is(200);
    assert_eq!(gateway.get("/v1/sessions/s").is(200)["exchanges"][0]["error"], "ERR_CANCELLED");
    gateway.begin("clerk", body);
    let request = model.call().request;
    assert!(request.contains("One teapot") && request.contains("was cancelled"), "{request}");
}

#[test]
fn sessions_come_in_pages_and_a_history_takes_the_place_of_one() {
    let project = shop();
    let gateway = super::server::Gateway::start(&project, &["--model", "mock"]);
    let say = |body: Value| gateway.post("/v1/agents/chat/run", body);
    for id in ["c", "a", "b"] {
        say(json!({"inputs": "Hello.", "session_id": id})).is(200);
    }
    let first = gateway.get("/v1/sessions?limit=2").is(200);
    let cursor = first["next_cursor"].as_str().unwrap();
    let second = gateway.get(&format!("/v1/sessions?limit=2&cursor={cursor}")).is(200);
    let listed =
        [&first, &second].into_iter().flat_map(|page| page["sessions"].as_array().unwrap());
    assert_eq!(Vec::from_iter(listed.map(|it| &it["session_id"])), ["a", "b", "c"]);
    assert_eq!(second["next_cursor"], Value::Null);
    for query in ["limit=0", "cursor=%21", "nonsense=1"] {
        gateway.get(&format!("/v1/sessions?{query}")).refuses(422, "ERR_INVALID_INPUT");
    }

    let history = json!([{"role": "user", "content": "I am Ana."}]);
    assert_eq!(say(json!({"inputs": "Who?", "history": history})).is(200)["status"], "success");
    say(json!({"inputs": "Who?", "history": history, "session_id": "a"}))
        .refuses(422, "ERR_INVALID_INPUT");
    say(json!({"inputs": "Who?", "history": [1]})).refuses(422, "ERR_INVALID_INPUT");
}
