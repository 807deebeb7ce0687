//! Starting runs, following them, and finding them again.

use serde_json::{Value, json};

use super::puppet::Puppet;
use super::server::{Event, Gateway, path_of};
use super::{basket, complaint, scripted_shop, serve, shop};
use crate::support::{Project, without_ids_and_times};

fn events_after(gateway: &Gateway, run: &str, last: &str) -> super::server::Streaming {
    gateway.open(&format!("GET {run}/events"), &[("last-event-id", last)], &Value::Null)
}

#[test]
fn a_served_run_has_the_trace_that_the_command_line_gives() {
    let (project, flags) = scripted_shop();
    let gateway = Gateway::start(&project, &flags);
    let reply = gateway.post("/v1/agents/clerk/run", json!({"inputs": complaint()}));
    let (served, input) = (reply.is(200), complaint().to_string());
    let run = ["run", "agent.al", "--entry", "clerk", "--json", "--input-json", &input];
    let own = project.alc(&[&run[..], &flags].concat()).exits(4).json();
    assert_eq!(without_ids_and_times(served.clone()), without_ids_and_times(own));
    assert_eq!(reply.headers["location"], path_of(&served));
    assert_eq!(gateway.get(&path_of(&served)).is(200), served);
}

#[test]
fn a_stream_gives_each_word_as_it_comes_and_each_turn_as_it_ends() {
    let (project, model) = (shop(), Puppet::new());
    let gateway = serve(&project, &model, &[]);
    let mut stream = gateway.stream("clerk", complaint());
    let start = stream.hears("start");
    assert_eq!((&start["agent_name"], &start["inputs"]), (&json!("clerk"), &complaint()));

    let mut call = model.call();
    call.say("Über");
    let first = stream.hears("delta");
    assert_eq!((&first["text"], &first["offset"]), (&json!("Über"), &json!(0)));
    call.say("\n\nall");
    let second = stream.hears("delta");
    assert_eq!((&second["text"], &second["offset"]), (&json!("\n\nall"), &json!(4)));

    let mut latecomer = events_after(&gateway, &path_of(&start), "1");
    assert_eq!(latecomer.hears("delta")["text"], "Über\n\nall");

    call.use_tool("find-order", json!({"order": "A-1"}));
    let turn = stream.hears("turn");
    assert_eq!((&turn["observation"], &turn["path"]), (&json!("One teapot"), &first["path"]));
    model.call().answer("Done.");
    assert_eq!(stream.hears("delta")["text"], "Done.");
    assert_eq!(stream.hears("turn")["answer"], "Done.");
    let trace = stream.hears("done");
    assert_eq!((&trace["final_answer"], &trace["turns"][0]), (&json!("Done."), &turn));
    assert_eq!(stream.next(), None);
}

#[test]
fn events_resume_from_any_id_even_in_another_process() {
    let (project, flags) = scripted_shop();
    let gateway = Gateway::start(&project, &flags);
    let mut live: Vec<Event> = gateway.stream("clerk", complaint()).collect();
    let run = path_of(&live[0].data);
    let accept = [("accept", "text/event-stream")];
    live.extend(gateway.open(&format!("POST {run}/approve"), &accept, &json!({})));
    live.retain(|event| event.id.is_some());
    let names: Vec<&str> = live.iter().map(|event| event.name.as_str()).collect();
    assert_eq!(names, ["start", "human_required", "turn", "turn", "done"]);

    let other = Gateway::start(&project, &flags);
    for heard in 0..live.len() {
        let last = if heard == 0 { "" } else { live[heard - 1].id.as_deref().unwrap() };
        assert_eq!(Vec::from_iter(events_after(&other, &run, last)), live[heard..]);
    }
    assert_eq!(events_after(&other, &run, "5").status, 204);
}

#[test]
fn a_follower_hears_a_run_that_another_process_advances() {
    let (project, flags) = scripted_shop();
    let gateway = Gateway::start(&project, &flags);
    let paused = gateway.run("clerk", complaint());
    let waiting = events_after(&gateway, &path_of(&paused), "2");
    project.alc(&["approve", paused["run_id"].as_str().unwrap()]).exits(0);
    assert_eq!(Vec::from_iter(waiting.map(|event| event.name)), ["turn", "turn", "done"]);
}

#[test]
fn a_failed_run_ends_its_stream_with_an_error_and_drafts_can_be_off() {
    let project = shop();
    let script = json!([{"agent": "chat", "text": "Hello."}, {"agent": "thrifty", "error": 401}]);
    project.write("script.json", script.to_string());
    let gateway = Gateway::start(&project, &["--script", "script.json", "--no-drafts"]);
    let names = Vec::from_iter(gateway.stream("chat", json!("Hi")).map(|event| event.name));
    assert_eq!(names, ["start", "turn", "done"]);
    let last = gateway.stream("thrifty", json!("Hi")).last().unwrap();
    assert_eq!((&*last.name, &last.data["error"]["code"]), ("error", &json!("ERR_MODEL_REJECTED")));
}

#[test]
fn an_idempotency_key_starts_one_run_however_often_and_whenever_it_comes() {
    let (project, model) = (shop(), Puppet::new());
    let ask = |gateway: &Gateway, text: &str| {
        let body = json!({"inputs": text, "session_id": "s"});
        gateway.ask("POST /v1/agents/chat/run", &[("idempotency-key", "k 1")], &body)
    };
    let gateway = serve(&project, &model, &[]);
    let traces: Vec<Value> = std::thread::scope(|scope| {
        let twins = Vec::from_iter((0..8).map(|_| scope.spawn(|| ask(&gateway, "Hi").is(200))));
        model.call().answer("Hello.");
        twins.into_iter().map(|twin| twin.join().unwrap()).collect()
    });
    assert!(traces.iter().all(|trace| *trace == traces[0] && trace["final_answer"] == "Hello."));

    drop(gateway);
    let gateway = serve(&project, &model, &[]);
    assert_eq!(ask(&gateway, "Hi").is(200), traces[0]);
    ask(&gateway, "Something else").refuses(422, "ERR_IDEMPOTENCY_KEY_REUSED");
    assert!(model.is_idle());
    assert_eq!(gateway.get("/v1/runs").is(200)["runs"].as_array().unwrap().len(), 1);
}

#[test]
fn runs_are_paged_without_gaps_and_can_be_searched() {
    let project = shop();
    let gateway = Gateway::start(&project, &["--model", "mock"]);
    let mut made = Vec::from_iter((0..5).map(|n| gateway.run("chat", json!(format!("Ärger {n}")))));
    made.push(gateway.run("quote", basket()));
    let ids = |runs: &[Value]| Vec::from_iter(runs.iter().map(path_of));
    let found = |query: &str| {
        ids(gateway.get(&format!("/v1/runs?{query}")).is(200)["runs"].as_array().unwrap())
    };
    assert_eq!(found("q=%C3%A4RGER").len(), 5);
    assert_eq!(found("q=FAST+pot"), ids(&made[5..]));
    assert_eq!(found("q=fast+kettle"), [""; 0]);
    assert_eq!(found("status=human_required"), ids(&made[5..]));
    assert_eq!(found("agent=quote&status=success"), [""; 0]);

    let (mut paged, mut query) = (Vec::new(), String::new());
    loop {
        let page = gateway.get(&format!("/v1/runs?limit=2{query}")).is(200);
        paged.extend(ids(page["runs"].as_array().unwrap()));
        gateway.run("chat", json!("Meanwhile"));
        let Some(cursor) = page["next_cursor"].as_str() else { break };
        query = format!("&cursor={cursor}");
    }
    paged.reverse();
    assert_eq!(paged, ids(&made));
}

#[test]
fn several_files_are_served_together_each_with_its_own_tools_and_deps() {
    let project = Project::new(
        r#"(define-tool where :input ((what string)) :output string :effect read)
           (define-workflow 查找 ((what string)) :deps ((shop string)) (where what))"#,
    );
    project.write("more/other.al", "(define-workflow double ((n int)) (* n 2))");
    let flags = ["more/other.al", "--bind", "where=echo $ALC_DEPS"];
    let gateway = Gateway::start(&project, &flags);
    assert_eq!(gateway.run("double", json!({"n": 21}))["final_answer"], 42);
    for shop in ["north", "south"] {
        let body = json!({"inputs": {"what": "tea"}, "deps": {"shop": shop}});
        let trace = gateway.post("/v1/agents/%E6%9F%A5%E6%89%BE/run", body).is(200);
        assert_eq!(trace["final_answer"], json!({"shop": shop}).to_string());
    }
    let lacking =
        gateway.post("/v1/agents/%E6%9F%A5%E6%89%BE/run", json!({"inputs": {"what": ""}}));
    assert_eq!(lacking.refuses(422, "ERR_INVALID_INPUT")["field"], "deps.shop");
}

#[test]
fn metrics_count_runs_tokens_and_dollars() {
    let (project, model) = (shop(), Puppet::new());
    let gateway = serve(&project, &model, &[]);
    let stream = gateway.stream("chat", json!("Hi"));
    let call = model.call();
    assert!(gateway.get("/metrics").text.contains("\nalc_runs_active 1\n"));
    call.answer("Hello.");
    let usd = stream.last().unwrap().data["usage"]["usd"].take();
    gateway.get("/nothing");
    let metrics = gateway.get("/metrics").text;
    for line in [
        "alc_runs_active 0",
        r#"alc_runs_started_total{agent="chat"} 1"#,
        r#"alc_runs_stopped_total{agent="chat",status="success"} 1"#,
        r#"alc_tokens_total{agent="chat",kind="cached"} 1024"#,
        &format!(r#"alc_cost_usd_total{{agent="chat"}} {usd}"#),
        r#"alc_run_duration_seconds_count{agent="chat"} 1"#,
        r#"alc_http_responses_total{code="404"} 1"#,
    ] {
        assert!(metrics.lines().any(|found| found == line), "no `{line}` in:\n{metrics}");
    }
}
