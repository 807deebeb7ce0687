use serde_json::json;

use super::*;
use crate::support::loopback::{Server, openai};

const CASES: &str = "{\"input\": \"a\", \"expected\": \"A\"}\n{\"input\": \"<script>b\", \"expected\": \"no\"}\n{\"input\": \"\", \"expected\": \"\"}\n";

fn project(keys: &str) -> Project {
    let project = Project::new(&format!(
        r#"(define-workflow shout ((input string)) (if (= input "") (fail "nothing to say") (string-upcase input)))
           (define-eval loud :dataset "cases.jsonl" :run shout {keys})"#
    ));
    project.write("cases.jsonl", CASES);
    project
}

fn verdicts(output: &Output) -> serde_json::Value {
    let report = output.json();
    report["programs"][0]["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| case["verdict"].clone())
        .collect()
}

#[test]
fn a_function_scores_the_threshold_sets_the_exit_code_and_the_page_keeps_text_as_text() {
    let project =
        project(":score (lambda (answer case) (= answer (get case expected))) :threshold 0.5");
    assert_eq!(verdicts(&eval(&project, &[]).exits(1)), json!(["passed", "failed", "error"]));
    let table = project
        .alc(&["eval", "agent.al", "--threshold", "0.3", "--html", "report.html"])
        .exits(0)
        .stdout;
    for line in
        ["1 of 3 (33.3%)", "6.1% to 79.2%", "line 2 failed: <SCRIPT>B", "reaches the threshold"]
    {
        assert!(table.contains(line), "{table}");
    }
    let page = project.read("report.html");
    assert!(
        page.contains("&lt;SCRIPT&gt;B")
            && page.contains("nothing to say")
            && page.contains("<rect")
    );
    assert!(!page.to_lowercase().contains("<script"));
}

#[test]
fn a_command_scores_and_one_that_breaks_fails_the_evaluation() {
    let project = project(r#":score (:command ("sh" "score.sh")) :pass-mark 0.5"#);
    project.write("score.sh", r#"if grep -q '"answer":"A"'; then echo 0.75; else echo 0.25; fi"#);
    let output = eval(&project, &[]).exits(0);
    assert_eq!(verdicts(&output), json!(["passed", "failed", "error"]));
    assert_eq!(output.json()["programs"][0]["mean_score"], 0.5);
    project.write("score.sh", "exit 3");
    assert_eq!(verdicts(&eval(&project, &[]).exits(1)), json!(["unscored", "unscored", "error"]));
}

#[test]
fn a_model_judges_by_a_rubric_and_its_cost_is_kept_apart() {
    let judge = Server::answering(|request| {
        let pass = request.body.contains("No markup.") && !request.body.contains("SCRIPT");
        openai::text(&json!({"reason": "I looked.", "pass": pass}).to_string())
    });
    let project = project(r#":score (:rubric "No markup." :model "openai/gpt-4o")"#);
    let output = eval(&project, &["--base-url", &judge.url()]).exits(0);
    assert_eq!(verdicts(&output), json!(["passed", "failed", "error"]));
    let summary = &output.json()["programs"][0];
    assert_eq!(
        (&summary["usd"], &summary["results"][1]["reason"]),
        (&json!(0.0), &json!("I looked."))
    );
    assert!(summary["scoring_usd"].as_f64().unwrap() > 0.0);
}

#[test]
fn an_evaluation_stops_at_its_budget_goes_on_without_paying_twice_and_then_starts_afresh() {
    // With no usage in its replies, each call is charged at its worst: a little over a dollar.
    let reply = || [openai::delta(json!({"content": "yes"})), openai::finish("stop")];
    let model = Server::answering(move |_| crate::support::loopback::Response::events(reply()));
    let project = Project::new(
        r#"(define-agent a (:model :provider "openai" :max-tokens 100 :price (:input 1 :output 10000)))
           (define-eval e :dataset "cases.csv" :run a :score (lambda (answer) (= answer "yes")) :budget-usd 3.5)"#,
    );
    project
        .write("cases.csv", "input\n1\n2\n3\n4\n4\n")
        .write("rival.al", "(define-workflow w ((input string)) \"no\")");
    let run = |args: &[&str]| {
        eval(&project, &[&["--base-url", &model.url(), "--against", "rival.al"], args].concat())
    };
    run(&[]).exits(4).says("the budget ran out");
    assert_eq!(model.requests().len(), 3);
    let report = run(&["--budget-usd", "9"]).exits(0).says("unfinished").json();
    assert_eq!(model.requests().len(), 5);
    assert_eq!(
        (&report["comparison"]["only_first"], &report["comparison"]["p_value"]),
        (&json!(5), &json!(0.0625))
    );
    run(&["--budget-usd", "9"]).exits(0);
    assert_eq!(model.requests().len(), 10);
}
