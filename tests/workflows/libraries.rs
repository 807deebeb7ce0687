//! Libraries under a prefix, as an operator sees them.

use serde_json::json;

use crate::support::Project;

const LIBRARY: &str = r#"(define-tool order :output string)
    (define-workflow place () (:harness (:constrain :allow (order))) (order))"#;

fn project(main: &str) -> Project {
    let project = Project::new(&format!("(import \"shop.al\" :as shop)\n{main}"));
    project.write("shop.al", LIBRARY).write("bank.al", LIBRARY);
    project
}

#[test]
fn a_binding_needs_its_prefix_only_when_two_tools_share_the_name() {
    let run =
        |project: &Project, flags: &[&str]| project.alc(&[&["run", "agent.al"], flags].concat());
    let one = project("(define-workflow main () (shop/place))");
    assert_eq!(run(&one, &["--bind", "order=echo sold"]).exits(0).stdout.trim(), "sold");
    let two = project(
        r#"(import "bank.al" :as bank)
           (define-workflow main () (string-append (string-trim (shop/place)) (bank/place)))"#,
    );
    run(&two, &["--bind", "order=echo a"]).says("one of bank/order, shop/order");
    let both = ["--bind", "shop/order=echo a", "--bind", "bank/order=echo b"];
    assert_eq!(run(&two, &both).exits(0).stdout.trim(), "ab");
}

#[test]
fn a_policy_matches_a_tool_under_any_prefix() {
    for (name, asks) in
        [("order", true), ("shop/order", true), ("bank/order", false), ("der", false)]
    {
        let project = project("(define-workflow main () (shop/place))");
        project.write("policy.json", json!({"require-human-approval": [name]}).to_string());
        let flags = ["--policy", "policy.json", "--bind", "order=echo sold"];
        let trace = project.play(json!([]), &flags).json();
        assert_eq!(trace["pending"].to_string().contains("shop/order"), asks, "{name}: {trace}");
        assert_eq!(trace["final_answer"].to_string().contains("sold"), !asks, "{name}: {trace}");
    }
}

#[test]
fn a_guard_that_denies_a_tool_denies_it_under_a_prefix() {
    let guarded = r#"(define-tool order :command ("touch" "ordered"))
        (defguarded-agent clerk :tools (order) :allow (order) :hooks ((deny-tools order)))"#;
    let project = project(r#"(define-workflow main () (shop/clerk "Buy it."))"#);
    let script = json!([{"tool": "shop/order", "args": {}}, {"text": "done"}]);
    for (library, runs) in
        [(guarded, false), (&guarded.replace("deny-tools order", "deny-tools der"), true)]
    {
        project.write("shop.al", library);
        project.play(script.clone(), &["--store", "memory"]).exits(0);
        assert_eq!(project.path("ordered").exists(), runs);
    }
}
