//! Long runs and many runs, in a server that keeps part of them in memory.

use serde_json::{Value, json};

use super::server::{Gateway, path_of};
use crate::support::{Project, without_ids_and_times};

const PAYMENTS: &str = r#"
(define-tool pay :input ((n int)) :output int :command ("sh" "-c" "echo $0 >> paid; echo $0" "{n}"))
(define-agent clerk :input string
  (:tools pay)
  (:harness :max-turns 20 (:constrain :require-human-approval (pay))))
(define-workflow main ()
  (:harness (:constrain :require-human-approval (pay)))
  (let* ((first (map pay (range 8) :max 8 :concurrency 1))
         (together (map (lambda (n) (+ (pay (+ n 10)) (pay (+ n 20)))) first :max 8 :concurrency 3))
         (sum (foldl (lambda (n sum) (+ sum (pay (+ n 100)))) 0 together :max 8)))
    (list sum (clerk "Go."))))"#;

fn payments() -> Project {
    let project = Project::new(PAYMENTS);
    let calls = (0..6).map(|n| json!({"calls": [{"tool": "pay", "args": {"n": 500 + n}}, {"tool": "pay", "args": {"n": 600 + n}}]}));
    project.write("script.json", Value::from_iter(calls.chain([json!("Done.")])).to_string());
    project
}

/// The last question of each pause is answered, by the server or by a process of its own.
fn finish(project: &Project, is_by_the_server: impl Fn(usize) -> bool) -> Value {
    let gateway = Gateway::start(project, &["--script", "script.json"]);
    let mut trace = gateway.run("main", json!({}));
    let (path, id) = (path_of(&trace), trace["run_id"].as_str().unwrap().to_owned());
    for number in 0.. {
        let Some(question) = trace["pending"].as_array().unwrap().last() else { break };
        let question = question["id"].as_str().unwrap();
        if is_by_the_server(number) {
            gateway.post(&format!("{path}/approve"), json!({"id": question, "by": "Ada"})).is(200);
        } else {
            project.alc(&["approve", &id, "--id", question, "--by", "Ada", "-q"]);
        }
        trace = gateway.get(&path).is(200);
    }
    project.alc(&["replay", &id]).exits(0);
    without_ids_and_times(trace)
}

#[test]
fn a_run_goes_on_from_memory_as_it_does_from_its_journal() {
    let [cold, warm, mixed] = [(); 3].map(|()| payments());
    let expected = finish(&cold, |_| false);
    assert_eq!(expected["final_answer"], json!([1096, "Done."]));
    assert_eq!(cold.read("paid").lines().count(), 44);
    assert_eq!(finish(&warm, |_| true), expected);
    assert_eq!(finish(&mixed, |number| number % 3 > 0), expected);
    assert_eq!([warm.read("paid"), mixed.read("paid")], [cold.read("paid"), cold.read("paid")]);
}

#[test]
fn a_run_that_was_pruned_and_begun_again_is_not_taken_for_the_one_in_memory() {
    let project = payments();
    let gateway = Gateway::start(&project, &["--script", "script.json"]);
    let start =
        || gateway.ask("POST /v1/agents/main/run", &[("idempotency-key", "k")], &json!({})).is(200);
    let mut trace = start();
    let (path, id) = (path_of(&trace), trace["run_id"].as_str().unwrap().to_owned());
    for _ in 0..8 {
        trace = gateway
            .post(&format!("{path}/approve"), json!({"id": trace["pending"][0]["id"]}))
            .is(200);
    }
    project.alc(&["runs", "prune", &id]).exits(0);
    project
        .alc(&["run", "agent.al", "--entry", "main", "--run-id", &id, "--script", "script.json"])
        .exits(4);
    assert_eq!(gateway.get(&path).is(200)["usage"]["tool_calls"], 0);
}

#[test]
fn questions_that_wait_together_are_not_stored_again_at_each_answer() {
    let project = Project::new(
        r#"(define-workflow main () (length (map (lambda (n) (ask-human "?")) (range 60) :max 60 :concurrency 60)))"#,
    );
    let gateway = Gateway::start(&project, &[]);
    let trace = gateway.run("main", json!({}));
    for (done, question) in trace["pending"].as_array().unwrap().iter().enumerate() {
        let answer = json!({"id": question["id"], "answer": "yes"});
        let after = gateway.post(&format!("{}/approve", path_of(&trace)), answer).is(200);
        assert_eq!(after["pending"], json!(trace["pending"].as_array().unwrap()[done + 1..]));
    }
    let exported = project.alc(&["runs", "export", trace["run_id"].as_str().unwrap()]).stdout;
    assert_eq!(exported.matches("/branch#59/").count(), 3);
}

#[test]
fn a_search_finds_words_in_any_run_and_a_client_cannot_search_what_it_may_not_see() {
    let project = Project::new(
        r#"(define-workflow main ((text string))
             (if (= text "fail") (fail (string-append "secret-" (llm :prompt "Say." text))) "ok"))"#,
    );
    let long = format!("{} Needle", "hay ".repeat(10_000));
    let rows = ["a needle", &long, "fail"]
        .map(str::to_owned)
        .into_iter()
        .chain((0..1100).map(|n| n.to_string()));
    project.write(
        "in.jsonl",
        String::from_iter(rows.map(|text| json!({"text": text}).to_string() + "\n")),
    );
    project
        .alc(&[
            "batch",
            "agent.al",
            "--model",
            "mock",
            "--inputs",
            "in.jsonl",
            "--out",
            "out.jsonl",
        ])
        .exits(1);
    let gateway = Gateway::start(&project, &["--model", "mock"]);
    let found = |query: &str, token: &str| {
        let page = gateway
            .ask(&format!("GET /v1/runs?{query}"), &[("authorization", token)], &Value::Null)
            .is(200);
        assert_eq!(page["next_cursor"], Value::Null);
        page["runs"].clone()
    };
    let operator = &format!("Bearer {}", gateway.token.as_ref().unwrap());
    assert_eq!(found("q=NEEDLE", "").as_array().unwrap().len(), 2);
    assert_eq!(found("q=secret-", ""), json!([]));
    assert_eq!(found("q=secret-", operator), found("status=failed", operator));
    assert!(found("status=failed", operator).to_string().contains("secret-"));
    assert!(!found("status=failed", "").to_string().contains("secret-"));
}
