//! Everything that starts a process is in the sandbox, and no inner setting loosens it.

use super::*;
use crate::support::repository;

/// A file outside every workspace, and a line that succeeds only if it can be read.
fn far_file() -> (Project, String) {
    let elsewhere = Project::new("private");
    let line = format!("cat {}", elsewhere.path("agent.al").display());
    (elsewhere, line)
}

fn call(tool: &str, args: Value) -> Value {
    json!({"tool": tool, "args": args})
}

#[test]
fn a_command_tool_has_its_program_its_input_and_its_secret_and_no_more() {
    let (_elsewhere, read) = far_file();
    for (sandbox, leak) in [("none", "private"), ("strict", "")] {
        let project = Project::new(&format!(
            r#"(define-tool probe :input ((n int)) :output string :effect read
                 :command ("./probe") :env (("PIN" "{{secret.BOX_PIN}}")))
               (define-tool absent :input () :output string :effect read :command ("no-such-program"))
               (define-agent main (:tools probe absent)
                 (:harness (:constrain :sandbox {sandbox} :workspace-root "work")))"#
        ));
        project.write("work/keep", "");
        project
            .write("probe.txt", format!("#!/bin/sh\nread -r args; echo $args ${{#PIN}}:$({read})"));
        Output::of(Command::new("install").args(["probe.txt", "probe"].map(|f| project.path(f))))
            .exits(0);
        let calls = [call("probe", json!({"n": 1})), call("absent", json!({}))];
        let seen = told(calling(&project, calls).env("BOX_PIN", "1234567890"));
        assert_eq!(seen[0], format!("{{\"n\":1}} 10:{leak}"));
        assert_holds(&seen[1], &["ERR_TOOL_FAILED", "could not start"]);
    }
}

#[test]
fn a_program_in_the_workspace_may_be_a_link_to_an_installed_one() {
    let project = Project::new(
        r#"(define-tool greet :input () :output string :effect read
             :command ("./venv/sh" "-c" "echo hello"))
           (define-agent main (:tools greet) (:harness (:constrain :sandbox strict)))"#,
    );
    project.write("venv/keep", "");
    std::os::unix::fs::symlink("/bin/sh", project.path("venv/sh")).unwrap();
    assert_eq!(told(&mut calling(&project, [call("greet", json!({}))])), ["hello"]);
}

#[test]
fn a_side_effect_that_a_limit_cuts_short_has_an_unknown_outcome() {
    let project = Project::new(
        r#"(define-tool pay :input () :output string :command ("head" "-c" "5000" "/dev/zero"))
           (define-agent main (:tools pay)
             (:harness (:constrain :allow (pay) :sandbox (:output-bytes 100))))"#,
    );
    let trace = Output::of(&mut calling(&project, [call("pay", json!({}))])).json();
    let question = &trace["events"][0]["value"];
    assert_eq!([&trace["status"], &question["kind"]], ["human_required", "outcome"]);
    assert_holds(question["reason"].as_str().unwrap(), &["100 bytes of output"]);
}

#[test]
fn the_test_runner_and_the_linter_run_in_the_sandbox() {
    let (_elsewhere, read) = far_file();
    for (key, code) in [("test-runner", "ERR_VERIFY_FAILED"), ("linter-check", "ERR_LINT_FAILED")] {
        let run = |sandbox: &str, line: &str| {
            let project = Project::new(&format!(
                "(define-agent main (:harness (:constrain :sandbox {sandbox})
                   (:verify :{key} {line:?}) (:correct :max-retries 0)))"
            ));
            Output::of(&mut calling(&project, []))
        };
        run("none", &read).exits(0);
        run("strict", "test -f agent.al").exits(0);
        assert_holds(&run("strict", &read).stdout, &[code, "No such file"]);
        let noisy = run("(:output-bytes 10)", "seq 100");
        assert_holds(&noisy.stdout, &[code, "10 bytes of output"]);
    }
}

#[test]
fn the_syntax_check_finds_its_parsers_in_the_sandbox() {
    for (source, code) in [("x = 1\n", 0), ("x = = 1\n", 1)] {
        let project = Project::new(
            "(define-agent main (:tools (import-builtin write-file))
               (:harness (:constrain :sandbox strict) (:verify :linter-check #t)
                         (:correct :max-retries 0)))",
        );
        let write = call("write-file", json!({"path": "a.py", "content": source}));
        let output = Output::of(&mut calling(&project, [write]));
        assert_eq!(output.code == Some(0), code == 0, "{output:?}");
        assert_eq!(output.stdout.contains("SyntaxError"), code != 0);
    }
}

/// The fake notes its process in `servers` as it starts.
#[test]
fn an_mcp_server_is_in_the_sandbox_from_its_first_start() {
    let server = format!("stdio://{}", repository().join("tests/mcp/fake-server").display());
    for (sandbox, starts) in [("none", 1), ("default", 1), ("strict", 0)] {
        let project = Project::new(&format!(
            "(define-agent clerk (:tools (import-mcp {server:?} :only (count) :read-only (count))))
             (define-workflow main ((task string))
               (:harness (:constrain :sandbox {sandbox}))
               (clerk task))"
        ));
        let seen = told(&mut calling(&project, [0, 1].map(|_| call("count", json!({})))));
        assert_eq!(seen, ["1", "2"]);
        assert_eq!(project.read("servers").lines().count(), starts, "{sandbox}");
    }
}

fn nested(outer: &str, inner: &str) -> Project {
    let project = Project::new(&format!(
        "(define-agent worker (:tools (import-builtin bash))
           (:harness (:constrain :allow (bash) {inner}) (:correct :circuit-breaker 20)))
         (define-workflow main ((task string)) (:harness (:constrain {outer})) (worker task))"
    ));
    project.write("sub/keep", "");
    project
}

#[test]
fn an_inner_harness_tightens_a_sandbox_and_never_loosens_it() {
    let (elsewhere, read) = far_file();
    let far = elsewhere.path("").display().to_string();
    for (outer, inner, expected) in [
        (":sandbox none", ":sandbox none", [true, true]),
        (":sandbox default", ":sandbox none", [true, false]),
        (":sandbox default", ":sandbox strict", [false, false]),
        (":sandbox strict", ":sandbox permissive", [false, false]),
        (":sandbox default", &format!(":sandbox (:read ({far:?}))"), [true, false]),
        (":sandbox default", ":workspace-root \"sub\"", [true, false]),
    ] {
        let seen = told(&mut typing(&nested(outer, inner), &["touch made", &read]));
        assert_eq!([0, 1].map(|n| printed(&seen[n]).is_some()), expected, "{outer}, {inner}");
    }
    let moved = nested(":sandbox default", &format!(":workspace-root {far:?}"));
    assert_holds(&told(&mut typing(&moved, &[&read]))[0], &["ERR_REFUSED", "outside the sandbox"]);
    let narrowed = nested(":sandbox default", ":workspace-root \"sub\"");
    assert_eq!(printed(&told(&mut typing(&narrowed, &["cat ../script.json"]))[0]), None);
}

#[test]
fn an_operators_sandbox_caps_the_program() {
    let (_elsewhere, read) = far_file();
    for sandbox in ["none", "(:policy permissive :output-bytes 99999)"] {
        let project = shell_in(sandbox);
        let policy = json!({"sandbox": {"policy": "strict", "output-bytes": 500}});
        project.write("policy.json", policy.to_string());
        let mut run = typing(&project, &["touch made", &read, "seq 1000"]);
        let seen = told(run.args(["--policy", "policy.json"]));
        assert_eq!([printed(&seen[0]), printed(&seen[1])], [None, None]);
        assert_holds(&seen[2], &["500 bytes of output"]);
    }
}

#[test]
fn a_resumed_run_keeps_the_operators_sandbox() {
    let project = shell_in("none");
    let policy = json!({"sandbox": "strict", "require-human-approval": ["bash"]});
    project.write("policy.json", policy.to_string());
    let paused = Output::of(typing(&project, &["touch made"]).args(["--policy", "policy.json"]));
    assert_eq!(paused.json()["status"], "human_required");
    assert_holds(&project.alc(&["approve", "r", "--json"]).exits(0).stdout, &["Read-only"]);
    assert!(!project.path("made").exists());
}
