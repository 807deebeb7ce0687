//! The gateway under load: streaming runs, paused runs, and its start.

#[allow(dead_code, reason = "the tests use the rest of it")]
#[path = "../serving/server.rs"]
pub(crate) mod server;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::Report;
use crate::support::Project;
use crate::support::loopback::{Server, openai};
use server::Gateway;

pub(crate) const BENCHES: &[crate::Bench] =
    &[("serve-streams", streams), ("serve-paused", paused), ("serve-start", start_up)];

const SHOP: &str = include_str!("../serving/shop.al");

/// A debug build checks the bench itself, at a tenth of the size.
fn sized(count: usize) -> usize {
    if cfg!(debug_assertions) { count / 10 } else { count }
}

/// In millions of bytes: `RssAnon` is the heap and the stacks, and `VmHWM` the peak of all. It needs
/// Linux.
pub(crate) fn megabytes(process: &std::process::Child, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
}

pub(crate) fn allow_many_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let maximum = getrlimit(Resource::Nofile).maximum;
        setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).unwrap();
    }
}

/// The model holds every call until all have come, so they are all in flight at once, and then
/// takes its second.
fn streams(report: &mut Report) {
    allow_many_files();
    let runs = sized(1000);
    let arrived = Arc::new((Mutex::new(0), Condvar::new()));
    let most_in_flight = Arc::new(AtomicUsize::new(0));
    let at_first_answer = most_in_flight.clone();
    let model = Server::answering(move |_| {
        let mut count = arrived.0.lock().unwrap();
        *count += 1;
        if *count == runs {
            arrived.1.notify_all();
        }
        let patience = Duration::from_secs(60);
        let seen = *arrived.1.wait_timeout_while(count, patience, |count| *count < runs).unwrap().0;
        let _ = at_first_answer.compare_exchange(0, seen, SeqCst, SeqCst);
        std::thread::sleep(Duration::from_secs(1));
        let words = (0..100).map(|_| openai::delta(json!({"content": "word "})));
        openai::reply(words, "stop").in_chunks_of(1024)
    });
    let project = Project::new(SHOP);
    let gateway = Gateway::start(&project, &["--base-url", &model.url()]);
    let is_sound = || {
        let events = Vec::from_iter(gateway.stream("chat", json!("Tell me about teapots.")));
        let draft = String::from_iter(events.iter().filter_map(|e| e.data["text"].as_str()));
        let done = events.last().filter(|last| last.name == "done");
        draft == "word ".repeat(100) && done.is_some_and(|done| done.data["usage"]["retries"] == 0)
    };
    let began = Instant::now();
    let errors = std::thread::scope(|scope| {
        let clients = Vec::from_iter((0..runs).map(|_| scope.spawn(is_sound)));
        clients.into_iter().filter_map(|client| client.join().ok()).filter(|sound| *sound).count()
    })
    .abs_diff(runs);
    let (at_once, peak) = (most_in_flight.load(SeqCst), megabytes(&gateway.process, "VmHWM"));
    report.target("streaming runs at once", at_once, &runs.to_string(), at_once == runs);
    report.target("errors and retries", errors, "0", errors == 0);
    report.target("peak memory", format!("{peak:.0} MB"), "under 200 MB", peak < 200.0);
    report.figure("all done in", format!("{:.1?}", began.elapsed()));
}

/// The first runs fill SQLite's cache and the allocator's pools, which do not grow with the rest.
fn paused(report: &mut Report) {
    let (warm_up, runs) = (sized(2000), sized(10_000));
    let project = Project::new(SHOP);
    project.write("script.json", r#"[{"tool": "pay", "args": {"order": "A-1", "amount": 70}}]"#);
    let gateway = Gateway::start(&project, &["--script", "script.json"]);
    let pause = |count: usize| {
        let one = |_| {
            let trace = gateway.run("clerk", json!({"order": "A-1", "complaint": "It broke."}));
            assert_eq!(trace["status"], "human_required");
        };
        std::thread::scope(|scope| {
            (0..4).for_each(|_| drop(scope.spawn(|| (0..count / 4).for_each(one))));
        });
        megabytes(&gateway.process, "RssAnon")
    };
    let (before, began) = (pause(warm_up), Instant::now());
    let (grown, rate) = (pause(runs) - before, runs as f64 / began.elapsed().as_secs_f64());
    report.figure(&format!("heap with {warm_up} paused runs"), format!("{before:.1} MB"));
    let what = format!("growth with {runs} more");
    report.target(&what, format!("{grown:.1} MB"), "none: under 2 MB of noise", grown < 2.0);
    report.figure("runs paused a second", format!("{rate:.0}"));
    drop(gateway);
    report_start(report, &format!("start-up over {} paused runs", warm_up + runs), &project);
}

fn start_up(report: &mut Report) {
    report_start(report, "start-up", &Project::new(SHOP));
}

/// From starting the process, which compiles the source, to its first reply. The median of 21.
fn report_start(report: &mut Report, what: &str, project: &Project) {
    let once = |_| {
        let began = Instant::now();
        let gateway = Gateway::start(project, &["--model", "mock"]);
        let mut stream = TcpStream::connect(&gateway.url["http://".len()..]).unwrap();
        stream.write_all(b"GET /health HTTP/1.0\r\nhost: localhost\r\n\r\n").unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        assert!(reply.contains(r#""status":"ok""#), "{reply}");
        began.elapsed()
    };
    let median = crate::median((0..21).map(once));
    report.target(what, format!("{median:.1?}"), "under 50 ms", median < Duration::from_millis(50));
}
