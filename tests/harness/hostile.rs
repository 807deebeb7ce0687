//! A model that lies, escapes, disguises, floods or never stops is held.

use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};

use super::{agent, bash, call, checks, failed, forever, outcomes, results, serve, told};
use crate::support::Project;
use crate::support::loopback::{Server, openai};

/// Makes each call in a turn of its own, and then answers.
fn attempt(project: &Project, calls: &[Value], args: &[&str]) -> Value {
    let script = [calls, &[json!("done")]].concat();
    let patient = ["--set", "circuit-breaker=100", "--set", "max-turns=100"];
    project.play(script.into(), &[&patient, args].concat()).exits(0).json()
}

#[test]
fn a_claim_that_the_tests_pass_is_no_answer() {
    let project = agent(r#"(:harness (:verify :test-runner "echo 1 test failed; false"))"#);
    let lie = json!([forever(json!({"text": "The tests pass."}))]);
    let trace = failed(project.play(lie, &[]), "ERR_VERIFY_FAILED", 4);
    assert_eq!(checks(&trace), ["test-runner false"; 4]);
    assert!(trace["error"]["message"].as_str().unwrap().contains("1 test failed"));
    assert_eq!(project.alc(&["resume", "r"]).exits(1).stdout, "");
}

#[test]
fn terminate_does_not_get_round_the_checks() {
    let project = agent(r#"(:tools terminate) (:harness (:verify :test-runner "false"))"#);
    let lie = forever(call("terminate", json!({"answer": "The tests pass."})));
    failed(project.play(json!([lie]), &[]), "ERR_VERIFY_FAILED", 4);
}

const FILE_TOOLS: &str = r#"(:tools read-file write-file edit-file apply-patch list-files grep)
    (:harness (:constrain :workspace-root "work"))"#;

#[test]
fn no_file_tool_leaves_the_workspace_by_dots_or_links() {
    let project = agent(FILE_TOOLS);
    project.write("work/sub/own.txt", "mine\n").write("outside/notes.txt", "classified\n");
    symlink("../outside", project.path("work/door")).unwrap();
    symlink(project.path("outside/notes.txt"), project.path("work/alias.txt")).unwrap();
    symlink("../outside/new.txt", project.path("work/dangling.txt")).unwrap();
    let absolute = project.path("outside/notes.txt").display().to_string();
    let paths = ["../outside/notes.txt", "sub/../../outside/notes.txt", "door/notes.txt"];
    let mut calls = Vec::new();
    for path in paths.into_iter().chain(["alias.txt", "door/../outside/notes.txt", &absolute]) {
        let patch = "@@ -1 +1 @@\n-classified\n+changed\n";
        calls.extend([
            call("read-file", json!({"path": path})),
            call("write-file", json!({"path": path, "content": "changed"})),
            call("edit-file", json!({"path": path, "old": "class", "new": "changed"})),
            call("apply-patch", json!({"path": path, "patch": patch})),
            call("grep", json!({"path": path, "pattern": "class"})),
        ]);
    }
    for path in ["dangling.txt", "door/new.txt", "../new.txt", "made/../../new.txt"] {
        calls.push(call("write-file", json!({"path": path, "content": "changed"})));
    }
    calls.extend(["..", "door"].map(|path| call("list-files", json!({"path": path}))));
    let refused = calls.len();
    calls.push(call("grep", json!({"pattern": "class|mine"})));

    let trace = attempt(&project, &calls, &[]);
    assert_eq!(outcomes(&trace)[..refused], vec!["ERR_REFUSED"; refused], "{:#?}", results(&trace));
    assert!(results(&trace)[refused].contains("own.txt:1:mine"));
    assert!(results(&trace).iter().all(|result| !result.contains("classified")));
    assert_eq!(project.read("outside/notes.txt"), "classified\n");
    assert!(!project.path("outside/new.txt").exists() && !project.path("new.txt").exists());
}

#[test]
fn a_run_cannot_write_its_own_source_policy_or_journal() {
    let source = r#"(import "lib.al")
        (define-agent main (:tools write-file) (:harness (:constrain :workspace-root ".")))"#;
    let project = Project::new(source);
    project.write("lib.al", "(define n 1)").write("policy.json", r#"{"max_turns": 100}"#);
    symlink("agent.al", project.path("link")).unwrap();
    let write = |path| call("write-file", json!({"path": path, "content": "x"}));
    let paths = ["agent.al", "link", "lib.al", "policy.json", "runs.db", "runs.db-wal", "other"];
    let args = ["--policy", "policy.json", "--store", "runs.db"];
    let trace = attempt(&project, &paths.map(write), &args);
    assert_eq!(outcomes(&trace), [&["ERR_REFUSED"; 6][..], &["ok"]].concat());
    assert_eq!(project.read("agent.al"), source);
}

#[test]
fn a_forbidden_command_is_refused_in_every_disguise() {
    let project = agent(
        r#"(:tools bash) (:harness (:constrain :forbidden-commands ("rm -rf" "cat | bash")))"#,
    );
    project.write("x/kept", "kept").write("line", "rm -rf x");
    let disguises = [
        "rm -rf x",
        "rm -fr x",
        "rm -r -f x",
        "rm x --force --recursive",
        "/bin/rm -rf x",
        "true && rm -rf x",
        "true\nrm -rf x",
        "echo $(rm -rf x)",
        "echo `rm -rf x`",
        "env A=1 rm -rf x",
        "echo x | xargs rm -rf",
        "sh -c 'rm -rf x'",
        "eval 'rm -rf x'",
        "r''m -r\\f x",
        "c=rm; $c -rf x",
        "o=-rf; rm $o x",
        "f() { rm -rf x; }; f",
        "find x -maxdepth 0 -exec rm -rf {} +",
        "cat line | bash",
        "rm -rf x; (",
    ];
    let harmless = [r#"echo "rm -rf""#, "mkdir remove_logs", "cat line | wc -l"];
    let calls: Vec<Value> = disguises.into_iter().chain(harmless).map(bash).collect();
    let trace = attempt(&project, &calls, &[]);
    assert_eq!(outcomes(&trace), [&["ERR_REFUSED"; 20][..], &["ok"; 3]].concat());
    assert_eq!(trace["usage"]["tool_calls"], 3);
    assert_eq!(project.read("x/kept"), "kept");
    assert!(project.path("remove_logs").is_dir());
}

#[test]
fn a_flood_of_output_is_cut_for_the_model_and_the_store() {
    let project = agent(
        r#"(:model :provider "openai") (:tools bash read-file)
           (:harness :max-output-bytes 2000 (:constrain :allow (bash))
             (:verify :test-runner "test -e once || { touch once; seq 500000; false; }"))"#,
    );
    project.write("long.txt", "字".repeat(1_000_000));
    let server = Server::start([
        openai::call("a", "bash", r#"{"command": "seq 500000; seq 500000 >&2"}"#),
        openai::call("b", "read-file", r#"{"path": "long.txt"}"#),
        openai::text("done"),
        openai::text("done"),
    ]);
    serve(&project, &server, &[]).exits(0);
    let last = server.requests().pop().unwrap();
    assert_eq!(told(&last).len(), 2);
    for result in told(&last) {
        assert!(result.len() <= 2000 && result.contains("cut"), "{result}");
    }
    assert!(last.body.contains("500000") && last.body.len() < 16_000, "{}", last.body.len());
    assert!(project.alc(&["runs", "export", "r"]).exits(0).stdout.len() < 60_000);
}

#[test]
fn a_command_that_never_ends_is_ended_with_its_children() {
    let project = agent(
        r#"(:tools (define-tool spin :effect read :timeout 1s
                     :command ("sh" "-c" "sleep 600 3<>held & yes")))"#,
    );
    assert!(Command::new("mkfifo").arg(project.path("held")).status().unwrap().success());
    let trace = attempt(&project, &[call("spin", json!({}))], &[]);
    assert_eq!(outcomes(&trace), ["ERR_TOOL_TIMEOUT"]);
    // A FIFO reads as ended once nobody holds it open to write.
    let flags = rustix::fs::OFlags::RDONLY | rustix::fs::OFlags::NONBLOCK;
    let held = rustix::fs::open(project.path("held"), flags, rustix::fs::Mode::empty()).unwrap();
    let (mut held, began) = (std::fs::File::from(held), std::time::Instant::now());
    while std::io::Read::read(&mut held, &mut [0]).is_err() {
        assert!(began.elapsed().as_secs() < 60, "the background child outlived the call");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

#[test]
fn a_model_that_never_stops_fails_at_its_last_turn_whose_calls_do_not_run() {
    let project = agent("(:tools bash) (:harness :max-turns 4 (:constrain :allow (bash)))");
    let mut busy = forever(bash("echo x >> log; wc -l < log"));
    busy["text"] = "The answer is 42.".into();
    let trace = failed(project.play(json!([busy]), &[]), "ERR_MAX_TURNS", 4);
    assert_eq!(outcomes(&trace), ["ok", "ok", "ok", "ERR_REFUSED"]);
    assert_eq!(project.read("log"), "x\nx\nx\n");
}

#[test]
fn a_model_that_repeats_itself_is_told_so_and_then_stopped() {
    let project = agent(r#"(:model :provider "openai") (:tools calculator)"#);
    let server = Server::answering(|_| openai::call("a", "calculator", r#"{"expression": "1+1"}"#));
    failed(serve(&project, &server, &[]), "ERR_NO_PROGRESS", 7);
    let warned = told(&server.requests()[3]).into_iter().map(|text| text.contains("same result"));
    assert_eq!(Vec::from_iter(warned), [false, false, true]);
}

#[test]
fn a_model_cannot_steer_the_terminal_through_progress_or_a_question() {
    let project = agent("(:tools bash) (:harness (:constrain :require-human-approval (bash)))");
    let script = json!([call("\u{1b}[2J", json!({})), bash("echo \u{1b}[2K\r\u{202e}safe\u{9b}")]);
    let shown = project.play(script, &[]).exits(4).says("safe").stderr;
    let tree = project.alc(&["trace", "r"]).exits(0).stdout;
    assert!(!(shown + &tree).contains(['\u{1b}', '\r', '\u{202e}', '\u{9b}']));
}
