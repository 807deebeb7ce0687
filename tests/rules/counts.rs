//! `:require` and the counts of one run, and what a person's answer does to them.

use serde_json::json;

use super::{REFUSED, SHOP, call, outcomes, refund, results, shop};
use crate::support::Project;

#[test]
fn a_refund_needs_an_order_that_was_found_and_is_made_once() {
    let project = shop(
        "find-order refund",
        ":rules ((refund :require (any? (lambda (seen) (and (= (get seen result id) order)
                                                            (<= amount (get seen result total))))
                                        (earlier find-order))
                         :once-per order :otherwise refuse))",
    );
    let find = |id| call("find-order", json!({"id": id}));
    let script = json!([
        refund("A", 10),
        find("A"),
        find("B"),
        refund("A", 121),
        refund("A", 120),
        refund("A", 1),
        refund("B", 5),
        "done"
    ]);
    let trace = project.play(script, &["go"]).exits(0).json();
    assert_eq!(outcomes(&trace), [REFUSED, "ok", "ok", REFUSED, "ok", REFUSED, "ok"]);
    assert!(
        results(&trace)[5]
            .contains("`:once-per order` does not hold: another call had this `order`")
    );
    assert_eq!(project.read("log"), "A 120\nB 5\n");
    project.alc(&["replay", "r"]).exits(0);
}

#[test]
fn a_total_is_exact_and_a_call_that_did_nothing_is_given_back() {
    let project =
        shop("refund", ":rules ((refund :max-total (amount 0.3) :max-calls 3 :otherwise refuse))");
    let script = json!([
        refund("bad", 0.3),
        refund("A", 0.1),
        refund("B", -5),
        refund("C", 0.2),
        refund("D", 0.01),
        refund("E", 0),
        refund("F", 0),
        "done"
    ]);
    let trace = project.play(script, &["go"]).exits(0).json();
    assert_eq!(outcomes(&trace), ["ERR_TOOL_FAILED", "ok", REFUSED, "ok", REFUSED, "ok", REFUSED]);
    assert!(results(&trace)[2].contains("must be a number from 0 up"));
    assert!(results(&trace)[4].contains("would sum to 0.31, which is 0.01 over the limit of 0.3"));
}

#[test]
fn a_person_is_shown_the_broken_rule_and_the_approved_call_counts() {
    let project = shop(
        "refund",
        ":rules ((refund :max-total (amount 100)) (refund :max-total (amount 200) :otherwise refuse))",
    );
    let script = json!([refund("A", 60), refund("B", 70), refund("C", 1), refund("D", 70), "done"]);
    let paused = project.play(script, &["go"]).exits(4).says("30 over the limit of 100");
    assert_eq!(paused.json()["pending"][0]["broken"][0]["rule"], ":max-total (amount 100)");
    project.answer(&["approve", "r"]).exits(4).says("would sum to 131");
    let trace = project.answer(&["approve", "r", "--json"]).exits(0).json();
    assert_eq!(outcomes(&trace), ["ok", "ok", "ok", REFUSED]);
    project.alc(&["replay", "r"]).exits(0);
}

#[test]
fn no_edit_gets_past_a_refusal_and_a_rule_that_an_edit_breaks_asks_again() {
    let gates = ":require-human-approval (refund)
                 :rules ((refund :require (< amount 500) :otherwise refuse) (refund :max-total (amount 100)))";
    let project = shop("refund", gates);
    project
        .play(json!([refund("A", 500), refund("B", 1), refund("C", 1), "done"]), &["go"])
        .exits(4);
    project.answer(&["approve", "r", "--args", r#"{"amount": 600}"#]).exits(4);
    project
        .answer(&["approve", "r", "--args", r#"{"amount": 150}"#])
        .exits(4)
        .says("50 over the limit");
    let trace = project.answer(&["approve", "r", "--json"]).exits(0).json();
    assert_eq!(outcomes(&trace), [REFUSED, REFUSED, "ok"]);
    assert_eq!(project.read("log"), "C 150\n");
    project.alc(&["replay", "r"]).exits(0);
}

#[test]
fn two_approvals_that_wait_together_cannot_pass_a_limit_together() {
    let project = Project::new(&format!(
        r#"{SHOP}(define-workflow main ()
             (:harness (:constrain :require-human-approval (refund)
                                   :rules ((refund :once-per order :otherwise refuse))))
             (map (lambda (n) (try (refund "A" n) (catch any "no"))) '(1 2) :max 2 :concurrency 2))"#
    ));
    project.alc(&["run", "agent.al", "--run-id", "r"]).exits(4);
    project.answer(&["approve", "r"]).exits(4);
    project.answer(&["approve", "r"]).exits(0);
    assert_eq!(project.read("log"), "A 1\n");
}

#[test]
fn branches_and_workers_share_the_count_of_the_harness_around_them() {
    let project = Project::new(&format!(
        r#"{SHOP}(define-workflow one ((n int)) :internal #t (:harness (:constrain :allow (refund)))
                   (try (refund "A" n) (catch any "no")))
           (define-workflow main () (:harness (:constrain :rules ((refund :max-calls 3 :otherwise refuse))))
             (map (lambda (n) (one n)) '(1 2 3 4 5 6 7 8) :max 8 :concurrency 8))"#
    ));
    project.alc(&["run", "agent.al", "--run-id", "r"]).exits(0);
    assert_eq!(project.read("log").lines().count(), 3);
    project.alc(&["replay", "r"]).exits(0);
}

#[test]
fn an_outer_rule_only_restricts_and_rules_add_to_a_named_harness() {
    let project = Project::new(&format!(
        r#"{SHOP}(define-agent inner :internal #t (:tools refund) (:harness (:constrain :workspace-root ".")))
           (define-workflow main () (:harness (:constrain :rules ((refund :max-calls 3)))) (inner "go"))"#
    ));
    project.play(json!([refund("A", 1), "done"]), &[]).exits(4);

    let project = Project::new(&format!(
        r#"{SHOP}(define-harness careful (:constrain :rules ((refund :max-calls 1 :otherwise refuse))))
           (define-agent main (:tools refund)
             (:harness careful (:constrain :rules ((refund :require (< amount 5) :otherwise refuse)))))"#
    ));
    let script = json!([refund("A", 9), refund("B", 1), refund("C", 1), "done"]);
    assert_eq!(outcomes(&project.play(script, &["go"]).exits(0).json()), [REFUSED, "ok", REFUSED]);
}

#[test]
fn a_rule_may_name_a_read_or_a_worker_and_a_resume_keeps_its_decisions() {
    let project = Project::new(&format!(
        r#"{SHOP}(define-agent main (:tools find-order refund)
             (:multiagent :workers ((scoped-worker helper)))
             (:harness (:constrain :require-human-approval (refund)
                         :rules ((find-order :max-calls 2 :otherwise refuse) (helper :max-calls 1 :otherwise refuse)))))"#
    ));
    let finds = ["A", "B", "C"].map(|id| call("find-order", json!({"id": id})));
    let help = call("helper", json!({"task": "help"}));
    project
        .play(json!([{"calls": finds}, help, "helped", help, refund("A", 1), "done"]), &["go"])
        .exits(4);
    let trace = project.alc(&["approve", "r", "--json"]).exits(0).json();
    assert_eq!(outcomes(&trace), ["ok", "ok", REFUSED, "ok", REFUSED, "ok"]);
    project.alc(&["replay", "r"]).exits(0);
}

#[test]
fn a_rule_that_fails_to_evaluate_does_not_hold() {
    for rule in [":require (> (/ 1 amount) 0)", ":max-calls 5 :per (get deps customer)"] {
        let project = shop("refund", &format!(":rules ((refund {rule} :otherwise refuse))"));
        let trace = project.play(json!([refund("A", 0), "done"]), &["go"]).exits(0).json();
        assert_eq!(outcomes(&trace), [REFUSED], "{rule}");
    }
}

#[test]
fn an_approvals_test_sees_earlier_calls_as_they_were_at_the_time() {
    let project =
        shop("refund", ":require-human-approval ((refund :when (not (empty? (earlier refund)))))");
    project.play(json!([refund("A", 1), refund("B", 1), "done"]), &["go"]).exits(4);
    project.alc(&["approve", "r"]).exits(0);
    assert_eq!(project.read("log"), "A 1\nB 1\n");
}

#[test]
fn a_replay_shows_where_an_edited_rule_would_decide_otherwise() {
    let project = shop("refund", ":rules ((refund :max-calls 2 :otherwise refuse))");
    project.play(json!([refund("A", 1), refund("B", 1), refund("C", 1), "done"]), &["go"]).exits(0);
    let source = project.read("agent.al");
    for (rule, difference) in [
        (":max-calls 2 :once-per order", None),
        (":max-calls 1", Some("this would be call 2")),
        (":max-calls 3", Some("its rules let through")),
    ] {
        project.write("edited.al", source.replace(":max-calls 2", rule));
        let replayed = project.alc(&["replay", "r", "edited.al"]);
        let said = format!("{}{}", replayed.stdout, replayed.stderr);
        assert_eq!(replayed.code == Some(0), difference.is_none(), "{said}");
        assert!(said.contains(difference.unwrap_or("")), "{said}");
    }
}

#[test]
fn a_librarys_rules_hold_under_a_prefix() {
    let project = Project::new(
        r#"(import "shop.al" :as shop) (define-workflow main () (shop/desk "mail a@x.example"))"#,
    );
    project.write("shop.al", format!(
        "{SHOP}(define most 100)
         (define-agent desk (:tools find-order refund send-mail)
           (:harness (:constrain :rules ((refund :require (not (empty? (earlier find-order)))
                                                 :max-total (amount most) :otherwise refuse)
                                         (send-mail :origin ((to find-order)) :links (find-order) :otherwise refuse)))))"
    ));
    let (find, pay) = (call("shop/find-order", json!({"id": "A"})), |n| {
        call("shop/refund", json!({"order": "A", "amount": n}))
    });
    let trace =
        project.play(json!([pay(1), find, pay(101), pay(100), "done"]), &[]).exits(0).json();
    assert_eq!(outcomes(&trace), [REFUSED, "ok", REFUSED, "ok"]);
}
