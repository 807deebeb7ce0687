//! `alc rollback`.

use serde_json::json;

use super::till::{alc, kill, ledger, spawn, till, unattended, wait_until_held};

#[test]
fn compensations_run_in_reverse_and_once() {
    let project = unattended(r#"(pay "a") (pay "b") (fail "too late")"#);
    alc(&project, "run agent.al --run-id r").exits(1);
    for _ in 0..2 {
        let said = alc(&project, "rollback r").exits(0).stdout;
        assert_eq!(said, "undone: pay {\"to\":\"b\"}\nundone: pay {\"to\":\"a\"}\n");
        assert_eq!(ledger(&project), ["a", "b", "unpay b", "unpay a"]);
    }
    alc(&project, "fork r --turn 0").exits(2).says("was rolled back");
}

#[test]
fn what_cannot_be_undone_is_listed_and_a_failed_compensation_is_tried_again() {
    let project = unattended(r#"(pay "a") (hold)"#);
    project.write("go", "").write("closed", "");
    alc(&project, "run agent.al --run-id r").exits(0);
    let said = alc(&project, "rollback r").exits(1).stdout;
    assert!(said.contains("not undone: hold {}\n  it has no compensation"), "{said}");
    assert!(said.contains("undoing it failed"), "{said}");
    std::fs::remove_file(project.path("closed")).unwrap();
    let report = alc(&project, "rollback r --json").exits(1).json()["rollback"].take();
    assert_eq!(
        (&report["undone"][0]["tool"], &report["remaining"][0][0]["tool"]),
        (&json!("pay"), &json!("hold"))
    );
    assert_eq!(ledger(&project), ["a", "held", "unpay a"]);
}

#[test]
fn a_compensation_that_ran_is_not_repeated_because_its_result_is_odd() {
    let project = till(
        r#"(define-tool void :input ((number int)) :output int
             :command ("sh" "-c" "echo void $1 >> ledger; echo '\"fine\"'" "sh" "{number}"))
           (define-tool bill :output ((number int)) :compensate void
             :command ("echo" "{{\"number\": 7}}"))
           (define-workflow main () (:harness (:constrain :allow (bill))) (bill))"#,
    );
    alc(&project, "run agent.al --run-id r").exits(0);
    alc(&project, "rollback r").exits(0);
    alc(&project, "rollback r").exits(0);
    assert_eq!(ledger(&project), ["void 7"]);
}

#[test]
fn a_paused_run_that_is_rolled_back_cannot_go_on() {
    let project = unattended(r#"(pay "a") (pay (ask-human "Who?"))"#);
    alc(&project, "run agent.al --run-id r").exits(4);
    alc(&project, "rollback r").exits(0);
    alc(&project, "approve r --answer b").exits(1).says("ERR_NOT_PENDING");
    assert_eq!(alc(&project, "resume r --json").json()["error"]["code"], "ERR_ROLLED_BACK");
    assert_eq!(alc(&project, "runs --json").json()[0]["status"], "failed");
    assert_eq!(ledger(&project), ["a", "unpay a"]);
    alc(&project, "replay r").exits(0);
}

#[test]
fn an_interrupted_run_that_was_rolled_back_replays_as_far_as_it_went() {
    let project = unattended(r#"(pay "a") (hold) (pay "b")"#);
    let running = spawn(&project, "run agent.al --run-id r");
    wait_until_held(&project);
    kill(running);
    alc(&project, "rollback r").exits(4);
    alc(&project, "approve r --happened").exits(1);
    assert!(alc(&project, "replay r").exits(0).stdout.contains("not finished"));
}

#[test]
fn a_rollback_first_asks_about_an_unknown_outcome() {
    let project = unattended(r#"(pay "a") (hold) (pay "b")"#);
    let running = spawn(&project, "run agent.al --run-id r");
    wait_until_held(&project);
    kill(running);
    alc(&project, "rollback r").exits(4).says("unknown whether `hold`");
    assert_eq!(ledger(&project), ["a", "held"]);
    assert!(alc(&project, "approve r --happened").exits(1).stdout.contains("not undone: hold"));
    assert_eq!(ledger(&project), ["a", "held", "unpay a"]);
}

#[test]
fn file_tools_undo_themselves_but_spare_a_file_that_has_changed_since() {
    let project = unattended(
        r#"(write-file "new.txt" "made") (write-file "old.txt" "second")
           (edit-file "old.txt" "second" "third") (write-file "shared.txt" "ours")"#,
    );
    project.write("old.txt", "first");
    alc(&project, "run agent.al --run-id r").exits(0);
    project.write("shared.txt", "theirs");
    assert!(alc(&project, "rollback r").exits(1).stdout.contains("not undone: write-file"));
    assert_eq!([project.read("old.txt"), project.read("shared.txt")], ["first", "theirs"]);
    assert!(!project.path("new.txt").exists());
}

#[test]
fn a_tool_whose_body_is_an_expression_is_undone_by_the_calls_within_it() {
    let project = till(
        r#"(define-tool both :input ((to string)) :body (list (pay to) (pay "tax")))
           (define-workflow main () (:harness (:constrain :allow (*))) (both "a"))"#,
    );
    let trace = alc(&project, "run agent.al --run-id r --json").exits(0).json();
    assert_eq!(trace["turns"][0]["action_input"], json!({"to": "a"}));
    alc(&project, "rollback r").exits(0);
    assert_eq!(ledger(&project), ["a", "tax", "unpay tax", "unpay a"]);
}
