//! A batch that is killed halfway and started again. The bench uses this too.

use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::loopback::{Server, openai};
use crate::support::{Output, Project};

pub(crate) const CONCURRENCY: usize = 8;

pub(crate) struct Halved {
    /// Every row is in the output once, in order, with its own answer.
    pub(crate) is_exact: bool,
    pub(crate) rows_at_the_kill: usize,
    /// When the server got each request, from just before the first start, in order.
    pub(crate) arrivals: Vec<Duration>,
}

pub(crate) fn run(rows: usize, rpm: usize) -> Halved {
    let (tell, halfway) = mpsc::channel();
    let (seen, gate) = (AtomicUsize::new(0), Arc::new(Mutex::new(())));
    let closed = gate.lock().unwrap();
    let waits_at = gate.clone();
    let server = Server::answering(move |request| {
        // The second half waits for the kill, so the batch cannot finish first.
        if seen.fetch_add(1, Ordering::SeqCst) >= rows / 2 {
            tell.send(()).ok();
            drop(waits_at.lock());
        }
        let messages = request.json()["messages"].take();
        let row = messages.as_array().unwrap().last().unwrap()["content"].as_str().unwrap();
        openai::text(&format!("{row} done"))
    });
    let project = Project::new("(define-agent worker :input ((text string)))");
    project.write("rows.jsonl", (1..=rows).map(|n| format!("\"row {n}\"\n")).collect::<String>());
    let line = format!(
        "batch agent.al --inputs rows.jsonl --out out.jsonl --model openai/gpt-4o \
         --base-url {} --rpm {rpm} --concurrency {CONCURRENCY}",
        server.url()
    );
    let mut command = project.command(&line.split(' ').collect::<Vec<_>>());
    let began = Instant::now();
    let mut first = command.stderr(Stdio::null()).spawn().unwrap();
    let came = halfway.recv_timeout(Duration::from_secs(600));
    first.kill().unwrap();
    first.wait().unwrap();
    came.unwrap();
    drop(closed);
    let rows_at_the_kill = project.read("out.jsonl").lines().count();
    Output::of(command.stderr(Stdio::piped())).exits(0);

    let out = project.read("out.jsonl");
    let answers = out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let answers = answers.map(|line| line["final_answer"].clone());
    let mut arrivals: Vec<_> = server.requests().iter().map(|it| it.at - began).collect();
    arrivals.sort();
    let is_exact = answers.eq((1..=rows).map(|n| Value::from(format!("row {n} done"))));
    Halved { is_exact, rows_at_the_kill, arrivals }
}
