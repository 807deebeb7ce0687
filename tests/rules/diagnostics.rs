//! What the compiler says of rules.

use super::{SHOP, shop};
use crate::support::Project;

#[test]
fn a_rule_that_cannot_be_kept_is_a_compile_error() {
    for (rule, code, words) in [
        ("(refnud :max-total (amount 5))", "UNKNOWN_NAME", "did you mean `refund`"),
        ("(find-order :max-calls 1)", "UNKNOWN_NAME", "`main` has no tool `find-order`"),
        ("(* :max-calls 1)", "INVALID_VALUE", "one tool"),
        ("(refund)", "INVALID_VALUE", "asks for nothing"),
        ("(refund :max-total (amonut 5))", "UNKNOWN_NAME", "did you mean `amount`"),
        ("(refund :origin ((to input)))", "UNKNOWN_NAME", "no argument `to`"),
        ("(refund :origin ())", "INVALID_VALUE", "an argument with its sources"),
        ("(refund :origin (order))", "INVALID_VALUE", "an argument and its sources"),
        ("(refund :origin ((order contacts)))", "UNKNOWN_NAME", "no tool `contacts`"),
        ("(refund :links (http-get))", "INVALID_VALUE", "a stranger may have written"),
        ("(refund :max-total (order 5))", "TYPE_MISMATCH", "a number"),
        ("(refund :max-total (amount -5))", "INVALID_VALUE", "a limit from 0"),
        ("(refund :max-total (amount 1e15))", "INVALID_VALUE", "a limit from 0"),
        ("(refund :max-calls 1 :per order)", "INVALID_VALUE", "what a model wrote"),
        ("(refund :max-calls 1 :per (get deps tenant))", "UNKNOWN_NAME", "no dep `tenant`"),
        ("(refund :max-calls 1 :window 1d)", "INVALID_VALUE", "`:window` needs `:per`"),
        ("(refund :max-calls 1 :otherwise deny)", "INVALID_VALUE", "ask, refuse"),
        ("(refund :require (> (now) 0))", "INVALID_VALUE", "the test of a rule"),
        ("(refund :require (empty? (earlier nothing)))", "UNKNOWN_NAME", "no tool `nothing`"),
        (
            "(refund :require (any? (lambda (it) (get it result totl)) (earlier find-order)))",
            "UNKNOWN_NAME",
            "`total`",
        ),
        ("(refund :once-per (earlier refund))", "INVALID_VALUE", "`earlier` is only for"),
    ] {
        let project = shop("refund", &format!(":allow (refund) :rules ({rule})"));
        let output =
            project.alc(&["check", "agent.al"]).exits(1).says(&format!("ERR_{code}")).says(words);
        assert_eq!(output.stderr.matches("error[").count(), 1, "{rule}: {}", output.stderr);
    }
}

#[test]
fn what_a_model_or_a_stranger_writes_is_no_source_through_another_tool() {
    for (tools, source, why) in [
        ("(:multiagent :workers ((scoped-worker helper))) (:tools refund)", "helper", "a model"),
        (
            r#"(:tools refund (define-tool page :body (http-get "https://x.example")))"#,
            "page",
            "it calls `http-get`",
        ),
        (
            r#"(:tools refund (import-mcp "stdio://server" :only (look) :read-only (look)))"#,
            "look",
            "a stranger",
        ),
    ] {
        let project = Project::new(&format!(
            "{SHOP}(define-agent main {tools} (:harness (:constrain :rules ((refund :origin ((order {source})))))))"
        ));
        project.alc(&["check", "agent.al"]).exits(1).says("cannot be a source").says(why);
    }
}

#[test]
fn a_threshold_with_no_total_draws_a_warning_with_the_product_and_the_rule() {
    let when = ":require-human-approval ((refund :when (> amount 50)))";
    let warned = shop("refund", when).alc(&["check", "agent.al"]).exits(0).says("WARN_NO_TOTAL");
    warned
        .says("can sum to 23,200 in one run: 464 calls")
        .says(":rules ((refund :max-total (amount 50)))");
    for rule in [":max-total (amount 200)", ":max-calls 2"] {
        let project = shop("refund", &format!("{when} :rules ((refund {rule}))"));
        assert!(!project.alc(&["check", "agent.al"]).exits(0).stderr.contains("WARN"));
    }
    shop("refund", ":rules ((refund :require #t :per 1))")
        .alc(&["check", "agent.al"])
        .says("WARN_NO_EFFECT");
}

#[test]
fn an_origin_repairs_an_injection_for_the_arguments_that_it_names() {
    let agent = |origins: &str| {
        let project = shop(
            "http-get refund",
            &format!(":taint strict :rules ((refund :origin ({origins})))"),
        );
        project.alc(&["check", "agent.al"])
    };
    agent("(order input)").exits(1).says("untrusted text can steer `amount` of `refund`");
    agent("(order input) (amount input)").exits(0);

    let workflow = |order: &str, amount: &str| {
        let project = Project::new(&format!(
            r#"{SHOP}(define-workflow main () (:harness (:constrain :taint strict :rules ((refund :origin ((order input))))))
                 (let ((page (http-get "https://x.example"))) (refund {order} {amount})))"#
        ));
        project.alc(&["check", "agent.al"])
    };
    workflow("page", "5").exits(0);
    workflow("\"A\"", "(length page)").exits(1).says("`amount` of `refund`");
}

#[test]
fn the_way_of_a_private_value_to_a_tool_that_sends_is_shown() {
    let check = |body: &str| {
        let project = Project::new(&format!(
            r#"{SHOP}(define-workflow main ((name string) (card string :private #t))
                 (:harness (:constrain :allow (refund))) {body})"#
        ));
        project.alc(&["check", "agent.al"]).exits(0)
    };
    check("(refund (llm card :prompt \"Shorten it.\") 1)")
        .says("WARN_PRIVATE_FLOW")
        .says("`card` is marked as private");
    assert!(!check("(find-order card) (refund name 1)").stderr.contains("WARN_PRIVATE_FLOW"));
}
