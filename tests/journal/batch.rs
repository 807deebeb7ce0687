//! `alc batch`.

use std::time::Duration;

use serde_json::{Value, json};

use super::halved_batch::{self, CONCURRENCY};
use super::till::{alc, ctrl_c, ended, kill, ledger, spawn, till, wait_until, wait_until_held};
use crate::support::Project;
use crate::support::loopback::{Server, openai};

const BATCH: &str = "batch agent.al --inputs rows.jsonl --out out.jsonl";

fn payroll(rows: &str) -> Project {
    let project = till(
        r#"(define-workflow main ((to string))
             (:harness (:constrain :allow (hold) :require-human-approval ((pay :when (= to "boss")))))
             (when (= to "nobody") (fail "no such payee"))
             (when (= to "slow") (hold))
             (pay to))"#,
    );
    project.write("rows.jsonl", rows);
    project
}

fn column(project: &Project, pointer: &str) -> Value {
    let line = |text| serde_json::from_str::<Value>(text).unwrap().pointer(pointer).cloned();
    let out = project.read("out.jsonl");
    out.lines().map(|text| line(text).unwrap_or_default()).collect()
}

#[test]
fn a_batch_killed_halfway_gives_each_row_once_and_keeps_its_rate() {
    let (rows, rpm) = (40, 1200);
    let halved = halved_batch::run(rows, rpm);
    assert!(halved.is_exact && halved.rows_at_the_kill < rows);
    assert!(halved.arrivals.len() <= rows + CONCURRENCY);
    for (arrival, before) in halved.arrivals.iter().zip(0..) {
        assert!(*arrival >= Duration::from_secs(60) * before / rpm as u32, "{:?}", halved.arrivals);
    }
}

#[test]
fn a_row_that_fails_or_is_not_valid_is_a_row_of_the_output() {
    let project =
        payroll("\u{feff}{\"to\": \"a\"}\r\n\r\n{oops\r\n{\"to\": 7}\r\n\"nobody\"\r\n\"李\"");
    for _ in 0..2 {
        alc(&project, BATCH).exits(1).says("5 rows: 2 succeeded, 3 failed");
        assert_eq!(column(&project, "/line"), json!([1, 3, 4, 5, 6]));
        let codes = json!([null, "ERR_INVALID_INPUT", "ERR_INVALID_INPUT", "ERR_FAILED", null]);
        assert_eq!(column(&project, "/error/code"), codes);
        assert_eq!(ledger(&project).len(), 2);
    }
}

#[test]
fn a_line_that_is_not_utf_8_fails_alone() {
    let project = payroll("");
    project.write("rows.jsonl", b"\"a\"\n\"caf\xe9\"\n");
    alc(&project, BATCH).exits(1);
    assert_eq!(column(&project, "/error/code"), json!([null, "ERR_INVALID_INPUT"]));
}

#[test]
fn moving_or_adding_rows_or_cutting_the_output_short_repeats_no_run() {
    let project = payroll("\"a\"\n\"b\"\n");
    alc(&project, BATCH).exits(0);
    project.write("rows.jsonl", "\"b\"\n\"c\"\n\"a\"\n\"a\"\n");
    let whole = project.read("out.jsonl");
    for out in [&whole[..whole.len() - 20], ""] {
        project.write("out.jsonl", out);
        alc(&project, BATCH).exits(0);
        assert_eq!(
            column(&project, "/final_answer"),
            json!(["paid b", "paid c", "paid a", "paid a"])
        );
        assert_eq!(ledger(&project).len(), 4);
    }
}

#[test]
fn a_paused_row_holds_up_no_other_and_is_collected_once_it_is_answered() {
    let project = payroll("\"boss\"\n\"a\"\n");
    alc(&project, BATCH).exits(4);
    assert_eq!(column(&project, "/status"), json!(["human_required", "success"]));
    alc(&project, &format!("approve {}", column(&project, "/run_id")[0].as_str().unwrap()))
        .exits(0);
    alc(&project, BATCH).exits(0);
    assert_eq!(column(&project, "/final_answer"), json!(["paid boss", "paid a"]));
    assert_eq!(ledger(&project), ["a", "boss"]);
}

#[test]
fn an_output_that_holds_something_else_is_left_alone() {
    let project = payroll("\"a\"\n");
    alc(&project, "batch agent.al --inputs rows.jsonl --out rows.jsonl")
        .exits(2)
        .says("left alone");
    alc(&project, BATCH).exits(0);
    let out = project.read("out.jsonl");
    project.write("out.jsonl", out.replace("\"version\":1", "\"version\":2"));
    alc(&project, BATCH).exits(1).says("ERR_NEWER_FORMAT");
    project
        .write("out.jsonl", &out)
        .write("agent.al", project.read("agent.al").replace("such", "known"));
    alc(&project, BATCH).exits(2).says("left alone");
    assert_eq!(
        (project.read("out.jsonl"), project.read("rows.jsonl")),
        (out, "\"a\"\n".to_owned())
    );
}

#[test]
fn a_moved_output_is_the_same_batch_and_a_new_output_is_another() {
    let project = payroll("\"a\"\n");
    alc(&project, BATCH).exits(0);
    project.write("moved.jsonl", project.read("out.jsonl"));
    alc(&project, &BATCH.replace("out.jsonl", "moved.jsonl")).exits(0);
    assert_eq!(ledger(&project), ["a"]);
    alc(&project, &BATCH.replace("out.jsonl", "new.jsonl")).exits(0);
    assert_eq!(ledger(&project), ["a", "a"]);
}

#[test]
fn ctrl_c_stops_a_batch_and_a_second_copy_of_it_is_refused() {
    let project = payroll("\"slow\"\n\"a\"\n");
    let line = format!("{BATCH} --concurrency 1");
    let mut running = spawn(&project, &line);
    wait_until_held(&project);
    alc(&project, &line).exits(1).says("another batch is writing");
    ctrl_c(&running);
    let said = std::io::BufReader::new(running.stderr.take().unwrap());
    assert!(std::io::BufRead::lines(said).any(|line| line.unwrap().contains("stopping")));
    project.write("go", "");
    ended(running).exits(130);
    assert_eq!(ledger(&project), ["held"]);
    alc(&project, &line).exits(0);
    assert_eq!(ledger(&project), ["held", "slow", "a"]);
}

#[test]
fn a_row_that_a_dead_process_still_holds_on_redis_holds_up_no_other() {
    let redis = crate::support::redis_server::RedisServer::start();
    let project = payroll("\"slow\"\n\"a\"\n");
    let line = format!("{BATCH} --concurrency 1 --store {}?lease=5min&timeout=1min", redis.url());
    let running = spawn(&project, &line);
    wait_until_held(&project);
    kill(running);
    alc(&project, &line).exits(1).says("1 succeeded").says("ERR_RUN_BUSY");
    assert_eq!(ledger(&project), ["held", "a"]);
}

#[test]
fn earlier_results_stay_until_the_output_is_deleted() {
    let project = payroll("\"a\"\n{oops\n\"b\"\n");
    alc(&project, BATCH).exits(1);
    project.write("rows.jsonl", "\"c\"\n\"a\"\n");
    alc(&project, BATCH).exits(0).says("2 rows: 2 succeeded");
    assert_eq!(column(&project, "/final_answer"), json!(["paid b", "paid c", "paid a"]));
    std::fs::remove_file(project.path("out.jsonl")).unwrap();
    alc(&project, BATCH).exits(0);
    assert_eq!((column(&project, "/line"), ledger(&project).len()), (json!([1, 2]), 5));
}

#[test]
fn a_row_whose_run_is_gone_is_not_begun_again() {
    let project = payroll("\"boss\"\n");
    alc(&project, BATCH).exits(4);
    alc(&project, &format!("approve {}", column(&project, "/run_id")[0].as_str().unwrap()))
        .exits(0);
    std::fs::remove_dir_all(project.path(".alc")).unwrap();
    for flags in ["", " --retry-failed"] {
        alc(&project, &format!("{BATCH}{flags}")).exits(1);
        assert_eq!(column(&project, "/error/code"), json!(["ERR_UNKNOWN_RUN"]));
    }
    assert_eq!(ledger(&project), ["boss"]);
}

#[test]
fn failed_rows_go_on_from_the_step_that_failed_only_when_asked() {
    let project = till(
        "(define-workflow main ((to string)) (:harness (:constrain :allow (*))) (pay to) (unpay to))",
    );
    project.write("rows.jsonl", "\"a\"").write("closed", "");
    alc(&project, BATCH).exits(1);
    std::fs::remove_file(project.path("closed")).unwrap();
    alc(&project, BATCH).exits(1);
    alc(&project, &format!("{BATCH} --retry-failed")).exits(0);
    assert_eq!(ledger(&project), ["a", "unpay a"]);
}

#[test]
fn an_outage_of_a_tool_stops_the_batch_and_the_same_command_finishes_it() {
    let is_down = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(true));
    let down = is_down.clone();
    let server = Server::answering(move |_| {
        let status = if down.load(std::sync::atomic::Ordering::SeqCst) { 503 } else { 200 };
        crate::support::loopback::Response::json(status, &json!("ok"))
    });
    let project = till(&format!(
        r#"(define-tool rate :effect read :http (:url "{}"))
           (define-workflow main ((to string)) (:harness (:constrain :allow (pay))) (pay to) (rate))"#,
        server.url()
    ));
    project.write("rows.jsonl", (0..20).map(|n| format!("\"p{n}\"\n")).collect::<String>());
    let line = format!("{BATCH} --concurrency 1");
    alc(&project, &line).exits(4).says("0 failed").says("HTTP 503");
    assert_eq!(column(&project, "/status"), json!(["pending", "pending", "pending"]));
    is_down.store(false, std::sync::atomic::Ordering::SeqCst);
    alc(&project, &line).exits(0).says("20 succeeded");
    assert_eq!(ledger(&project).len(), 20);
}

fn answers(source: &str, name: &str, rows: &str) -> Value {
    let project = Project::new(source);
    project.write(name, rows);
    alc(&project, &format!("{} --model mock", BATCH.replace("rows.jsonl", name)));
    column(&project, "/final_answer")
}

#[test]
fn tables_and_arrays_are_rows_too() {
    let echo = "(define-agent echo)";
    let plain = json!(["Rome, Italy", "\"Stop\" he said", "input"]);
    assert_eq!(answers(echo, "a.tsv", "Input\nRome, Italy\n\"Stop\" he said\ninput\n"), plain);
    assert_eq!(answers(echo, "a.json", &format!("{plain:#}")), plain);
    assert_eq!(answers(echo, "a.json", &plain.to_string()), plain);
    assert_eq!(answers(echo, "a.csv", "```csv\nid,input\n7,tea\n```\n"), json!(["tea"]));
    assert_eq!(answers(echo, "a.json", "[\n\"cut\",\n\"short\"\n"), json!([]));
    let count = "(define-workflow main ((n int)) (+ n 1))";
    assert_eq!(
        answers(count, "a.csv", "Report\n\nN\n1 000\n9223372036854775808"),
        json!([1001, null])
    );
}

#[test]
fn a_cell_names_a_file_beside_the_rows() {
    let server = Server::answering(|_| openai::text("seen"));
    let project = Project::new(&format!(
        r#"(define-agent a :input ((scan image)) (:model :provider "openai" :name "own" :base-url "{}"))"#,
        server.url()
    ));
    let picture = std::fs::read(crate::support::repository().join("docs/console.png")).unwrap();
    project.write("in/rows.csv", "scan\none.png\nnone.png\n").write("in/one.png", &picture);
    let line = BATCH.replace("rows.jsonl", "in/rows.csv");
    alc(&project, &line).exits(1);
    assert_eq!(column(&project, "/error/code"), json!([null, "ERR_INVALID_INPUT"]));
    assert!(server.requests()[0].json().to_string().contains("data:image/png;base64,"));
    project.write("in/none.png", &picture).write("in/one.png", [&picture[..], b"\0"].concat());
    alc(&project, &line).exits(0);
    assert_eq!(server.requests().len(), 3);
}

/// A call costs $0.01, and may cost $0.02.
fn priced(server: &Server, rows: usize) -> Project {
    let project = Project::new(&format!(
        r#"(define-agent worker (:model :provider "openai" :name "own" :base-url "{}"
             :max-tokens 20 :price (:input 0 :output 1000)))"#,
        server.url()
    ));
    project.write("rows.jsonl", (0..rows).map(|n| format!("{n}\n")).collect::<String>());
    project
}

#[test]
fn one_budget_holds_over_every_start_of_a_batch() {
    let server = Server::answering(|_| openai::text("ok"));
    let project = priced(&server, 10);
    for _ in 0..2 {
        alc(&project, &format!("{BATCH} --budget-usd 0.055")).exits(4).says("budget ran out");
        assert_eq!(server.requests().len(), 4);
    }
    alc(&project, &format!("{BATCH} --budget-usd 1")).exits(0).says("10 succeeded");
    assert_eq!(server.requests().len(), 10);
}

#[test]
fn a_limit_on_tokens_holds_back_the_call_that_would_pass_it() {
    let server = Server::answering(|_| openai::text("ok"));
    let project = priced(&server, 3);
    let running = spawn(&project, &format!("{BATCH} --tpm 120"));
    wait_until(|| project.read("out.jsonl").ends_with('\n'));
    ctrl_c(&running);
    ended(running).exits(130);
    let requests = server.requests();
    assert!(requests.windows(2).all(|two| two[1].at - two[0].at >= Duration::from_secs(60)));
}
