//! The examples on SmolLM2-1.7B: how many typed answers can be used at the first try.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::Report;
use crate::cache::server;
use crate::support::loopback::{Response, Server};
use crate::support::{Project, repository};

pub(crate) const BENCHES: &[crate::Bench] = &[("examples", examples)];

/// An example, the folder in it to work in, and inputs.
const JOBS: [(&str, &str, &[&str]); 2] = [
    (
        "triage",
        "help",
        &[
            "I pressed Sync on my phone, and every note from this week is gone.",
            "Can a guest edit a notebook that I share?",
            "My invoice for March shows two seats, and we have one.",
            "URGENT!!! Cheap watches, click here",
            "The app closes each time that I paste a table.",
            "Please change the card on our account.",
        ],
    ),
    ("map-reduce", "../triage/help", &["Which formats can I export?", "Who can see my notes?"]),
];

#[derive(Default)]
struct Tally {
    plain: usize,
    repaired: usize,
    unread: usize,
    runs: usize,
    successes: usize,
}

impl Tally {
    /// Counts the first answer of each agent in a journal, unless its type takes any text.
    fn add(&mut self, records: &[Value]) {
        let mut firsts = BTreeMap::new();
        for record in records.iter().filter(|record| record["event"]["judged"].is_object()) {
            let turn = record["path"].as_str().unwrap();
            let agent = turn.rsplit_once('/').unwrap().0;
            firsts.entry(agent).or_insert((turn, &record["event"]["judged"]));
        }
        for (turn, verdict) in firsts.into_values() {
            let any = |holds: &dyn Fn(&Value) -> bool| {
                let is_here =
                    |it: &&Value| it["path"].as_str().is_some_and(|it| it.starts_with(turn));
                records.iter().filter(is_here).any(|record| holds(&record["event"]))
            };
            let is_text = verdict["Ok"].is_string()
                && any(&|event| event["replied"]["reply"]["text"] == verdict["Ok"]);
            match (verdict.get("Ok"), any(&|event| event["emitted"]["kind"] == "repaired")) {
                (None, _) => self.unread += 1,
                (_, true) => self.repaired += 1,
                _ => self.plain += usize::from(!is_text),
            }
        }
    }
}

/// With `is_held`, the server holds each reply to its schema, as llama.cpp can and many cannot.
fn measure(is_held: bool) -> Tally {
    let relay = Server::answering(move |request| {
        let mut body = request.json();
        body["temperature"] = 0.into();
        body["max_tokens"] = 150.into();
        if !is_held {
            body.as_object_mut().unwrap().remove("response_format");
        }
        let url = format!("{}/chat/completions", server::at(server::CALLING));
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        let mut reply = agent.post(url).send(body.to_string()).unwrap();
        Response::raw(200, "text/event-stream", reply.body_mut().read_to_vec().unwrap())
    });
    let (project, mut tally) = (Project::new(""), Tally::default());
    for (example, workspace, inputs) in JOBS {
        let folder = repository().join("examples").join(example);
        let [program, workspace] = ["agent.al", workspace].map(|name| folder.join(name));
        for input in inputs {
            let mut run = project.command(&["run", "--json", "--model", "openai/local"]);
            run.args(["--base-url", &relay.url(), "--workspace"]).arg(&workspace);
            let trace = crate::support::Output::of(run.arg(&program).arg(input)).json();
            let journal =
                project.alc(&["runs", "export", trace["run_id"].as_str().unwrap()]).json();
            tally.add(journal["records"].as_array().unwrap());
            tally.runs += 1;
            tally.successes += usize::from(trace["status"] == "success");
        }
    }
    tally
}

fn examples(report: &mut Report) {
    for (way, is_held) in [("held to the schema", true), ("left to itself", false)] {
        let Tally { plain, repaired, unread, runs, successes } = measure(is_held);
        let (with, all) = (plain + repaired, plain + repaired + unread);
        report.figure(
            &format!("typed answers at the first try, {way}"),
            format!("{with} of {all} with the reader, {plain} without; {successes} of {runs} runs succeeded"),
        );
    }
}
