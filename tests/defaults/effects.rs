//! A side effect is never repeated, or approved unseen.

use super::*;
use crate::support::redis_server::RedisServer;

const SHIP: &str =
    r#"(define-tool ship :input ((n int)) :command ("sh" "-c" "echo $0 >> shipped" "{n}"))"#;

#[test]
fn a_status_that_may_follow_the_work_is_an_unknown_outcome_unless_the_tool_lists_it() {
    for (status, keys, exit) in [
        (500, "", 4),
        (408, "", 4),
        (503, ":nothing-happened (502)", 4),
        (503, ":nothing-happened (503)", 1),
        (409, "", 1),
        (500, ":effect read", 1),
    ] {
        let shop = Server::answering(move |_| Response::error(status, "declined", "not charged"));
        let project = Project::new(&format!(
            r#"(define-tool charge {keys} :http (:method "POST" :url "{}"))
               (define-workflow main () (:harness (:constrain :allow (*))) (charge))"#,
            shop.url()
        ));
        project.alc(&["run", "agent.al"]).exits(exit);
        assert_eq!(shop.requests().len(), 1, "{status} {keys}");
    }
}

#[test]
fn an_answer_with_no_id_lands_on_no_later_question() {
    let project = Project::new(&format!(
        "{SHIP} (define-workflow main () (:harness (:constrain :require-human-approval (ship))) (ship 1) (ship 2))"
    ));
    project.alc(&["run", "agent.al", "--run-id", "r"]).exits(4);
    project.alc(&["approve", "r"]).exits(4);
    for verb in ["approve", "reject"] {
        project.alc(&[verb, "r"]).exits(2).says("--id");
    }
    assert_eq!(project.read("shipped"), "1\n");
}

#[test]
fn a_tool_cannot_approve() {
    let project = Project::new(&format!(
        r#"{SHIP} (define-tool nod :command ("{}" "approve" "r"))
           (define-workflow gated () (:harness (:constrain :require-human-approval (ship))) (ship 1))
           (define-workflow main () (:harness (:constrain :allow (nod))) (nod))"#,
        env!("CARGO_BIN_EXE_alc")
    ));
    project.alc(&["run", "agent.al", "--entry", "gated", "--run-id", "r"]).exits(4);
    project.alc(&["run", "agent.al"]).exits(1).says("ERR_FORBIDDEN");
    assert_eq!(project.read("shipped"), "");
}

#[test]
fn a_test_of_a_path_sees_where_a_link_leads() {
    let project = Project::new(
        r#"(define-agent a (:tools write-file) (:harness (:constrain :workspace-root "."
             :require-human-approval ((write-file :when (string-prefix? path "live/"))))))"#,
    );
    project.write("live/keep", "");
    std::os::unix::fs::symlink("live", project.path("scratch")).unwrap();
    let write = |path| call("write-file", json!({"path": path, "content": "x"}));
    let paused =
        project.play(json!([write("free"), write("./scratch/page"), "done"]), &["go"]).exits(4);
    assert_eq!(paused.json()["pending"][0]["args"]["path"], "live/page");
    assert_eq!([project.read("free"), project.read("live/page")], ["x", ""]);
}

#[test]
fn a_call_inside_a_body_says_whose_it_is_and_an_edit_reaches_the_model() {
    let project = Project::new(&format!(
        r#"{SHIP} (define-tool order :input ((n int)) :body (begin (ship (quotient 100 n)) "ordered"))
           (define-agent a (:tools order) (:harness (:constrain :require-human-approval (ship))))"#
    ));
    let described = project.alc(&["describe", "agent.al"]).exits(0).stdout;
    assert!(
        described.lines().any(|line| line.contains("order") && line.contains("non-revertible"))
    );
    let orders = [r#"{"n": 0}"#, r#"{"n": 4}"#].map(|args| openai::call("c", "order", args));
    let model = Server::start(orders.into_iter().chain([openai::text("Done.")]));
    let run = [
        "run",
        "agent.al",
        "go",
        "--run-id",
        "r",
        "--model",
        "openai/own",
        "--base-url",
        &model.url(),
    ];
    project.alc(&run).exits(4).says("`order` makes this call");
    let trace = project.alc(&["approve", "r", "--args", r#"{"n": 73}"#, "--json"]).exits(0).json();
    assert!(model.requests()[2].body.contains(r#"these arguments: {\"n\":73}"#));
    assert!(trace["turns"][0]["calls"][0]["error_at"].as_str().unwrap().starts_with("agent.al:1:"));
}

#[test]
fn a_race_is_refused_whatever_hides_its_effect() {
    for body in [
        r#"(race (guard (llm :prompt "a" q) :check (lambda (a) (ship 1) #t)) (llm :prompt "b" q))"#,
        r#"(with-hooks (:before-turn (lambda (t) (ship 1))) (race "now" (llm :prompt "b" q)))"#,
    ] {
        let source = format!(
            "{SHIP} (define-workflow main ((q string)) (:harness (:constrain :allow (ship))) {body})"
        );
        Project::new(&source).alc(&["check", "agent.al"]).says("ERR_RACED_EFFECT");
    }
}

#[test]
fn an_effect_in_the_check_of_a_retry_is_found() {
    for body in [
        r#"(guard (llm :prompt "a" q) :retries 1 :check (lambda (a) (ship 1) #t))"#,
        "(solve q :executor calculator :attempts 2 :check (lambda (q a r) (ship 1) #t))",
    ] {
        let source = format!(
            "{SHIP} (define-workflow main ((q string)) (:harness (:constrain :allow (ship))) {body})"
        );
        Project::new(&source).alc(&["check", "agent.al"]).says("WARN_REPEATED_EFFECT");
    }
}

#[test]
fn a_redis_that_may_forget_runs_no_side_effect_unless_the_loss_is_accepted() {
    let redis = RedisServer::start();
    redis.command(&["CONFIG", "SET", "appendfsync", "everysec"]);
    let project = Project::new(&format!(
        "{SHIP} (define-workflow main () (:harness (:constrain :allow (ship))) (ship 1)) (define-workflow sum () 2)"
    ));
    project.alc(&["run", "agent.al", "--entry", "sum", "--store", &redis.url()]).exits(0);
    project
        .alc(&["run", "agent.al", "--run-id", "r", "--store", &redis.url()])
        .says("appendfsync")
        .says("accept-loss");
    assert_eq!(project.read("shipped"), "");
    project.alc(&["resume", "r", "--store", &format!("{}?accept-loss=yes", redis.url())]).exits(0);
    assert_eq!(project.read("shipped"), "1\n");
}
