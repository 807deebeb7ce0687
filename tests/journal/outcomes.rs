//! Side effects that began and gave no result.

use serde_json::json;

use super::till::{
    alc, answer, ctrl_c, ended, kill, ledger, questions, spawn, till, unattended, wait_until,
    wait_until_held,
};
use crate::support::Project;
use crate::support::loopback::{Response, Server};

/// It pays over HTTP, inside everything that could tempt a runtime to try again.
fn payer(server: &Server, keys: &str) -> Project {
    Project::new(&format!(
        r#"(define-tool pay :input ((to string)) :output ((receipt int)) {keys}
             :http (:url "{}/pay" :headers (("Idempotency-Key" "{{call.key}}")) :body (record (to to))))
           (define-workflow main ()
             (:harness (:constrain :allow (pay)))
             (try (get (pay "ann") receipt) (catch (any e) (emit "caught" (get e code)) 0)))"#,
        server.url()
    ))
}

fn receipt(number: u32) -> Response {
    Response::json(200, &json!({"receipt": number}))
}

fn keys(server: &Server) -> Vec<String> {
    server.requests().iter().map(|it| it.header("idempotency-key").unwrap().to_owned()).collect()
}

#[test]
fn a_payment_that_is_accepted_and_never_answered_is_not_sent_again() {
    let silences = [
        (Response::unanswered(), ""),
        (Response::raw(200, "application/json", "{").broken(), ""),
        (Response::raw(200, "application/json", "").stalled(), ":timeout 3s"),
    ];
    for (silence, timeout) in silences {
        let server = Server::start([silence]);
        let project = payer(&server, timeout);
        let paused = alc(&project, "run agent.al --run-id r --json").exits(4);
        let paused = paused.says("unknown whether `pay` took effect").says("--happened --result");
        assert_eq!(paused.json()["pending"][0]["key"], keys(&server)[0]);
        alc(&project, "resume r").exits(4);
        alc(&project, "approve r").exits(2).says("--run-again");
        alc(&project, "approve r --happened").exits(2).says("goes on with the result");
        alc(&project, "approve r --happened --result 7").exits(2).says("ERR_INVALID_INPUT");
        let done = alc(&project, r#"approve r --happened --result {"receipt":7}"#).exits(0);
        assert_eq!((done.stdout.as_str(), server.requests().len()), ("7\n", 1));
    }
}

#[test]
fn a_call_that_did_not_happen_runs_again_with_its_key_and_may_be_unknown_again() {
    let server = Server::start([Response::unanswered(), Response::unanswered(), receipt(3)]);
    let project = payer(&server, "");
    let first = questions(alc(&project, "run agent.al --run-id r --json"));
    assert_ne!(questions(alc(&project, "approve r --run-again --json")), first);
    assert_eq!(answer(&project, "approve r --run-again").exits(0).stdout, "3\n");
    assert_eq!(keys(&server), vec![keys(&server).remove(0); 3]);
}

#[test]
fn a_call_that_is_given_up_fails_and_is_not_rolled_back() {
    let server = Server::start([Response::unanswered()]);
    let project = payer(&server, "");
    alc(&project, "run agent.al --run-id r").exits(4);
    let trace = alc(&project, "reject r --json").exits(0).json();
    assert_eq!(trace["events"].as_array().unwrap().last().unwrap()["value"], "ERR_REJECTED");
    assert!(alc(&project, "rollback r").exits(0).stdout.contains("no side effect"));
}

#[test]
fn an_idempotent_call_is_sent_again_unasked_and_no_two_runs_share_a_key() {
    let server = Server::start([Response::unanswered(), receipt(1), receipt(2)]);
    let project = payer(&server, ":idempotent #t");
    assert_eq!(alc(&project, "run agent.al --run-id r").exits(0).stdout, "1\n");
    alc(&project, "run agent.al --run-id r --store other").exits(0);
    let keys = keys(&server);
    assert!(keys[0] == keys[1] && keys[1] != keys[2], "{keys:?}");
}

#[test]
fn a_refusal_by_the_server_is_an_ordinary_error() {
    let server = Server::start([Response::json(402, &json!("no funds"))]);
    assert_eq!(alc(&payer(&server, ""), "run agent.al").exits(0).stdout, "0\n");
}

#[test]
fn a_model_cannot_repeat_a_call_whose_outcome_is_unknown() {
    let project = till(
        r#"(define-tool flaky :command ("sh" "-c" "echo ran >> ledger; kill -9 $$"))
           (define-agent clerk (:tools flaky) (:harness (:constrain :allow (flaky))))"#,
    );
    project.play(json!([{"tool": "flaky"}, "done"]), &["go"]).exits(4);
    let trace = alc(&project, "approve r --happened --json").exits(0).json();
    assert!(trace["turns"][0]["observation"].as_str().unwrap().contains("took effect"));
    assert_eq!(ledger(&project), ["ran"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_tools_process_that_outlived_a_crash_is_ended_before_anyone_is_asked() {
    let project = unattended("(hold)");
    let running = spawn(&project, "run agent.al --run-id r");
    wait_until_held(&project);
    kill(running);
    let stat = format!("/proc/{}/stat", project.read("pid").trim());
    let is_alive = || std::fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z "));
    assert!(is_alive());
    alc(&project, "resume r").exits(4).says("the process stopped while it ran");
    assert!(!is_alive());
}

#[test]
fn ctrl_c_waits_for_a_side_effect_and_leaves_a_run_that_resumes() {
    use std::io::BufRead;
    let project = unattended(r#"(hold) (pay "a")"#);
    let mut running = spawn(&project, "run agent.al --run-id r");
    wait_until_held(&project);
    ctrl_c(&running);
    let mut said =
        std::io::BufReader::new(running.stderr.take().unwrap()).lines().map_while(Result::ok);
    assert!(said.any(|line| line.contains("stopping")));
    project.write("go", "");
    assert!(said.any(|line| line.contains("alc resume r")));
    ended(running).exits(130);
    assert_eq!(ledger(&project), ["held"]);
    alc(&project, "resume r").exits(0);
    assert_eq!(ledger(&project), ["held", "a"]);
}

#[test]
fn a_second_ctrl_c_stops_at_once_and_the_outcome_is_unknown() {
    let project = unattended("(hold)");
    let mut running = spawn(&project, "run agent.al --run-id r");
    wait_until_held(&project);
    wait_until(|| {
        ctrl_c(&running);
        running.try_wait().unwrap().is_some()
    });
    ended(running).exits(130).says("alc resume r");
    alc(&project, "resume r").exits(4).says("unknown whether `hold`");
}

#[test]
fn ctrl_c_abandons_a_model_call_which_a_resume_sends_again() {
    use crate::support::loopback::openai;
    let server = Server::start([Response::events([]).stalled(), openai::text("Hello.")]);
    let project = Project::new("(define-agent greeter)");
    let run =
        format!("run agent.al hi --run-id r --model openai/gpt-4o --base-url {}", server.url());
    let running = spawn(&project, &run);
    wait_until(|| server.requests().len() == 1);
    ctrl_c(&running);
    ended(running).exits(130);
    let trace = alc(&project, "resume r --json").exits(0).json();
    assert_eq!((&trace["final_answer"], &trace["usage"]["retries"]), (&json!("Hello."), &json!(1)));
}

#[test]
fn a_failing_branch_waits_for_its_siblings_side_effect_in_flight() {
    let project = till(
        r#"(define-tool stumble :effect read
             :command ("sh" "-c" "until test -e pid; do sleep 0.02; done; exit 1"))
           (define-workflow main ()
             (:harness (:constrain :allow (*)))
             (parallel (begin (hold) (pay "never")) (stumble)))"#,
    );
    let running = spawn(&project, "run agent.al --run-id r --json");
    wait_until(|| alc(&project, "trace r").stdout.contains("ERR_TOOL_FAILED"));
    assert_eq!(alc(&project, "trace r --json").json()["status"], "pending");
    project.write("go", "");
    assert_eq!(ended(running).exits(1).json()["turns"][0]["observation"], "");
    assert_eq!(ledger(&project), ["held"]);
}
