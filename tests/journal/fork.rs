//! `alc fork`.

use serde_json::json;

use super::till::{CLERK, alc, answer, ledger, pays, questions, till, unattended};

#[test]
fn a_fork_tries_another_answer_and_leaves_the_first_run_alone() {
    let project = unattended(r#"(pay "before") (pay (ask-human "Who?"))"#);
    let id = questions(alc(&project, "run agent.al --run-id r --json")).remove(0);
    alc(&project, "fork r").exits(2).says("no such answer");
    let first = alc(&project, "approve r --answer a --json").exits(0).json();

    let refused = alc(&project, "fork r --run-id f").exits(2).says(r#"pay {"to":"a"}"#);
    assert!(!refused.stderr.contains("before"));
    alc(&project, "trace f").exits(1);
    alc(&project, &format!("fork r --run-id f --yes --id {}", id.to_uppercase())).exits(4);
    assert_eq!(alc(&project, "approve f --answer b").exits(0).stdout, "paid b\n");
    assert_eq!(ledger(&project), ["before", "a", "b"]);
    assert_eq!(alc(&project, "trace r --json").json(), first);

    assert!(alc(&project, "rollback f").exits(1).stdout.contains("it belongs to the run r"));
    assert_eq!(ledger(&project)[3..], ["unpay b"]);
}

#[test]
fn a_fork_from_a_turn_keeps_the_earlier_turns_and_asks_for_its_own_approvals() {
    let project = till(CLERK);
    project.play(json!([pays("a"), pays("b"), "done"]), &["go"]).exits(4);
    answer(&project, "approve r").exits(4);
    answer(&project, "approve r").exits(0);
    alc(&project, "fork r --turn 3").exits(2).says("no turn 3");
    assert_eq!(alc(&project, "fork r --turn 2").exits(0).stdout, "done\n");
    alc(&project, "fork r --turn 1 --run-id r --yes").exits(1).says("ERR_RUN_EXISTS");
    alc(&project, "fork r --turn 1 --run-id f --yes").exits(4).says(r#""to": "b""#);
    let trace = answer(&project, "approve f --json").exits(0).json();
    assert_eq!(trace["usage"]["model_calls"], 3);
    assert_eq!(ledger(&project), ["a", "b", "b"]);
}

#[test]
fn a_fork_from_any_turn_of_parallel_branches_repeats_exactly_what_it_lists() {
    let project = unattended(r#"(parallel (list (pay "a") (pay "b")) (list (pay "c") (pay "d")))"#);
    let answer = alc(&project, "run agent.al --run-id r").exits(0).stdout;
    for turn in 0..4 {
        project.write("ledger", "");
        let forked = alc(&project, &format!("fork r --turn {turn} --yes --quiet")).exits(0);
        assert_eq!(forked.stdout, answer);
        for to in ["a", "b", "c", "d"] {
            let is_listed = forked.stderr.contains(&format!(r#"pay {{"to":"{to}"}}"#));
            assert_eq!(is_listed, ledger(&project).contains(&to.to_owned()), "{turn} {forked:?}");
        }
    }
}

#[test]
fn a_fork_has_idempotency_keys_of_its_own() {
    let project = till(
        r#"(define-tool key :output string :command ("echo" "{call.key}"))
           (define-workflow main () (:harness (:constrain :allow (key))) (key))"#,
    );
    let first = alc(&project, "run agent.al --run-id r").exits(0).stdout;
    assert_ne!(alc(&project, "fork r --turn 0 --yes").exits(0).stdout, first);
}
