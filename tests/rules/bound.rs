//! The bound on side effects, as `alc cost` and `alc describe` give it.

use serde_json::{Value, json};

use super::{SHOP, shop};
use crate::support::Project;

fn unattended(project: &Project) -> Value {
    project.alc(&["cost", "agent.al", "--entry", "main", "--json"]).exits(0).json()[0]["unattended"]
        .clone()
}

/// Of `refund`, in an agent that can make 144 calls.
fn refunds(amount: &str, constrain: &str) -> Value {
    let project = Project::new(&format!(
        r#"(define (large? n) (> n 50))
           (define-tool refund :input ((order string) (amount {amount})) :command ("true"))
           (define-agent main :deps ((customer string)) (:tools refund) (:harness :max-turns 10 (:constrain {constrain})))"#
    ));
    let only = &unattended(&project)[0];
    json!([only["calls"], only["totals"]["amount"]])
}

#[test]
fn it_follows_from_rules_thresholds_types_and_the_bound_on_calls() {
    let when = |test: &str| format!(":require-human-approval ((refund :when {test}))");
    for (amount, constrain, expected) in [
        ("number", when("(> amount 50)"), json!([144, 7200])),
        ("int", when("(>= amount 50)"), json!([144, 7056])),
        ("decimal", when("(< 0.10 amount)"), json!([144, 14.4])),
        ("number", when("(large? amount)"), json!([144, 7200])),
        ("number", when(r#"(or (= order "x") (not (<= 0 amount 50)))"#), json!([144, 7200])),
        ("number", when(r#"(and (= order "x") (> amount 50))"#), json!([144, null])),
        ("number", when(r#"(if (= order "x") (> amount 100) (> amount 50))"#), json!([144, 14400])),
        ("number", when("(< amount 50)"), json!([144, null])),
        ("(optional number)", when("(> (or-else amount 0) 50)"), json!([144, 7200])),
        ("number", when("#t"), json!([0, 0])),
        (
            "number",
            ":require-human-approval (refund) :rules ((refund :max-calls 5))".into(),
            json!([0, 0]),
        ),
        ("number", ":allow (refund)".into(), json!([144, null])),
        ("(int :max 10)", ":allow (refund)".into(), json!([144, 1440])),
        (
            "number",
            when("(> amount 50)") + ":rules ((refund :max-total (amount 200)))",
            json!([144, 200]),
        ),
        ("number", ":rules ((refund :max-calls 3 :require (<= amount 20)))".into(), json!([3, 60])),
        (
            "number",
            ":rules ((refund :max-total (amount 500) :per (get deps customer)))".into(),
            json!([144, 500]),
        ),
        // A run that waits can outlast any window.
        (
            "number",
            ":rules ((refund :max-total (amount 500) :per (get deps customer) :window 1d))".into(),
            json!([144, 72000]),
        ),
    ] {
        assert_eq!(refunds(amount, &constrain), expected, "{amount} {constrain}");
    }
}

#[test]
fn a_loop_multiplies_the_calls_and_not_the_limits() {
    let project = Project::new(&format!(
        r#"{SHOP}(define-agent capped :internal #t (:tools refund) (:harness (:constrain :rules ((refund :max-total (amount 200)))))) 
           (define-tool wrapped :body (send-mail (record (to '("a")))))
           (define-agent asking :internal #t (:tools wrapped)
             (:harness (:constrain :allow (send-mail) :require-human-approval (wrapped))))
           (define-workflow main () (:harness (:constrain :rules ((send-mail :require #t))))
             (map (lambda (n) (capped n) (capped n) (asking n) (send-mail (record (to '("b"))))) '("a" "b") :max 5))"#
    ));
    let expected = json!([
        {"tool": "refund", "calls": 4640, "totals": {"amount": 200}},
        {"tool": "send-mail", "calls": 5, "totals": {}},
    ]);
    assert_eq!(unattended(&project), expected);
}

#[test]
fn it_is_printed_in_words_and_can_fail_ci() {
    let project = shop(
        "refund send-mail",
        ":rules ((refund :once-per order :per (get deps customer) :otherwise refuse)
                 (refund :max-total (amount 200))
                 (refund :max-total (amount 500) :per (get deps customer) :window 1d)
                 (send-mail :origin ((to input deps)) :max-calls 2))",
    );
    let words = "  with nobody asked:
    refund      at most 464 calls; amount at most 200 in one run, and 500 a day for each customer; once for each order (across all runs for each customer)
    send-mail   at most 2 calls; `to` only from the input or the deps
";
    for command in ["cost", "describe"] {
        let printed = project.alc(&[command, "agent.al"]).exits(0).stdout;
        assert!(printed.contains(words), "{printed}");
    }
    let limited = |limit| project.alc(&["cost", "agent.al", "--max-unattended", limit]);
    limited("refund.amount=200").exits(0);
    limited("send-mail=2").exits(0);
    limited("refund.amount=199.99").exits(1).says("`refund.amount` can reach 200");
    limited("send-mail=1").exits(1);
    limited("refund.amonut=200").exits(2).says("refund.amonut");
    shop("refund", ":allow (refund)")
        .alc(&["cost", "agent.al", "--max-unattended", "refund.amount=1e9"])
        .exits(1)
        .says("no limit");
}

#[test]
fn the_tools_of_a_server_are_bounded_by_the_names_that_the_program_gives() {
    let project = Project::new(
        r#"(define-agent main (:tools (import-mcp "stdio://server" :read-only (look)))
             (:harness :max-turns 2 (:constrain :rules ((pay :max-total (cents 900)) (look :max-calls 1)))))"#,
    );
    let expected = json!([
        {"tool": "*", "calls": 0, "totals": {}},
        {"tool": "pay", "calls": 16, "totals": {"cents": 900}},
    ]);
    assert_eq!(unattended(&project), expected);
}

#[test]
fn the_readmes_agent_can_refund_200_and_without_its_rule_7200() {
    let readme = std::fs::read_to_string(crate::support::repository().join("README.md")).unwrap();
    let source =
        readme.split("```lisp\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let printed = |source: &str| Project::new(source).alc(&["cost", "agent.al"]).exits(0).stdout;
    assert!(printed(source).contains("amount at most 200 in one run"));
    let alone = source.replace(":rules ((refund :max-total (amount 200) :once-per order))", "");
    assert!(printed(&alone).contains("at most 144 calls; amount at most 7,200 in one run"));
}
