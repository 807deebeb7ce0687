//! Crashes, the journal's size and speed, and a large batch.

#[path = "../journal/halved_batch.rs"]
mod halved_batch;
#[path = "../journal/killing.rs"]
mod killing;

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::Report;
use crate::support::redis_server::RedisServer;
use crate::support::{Output, Project};

pub(crate) const BENCHES: &[crate::Bench] = &[
    ("kills-sqlite", kills_on_sqlite),
    ("kills-redis", kills_on_redis),
    ("journal", long_runs),
    ("batch", batch),
];

const KILLS: usize = 1000;

fn kills(report: &mut Report, store: &str, lanes: u64) {
    let tally = killing::kill_at_random(store, KILLS, lanes);
    let [kills, runs, unknown, lost, doubled] =
        [tally.kills, tally.runs, tally.unknown_outcomes, tally.lost, tally.doubled]
            .map(|count| count.into_inner());
    report.target("processes ended by kill -9", kills, &KILLS.to_string(), kills == KILLS);
    report.figure("runs, of 7 side effects each, one of which meets a 5xx", runs);
    report.target("side effects caught in flight", unknown, "some", unknown > 0);
    report.target("runs lost", lost, "0", lost == 0);
    report.target("side effects doubled", doubled, "0", doubled == 0);
}

fn kills_on_sqlite(report: &mut Report) {
    let folder = Project::new("");
    kills(report, folder.path("store").to_str().unwrap(), 2);
}

/// A lane is idle while a dead holder's lease runs out, so there are more of them.
fn kills_on_redis(report: &mut Report) {
    let redis = RedisServer::start();
    kills(report, &format!("{}?lease=150ms&timeout=1min", redis.url()), 4);
}

const RUN: [&str; 8] = ["run", "agent.al", "--script", "script.json", "--run-id", "r", "-q", "go"];

/// A run of `turns` turns that each write a file, and then one that waits for approval.
fn long_run(turns: usize) -> Project {
    let project = Project::new(
        r#"(define-tool finish :command ("true"))
           (define-agent scribe
             (:model :provider "mock" :max-history-tokens 900000 :context-window 1000000)
             (:tools (import-builtin write-file) finish)
             (:harness :max-turns 2000
               (:constrain :workspace-root "." :require-human-approval (finish))))"#,
    );
    let write = |turn| {
        let args = json!({"path": format!("{turn:04}.txt"), "content": "A line of notes."});
        json!({"text": "I will note this down.", "tool": "write-file", "args": args})
    };
    let script: Vec<_> = (0..turns).map(write).chain([json!({"tool": "finish"})]).collect();
    project.write("script.json", json!(script).to_string());
    project
}

/// The records, less the first, which holds the script.
fn journal_bytes(project: &Project) -> usize {
    let export = project.alc(&["runs", "export", "r"]).exits(0).json();
    export["records"].as_array().unwrap()[1..].iter().map(|record| record.to_string().len()).sum()
}

/// The calls that sync the store's files, if `strace` is there to count them.
fn syncs(turns: usize) -> Option<usize> {
    let project = long_run(turns);
    let mut strace = Command::new("strace");
    strace.args(["-f", "-y", "-e", "trace=fsync,fdatasync", "-o", "syncs"]);
    strace.arg(env!("CARGO_BIN_EXE_alc")).args(RUN).args(["--store", ".alc"]);
    let output = Output::from(strace.current_dir(project.path("")).output().ok()?);
    (output.code == Some(4)).then(|| project.read("syncs").matches("journal.db").count())
}

fn long_runs(report: &mut Report) {
    let [short, long] = [100, 1000].map(long_run);
    let [small, large] = [&short, &long].map(|project| {
        project.alc(&RUN).exits(4);
        journal_bytes(project)
    });
    report.figure("journal of 100 turns", format_args!("{small} bytes"));
    let growth = large as f64 / small as f64;
    let measured = format_args!("{large} bytes, {growth:.2} times as much");
    report.target("journal of 1,000 turns", measured, "at most 10.5 times", growth <= 10.5);

    let resume = |_| {
        let began = Instant::now();
        long.alc(&["resume", "r", "-q"]).exits(4);
        began.elapsed()
    };
    let median = crate::median((0..11).map(resume));
    let what = "alc resume after 1,000 turns, start to exit, median of 11";
    report.target(what, format_args!("{median:.1?}"), "under 100 ms", median.as_millis() < 100);

    let what = "syncs of the store for a turn with a side effect";
    match syncs(100).zip(syncs(1000)) {
        Some((few, many)) => {
            let each = (many - few) as f64 / 900.0;
            let is_met = (1.0..=3.0).contains(&each);
            report.target(what, format_args!("{each:.2}"), "at most 3", is_met);
        }
        None => report.target(what, "not measured, for want of strace", "at most 3", false),
    }
}

fn batch(report: &mut Report) {
    let (rows, rpm) = (5000, 4000);
    let halved = halved_batch::run(rows, rpm);
    report.figure("rows in the output at the kill", halved.rows_at_the_kill);
    report.target("each of 5,000 rows is there once", halved.is_exact, "true", halved.is_exact);
    let (again, width) = (halved.arrivals.len() - rows, halved_batch::CONCURRENCY);
    let target = format!("at most the {width} in flight");
    report.target("requests sent again", again, &target, again <= width);
    let arrivals = &halved.arrivals;
    let in_a_minute = |(first, at): (usize, &Duration)| {
        arrivals.partition_point(|later| *later < *at + Duration::from_secs(60)) - first
    };
    let most = arrivals.iter().enumerate().map(in_a_minute).max().unwrap();
    let what = "most requests in any minute, at the server";
    report.target(what, most, &format!("at most {rpm}"), most <= rpm);
}
