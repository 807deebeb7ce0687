//! Which runs an evaluation takes over, and which models it uses.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::*;
use crate::support::loopback::{Response, Server, openai};

fn judged() -> Project {
    let project = Project::new(
        r#"(define-agent a (:model :provider "openai" :name "own"))
           (define-eval e :dataset "cases.tsv" :run a :threshold 0.5
             :score (:rubric "It is kind." :model "openai/judge"))"#,
    );
    project.write("cases.tsv", "input\nHello, you\nBye, then\n");
    project
}

/// The judge is out of service while the flag is set.
fn models(is_down: Arc<AtomicBool>) -> Server {
    Server::answering(move |request| match request.json()["model"].as_str().unwrap() {
        "judge" if is_down.load(Ordering::SeqCst) => Response::error(401, "auth", "no such key"),
        "judge" => openai::text(r#"{"reason": "It is.", "pass": true}"#),
        other => openai::text(other),
    })
}

fn calls_of(server: &Server, model: &str) -> usize {
    server.requests().iter().filter(|request| request.json()["model"] == model).count()
}

#[test]
fn an_open_evaluation_has_no_verdict_and_goes_on_however_its_path_is_spelt() {
    let is_down = Arc::new(AtomicBool::new(true));
    let server = models(is_down.clone());
    let (project, url) = (judged(), server.url());
    assert_eq!(eval(&project, &["--base-url", &url]).exits(4).says("no such key").stdout, "");
    is_down.store(false, Ordering::SeqCst);
    let whole = project.path("./agent.al");
    project.alc(&["eval", whole.to_str().unwrap(), "--base-url", &url]).exits(0);
    assert_eq!(calls_of(&server, "own"), 2);

    project.write("cases.tsv", project.read("cases.tsv") + "One more\n");
    eval(&project, &["--base-url", &url]).exits(0);
    assert_eq!(calls_of(&server, "own"), 5);
}

#[test]
fn each_side_and_the_judge_keep_their_own_model_and_the_report_names_them() {
    let server = models(Arc::default());
    let (project, url) = (judged(), server.url());
    for (flags, other) in
        [(["--against", "agent.al"], "own"), (["--against-model", "openai/old"], "old")]
    {
        let flags = [&flags[..], &["--model", "openai/new", "--base-url", &url]].concat();
        let report = eval(&project, &flags).exits(0).json();
        assert_eq!(report["judges"], json!(["openai/judge"]));
        for (side, model) in report["programs"].as_array().unwrap().iter().zip(["new", other]) {
            assert_eq!(side["models"], json!([format!("openai/{model}")]));
            assert_eq!(side["results"][0]["answer"], model);
        }
    }
}
