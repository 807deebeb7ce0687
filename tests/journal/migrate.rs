//! `alc migrate`: what a move keeps, what it asks again, and what it refuses.

use serde_json::json;

use super::till::{CLERK, alc, answer, edit, ledger, pays, questions, till, unattended};
use crate::support::Project;

const WAIT: &str = r#"(ask-human "Go on?" :output bool)"#;

fn paused(body: &str) -> Project {
    let project = unattended(body);
    alc(&project, "run agent.al --run-id r").exits(4);
    project
}

/// It has paid ann, and waits for leave to pay bob.
fn clerk() -> (Project, String) {
    let project = till(CLERK);
    project.play(json!([pays("ann"), pays("bob"), {"text": "Paid."}]), &["Pay."]).exits(4);
    let waiting = questions(answer(&project, "approve r --json")).remove(0);
    (project, waiting)
}

#[track_caller]
fn refuses(project: &Project, why: &str) {
    let before = alc(project, "runs export r").stdout;
    alc(project, "migrate r agent.al").exits(1).says("ERR_NOT_MIGRATABLE").says(why);
    assert_eq!(alc(project, "runs export r").stdout, before);
}

#[test]
fn a_paused_run_moves_to_a_new_prompt_with_its_replies_and_its_question() {
    let (project, waiting) = clerk();
    let before = alc(&project, "trace r --json").json();
    edit(&project, "You pay bills.", "You pay debts.");
    let moved =
        alc(&project, "migrate r agent.al --json --by Ada").says("bound is now").exits(4).json();
    assert_eq!((&moved["pending"][0]["id"], &moved["usage"]), (&json!(waiting), &before["usage"]));
    let calls = |trace: &serde_json::Value| trace["bound"]["model_calls"].as_u64().unwrap();
    assert_eq!(calls(&moved), calls(&before) + 2);
    let done = alc(&project, &format!("approve r --id {waiting}")).exits(0);
    assert!(!done.stderr.contains("no longer"), "{}", done.stderr);
    assert_eq!((&*done.stdout, ledger(&project)), ("Paid.\n", vec!["ann".into(), "bob".into()]));
    let request = |turn| alc(&project, &format!("trace r --request {turn}")).exits(0).stdout;
    assert!(request(1).contains("You pay bills.") && request(2).contains("You pay debts."));
    assert!(alc(&project, "trace r").stdout.contains(r#"migrated: {"by":"Ada""#));
}

#[test]
fn an_answer_says_when_the_source_is_no_longer_the_program() {
    let project = paused(&format!("{WAIT} {WAIT} {WAIT} (pay \"a\")"));
    edit(&project, "(define-workflow", "; A comment.\n\n(define-workflow");
    assert!(!answer(&project, "approve r").exits(4).stderr.contains("no longer"));
    edit(&project, r#"(pay "a")"#, r#"(pay "b""#);
    answer(&project, "approve r").exits(4).says("agent.al is no longer this run's program");
    edit(&project, r#"(pay "b""#, r#"(pay "b")"#);
    answer(&project, "approve r").exits(0).says("alc migrate r agent.al");
    assert_eq!(ledger(&project), ["a"]);
}

#[test]
fn an_approval_is_asked_again_under_a_new_id_if_its_tool_has_changed() {
    let (project, waiting) = clerk();
    edit(&project, "echo $1 >> ledger; echo paid", "echo $1 twice >> ledger; echo paid");
    let again = questions(alc(&project, "migrate r agent.al --json").says("withdraws 1 question"));
    assert_ne!(again, [&*waiting]);
    alc(&project, &format!("approve r --id {waiting}")).exits(1).says("ERR_NOT_PENDING");
    alc(&project, &format!("approve r --id {}", again[0])).exits(0);
    assert_eq!(ledger(&project), ["ann", "bob twice"]);
}

#[test]
fn an_approval_is_asked_again_if_its_call_or_the_code_behind_its_tool_has_changed() {
    let project = till(
        r#"(define (payee (name string)) (string-append name "!"))
           (define-tool settle :input ((to string)) :body (pay (payee to)))
           (define-workflow main ()
             (:harness (:constrain :allow (pay) :require-human-approval (settle)))
             (settle "a"))"#,
    );
    let mut ids = questions(alc(&project, "run agent.al --run-id r --json"));
    let unrelated = "(define-workflow aaa () -> int (* 2 (now))) (define (payee";
    for (from, to, is_asked_again) in [
        ("(define (payee", unrelated, false),
        ("\"!\"", "\"?\"", true),
        ("(settle \"a\")", "(settle \"b\")", true),
    ] {
        edit(&project, from, to);
        let id = questions(alc(&project, "migrate r agent.al --json")).remove(0);
        assert_eq!(!ids.contains(&id), is_asked_again, "{to}");
        ids.push(id);
    }
    answer(&project, "approve r").exits(0);
    assert_eq!(ledger(&project), ["b?"]);
}

#[test]
fn a_users_approval_does_not_pass_for_the_operators() {
    let project = unattended(r#"(unpay "a")"#);
    project.write("closed", "");
    edit(&project, ":allow (*)", ":require-human-approval ((unpay :by user))");
    alc(&project, "run agent.al --run-id r --user ann").exits(4);
    answer(&project, "approve r").exits(1);
    edit(&project, "((unpay :by user))", "(unpay)");
    alc(&project, "migrate r agent.al").exits(4);
}

#[test]
fn a_move_is_refused_if_a_finished_side_effect_would_differ() {
    let body = format!(r#"(pay "ann") {WAIT}"#);
    for (from, to, why) in [
        (
            r#"(pay "ann")"#,
            r#"(pay "bob")"#,
            "recorded:\n  tool: pay\n  args: {\"to\":\"ann\"}\nnow:\n  tool: pay\n  args: {\"to\":\"bob\"}",
        ),
        (r#"(pay "ann")"#, r#"(now) (pay "ann")"#, "the first difference is at main#0/now#0"),
        (r#"(pay "ann")"#, "", "`pay` has already run, at main#0/pay#0"),
        (":allow (*)", ":allow (*) :require-human-approval (pay)", "now:\n  approval of pay"),
        (":output string :compensate", ":output int :compensate", "does not fit its type"),
        ("main ()", "main ((more int))", "input would not fit"),
        ("main ()", "other ()", "has no `main`"),
    ] {
        let project = paused(&body);
        edit(&project, from, to);
        refuses(&project, why);
        answer(&project, "approve r").exits(0);
        assert_eq!(ledger(&project), ["ann"]);
    }
}

#[test]
fn a_run_that_is_done_undone_or_in_doubt_does_not_move() {
    let project = paused(WAIT);
    answer(&project, "approve r").exits(0);
    refuses(&project, "this one is success");
    let project = paused(WAIT);
    alc(&project, "rollback r");
    refuses(&project, "rolled back");
    let project = unattended("(hold)");
    edit(&project, "(define-tool hold", "(define-tool hold :timeout 50ms");
    alc(&project, "run agent.al --run-id r").exits(4);
    edit(&project, "50ms", "5s");
    refuses(&project, "answer that first");
}

#[test]
fn a_tool_cannot_move_a_run() {
    let project = paused(WAIT);
    let mut command = project.command(&["migrate", "r", "agent.al"]);
    crate::support::Output::of(command.env("ALC_CALL_KEY", "k")).exits(1).says("ERR_FORBIDDEN");
}

#[test]
fn a_read_that_differs_is_set_aside_and_made_again() {
    let project = till(&format!(
        r#"(define-tool look :input ((at string)) :output string :effect read :command ("echo" "{{at}}"))
           (define-workflow main () (:harness (:constrain :allow (pay)))
             (pay "a") (let ((seen (look "old"))) {WAIT} seen))"#
    ));
    alc(&project, "run agent.al --run-id r").exits(4);
    edit(&project, "\"old\"", "\"new\"");
    let planned = alc(&project, "migrate r agent.al --dry-run --json").exits(0).json();
    assert_eq!([&planned["kept"], &planned["set_aside"], &planned["asked_again"]], [1, 1, 1]);
    alc(&project, "migrate r agent.al").exits(4);
    assert_eq!(answer(&project, "approve r").exits(0).stdout.trim(), "new");
    assert_eq!(ledger(&project), ["a"]);
}

#[test]
fn a_failed_run_goes_on_with_what_was_mended() {
    let slow = r#"(with-timeout 300ms (begin (pay "a") (sleep 1h))) (pay "c")"#;
    for (body, from, to) in [
        (r#"(pay "a") (fail "no") (pay "c")"#, r#"(fail "no")"#, ""),
        (r#"(pay "a") (parallel (fail "no") (now)) (pay "c")"#, r#"(fail "no")"#, "1"),
        (
            r#"(pay "a") (unpay "b") (pay "c")"#,
            "test ! -e closed && echo unpay $1 >> ledger",
            "true",
        ),
        (slow, "300ms (begin (pay \"a\") (sleep 1h))", "1min (begin (pay \"a\") (sleep 1ms))"),
    ] {
        let project = unattended(body);
        project.write("closed", "");
        alc(&project, "run agent.al --run-id r").exits(1);
        edit(&project, from, to);
        alc(&project, "migrate r agent.al").exits(0);
        assert_eq!(ledger(&project), ["a", "c"], "{body}");
        alc(&project, "replay r").exits(0);
    }
}

#[test]
fn a_result_that_did_not_fit_is_taken_by_a_mended_type_and_not_fetched_again() {
    let project = Project::new(
        r#"(define-tool bill :output int :command ("sh" "-c" "echo a >> ledger; echo 1.5"))
           (define-workflow main () (:harness (:constrain :allow (bill))) (bill))"#,
    );
    alc(&project, "run agent.al --run-id r").exits(1).says("does not fit its type");
    edit(&project, ":output int", ":output number");
    assert_eq!(alc(&project, "migrate r agent.al").exits(0).stdout, "1.5\n");
    assert_eq!(ledger(&project), ["a"]);
}

#[test]
fn an_agent_that_ran_out_of_turns_goes_on_with_more() {
    let project =
        till("(define-agent clerk (:tools pay) (:harness :max-turns 2 (:constrain :allow (pay))))");
    project.play(json!([pays("ann"), pays("bob"), {"text": "Paid."}]), &["Pay."]).exits(1);
    edit(&project, ":max-turns 2", ":max-turns 3");
    let done = alc(&project, "migrate r agent.al --json").exits(0).json();
    assert_eq!((&done["usage"]["model_calls"], ledger(&project).len()), (&json!(3), 2));
}

#[test]
fn a_call_that_did_nothing_keeps_its_key_only_while_it_is_the_same_call() {
    let project = Project::new(
        r#"(define-tool send :input ((to string))
             :command ("sh" "-c" "echo $2 >> ledger; exit 1" "sh" "{to}" "{call.key}"))
           (define-workflow main () (:harness (:constrain :allow (send))) (send "a"))"#,
    );
    alc(&project, "run agent.al --run-id r").exits(1);
    for (from, to) in [("exit 1", "exit 2"), ("(send \"a\")", "(send \"b\")")] {
        edit(&project, from, to);
        alc(&project, "migrate r agent.al").exits(1);
    }
    let keys = ledger(&project);
    assert!(keys.len() == 3 && keys[0] == keys[1] && keys[1] != keys[2], "{keys:?}");
    assert_eq!(alc(&project, "rollback r").exits(0).stdout, "the run had no side effect to undo\n");
}

#[test]
fn limits_count_the_calls_from_before_the_move() {
    let limit = ":rules ((pay :max-calls 2 :otherwise refuse))";
    for (before, after) in [("", limit), (limit, limit)] {
        let project = unattended(&format!(r#"(pay "a") {WAIT} (pay "b") (pay "c")"#));
        edit(&project, ":allow (*)", &format!(":allow (*) {before} "));
        alc(&project, "run agent.al --run-id r").exits(4);
        edit(&project, &format!(":allow (*) {before} "), &format!(":allow (*) {after}"));
        for name in ["\"d\"", "\"e\""] {
            edit(&project, if name == "\"d\"" { "\"c\"" } else { "\"d\"" }, name);
            alc(&project, "migrate r agent.al").exits(4);
        }
        answer(&project, "approve r").exits(1).says("this would be call 3");
        assert_eq!(ledger(&project), ["a", "b"]);
    }
}

#[test]
fn the_policy_and_the_spent_budget_stay() {
    let project = till(
        "(define-agent clerk (:tools pay) (:harness :budget (:calls 2) (:constrain :allow (pay))))",
    );
    project.write("policy.json", r#"{"max-turns": 3}"#);
    let script = json!([pays("a"), pays("b"), pays("c"), {"text": "Paid."}]);
    project.play(script, &["Pay.", "--policy", "policy.json"]).exits(4);
    edit(&project, "(:harness", "(:harness :max-turns 9");
    assert_eq!(
        alc(&project, "migrate r agent.al --json").exits(4).json()["pending"][0]["kind"],
        "budget"
    );
    edit(&project, ":calls 2", ":calls 9");
    alc(&project, "migrate r agent.al").exits(1).says("its 3 turns");
}

#[test]
fn all_the_runs_of_an_agent_move_but_for_those_that_cannot() {
    let project = till(&format!(
        r#"(define-workflow main ((to string)) (:harness (:constrain :allow (pay)))
             (pay to) (if (= to "fails") (fail "no") #t) {WAIT} "old")"#
    ));
    for name in ["ann", "bob", "fails"] {
        alc(&project, &format!("run agent.al {name} --run-id {name}"));
    }
    edit(
        &project,
        r#"(pay to) (if (= to "fails") (fail "no") #t)"#,
        r#"(pay (if (= to "bob") "eve" to))"#,
    );
    edit(&project, "\"old\"", "\"new\"");
    alc(&project, "migrate --all agent.al --status failed --dry-run")
        .exits(0)
        .says("would move 1 run");
    let runs = alc(&project, "migrate --all agent.al --json")
        .exits(1)
        .says("moved 2 runs, and left 1")
        .json();
    let left = runs.as_array().unwrap().iter().filter(|run| !run["error"].is_null());
    assert_eq!(Vec::from_iter(left.map(|run| &run["run_id"])), ["bob"]);
    alc(&project, "migrate ann agent.al --all").says("moved 0 runs, and left 1");
    let answers =
        ["ann", "bob", "fails"].map(|id| answer(&project, &format!("approve {id}")).stdout);
    assert_eq!(answers, ["new\n", "old\n", "new\n"]);
    assert_eq!(ledger(&project), ["ann", "bob", "fails"]);
}
