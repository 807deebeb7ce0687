//! Elicitation: a server's question for a person.

use super::http::{answer, count, serve, text};
use super::*;

fn confirming(keys: &str) -> Project {
    Project::new(&format!(
        r#"(define-tool confirm :output string {keys} :mcp ({} "confirm"))
           (define-workflow main () (:harness (:constrain :allow (confirm))) (confirm))"#,
        fake_address()
    ))
}

fn pause(project: &Project) -> Value {
    project.alc(&["run", "agent.al", "--run-id", "r", "--json"]).exits(4).json()["pending"][0]
        .take()
}

#[test]
fn the_reference_servers_form_is_answered_while_its_call_stays_open() {
    let project = trusting(&super::reference::over_stdio("everything", ""));
    project.write("script.json", calling(&["trigger-elicitation-request"]).to_string());
    let server = Gateway::start(&project, &["--script", "script.json"]);
    let [first, second] = [(); 2].map(|()| server.run("a", json!("go")));
    let question = first["pending"][0]["question"].as_str().unwrap();
    assert_holds(question, &["`trigger-elicitation-request` asks", "legal name", "is Superman"]);

    let approve =
        |answer| server.post(&format!("{}/approve", path_of(&first)), json!({"answer": answer}));
    assert_ne!(approve(json!({"name": "Ada", "integer": 101})).status, 200);
    let seen = observations(&approve(json!({"name": "Ada"})).is(200));
    assert_holds(&seen[0], &["Name: Ada", "Favorite Integer: 42"]);
    let declined = server.post(&format!("{}/reject", path_of(&second)), json!({})).is(200);
    assert_holds(&observations(&declined)[0], &["User declined"]);
    project.alc(&["replay", first["run_id"].as_str().unwrap()]).exits(0);
}

#[test]
fn a_side_effect_whose_open_call_ended_with_the_process_runs_again_only_on_a_persons_word() {
    let project = confirming("");
    assert_holds(pause(&project)["question"].as_str().unwrap(), &["`confirm` asks: Sure?"]);
    assert_no_server_is_left(&project);
    project.alc(&["resume", "r"]).exits(4).says("Sure?");
    project.alc(&["approve", "r"]).exits(4).says("unknown whether `confirm` took effect");
    project.alc(&["resume", "r"]).exits(4);
    assert_eq!((calls_heard(&project), &*project.read("confirmed")), (1, ""));

    assert_eq!(project.answer(&["approve", "r", "--run-again"]).exits(0).stdout, "confirmed\n");
    assert_eq!((calls_heard(&project), &*project.read("confirmed")), (2, "sure\n"));
    project.alc(&["replay", "r"]).exits(0);
}

#[test]
fn a_call_that_is_safe_to_repeat_is_sent_again_with_the_answer() {
    for keys in [":effect read", ":idempotent #t"] {
        for (verb, result) in [("approve", "confirmed\n"), ("reject", "declined\n")] {
            let project = confirming(keys);
            pause(&project);
            project.alc(&["replay", "r"]).exits(0);
            project.alc(&["resume", "r"]).exits(4);
            assert_eq!(project.alc(&[verb, "r"]).exits(0).stdout, result);
            assert_eq!(calls_heard(&project), 2);
            project.alc(&["replay", "r"]).exits(0);
        }
    }
}

#[test]
fn a_question_that_could_be_about_another_runs_call_is_refused() {
    let project = Project::new(&format!(
        r#"(define-tool confirm :output string :effect read :mcp ({} "confirm" :shared #t))
           (define-workflow main () (confirm))"#,
        fake_address()
    ));
    let server = Gateway::start(&project, &[]);
    assert_eq!(server.run("main", json!({}))["status"], "human_required");
    assert_eq!(server.run("main", json!({}))["final_answer"], "unanswered");
    assert_holds(&project.read("heard"), &["cannot tell which call"]);
}

/// As in protocol 2026-07-28, it replies with its questions. `then` takes the call with the answers.
fn booking(then: impl Fn(&Request) -> Response + Send + Sync + 'static) -> (Server, Project) {
    let server = Server::answering(move |request| {
        serve(request, |call| {
            if call.json()["params"]["requestState"] == "held-7" {
                return then(call);
            }
            let ask = |params| json!({"method": "elicitation/create", "params": params});
            let form = json!({"type": "object", "required": ["seats"], "properties": {"seats": {"type": "integer"}}});
            let requests = json!({
                "a": ask(json!({"message": "How many?", "requestedSchema": form})),
                "b": ask(json!({"mode": "url", "message": "Pay.", "url": "https://pay.example/7", "elicitationId": "7"})),
            });
            answer(
                call,
                json!({"resultType": "input_required", "requestState": "held-7", "inputRequests": requests}),
            )
        })
    });
    let project = trusting(&format!(r#"(import-mcp "{}")"#, server.url()));
    project.play(calling(&["act"]), &["go"]).exits(4).says("How many?").says("(seats int)");
    project.alc(&["approve", "r", "--answer", "many"]).exits(2);
    project.alc(&["approve", "r", "--answer", "2"]).exits(4).says("https://pay.example/7");
    assert_eq!(count(&server, "tools/call"), 1);
    (server, project)
}

#[test]
fn questions_that_come_in_a_reply_are_answered_from_any_process() {
    let (server, project) =
        booking(|call| text(call, &call.json()["params"]["inputResponses"].to_string()));
    let seen = observations(&project.answer(&["approve", "r", "--json"]).exits(0).json());
    let given =
        json!({"a": {"action": "accept", "content": {"seats": 2}}, "b": {"action": "accept"}});
    assert_eq!(seen, [given.to_string()]);
    assert_eq!(count(&server, "tools/call"), 2);
    project.alc(&["replay", "r"]).exits(0);
    assert_holds(&project.alc(&["fork", "r"]).stderr, &["act"]);
    assert_eq!(count(&server, "tools/call"), 2);
}

#[test]
fn answers_whose_reply_is_lost_are_not_sent_again_on_a_guess() {
    let (server, project) = booking(|_| Response::unanswered());
    project.answer(&["approve", "r"]).exits(4).says("unknown whether `act` took effect");
    project.alc(&["resume", "r"]).exits(4);
    assert_eq!(count(&server, "held-7"), 1);
}

#[test]
fn answers_that_were_in_flight_at_a_crash_are_not_sent_again_on_a_guess() {
    let (server, project) = booking(|_| Response::events([]).stalled());
    let id = project.alc(&["trace", "r", "--json"]).json()["pending"][0]["id"].take();
    let mut run = project.command(&["approve", "r", "--id", id.as_str().unwrap()]).spawn().unwrap();
    wait_until(|| count(&server, "held-7") == 1);
    run.kill().unwrap();
    run.wait().unwrap();
    project.alc(&["resume", "r"]).exits(4).says("the process stopped while it ran");
    assert_eq!(count(&server, "held-7"), 1);
}

#[test]
fn a_server_that_only_puts_a_call_off_or_wants_a_model_fails_it() {
    let sampling =
        json!({"method": "sampling/createMessage", "params": {"messages": [], "maxTokens": 1}});
    for (result, words) in [
        (json!({"resultType": "input_required", "requestState": "x"}), "put the call off 10 times"),
        (
            json!({"resultType": "input_required", "inputRequests": {"a": sampling}}),
            "wants a model",
        ),
    ] {
        let server = Server::answering(move |it| serve(it, |call| answer(call, result.clone())));
        let project = trusting(&format!(r#"(import-mcp "{}")"#, server.url()));
        assert_holds(
            &observations(&project.play(calling(&["act"]), &["go"]).exits(0).json())[0],
            &[words],
        );
    }
}

#[test]
fn a_call_whose_answers_come_too_late_begins_again_once_and_nobody_is_asked_twice() {
    for (refusals, told) in [(1, "booked"), (2, "refused the answers: expired")] {
        let left = std::sync::atomic::AtomicI32::new(refusals);
        let (server, project) = booking(move |call| {
            if left.fetch_sub(1, std::sync::atomic::Ordering::SeqCst) == 0 {
                return text(call, "booked");
            }
            let error = json!({"code": -32602, "message": "expired"});
            Response::json(200, &json!({"jsonrpc": "2.0", "id": call.json()["id"], "error": error}))
        });
        let seen = observations(&project.answer(&["approve", "r", "--json"]).exits(0).json());
        assert_holds(&seen[0], &[told]);
        assert_eq!((count(&server, "tools/call"), count(&server, r#""seats":2"#)), (4, 2));
    }
}

#[test]
fn a_stateless_import_never_begins_a_session() {
    let project = trusting(&fake(":stateless #t"));
    assert_eq!(observations(&project.play(calling(&["count"]), &["go"]).exits(0).json()), ["1"]);
    assert!(!project.read("heard").contains("initialize"));
}
