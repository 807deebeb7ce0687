//! `:fix`: arguments that the program sets.

use serde_json::json;

use super::{call, results, serve, told};
use crate::support::Project;
use crate::support::loopback::{Server, openai};

const ANN: [&str; 2] = ["--deps", r#"{"customer": "ann"}"#];
const PAY: &str = r#"
    (define-tool pay :input ((customer string) (amount int)) :output string :command ("cat")
      :fix ((customer (string-upcase (get deps customer)))))"#;

fn till(constrain: &str) -> Project {
    Project::new(&format!(
        "{PAY} (define-agent main :deps ((customer string)) (:tools pay)
                 (:harness (:constrain {constrain})))"
    ))
}

#[test]
fn a_model_neither_sees_nor_chooses_a_fixed_argument() {
    let server = Server::start([
        openai::call("a", "pay", r#"{"amount": 3, "customer": "bob"}"#),
        openai::text("done"),
    ]);
    serve(&till(":allow (pay)"), &server, &[&ANN[..], &["--model", "openai"]].concat()).exits(0);
    let offered = server.requests()[0].json()["tools"].to_string();
    assert!(offered.contains("amount") && !offered.contains("customer"), "{offered}");
    assert_eq!(told(&server.requests()[1]), [r#"{"amount":3,"customer":"ANN"}"#]);
}

#[test]
fn an_approval_sees_a_fixed_argument_and_an_edit_cannot_change_it() {
    let project = till(r#":require-human-approval ((pay :when (= customer "ANN")))"#);
    let pay = call("pay", json!({"amount": 3}));
    let paused = project.play(json!([pay, pay, "done"]), &ANN).exits(4).json();
    assert_eq!(paused["pending"][0]["args"], json!({"amount": 3, "customer": "ANN"}));
    project.answer(&["approve", "r", "--args", r#"{"amount": 2, "customer": "bob"}"#]).exits(4);
    let trace = project.answer(&["approve", "r", "--json", "--args", r#"{"amount": 1}"#]).exits(0);
    assert_eq!(
        results(&trace.json()),
        [r#"{"amount":2,"customer":"ANN"}"#, r#"{"amount":1,"customer":"ANN"}"#]
    );
}

#[test]
fn a_workflow_leaves_it_out_and_needs_the_deps_that_it_reads() {
    let workflow = |call: &str| {
        Project::new(&format!(
            "{PAY} (define-workflow main () (:harness (:constrain :allow (pay))) {call})
             (define-agent other :internal #t :deps ((customer string)))"
        ))
    };
    let project = workflow("(pay 4)");
    let trace = project.play(json!([]), &ANN).exits(0).json();
    assert_eq!(trace["final_answer"], r#"{"amount":4,"customer":"ANN"}"#);
    project.alc(&["run", "agent.al"]).exits(2).says("customer");
    workflow(r#"(pay :amount 4 :customer "bob")"#)
        .alc(&["check", "agent.al"])
        .exits(1)
        .says("customer");
}

#[test]
fn a_fixed_argument_is_declared_typed_and_pure() {
    for (fix, code) in [
        ("(custmer \"a\")", "ERR_UNKNOWN_NAME"),
        ("(customer 3)", "ERR_TYPE_MISMATCH"),
        ("(customer (llm \"who?\"))", "must be pure"),
        ("(customer \"a\") (customer \"b\")", "ERR_DUPLICATE_NAME"),
    ] {
        let tool = format!("(define-tool t :input ((customer string)) :fix ({fix}))");
        Project::new(&tool).alc(&["check", "agent.al"]).exits(1).says(code);
    }
}

#[test]
fn a_rule_can_name_a_fixed_argument() {
    let project = till(":rules ((pay :once-per customer :otherwise refuse))");
    let pay = |customer| call("pay", json!({"amount": 3, "customer": customer}));
    let trace = project.play(json!([pay("a"), pay("b"), "done"]), &ANN).exits(0).json();
    assert_eq!(super::outcomes(&trace), ["ok", "ERR_REFUSED"]);
}
