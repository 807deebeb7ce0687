//! `alc retry`.

use serde_json::json;

use super::till::{alc, ledger, till, unattended};
use crate::support::Output;
use crate::support::loopback::{Response, Server, openai};

fn refused() -> Response {
    Response::error(401, "invalid_api_key", "wrong key")
}

fn thanking(server: &Server) -> crate::support::Project {
    till(&format!(
        r#"(define-agent writer (:model :provider "openai" :name "own" :base-url "{}"))
           (define-workflow main () (:harness (:constrain :allow (pay))) (writer (pay "a")))"#,
        server.url()
    ))
}

#[test]
fn a_run_goes_on_from_the_call_that_failed_and_replays() {
    let server = Server::start([refused(), refused(), openai::text("Thanks.")]);
    let project = thanking(&server);
    let failed =
        alc(&project, "run agent.al --run-id r --json").exits(1).says("alc retry r").json();
    alc(&project, "retry r").exits(1).says("wrong key");
    let done = alc(&project, "retry r --json").exits(0).says("bound is now").json();
    assert_eq!((&done["final_answer"], ledger(&project).len()), (&json!("Thanks."), 1));
    assert!(done["bound"]["model_calls"].as_u64() > failed["bound"]["model_calls"].as_u64());
    assert_eq!(alc(&project, "replay r").exits(0).stdout, "Thanks.\n");
    alc(&project, "retry r").exits(1).says("ERR_NOT_RETRYABLE");
}

#[test]
fn a_dry_run_leaves_the_runs_that_a_retry_would_leave() {
    let project = till(
        r#"(define-tool look :output string :effect read
             :command ("false") :env ((TOKEN "{secret.LOOK_TOKEN}")))
           (define-workflow main () (look))"#,
    );
    let with_token = |line: &str| {
        let words = Vec::from_iter(line.split(' '));
        Output::of(project.command(&words).env("LOOK_TOKEN", "a-long-token"))
    };
    with_token("run agent.al").exits(1);
    with_token("retry --failed --dry-run").exits(0).says("would try 1 run again");
    for line in ["retry --failed --dry-run", "retry --failed"] {
        alc(&project, line).exits(1).says("LOOK_TOKEN").says("0 runs again, and left 1");
    }
}

#[test]
fn another_model_takes_over() {
    let server = Server::start([refused()]);
    let project = thanking(&server);
    alc(&project, "run agent.al --run-id r").exits(1);
    let other = Server::start([openai::text("Merci.")]);
    let line = format!("retry r --model openai/spare --base-url {}", other.url());
    assert_eq!(alc(&project, &line).exits(0).stdout, "Merci.\n");
    assert_eq!(other.requests()[0].json()["model"], "spare");
    assert_eq!(alc(&project, "replay r").exits(0).stdout, "Merci.\n");
    assert_eq!(ledger(&project), ["a"]);
}

#[test]
fn a_tool_that_failed_runs_again_and_those_before_it_do_not() {
    let project = unattended(r#"(pay "a") (unpay "b") (pay "c")"#);
    project.write("closed", "");
    for id in ["r", "s"] {
        alc(&project, &format!("run agent.al --run-id {id}")).exits(1);
    }
    std::fs::remove_file(project.path("closed")).unwrap();
    alc(&project, "retry --failed --since 1ms").exits(0).says("tried 0 runs");
    alc(&project, "retry --failed --since 2h").exits(0).says("tried 2 runs");
    assert_eq!(ledger(&project), ["a", "a", "unpay b", "c", "unpay b", "c"]);
}

#[test]
fn a_failure_that_the_program_chose_is_not_offered_a_retry() {
    let project = unattended(r#"(pay "a") (fail "no")"#);
    assert!(!alc(&project, "run agent.al --run-id r").exits(1).stderr.contains("alc retry"));
    alc(&project, "retry r").exits(1).says("ERR_NOT_RETRYABLE");
}
