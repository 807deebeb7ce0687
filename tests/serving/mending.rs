//! The operator's routes that retry runs, move them, and show what they sent.

use serde_json::{Value, json};

use super::server::{Gateway, path_of};
use crate::support::Project;
use crate::support::loopback::{Response, Server, openai};

fn project(vendor: &Server) -> Project {
    Project::new(&format!(
        r#"(define-tool pay :input ((to string)) :command ("sh" "-c" "echo $1 >> paid" "sh" "{{to}}"))
           (define-agent writer (:model :name "openai/own" :base-url "{}"))
           (define-workflow thank ((to string)) (:harness (:constrain :allow (pay))) (pay to) (writer to))
           (define-workflow settle ((to string)) (:harness (:constrain :allow (pay)))
             (pay to) (ask-human "Go on?" :output bool) "old")"#,
        vendor.url()
    ))
}

fn refused() -> Response {
    Response::error(401, "invalid_api_key", "wrong key")
}

/// The reply, which must fit what the OpenAPI document says of the route at `template`.
#[track_caller]
fn described(gateway: &Gateway, template: &str, path: &str, body: Value) -> Value {
    let (document, method) =
        (gateway.get("/openapi.json").is(200), if body.is_null() { "get" } else { "post" });
    let reply = gateway.ask(&format!("{} {path}", method.to_uppercase()), &[], &body).is(200);
    let mut schema =
        document["paths"][template][method]["responses"]["200"]["content"]["application/json"]["schema"].clone();
    assert!(schema.is_object(), "{template}");
    schema["components"] = document["components"].clone();
    jsonschema::draft202012::new(&schema).unwrap().validate(&reply).unwrap();
    reply
}

#[test]
fn a_retry_streams_to_its_end_and_a_client_that_heard_the_failure_hears_the_rest() {
    let vendor = Server::start([refused(), openai::text("Thanks.")]);
    let project = project(&vendor);
    let gateway = Gateway::start(&project, &[]);
    let failure = gateway.stream("thank", json!({"to": "ann"})).last().unwrap();
    assert_eq!(failure.data["retryable"], true);
    let run = path_of(&failure.data);
    let stored = |events: super::server::Streaming| {
        Vec::from_iter(events.filter(|event| event.id.is_some()).map(|event| event.name))
    };
    let retried =
        gateway.open(&format!("POST {run}/retry"), &[("accept", "text/event-stream")], &json!({}));
    assert_eq!(stored(retried), ["turn", "done"]);
    let follow = |last: &str| {
        gateway.open(&format!("GET {run}/events"), &[("last-event-id", last)], &Value::Null)
    };
    assert_eq!(stored(follow(&failure.id.unwrap())), ["turn", "done"]);
    assert_eq!(stored(follow("0")), ["start", "turn", "turn", "done"]);
    let sent = described(
        &gateway,
        "/v1/runs/{id}/requests/{turn}",
        &format!("{run}/requests/1"),
        Value::Null,
    );
    assert_eq!(sent["body"], vendor.requests()[1].body);
    gateway.get(&format!("{run}/requests/one")).refuses(400, "ERR_USAGE");
}

#[test]
fn the_failed_runs_are_retried_together() {
    let vendor =
        Server::start([refused(), refused(), openai::text("Thanks."), openai::text("Thanks.")]);
    let project = project(&vendor);
    let gateway = Gateway::start(&project, &["--base-url", &vendor.url()]);
    for to in ["ann", "bob"] {
        gateway.run("thank", json!({"to": to}));
    }
    let statuses = |body: Value| {
        let reply = described(&gateway, "/v1/retry", "/v1/retry", body);
        Vec::from_iter(reply["runs"].as_array().unwrap().iter().map(|run| run["status"].clone()))
    };
    assert_eq!(statuses(json!({"agent": "settle"})), [""; 0]);
    assert_eq!(statuses(json!({"dry_run": true})), ["failed"; 2]);
    assert_eq!(
        statuses(json!({"since": "2h", "concurrency": 2, "model": "openai/spare"})),
        ["success"; 2]
    );
    assert_eq!(
        (&vendor.requests()[3].json()["model"], &*project.read("paid")),
        (&json!("spare"), "ann\nbob\n")
    );
    for (field, wrong) in
        [("since", json!("soon")), ("concurrency", json!(0)), ("dry_run", json!(1))]
    {
        let refusal =
            gateway.post("/v1/retry", json!({field: wrong})).refuses(422, "ERR_INVALID_INPUT");
        assert_eq!(refusal["field"], field);
    }
}

#[test]
fn runs_move_to_the_program_that_the_server_now_has() {
    let project = project(&Server::start([]));
    let gateway = Gateway::start(&project, &[]);
    let [ann, bob, eve] =
        ["ann", "bob", "eve"].map(|to| path_of(&gateway.run("settle", json!({"to": to}))));
    let preview = |gateway: &Gateway| {
        described(gateway, "/v1/runs/{id}/migration", &format!("{ann}/migration"), Value::Null)["is_needed"].take()
    };
    assert_eq!(preview(&gateway), false);
    drop(gateway);
    let mended = project.read("agent.al").replace("\"old\"", "\"new\"");
    project.write(
        "agent.al",
        mended.replace("(pay to) (ask", r#"(pay (if (= to "eve") "mal" to)) (ask"#),
    );

    let gateway = Gateway::start(&project, &[]);
    assert_eq!(preview(&gateway), true);
    let moved = described(
        &gateway,
        "/v1/runs/{id}/migrate",
        &format!("{ann}/migrate"),
        json!({"by": "Ada"}),
    );
    assert_eq!(moved["status"], "human_required");
    let refusal =
        gateway.post(&format!("{eve}/migrate"), json!({})).refuses(409, "ERR_NOT_MIGRATABLE");
    assert!(refusal["message"].as_str().unwrap().contains(r#"args: {"to":"mal"}"#), "{refusal}");
    let all = described(&gateway, "/v1/migrate", "/v1/migrate", json!({}));
    let is_left = |run: &Value| (path_of(run), !run["error"].is_null());
    let mut runs = Vec::from_iter(all["runs"].as_array().unwrap().iter().map(is_left));
    runs.sort_by_key(|run| run.1);
    assert_eq!(runs, [(bob.clone(), false), (eve.clone(), true)]);
    let answer =
        |run| gateway.post(&format!("{run}/approve"), json!({})).is(200)["final_answer"].take();
    assert_eq!([ann, bob, eve].map(answer), ["new", "new", "old"]);
    assert_eq!(project.read("paid"), "ann\nbob\neve\n");
}

#[test]
fn the_token_for_runs_opens_none_of_them() {
    let project = project(&Server::start([refused()]));
    let mut command = Gateway::command(&project, &[]);
    let gateway =
        Gateway::of(command.env("ALC_RUN_TOKEN", "runs").env("ALC_APPROVE_TOKEN", "approves"));
    let ask = |line: &str, body| gateway.ask(line, &[("authorization", "Bearer runs")], &body);
    let run = path_of(&ask("POST /v1/agents/thank/run", json!({"inputs": {"to": "ann"}})).is(200));
    for line in [
        "POST RUN/retry",
        "POST RUN/migrate",
        "GET RUN/migration",
        "GET RUN/requests/1",
        "POST /v1/retry",
        "POST /v1/migrate",
    ] {
        ask(&line.replace("RUN", &run), json!({})).refuses(403, "ERR_FORBIDDEN");
    }
}
