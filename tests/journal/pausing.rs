//! Approvals and questions.

use serde_json::json;

use super::till::{CLERK, alc, answer, ledger, pays, questions, till, unattended};

#[test]
fn a_pause_prints_the_command_that_continues_the_run() {
    let project = till(CLERK);
    let paused = project.play(json!([pays("ann"), "Paid."]), &["go", "--store", "my runs"]);
    let paused = paused.exits(4).says(r#""to": "ann""#);
    assert_eq!(paused.json()["status"], "human_required");
    assert!(ledger(&project).is_empty());

    let printed = paused.stderr.lines().find_map(|line| line.trim().strip_prefix("alc approve"));
    let line = format!("\"$0\" approve {} --by Grace", printed.unwrap());
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &line, env!("CARGO_BIN_EXE_alc")]).current_dir(project.path(""));
    assert_eq!(crate::support::Output::of(&mut shell).exits(0).stdout, "Paid.\n");
    assert_eq!(ledger(&project), ["ann"]);
    assert!(project.alc(&["trace", "r", "--store", "my runs"]).stdout.contains("Grace: approve"));
}

#[test]
fn resuming_repeats_nothing_that_came_before_the_pause() {
    let project = unattended(r#"(pay (llm :prompt "Who?" "x")) (pay (ask-human "And who?"))"#);
    let first = questions(project.play(json!(["ann"]), &[]));
    assert_eq!(questions(alc(&project, "resume r --json")), first);
    let trace = alc(&project, "approve r --answer bob --json").exits(0).json();
    assert_eq!(ledger(&project), ["ann", "bob"]);
    assert_eq!(
        (&trace["usage"]["model_calls"], &trace["usage"]["retries"]),
        (&json!(1), &json!(0))
    );
    assert_eq!(alc(&project, "resume r").exits(0).stdout, "paid bob\n");
    assert_eq!(ledger(&project), ["ann", "bob"]);
}

#[test]
fn two_pending_approvals_are_answered_apart_and_undo_no_sibling() {
    let project = till(
        r#"(define-workflow main ()
             (:harness (:constrain :require-human-approval ((pay :when (not (= to "free"))))))
             (parallel (pay "a") (pay "free") (pay "b")))"#,
    );
    let ids = questions(alc(&project, "run agent.al --run-id r --json"));
    assert_eq!((ids.len(), ledger(&project)), (2, vec!["free".to_owned()]));
    alc(&project, "approve r").exits(2).says(&format!("name one of: {}, {}", ids[0], ids[1]));
    alc(&project, "approve r --id 0000").exits(1).says("ERR_NOT_PENDING");

    assert_eq!(questions(alc(&project, &format!("approve r --id {} --json", ids[1]))), ids[..1]);
    assert_eq!(ledger(&project), ["free", "b"]);
    let done = answer(&project, "approve r --json").exits(0).json();
    assert_eq!(done["final_answer"], json!(["paid a", "paid free", "paid b"]));
    assert_eq!(ledger(&project), ["free", "b", "a"]);
}

#[test]
fn a_pause_deep_inside_continues_where_it_stood() {
    let project = till(
        r#"(define-workflow inner ((to string))
             (:harness (:constrain :allow (pay)))
             (pay to) (pay (ask-human "Who else?")))
           (define-agent middle (:tools inner))
           (define-workflow main ()
             (:harness (:constrain :allow (pay)))
             (pay "outer") (middle "go"))"#,
    );
    project.play(json!([{"tool": "inner", "args": {"to": "inner"}}, "done"]), &[]).exits(4);
    assert_eq!(alc(&project, "approve r --answer last").exits(0).stdout, "done\n");
    assert_eq!(ledger(&project), ["outer", "inner", "last"]);
}

#[test]
fn each_round_of_a_loop_asks_anew_and_an_answer_counts_once() {
    let project = unattended(
        r#"(loop ((n 0)) :max 4 (if (= n 3) "end" (begin (pay (ask-human "Who?")) (recur (+ n 1)))))"#,
    );
    let first = questions(alc(&project, "run agent.al --run-id r --json")).remove(0);
    let second = questions(alc(&project, "approve r --answer a --by Ada --json")).remove(0);
    assert_ne!(first, second);
    for id in [first.clone(), first.to_uppercase()] {
        alc(&project, &format!("approve r --id {id} --answer again"))
            .exits(1)
            .says("ERR_NOT_PENDING")
            .says("already answered, by Ada");
    }
    answer(&project, "approve r --answer b").exits(4);
    answer(&project, "approve r --answer c").exits(0);
    alc(&project, "reject r").exits(1).says("already answered").says("fork");
    assert_eq!(ledger(&project), ["a", "b", "c"]);
}

#[test]
fn an_approval_holds_for_one_call_only() {
    let project = till(CLERK);
    project.play(json!([pays("ann"), pays("ann"), "done"]), &["go"]).exits(4);
    alc(&project, "approve r").exits(4);
    assert_eq!(ledger(&project), ["ann"]);
}

#[test]
fn edited_arguments_run_in_place_of_the_models_and_the_model_is_told() {
    let project = till(CLERK);
    project.play(json!([pays("ann"), {"match": "bob", "text": "told"}, "done"]), &["go"]).exits(4);
    for bad in [r#"{"to":7}"#, r#"{"too":"bob"}"#, "[1]", "{"] {
        project.alc(&["approve", "r", "--args", bad]).exits(2).says("ERR_INVALID_INPUT");
    }
    alc(&project, "approve r --answer yes").exits(2).says("does not answer the question");
    let trace = alc(&project, r#"approve r --args {"to":"bob"} --json"#).exits(0).json();
    assert_eq!(ledger(&project), ["bob"]);
    assert_eq!(trace["turns"][0]["action_input"], json!({"to": "bob"}));
    alc(&project, "replay r").exits(0);
}

#[test]
fn edited_arguments_pass_the_gates_again() {
    let project = till(
        r#"(define-agent writer
             (:tools (import-builtin write-file))
             (:harness (:constrain :workspace-root "inside" :require-human-approval (write-file))))"#,
    );
    project.write("inside/kept", "");
    let write = json!({"tool": "write-file", "args": {"path": "a.txt", "content": "x"}});
    project.play(json!([write, "done"]), &["go"]).exits(4);
    let trace = alc(&project, r#"approve r --args {"path":"../a.txt"} --json"#).exits(0).json();
    assert!(trace["turns"][0]["observation"].as_str().unwrap().starts_with("ERR_REFUSED"));
    assert!(!project.path("a.txt").exists() && !project.path("inside/a.txt").exists());
}

#[test]
fn the_model_sees_why_a_call_was_rejected() {
    use crate::support::loopback::{Server, openai};
    let server =
        Server::start([openai::call("c1", "pay", r#"{"to":"ann"}"#), openai::text("Sorry.")]);
    let project = till(CLERK);
    let run =
        format!("run agent.al go --run-id r --model openai/gpt-4o --base-url {}", server.url());
    alc(&project, &run).exits(4);
    let done = project.alc(&["reject", "r", "--reason", "she was paid in May"]).exits(0);
    assert_eq!(done.stdout, "Sorry.\n");
    assert!(server.requests()[1].body.contains("she was paid in May"));
    assert_eq!((server.requests().len(), ledger(&project).len()), (2, 0));
}

#[test]
fn an_answer_must_fit_its_type_and_a_rejection_can_be_caught() {
    let project = unattended(
        r#"(list (+ 1 (ask-human "How many?" :output int))
                 (ask-human "Sure?" :output bool)
                 (try (ask-human "Why?") (catch (policy_violation e) (get e code))))"#,
    );
    alc(&project, "run agent.al --run-id r").exits(4).says("How many?");
    alc(&project, "approve r").exits(2).says("--answer");
    alc(&project, "approve r --answer many").exits(2).says("ERR_INVALID_INPUT");
    alc(&project, "approve r --answer -3").exits(4).says("Sure?");
    answer(&project, "approve r").exits(4).says("Why?");
    let done = answer(&project, "reject r --json").exits(0).json();
    assert_eq!(done["final_answer"], json!([-2, true, "ERR_REJECTED"]));
}

#[test]
fn editing_or_deleting_the_source_does_not_disturb_a_paused_run() {
    let project = till(CLERK);
    project.play(json!([pays("ann"), "Paid."]), &["go"]).exits(4);
    project.write("agent.al", "(not a program");
    std::fs::remove_file(project.path("script.json")).unwrap();
    assert_eq!(alc(&project, "approve r").exits(0).stdout, "Paid.\n");
}

#[test]
fn a_run_goes_on_in_its_own_workspace_from_any_folder() {
    let (project, elsewhere) = (till(CLERK), till(""));
    project.play(json!([pays("ann"), "Paid."]), &["go"]).exits(4);
    elsewhere.alc(&["approve", "r", "--store", project.path(".alc").to_str().unwrap()]).exits(0);
    assert_eq!((ledger(&project).len(), ledger(&elsewhere).len()), (1, 0));
}

#[test]
fn an_unknown_or_taken_run_id_is_coded() {
    let project = unattended(r#"(pay "a")"#);
    for verb in
        ["resume", "approve", "reject", "rollback", "fork", "replay", "trace", "runs export"]
    {
        alc(&project, &format!("{verb} r")).exits(1).says("ERR_UNKNOWN_RUN");
    }
    assert!(!project.path(".alc").exists());
    alc(&project, "run agent.al --run-id r").exits(0);
    alc(&project, "run agent.al --run-id r").exits(1).says("ERR_RUN_EXISTS");
    assert_eq!(ledger(&project), ["a"]);
}
