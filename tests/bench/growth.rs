//! Ten times the work may cost fifteen times as much, and no more.

use serde_json::{Value, json};
use wait4::Wait4;

use crate::Report;
use crate::serving::megabytes;
use crate::serving::server::{Gateway, path_of};
use crate::support::Project;

pub(crate) const BENCHES: &[crate::Bench] = &[("growth", growth), ("large-request", large_request)];

fn linear(report: &mut Report, what: &str, small: usize, cost: impl Fn(usize) -> f64) {
    let [few, many] = [small, 10 * small].map(cost);
    let measured = format!("{:.0} ms of CPU, {:.1} times that for {small}", many * 1e3, many / few);
    report.target(&format!("{what}, {}", 10 * small), measured, "15 times", many <= 15.0 * few);
}

/// Its live threads' seconds of CPU. It needs Linux.
fn cpu(gateway: &Gateway) -> f64 {
    let threads = std::fs::read_dir(format!("/proc/{}/task", gateway.process.id())).unwrap();
    let nanos = |thread: std::fs::DirEntry| {
        let stats = std::fs::read_to_string(thread.path().join("schedstat")).ok()?;
        stats.split(' ').next()?.parse::<f64>().ok()
    };
    threads.flatten().filter_map(nanos).sum::<f64>() / 1e9
}

fn collected(n: usize) -> f64 {
    let project = Project::new(
        "(define-workflow main ((n int))
           (+ (length (foldl (lambda (i all) (put all (to-string i) i)) (cast dict (record)) (range n)))
              (length (foldl (lambda (i all) (append all (list i))) (list) (range n)))))",
    );
    let mut run = project.command(&["run", "agent.al", &n.to_string(), "--store", "memory", "-q"]);
    let ended = run.stdout(std::process::Stdio::null()).spawn().and_then(Wait4::wait4).unwrap();
    assert!(ended.status.success());
    (ended.rusage.utime + ended.rusage.stime).as_secs_f64()
}

/// An agent that calls `note` once in each of `turns` turns.
fn noting(turns: usize, harness: &str) -> Project {
    let project = Project::new(&format!(
        r#"(define-tool note :input ((i int)) :body (format "{{i}} {}"))
           (define-agent main (:tools note) (:harness :max-turns {} {harness}))"#,
        "n".repeat(400),
        turns + 1
    ));
    let turn = |i| json!({"tool": "note", "args": {"i": i}, "delay_ms": 2});
    project.write(
        "script.json",
        Value::from_iter((0..turns).map(turn).chain([json!("Done.")])).to_string(),
    );
    project
}

fn streamed(turns: usize) -> f64 {
    let project = noting(turns, "");
    let gateway = Gateway::start(&project, &["--script", "script.json"]);
    assert_eq!(gateway.stream("main", json!("Go.")).last().unwrap().name, "done");
    cpu(&gateway)
}

fn approving(n: usize, concurrency: usize) -> (Project, Gateway, Value) {
    let project = Project::new(&format!(
        r#"(define-tool pay :input ((i int)) :command ("true"))
           (define-workflow main () (:harness (:constrain :require-human-approval (pay)))
             (length (map pay (range {n}) :max {n} :concurrency {concurrency})))"#
    ));
    let gateway = Gateway::start(&project, &[]);
    let trace = gateway.run("main", json!({}));
    (project, gateway, trace)
}

fn approved_in_a_row(n: usize) -> f64 {
    let (_project, gateway, mut last) = approving(n, 1);
    let line = format!("POST {}/approve", path_of(&last));
    for _ in 0..n {
        let answer = json!({"id": last["pending"][0]["id"]});
        last =
            gateway.open(&line, &[("accept", "text/event-stream")], &answer).last().unwrap().data;
    }
    assert_eq!(last["final_answer"], n);
    cpu(&gateway)
}

/// No reply is waited for, since each would list all the questions that are left.
fn approved_together(n: usize) -> f64 {
    let (_project, gateway, trace) = approving(n, n);
    let line = format!("POST {}/approve", path_of(&trace));
    for question in trace["pending"].as_array().unwrap() {
        gateway.ask(&line, &[("prefer", "respond-async")], &json!({"id": question["id"]})).is(202);
    }
    assert_eq!(gateway.once(&path_of(&trace), "success")["final_answer"], n);
    cpu(&gateway)
}

fn growth(report: &mut Report) {
    linear(report, "items added to a list and a record", 20_000, collected);
    linear(report, "turns of a streamed run", 100, streamed);
    linear(report, "approvals in a row", 100, approved_in_a_row);
    linear(report, "approvals pending at once", 50, approved_together);
}

fn large_request(report: &mut Report) {
    let rows = format!("[{}{{\"a\":1}}]", "{\"a\":1},".repeat(999_999));
    let message = format!(r#"{{"messageId":"m","parts":[{{"data":{{"rows":{rows}}}}}]}}"#);
    let call = format!(
        r#"{{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{{"message":{message}}}}}"#
    );
    for (path, body) in
        [("/v1/agents/main/run", format!(r#"{{"inputs":{{"rows":{rows}}}}}"#)), ("/a2a/main", call)]
    {
        let project =
            Project::new("(define-workflow main ((rows (list (record (a int))))) (length rows))");
        let gateway = Gateway::start(&project, &[]);
        let reply = crate::serving::server::send(
            "POST",
            &format!("{}{path}", gateway.url),
            &[],
            body.as_bytes(),
        );
        assert!(reply.whole().text.contains(":1000000"));
        let peak = megabytes(&gateway.process, "VmHWM");
        report.target(
            &format!("a million records to {path}"),
            format!("{peak:.0} MB"),
            "under 400 MB",
            peak < 400.0,
        );
    }
}
