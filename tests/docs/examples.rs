use crate::support::loopback::{Server, openai};
use crate::support::{Project, repository};

fn path(folder: &str) -> String {
    repository().join(folder).display().to_string()
}

#[test]
fn every_example_compiles_without_a_warning() {
    Project::new("").alc(&["check", "--deny-warnings", &path("examples")]).exits(0);
}

#[test]
fn the_tests_of_the_examples_pass() {
    Project::new("").alc(&["test", &path("examples")]).exits(0);
}

#[test]
fn the_tests_of_the_standard_library_pass() {
    Project::new("").alc(&["test", &path("stdlib/tests")]).exits(0);
}

#[test]
fn the_examples_and_the_standard_library_are_formatted() {
    Project::new("").alc(&["fmt", "--check", &path("examples"), &path("stdlib")]).exits(0);
}

/// It reads every letter rightly, but for the last one's due date.
fn reader_of_invoices() -> Server {
    const ANSWERS: [(&str, &str); 4] = [
        (
            "INV-101,",
            r#"{"kind":"invoice","reference":"INV-101","issued":"2027-03-01","due":"2027-03-31","lines":[{"item":"teapot","count":2,"amount":39.80},{"item":"postage","count":1,"amount":4.90}],"total":44.70}"#,
        ),
        (
            "RE-2041",
            r#"{"kind":"invoice","reference":"RE-2041","issued":"2027-03-04","due":"2027-03-18","lines":[{"item":"Espressomaschine","count":1,"amount":1250.00}],"total":1250.00}"#,
        ),
        (
            "broken",
            r#"{"kind":"credit-note","refers-to":"INV-101","issued":"2027-03-09","total":19.90}"#,
        ),
        (
            "NY-88",
            r#"{"kind":"invoice","reference":"NY-88","issued":"2027-03-12","due":"2027-04-12","currency":"USD","lines":[{"item":"filter","count":3,"amount":0.30},{"item":"gasket","count":1,"amount":0.60}],"total":0.90}"#,
        ),
    ];
    Server::answering(|request| {
        let asked = request.json()["messages"].to_string();
        openai::text(ANSWERS.iter().find(|answer| asked.contains(answer.0)).unwrap().1)
    })
}

#[test]
fn the_batch_of_invoices_keeps_every_digit_when_it_is_started_again() {
    let (project, model) = (Project::new(""), reader_of_invoices());
    let [source, rows] =
        ["agent.al", "letters.csv"].map(|it| path(&format!("examples/invoices/{it}")));
    for _ in 0..2 {
        project
            .alc(&[
                "batch",
                &source,
                "--inputs",
                &rows,
                "--out",
                "out.jsonl",
                "--base-url",
                &model.url(),
            ])
            .exits(0);
        let out = project.read("out.jsonl");
        for owed in ["44.70", "1250.00", "-19.90", "0.90"] {
            assert!(out.contains(&format!(r#""owed":{owed},"#)), "{out}");
        }
    }
    assert_eq!(model.requests().len(), 4);
}

#[test]
fn the_eval_of_invoices_finds_a_wrong_date() {
    let (source, model) = (path("examples/invoices/agent.al"), reader_of_invoices());
    let report = Project::new("")
        .alc(&["eval", &source, "--json", "--base-url", &model.url()])
        .exits(0)
        .json();
    let results = report["programs"][0]["results"].as_array().unwrap();
    let verdicts = Vec::from_iter(results.iter().map(|result| &result["verdict"]));
    assert_eq!(verdicts, ["passed", "passed", "passed", "failed"]);
}
