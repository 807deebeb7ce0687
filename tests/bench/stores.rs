//! A store with many runs in it, and with many at work.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::Report;
use crate::serving::server::Gateway;
use crate::support::redis_server::RedisServer;
use crate::support::{Output, Project};

pub(crate) const BENCHES: &[crate::Bench] =
    &[("list-sqlite", list_on_sqlite), ("list-redis", list_on_redis), ("syncs", syncs)];

const RUNS: usize = if cfg!(debug_assertions) { 2000 } else { 100_000 };

fn with_rows(source: &str, rows: usize) -> Project {
    let project = Project::new(source);
    let row = |n| {
        json!(format!("Order {n}! has not come, and I want to know where it is.")).to_string()
            + "\n"
    };
    project.write("rows.jsonl", String::from_iter((0..rows).map(row)));
    project
}

const BATCH: [&str; 8] =
    ["batch", "agent.al", "--inputs", "rows.jsonl", "--out", "out.jsonl", "--concurrency", "64"];

fn list(report: &mut Report, store: &str) {
    let source = r#"(define-workflow main ((text string))
        (if (contains? text "000!") (fail "lost") (string-upcase text)))"#;
    let project = with_rows(source, RUNS);
    project.alc(&[&BATCH[..], &["--store", store]].concat()).exits(1);
    let gateway = Gateway::start(&project, &["--store", store]);
    let cursor = gateway.get("/v1/runs?limit=200").is(200)["next_cursor"].take();
    let time = |query: &str, found: usize| {
        crate::median((0..21).map(|_| {
            let began = Instant::now();
            let reply = gateway.get(&format!("/v1/runs?{query}"));
            let took = began.elapsed();
            assert_eq!(reply.is(200)["runs"].as_array().unwrap().len(), found, "{query}");
            took
        }))
    };
    let later = format!("cursor={}", cursor.as_str().unwrap());
    let failed = ("agent=main&status=failed", 50.min(RUNS / 1000 - 1));
    for (what, (query, found)) in
        [("first", ("", 50)), ("later", (&later, 50)), ("filtered", failed)]
    {
        let took = time(query, found);
        let what = format!("a {what} page of {RUNS} runs, median of 21");
        report.target(
            &what,
            format_args!("{took:.1?}"),
            "under 10 ms",
            took < Duration::from_millis(10),
        );
    }
    report.figure(
        "a search of them all, for one of the oldest",
        format_args!("{:.0?}", time("q=1007!+order", RUNS.div_ceil(10_000))),
    );
    let slowest = std::thread::scope(|scope| {
        let searches = [(); 32].map(|()| scope.spawn(|| gateway.get("/v1/runs?q=nowhere").is(200)));
        let mut slowest = Duration::ZERO;
        while !searches.iter().all(|search| search.is_finished()) {
            let began = Instant::now();
            assert_eq!(gateway.run("main", json!({"text": "x"}))["status"], "success");
            slowest = slowest.max(began.elapsed());
        }
        slowest
    });
    report.figure("the slowest new run beside 32 searches", format_args!("{slowest:.0?}"));
}

fn list_on_sqlite(report: &mut Report) {
    list(report, ".alc");
}

fn list_on_redis(report: &mut Report) {
    let redis = RedisServer::start();
    list(report, &redis.url());
}

fn syncs(report: &mut Report) {
    let project = with_rows("(define-agent main :input string)", 500);
    let mut strace = Command::new("strace");
    strace.args(["-f", "--seccomp-bpf", "-e", "trace=fsync,fdatasync", "-o", "syncs"]);
    strace.arg(env!("CARGO_BIN_EXE_alc")).args(BATCH).args(["--model", "mock"]);
    Output::of(strace.current_dir(project.path(""))).exits(0);
    let syncs = project.read("syncs").matches("sync(").count();
    report.target(
        "syncs for 500 rows of one model call, 64 at a time",
        syncs,
        "at most 250",
        (1..=250).contains(&syncs),
    );
}
