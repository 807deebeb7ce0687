//! Which calls wait for a person, and what each answer does, away from a terminal.

use serde_json::{Value, json};

use super::{agent, bash, call, events, outcomes, results, serve, told};
use crate::support::Project;
use crate::support::loopback::{Server, openai};

fn guarded() -> Project {
    agent(
        r#"(:tools bash)
           (:harness (:constrain :require-human-approval (bash) :forbidden-commands ("rm")))"#,
    )
}

#[test]
fn a_run_pauses_with_exit_4_and_the_command_that_it_prints_goes_on() {
    let project = guarded();
    let script = json!([bash("echo once >> log"), "done"]);
    let paused = project.play(script, &["--store", "kept.db"]).exits(4).says("echo once >> log");
    assert_eq!(paused.json()["status"], "human_required");
    project.alc(&["resume", "r", "--store", "kept.db"]).exits(4);
    assert!(!project.path("log").exists());

    let printed = paused.stderr.lines().find_map(|line| line.strip_prefix("  alc approve "));
    let approve = [vec!["approve"], printed.unwrap().split(' ').collect()].concat();
    let trace = project.alc(&[&approve[..], &["--by", "ada", "--json"]].concat()).exits(0).json();
    assert_eq!(events(&trace, "answered")[0]["by"], "ada");
    project.alc(&approve).exits(1).says("ERR_NOT_PENDING");
    assert_eq!(project.read("log"), "once\n");
}

#[test]
fn a_rejected_call_does_not_run_and_the_model_is_told_why() {
    let project = guarded();
    project.play(json!([bash("touch made"), "done"]), &[]).exits(4);
    let trace =
        project.alc(&["reject", "r", "--reason", "not on Fridays", "--json"]).exits(0).json();
    assert_eq!(outcomes(&trace), ["ERR_REJECTED"]);
    assert!(results(&trace)[0].contains("not on Fridays") && !project.path("made").exists());
}

#[test]
fn an_approval_holds_for_one_call() {
    let project = guarded();
    let append = bash("echo x >> log");
    project.play(json!([{"calls": [append, append]}, append, "done"]), &[]).exits(4);
    for (exit, log) in [(4, "x\n"), (4, "x\nx\n"), (0, "x\nx\nx\n")] {
        project.answer(&["approve", "r"]).exits(exit);
        assert_eq!(project.read("log"), log);
    }
}

#[test]
fn edited_arguments_pass_the_gates_again() {
    let project = guarded();
    project.write("kept", "kept");
    project.play(json!([bash("touch a"), bash("touch b"), "done"]), &[]).exits(4);
    let edit =
        |args: Value| project.answer(&["approve", "r", "--json", "--args", &args.to_string()]);
    edit(json!({"command": 7})).exits(2).says("command");
    edit(json!({"command": "rm kept"})).exits(4);
    let trace = edit(json!({"command": "touch c"})).exits(0).json();
    assert_eq!(outcomes(&trace), ["ERR_REFUSED", "ok"]);
    assert_eq!(
        ["a", "b", "c", "kept"].map(|f| project.path(f).exists()),
        [false, false, true, true]
    );
}

#[test]
fn the_model_learns_what_ran_in_place_of_its_own_call() {
    let server = Server::start([
        openai::call("a", "bash", r#"{"command": "touch proposed"}"#),
        openai::text("done"),
    ]);
    let project = guarded();
    serve(&project, &server, &["--model", "openai"]).exits(4);
    project.alc(&["approve", "r", "--args", r#"{"command": "touch edited"}"#]).exits(0);
    let told = told(&server.requests()[1]).remove(0);
    assert!(told.contains("A person changed") && told.contains("touch edited"), "{told}");
    project.alc(&["replay", "r"]).exits(0);
}

#[test]
fn a_misspelt_edit_does_not_approve_the_call_as_it_stood() {
    let project = guarded();
    project.play(json!([bash("touch proposed"), "done"]), &[]).exits(4);
    project.alc(&["approve", "r", "--args", r#"{"comand": "true"}"#]).exits(2).says("`comand`");
    assert!(!project.path("proposed").exists());
}

#[test]
fn nobody_is_asked_about_a_call_that_would_be_refused() {
    let script = json!([bash("rm x"), call("bash", json!({"line": "true"})), "done"]);
    let trace = guarded().play(script, &[]).exits(0).json();
    assert_eq!(outcomes(&trace), ["ERR_REFUSED", "ERR_VALUE_TYPE"]);
}

#[test]
fn when_asks_if_its_test_holds_or_cannot_be_evaluated() {
    for (total, parts, exit) in [(100, 2, 0), (102, 2, 4), (1, 0, 4)] {
        let project = agent(
            r#":deps ((limit int))
               (:tools (define-tool pay :input ((total int) (parts int)) :command ("touch" "paid")))
               (:harness (:constrain :require-human-approval
                 ((pay :when (> (/ total parts) (get deps limit))))))"#,
        );
        let script = json!([call("pay", json!({"total": total, "parts": parts})), "done"]);
        project.play(script, &["--deps", r#"{"limit": 50}"#]).exits(exit);
        assert_eq!(project.path("paid").exists(), exit == 0);
    }
}

#[test]
fn a_side_effect_with_no_gate_of_its_own_asks() {
    let (write, shell) =
        (call("write-file", json!({"path": "made", "content": ""})), bash("touch made"));
    let post = call("post", json!({}));
    let tools = r#"write-file bash (define-tool post :command ("touch" "made"))"#;
    for (harness, asks) in [
        (r#"(:constrain :workspace-root ".")"#, [false, true, true]),
        (r#"(:constrain :forbidden-commands ("rm"))"#, [true, false, true]),
        ("(:constrain :allow (post))", [true, true, false]),
        (r#"(:verify :test-runner "true")"#, [false, true, true]),
        ("(:constrain :allow (post bash) :require-human-approval (*))", [true, true, true]),
    ] {
        for (call, asks) in [&write, &shell, &post].into_iter().zip(asks) {
            let project = agent(&format!("(:tools {tools}) (:harness {harness})"));
            let exit = project.play(json!([call, "done"]), &[]).code;
            let wanted = (Some(if asks { 4 } else { 0 }), !asks);
            assert_eq!((exit, project.path("made").exists()), wanted, "{call} under {harness}");
        }
    }
}

#[test]
fn calling_a_tool_by_an_older_name_meets_the_same_gate() {
    let project = agent(
        r#"(:tools write-file)
           (:harness (:constrain :workspace-root "." :require-human-approval (write-file)))"#,
    );
    let write = call("write_file", json!({"path": "made", "content": ""}));
    project.play(json!([write, "done"]), &[]).exits(4);
    assert!(!project.path("made").exists());
}
