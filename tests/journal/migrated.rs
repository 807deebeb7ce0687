//! A run that has moved is replayed, exported, forked, rolled back and killed like any other.

use serde_json::json;

use super::till::{
    CLERK, alc, answer, edit, kill, ledger, pays, spawn, till, unattended, wait_until,
};
use crate::support::{Project, without_ids_and_times};

/// It paid ann with one program, and bob with the next, whose tools are numbered otherwise.
fn moved() -> Project {
    let project = till(CLERK);
    project.play(json!([pays("ann"), pays("bob"), {"text": "Paid."}]), &["Pay."]).exits(4);
    answer(&project, "approve r").exits(4);
    edit(&project, "You pay bills.", "You pay debts.");
    edit(&project, "(:tools pay)", "(:tools (import-builtin calculator) pay)");
    edit(&project, "echo $1 >> ledger; echo paid", "echo new $1 >> ledger; echo paid");
    alc(&project, "migrate r agent.al").exits(4);
    answer(&project, "approve r").exits(0);
    project
}

#[test]
fn it_replays_with_its_new_program_and_an_edit_still_shows() {
    let project = moved();
    assert_eq!(alc(&project, "replay r").exits(0).stdout, "Paid.\n");
    alc(&project, "replay r agent.al").exits(0);
    edit(&project, "debts", "dues");
    alc(&project, "replay r agent.al").exits(1).says("-system: You pay debts.");
}

#[test]
fn its_export_holds_both_programs() {
    let project = moved();
    alc(&project, "runs export r -o r.json").exits(0);
    alc(&project, "runs import r.json --store other").exits(0);
    for line in ["trace r --request 0", "trace r --request 2", "replay r", "runs export r"] {
        let there = alc(&project, &format!("{line} --store other")).exits(0).stdout;
        assert_eq!(there, alc(&project, line).stdout, "{line}");
    }
}

#[test]
fn a_rollback_undoes_the_calls_of_both_programs() {
    let project = moved();
    alc(&project, "rollback r").exits(0);
    assert_eq!(ledger(&project), ["ann", "new bob", "unpay bob", "unpay ann"]);
}

#[test]
fn a_fork_has_the_new_program_from_before_the_move_too() {
    let project = moved();
    for (id, point) in [("late", ""), ("early", " --turn 1")] {
        alc(&project, &format!("fork r --yes --run-id {id}{point}")).exits(4);
        let done = answer(&project, &format!("approve {id} --json")).exits(0).json();
        assert_eq!(done["usage"]["model_calls"], 3);
        alc(&project, &format!("replay {id}")).exits(0);
    }
    assert_eq!(ledger(&project), ["ann", "new bob", "new bob", "new bob"]);
}

#[test]
fn after_a_kill_the_same_command_goes_on() {
    for line in ["migrate r agent.al", "migrate --all agent.al"] {
        let project = unattended(r#"(pay "a") (fail "no") (pay "b")"#);
        alc(&project, "run agent.al --run-id r").exits(1);
        edit(&project, r#"(fail "no")"#, "(hold)");
        edit(&project, "(define-tool hold", "(define-tool hold :idempotent #t");
        let moving = spawn(&project, line);
        wait_until(|| project.read("ledger").contains("held"));
        kill(moving);
        project.write("go", "");
        alc(&project, line).exits(0);
        assert_eq!(ledger(&project), ["a", "held", "held", "b"]);
        assert_eq!(alc(&project, "trace r").stdout.matches("migrated").count(), 1);
    }
}

const EVERYTHING: &str = r#"
(define-agent voice :output ((n int)) (:model :provider "mock") (:context :status-bar (:time-tracker #t)))
(define-tool twice :input ((to string)) :body (begin (pay to) (pay (string-append to "2"))))
(define-workflow main ()
  (:harness (:constrain :allow (*) :rules ((pay :max-calls 20))))
  (let ((line (channel int)))
    (remember "k" (voice "Count."))
    (parallel (send line 1) (receive line) (twice "a"))
    (race (sleep 1h) (now))
    (try (with-timeout 20ms (sleep 1h)) (catch (any e) #f))
    (try (parallel (sleep 1h) (fail "no")) (catch (any e) #f))
    (with-timeout 1h (map pay (list "b" "c") :max 2 :concurrency 2))
    (emit "far" (guard (ask-human "First?" :output bool) :check (lambda (it) it)))
    (parallel (ask-human "Second?" :output bool) (twice "d"))
    (recall "k")))
"#;

#[test]
fn a_move_to_a_program_that_does_the_same_changes_nothing_at_any_pause() {
    let finish = |is_moved: bool| {
        let project = till(EVERYTHING);
        project.play(json!([{"text": "one"}, {"text": "{n: 1,}"}]), &[]).exits(4);
        for _ in 0..2 {
            if is_moved {
                edit(&project, "(define-workflow", "\n(define-workflow");
                let said = alc(&project, "migrate r agent.al").exits(4).stderr;
                assert!(said.contains("sets 0 aside\n"), "{said}");
            }
            answer(&project, "approve r");
        }
        alc(&project, "replay r").exits(0);
        let mut trace = without_ids_and_times(alc(&project, "trace r --json").json());
        trace["events"].as_array_mut().unwrap().retain(|event| event["kind"] != "migrated");
        let mut paid = ledger(&project);
        paid.sort();
        (["status", "final_answer", "usage", "events"].map(|part| trace[part].take()), paid)
    };
    let moved = finish(true);
    assert_eq!(moved.0[0], "success");
    assert_eq!(moved, finish(false));
}
