//! Spending never passes a budget.

use serde_json::{Value, json};

use super::{last_message, served};
use crate::support::Project;
use crate::support::loopback::{Request, Response, Server, openai};

/// A dollar for each thousand tokens, in or out.
const MODEL: &str =
    r#"(:model :name "openai/gpt-4o" :max-tokens 100 :price (:input 1000 :output 1000))"#;

fn branches(budget: &str) -> Project {
    let branches: String = (0..64).map(|n| format!(" (llm :prompt \"p\" {n})")).collect();
    Project::new(&format!(
        "(define-workflow main () {MODEL} (:harness {budget}) (parallel{branches}))"
    ))
}

/// Echoes, and bills 20 tokens in and `output` out.
fn billing(output: u64) -> Server {
    Server::answering(move |request| {
        Response::events([
            openai::delta(json!({"content": last_message(request)})),
            openai::finish("stop"),
            openai::usage(json!({"prompt_tokens": 20, "completion_tokens": output})),
            json!("[DONE]"),
        ])
    })
}

fn all_answers() -> Value {
    (0..64).map(|n| n.to_string()).collect()
}

#[test]
fn sixty_four_branches_never_pass_a_budget_of_any_kind() {
    // A call reserves about 150 tokens and costs 120, so the eleventh does not fit.
    for budget in [":budget (:usd 1.3)", ":budget (:tokens 1300)", ":budget (:calls 10)"] {
        let server = billing(100);
        let trace = served(&branches(budget), &server, &[]).exits(4).json();
        assert_eq!(server.requests().len(), 10, "{budget}");
        assert_eq!(trace["usage"]["usd"], 1.2);
        assert_eq!(trace["pending"][0]["kind"], "budget");
    }
}

#[test]
fn a_call_that_does_not_fit_yet_waits_for_those_in_flight_to_settle() {
    let trace = served(&branches(":budget (:usd 1.6)"), &billing(1), &[]).exits(0).json();
    assert_eq!(trace["final_answer"], all_answers());
    assert_eq!(trace["usage"]["usd"], 1.344);
}

#[test]
fn a_larger_budget_takes_every_waiting_branch_on_and_repeats_no_call() {
    let (project, server) = (branches(""), billing(100));
    let paused = served(&project, &server, &["--budget-usd", "1.3"]).exits(4);
    assert_eq!(paused.stderr.matches("alc resume r --budget-usd").count(), 1);
    let trace = project.alc(&["resume", "r", "--budget-usd", "2.5", "--json"]).exits(4).json();
    assert_eq!((server.requests().len(), &trace["bound"]["usd"]), (20, &json!(2.5)));
    let trace = project.alc(&["resume", "r", "--budget-usd", "9", "--json"]).exits(0).json();
    assert_eq!((server.requests().len(), &trace["final_answer"]), (64, &all_answers()));
}

#[test]
fn a_refused_budget_is_an_error_that_a_program_can_catch() {
    let project = Project::new(&format!(
        r#"(define-workflow main () {MODEL} (:harness :budget (:calls 1))
             (try (llm :prompt "p" (llm :prompt "p" "x")) (catch (resource_exhausted e) (get e code))))"#
    ));
    let server = billing(1);
    served(&project, &server, &[]).exits(4);
    assert_eq!(project.alc(&["reject", "r"]).exits(0).stdout, "ERR_BUDGET_SPENT\n");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_worker_draws_on_its_parents_budget_whatever_its_own() {
    let server = Server::answering(|request: &Request| match request.body.contains("helper") {
        true => openai::call("c", "helper", r#"{"task": "t"}"#),
        false => openai::text("helped"),
    });
    let project = Project::new(&format!(
        "(define-agent main {MODEL} (:harness :budget (:calls 3))
           (:multiagent :workers ((scoped-worker helper (:harness :budget (:calls 50))))))"
    ));
    served(&project, &server, &["go"]).exits(4);
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn an_agents_budget_is_for_each_call_of_it() {
    let project = Project::new(&format!(
        "(define-agent once {MODEL} (:harness :budget (:calls 1)))
         (define-workflow main () (map once (range 3) :max 3))"
    ));
    let trace = served(&project, &billing(1), &[]).exits(0).json();
    assert_eq!(
        (&trace["usage"]["model_calls"], &trace["bound"]["model_calls"]),
        (&json!(3), &json!(3))
    );
}

#[test]
fn broken_streams_and_replies_with_no_count_are_charged_in_full() {
    let text = || openai::delta(json!({"content": "x"}));
    let uncounted = Response::events([text(), openai::finish("stop"), json!("[DONE]")]);
    let server = Server::start([Response::events([text()]).broken(), uncounted]);
    let trace = served(&Project::new(&format!("(define-agent main {MODEL})")), &server, &["go"]);
    assert_eq!(trace.exits(0).json()["usage"]["output_tokens"], 200);
}

#[test]
fn a_budget_in_dollars_needs_a_price_for_every_model_before_any_call() {
    let server = billing(1);
    let project = Project::new(
        r#"(define-agent main (:model :name "openai/gpt-4o" :fallback ("openai/unheard-of"))
             (:harness :budget (:usd 1)))"#,
    );
    let refused = served(&project, &server, &["go"]).says("ERR_UNKNOWN_PRICE").says("unheard-of");
    assert!(refused.code != Some(0) && server.requests().is_empty());
}
