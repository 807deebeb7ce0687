//! A typed answer, as a value while it streams.

use serde_json::{Value, json};

use super::puppet::Puppet;
use super::server::{Gateway, Streaming};
use crate::support::Project;

const NOTE: &str = "(record (title string) (total decimal))";

fn serving(output: &str, more: &str, main: &str, flags: &[&str]) -> (Project, Puppet, Gateway) {
    let project = Project::new(&format!(
        r#"(define-agent writer :output {output} (:model :provider "openai" :name "gpt-4o") {more})
           (define-workflow main ((text string)) {main})"#
    ));
    let model = Puppet::new();
    let gateway = super::serve(&project, &model, flags);
    (project, model, gateway)
}

fn as_client(gateway: &Gateway) -> Streaming {
    let headers = [("authorization", "Bearer none"), ("accept", "text/event-stream")];
    gateway.open("POST /v1/agents/main/run", &headers, &json!({"inputs": {"text": "Hi"}}))
}

#[test]
fn partial_values_arrive_while_the_model_writes_and_the_last_is_the_answer() {
    let (_project, model, gateway) = serving(NOTE, "", "(writer text)", &[]);
    let mut stream = as_client(&gateway);
    stream.hears("start");
    let mut call = model.call();
    call.say(r#"{"title": "Tea"#);
    assert_eq!(stream.hears("partial")["value"], json!({"title": "Tea"}));
    call.say(r#"pots", "total": 19"#);
    assert_eq!(stream.hears("partial")["value"], json!({"title": "Teapots"}));
    call.answer(".5}");
    let rest = Vec::from_iter(stream);
    let last = rest.iter().rfind(|event| event.name == "partial").unwrap();
    assert_eq!(last.data["value"], json!({"title": "Teapots", "total": 19.5}));
    assert_eq!(last.data["value"], rest.last().unwrap().data["final_answer"]);
}

#[test]
fn a_client_gets_no_partial_value_of_an_answer_that_could_be_turned_down() {
    let tested = format!(r#"(where {NOTE} (lambda (it) (> (get it total) 0)) "too low")"#);
    let plain = "(writer text)";
    let cases: [(&str, &str, &str, &[&str]); 5] = [
        (NOTE, "", "(guard (writer text) :check (lambda (it) (> (get it total) 0)))", &[]),
        (NOTE, "", "(with-hooks (:before-answer (lambda (it) it)) (writer text))", &[]),
        (NOTE, "(:harness (:verify :check (lambda (it) (> (get it total) 0))))", plain, &[]),
        (&tested, "", plain, &[]),
        (NOTE, "", plain, &["--no-drafts"]),
    ];
    for (output, more, main, flags) in cases {
        let (_project, model, gateway) = serving(output, more, main, flags);
        let mut stream = as_client(&gateway);
        stream.hears("start");
        let mut call = model.call();
        call.say(r#"{"title": "Tea"#);
        call.answer(r#"pots", "total": 2}"#);
        let (names, data): (Vec<String>, Vec<Value>) = stream.map(|it| (it.name, it.data)).unzip();
        assert_eq!(data.last().unwrap()["final_answer"]["total"], 2, "{data:?}");
        assert!(!names.iter().any(|name| name == "partial"), "{output} {more} {main} {flags:?}");
    }
}
