//! A vendor that is away: `alc retry --failed` afterwards, and `:retry-for` meanwhile.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::till::{alc, edit, kill, ledger, spawn, till, wait_until};
use crate::serving::server::{Gateway, eventually};
use crate::support::Project;
use crate::support::loopback::{Response, Server, openai};

fn away() -> Response {
    Response::error(503, "server_error", "the service is down")
}

#[test]
fn after_an_outage_one_command_finishes_200_runs_and_pays_nothing_twice() {
    let (is_down, billed) = (Arc::new(AtomicBool::new(true)), Arc::new(Mutex::new(Vec::new())));
    let (down, bill) = (is_down.clone(), billed.clone());
    let vendor = Server::answering(move |request| {
        let messages = request.json()["messages"].take();
        let last = messages.as_array().unwrap().last().unwrap();
        if last["role"] == "tool" && down.load(SeqCst) {
            return away().header("retry-after", "600");
        }
        bill.lock().unwrap().push(request.body.clone());
        match last["role"].as_str() {
            Some("tool") => openai::text("Paid."),
            _ => openai::call("c", "pay", &json!({"to": last["content"]}).to_string()),
        }
    });
    let project = till(&format!(
        r#"(define-agent clerk (:model :name "openai/own" :base-url "{}")
             (:tools pay) (:harness (:constrain :allow (pay))))"#,
        vendor.url()
    ));
    let gateway = Gateway::start(&project, &[]);
    (0..200).for_each(|payee| drop(gateway.begin("clerk", json!({"inputs": format!("p{payee}")}))));
    let count = |status: &str| {
        gateway.get(&format!("/v1/runs?limit=200&status={status}")).is(200)["runs"]
            .as_array()
            .unwrap()
            .len()
    };
    eventually("all had failed", || (count("failed") == 200).then_some(()));

    is_down.store(false, SeqCst);
    alc(&project, "retry --failed --since 2h --dry-run").exits(0).says("would try 200 runs");
    alc(&project, "retry --failed --since 2h --concurrency 8").exits(0).says("tried 200 runs");
    let (paid, billed) = (ledger(&project), billed.lock().unwrap());
    assert_eq!(
        (count("success"), paid.len(), HashSet::<&String>::from_iter(&paid).len()),
        (200, 200, 200)
    );
    assert_eq!((billed.len(), HashSet::<&String>::from_iter(&*billed).len()), (400, 400));
}

#[test]
fn a_retry_of_many_that_is_killed_goes_on_with_the_run_that_it_was_in() {
    let calls = Arc::new(AtomicUsize::new(0));
    let heard = calls.clone();
    let vendor = Server::answering(move |_| match heard.fetch_add(1, SeqCst) {
        0..=2 => away().header("retry-after", "600"),
        4 => Response::events([]).stalled(),
        _ => openai::text("Thanks."),
    });
    let project = till(&format!(
        r#"(define-agent writer (:model :name "openai/own" :base-url "{}"))
           (define-workflow main ((to string)) (:harness (:constrain :allow (pay))) (writer (pay to)))"#,
        vendor.url()
    ));
    for name in ["a", "b", "c"] {
        alc(&project, &format!("run agent.al {name} --run-id {name}")).exits(1);
    }
    let retrying = spawn(&project, "retry --failed");
    wait_until(|| calls.load(SeqCst) == 5);
    kill(retrying);
    let runs = alc(&project, "retry --failed --json").exits(0).json();
    assert_eq!(
        Vec::from_iter(runs.as_array().unwrap().iter().map(|run| &run["run_id"])),
        ["b", "c"]
    );
    assert_eq!(ledger(&project), ["a", "b", "c"]);
}

/// The clock of a test skips ahead. `expect` is a `define-test`'s expectation.
fn in_skipped_time(model: &str, script: &str, expect: &str) {
    let project = Project::new(&format!(
        r#"(define-agent writer (:model :name "openai/gpt-6.2-sol" {model}) (:harness :budget (:calls 5)))
           (define-workflow main () -> int
             (let ((began (now))) (try (writer "Write.") (catch (any e) "")) (- (now) began)))
           (define-test outage :run (main) :script ({script}) :expect (lambda (millis trace) {expect}))"#
    ));
    alc(&project, "test agent.al").exits(0);
}

#[test]
fn retry_for_waits_out_refusals_for_its_time_and_no_longer() {
    let retries = "(get trace usage retries)";
    let script = format!(r#"{} (:text "Done.")"#, "(:error 503) (:error 429) ".repeat(8));
    in_skipped_time(
        ":retry-for 10min",
        &script,
        &format!("(and (= {retries} 16) (< millis 600000))"),
    );
    let gives_up = format!("(and (>= millis 600000) (< millis 606000) (< {retries} 60))");
    in_skipped_time(":retry-for 10min", "(:error 503 :repeat #t)", &gives_up);
    in_skipped_time(":retry-for 10min", "(:error 401 :repeat #t)", &format!("(= {retries} 0)"));
    in_skipped_time("", "(:error 503 :repeat #t)", &format!("(= {retries} 3)"));
    let script = format!(r#"{} (:text "Done.")"#, "(:error 503) ".repeat(4));
    let spare = r#":retry-for 10min :fallback "openai/gpt-6-luna""#;
    in_skipped_time(
        spare,
        &script,
        r#"(any? (lambda (it) (= (get it kind) "fallback")) (get trace events))"#,
    );
}

fn patient(vendor: &Server) -> Project {
    let url = vendor.url();
    Project::new(&format!(
        r#"(define-agent writer (:model :name "openai/gpt-6.2-sol" :base-url "{url}" :retry-for 10min))"#
    ))
}

#[test]
fn retry_for_does_not_repeat_what_may_have_been_billed_and_the_dollars_stay_bounded() {
    let vendor = Server::answering(|_| Response::events([]).broken());
    let project = patient(&vendor);
    let trace = alc(&project, "run agent.al Write. --json").exits(1).json();
    assert_eq!(vendor.requests().len(), 4);
    assert!(trace["usage"]["usd"].as_f64() <= trace["bound_with_retries"]["usd"].as_f64());

    let cost = || alc(&project, "cost agent.al").exits(0).stdout;
    let patient = cost();
    edit(&project, "10min", "25h");
    alc(&project, "check agent.al").exits(1).says("at most `24h`");
    edit(&project, ":retry-for 25h", "");
    let remark = "  not counted as calls: attempts that a vendor refuses during `:retry-for`, which cost nothing\n";
    assert!(patient.contains(remark), "{patient}");
    assert_eq!(patient.replace(remark, ""), cost());
}

#[test]
fn a_server_holds_no_place_for_a_run_that_waits_out_an_outage() {
    let vendor = Server::start([away().header("retry-after", "4"), openai::text("Done.")]);
    let project = patient(&vendor);
    let gateway = Gateway::start(&project, &[]);
    let run = gateway.begin("writer", json!({"inputs": "Write."}));
    let is_parked =
        |trace: Value| trace["events"].as_array().unwrap().iter().any(|it| it["kind"] == "parked");
    eventually("it was parked", || is_parked(gateway.get(&run).is(200)).then_some(()));
    drop(gateway);
    let done = Gateway::start(&project, &[]).once(&run, "success");
    assert_eq!((&done["usage"]["model_calls"], &done["usage"]["retries"]), (&json!(1), &json!(1)));
}
