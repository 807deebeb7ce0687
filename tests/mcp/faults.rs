//! A bad server fails a call and not the process, and is not left running.

use std::process::{Child, Stdio};

use super::*;

/// What the model is told of `tool`. The server's next call must work.
fn survived(tool: &str, keys: &str) -> String {
    let project = trusting(&fake(&format!(":read-only ({tool}) {keys}")));
    let trace = project.play(calling(&[tool, "count"]), &["go"]).exits(0).json();
    assert_no_server_is_left(&project);
    let seen = observations(&trace);
    assert_eq!(seen[1], "1");
    seen[0].clone()
}

#[test]
fn a_server_that_dies_fails_the_call_with_its_last_words() {
    assert_holds(&survived("die", ""), &["exited with 3", "out of memory"]);
}

#[test]
fn a_server_that_hangs_is_ended_with_its_children() {
    assert_holds(&survived("hang", ":timeout 5s"), &["did not answer in 5s"]);
}

#[test]
fn a_reply_of_100_megabytes_fails_the_call() {
    assert_holds(&survived("flood", ""), &["over 32 MiB"]);
}

#[test]
fn logs_on_either_stream_are_passed_over() {
    assert_eq!(survived("noisy", ""), "heard");
}

#[test]
fn an_error_reply_is_a_known_failure_and_the_server_lives_on() {
    let project = trusting(&fake(""));
    let trace = project.play(calling(&["count", "refuse", "count"]), &["go"]).exits(0).json();
    let seen = observations(&trace);
    assert_holds(&seen[1], &["no seats left"]);
    assert_eq!(seen[2], "2");
}

#[test]
fn a_side_effect_whose_reply_is_lost_is_not_sent_again_on_a_guess() {
    let project = trusting(&fake(""));
    project.play(calling(&["die"]), &["go"]).exits(4).says("exited with 3");
    project.alc(&["resume", "r"]).exits(4);
    project.alc(&["reject", "r"]).exits(0);
    assert_eq!(calls_heard(&project), 1);
}

#[test]
fn a_server_that_cannot_begin_stops_the_run_before_any_model_call() {
    let cases = [
        (fake(r#":args ("broken")"#), "exited with 7 before it answered: no such database"),
        (fake(r#":args ("mute") :timeout 3s"#), "did not answer in 3s"),
        (fake(r#":args ("endless")"#), "1000 pages"),
        (r#"(import-mcp "stdio://./absent")"#.to_owned(), "`stdio://./absent` could not start"),
    ];
    for (import, words) in cases {
        let (project, model) = (trusting(&import), Server::start([]));
        run_on(&project, &model).exits(1).says(words);
        assert!(model.requests().is_empty());
        if project.path("servers").exists() {
            assert_no_server_is_left(&project);
        }
    }
}

#[test]
fn a_server_that_outstays_its_input_is_ended() {
    let project = trusting(&fake(r#":args ("stubborn")"#));
    project.play(calling(&["count"]), &["go"]).exits(0);
    assert_no_server_is_left(&project);
}

fn run_until_it_hangs(project: &Project) -> Child {
    project.write("script.json", calling(&["hang"]).to_string());
    let args = ["run", "agent.al", "--script", "script.json", "--run-id", "r", "go"];
    let run = project.command(&args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| project.path("hanging").exists());
    run
}

#[test]
fn a_resume_ends_the_server_that_a_crash_left_at_work() {
    let project = trusting(&fake(""));
    let mut run = run_until_it_hangs(&project);
    run.kill().unwrap();
    run.wait().unwrap();
    assert!(has_servers(&project));
    project.alc(&["resume", "r"]).exits(4);
    assert_no_server_is_left(&project);
    assert_eq!(calls_heard(&project), 1);
}

#[test]
fn ctrl_c_ends_a_server_in_a_call_or_in_its_handshake() {
    for keys in [":read-only (hang) :timeout 10min", r#":args ("mute") :timeout 10min"#] {
        let project = trusting(&fake(keys));
        let mut run = run_until_it_hangs(&project);
        let id = run.id().to_string();
        Output::of(std::process::Command::new("sh").args(["-c", "kill -INT $0", &id])).exits(0);
        assert_eq!(run.wait().unwrap().code(), Some(130));
        assert_no_server_is_left(&project);
    }
}
