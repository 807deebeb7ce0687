//! What a prefix that never moves is worth, by llama.cpp's own counts and a relay's stopwatch.

#[path = "../real_model/server.rs"]
pub(crate) mod server;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;

use crate::Report;
use crate::support::Project;
use crate::support::loopback::{Response, Server};

pub(crate) const BENCHES: &[crate::Bench] = &[("cache", cache)];

const TURNS: usize = 20;

const DUTIES: [&str; 5] = [
    "Count what is on the shelf before you trust its label, since labels are often a week old.",
    "Note any box that is wet, torn or open, and do not count what is inside it as stock.",
    "Treat a shelf with fewer than five boxes as low, and one with none as an urgent order.",
    "Never move a box from one shelf to another, even when it is plainly in the wrong place.",
    "Write each figure as a whole number, and leave out units, guesses and remarks.",
];

/// It reads a shelf each turn, until its turns run out. A small model would answer early, so a
/// grammar leaves it only the call.
fn agent() -> String {
    let aisles = ["paint", "timber", "tools", "garden", "lighting", "plumbing"];
    let rules = aisles.map(|aisle| format!("In the {aisle} aisle: {}", DUTIES.join(" "))).join(" ");
    let call = Value::from(r#"{"action": "next-shelf", "input": {}}"#);
    let grammar = Value::from(format!("root ::= {call}"));
    format!(
        r#"(define-tool next-shelf :description "Counts the next shelf." :input () :output string
             :effect read :command ("sh" "-c" "echo >> seen; echo Shelf $(wc -l < seen) is full."))
           (define-agent stocktaker
             (:model :provider "openai" :name "local" :temperature 0 :max-tokens 40
                     :tool-protocol text :system-prompt "You take stock of a warehouse. {rules}"
                     :extra-body (record (response_format null) (grammar {grammar})))
             (:tools next-shelf)
             (:context :status-bar (:step-count #t :cost #t))
             (:harness :max-turns {TURNS}))"#
    )
}

#[derive(Default)]
struct Totals {
    requests: usize,
    first_prompt_tokens: u64,
    prompt_tokens: u64,
    cached_tokens: u64,
    to_first_token: Duration,
}

impl Totals {
    fn cached_percent(&self) -> f64 {
        100.0 * self.cached_tokens as f64 / self.prompt_tokens as f64
    }

    fn mean_wait(&self) -> Duration {
        self.to_first_token / self.requests as u32
    }
}

fn relay(body: &Value, totals: &mut Totals) -> Response {
    let (url, body) = (server::url(), body.to_string());
    let (host, base) = url.trim_start_matches("http://").split_once('/').unwrap();
    let (mut stream, start) = (TcpStream::connect(host).unwrap(), Instant::now());
    let head =
        format!("POST /{base}/chat/completions HTTP/1.1\r\nhost: {host}\r\nconnection: close");
    write!(stream, "{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();

    let (mut events, mut first_token) = (Vec::new(), None);
    // The server never splits an event between chunks, so their framing is lines of its own.
    for line in BufReader::new(stream).lines().map(Result::unwrap) {
        let Some(Ok(event)) = line.strip_prefix("data: ").map(serde_json::from_str::<Value>) else {
            continue;
        };
        if event["choices"][0]["delta"]["content"].as_str().is_some_and(|text| !text.is_empty()) {
            first_token.get_or_insert(start.elapsed());
        }
        let usage = &event["usage"];
        totals.prompt_tokens += usage["prompt_tokens"].as_u64().unwrap_or(0);
        totals.cached_tokens +=
            usage["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0);
        events.push(event);
    }
    totals.to_first_token += first_token.expect("the server sent no token");
    if totals.requests == 0 {
        totals.first_prompt_tokens = totals.prompt_tokens;
    }
    totals.requests += 1;
    Response::events(events)
}

/// No program with a clock in its system prompt compiles, so the relay puts it there.
fn measure(with_clock: bool) -> Totals {
    let totals = Arc::new(Mutex::new(Totals::default()));
    let shared = totals.clone();
    let relay = Server::answering(move |request| {
        let mut body = request.json();
        if with_clock && let Value::String(system) = &mut body["messages"][0]["content"] {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis();
            system.insert_str(0, &format!("Time: {now}\n"));
        }
        relay(&body, &mut shared.lock().unwrap())
    });
    let args = ["run", "agent.al", "--base-url", &relay.url(), "Count every shelf."];
    Project::new(&agent()).alc(&args).says("ERR_MAX_TURNS");
    assert!(relay.requests().iter().all(|request| request.body.contains("<status>")));
    let totals = std::mem::take(&mut *totals.lock().unwrap());
    assert_eq!(totals.requests, TURNS);
    totals
}

fn cache(report: &mut Report) {
    server::url();
    // The clocked agent goes first, so that the other starts from a cold cache.
    let (clocked, steady) = (measure(true), measure(false));
    report.figure("tokens in the first prompt", steady.first_prompt_tokens);
    let share = |it: &Totals| format!("{:.1}% of {}", it.cached_percent(), it.prompt_tokens);
    let what = format!("prompt tokens from the cache, over {TURNS} turns");
    report.target(&what, share(&steady), "at least 90%", steady.cached_percent() >= 90.0);
    report.figure("the same, with a clock at the head of the prompt", share(&clocked));
    let (with, without) = (clocked.mean_wait(), steady.mean_wait());
    let waits = format!("{without:.2?}, and {with:.2?} with the clock");
    report.target("mean time to the first token", waits, "at most half", without * 2 <= with);
}
