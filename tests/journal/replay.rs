//! `alc replay`, recordings as tests, and the trace as a tree.

use serde_json::json;

use super::till::{CLERK, alc, ledger, pays, till, unattended};
use crate::support::Project;
use crate::support::loopback::{Response, Server, openai};

/// A finished run `r` against a model over HTTP, which the server is there to count.
fn recorded() -> (Project, Server) {
    let usage = json!({
        "prompt_tokens": 100,
        "completion_tokens": 10,
        "prompt_tokens_details": {"cached_tokens": 80},
    });
    let cached = Response::events([
        openai::delta(json!({"content": "Paid."})),
        openai::finish("stop"),
        openai::usage(usage),
        json!("[DONE]"),
    ]);
    let server = Server::start([openai::call("c1", "pay", r#"{"to":"ann"}"#), cached]);
    let project = till(CLERK);
    let run =
        format!("run agent.al go --run-id r --model openai/gpt-4o --base-url {}", server.url());
    alc(&project, &run).exits(4);
    alc(&project, "approve r --by Ada").exits(0);
    (project, server)
}

fn edit(project: &Project, old: &str, new: &str) {
    let source = project.read("agent.al");
    assert!(source.contains(old));
    project.write("edited.al", source.replace(old, new));
}

#[test]
fn a_replay_calls_no_model_runs_no_tool_and_writes_nothing() {
    let (project, server) = recorded();
    let before = alc(&project, "runs export r").stdout;
    for line in ["replay r", "replay r agent.al"] {
        assert_eq!(alc(&project, line).exits(0).says("no difference").stdout, "Paid.\n");
    }
    assert_eq!((server.requests().len(), ledger(&project).len()), (2, 1));
    assert_eq!(alc(&project, "runs export r").stdout, before);
}

#[test]
fn a_replay_names_the_first_difference_after_a_prompt_is_edited() {
    let (project, server) = recorded();
    edit(&project, "You pay bills.", "You pay debts.");
    alc(&project, "replay r edited.al")
        .exits(1)
        .says("ERR_REPLAY_DIVERGED")
        .says("the first difference is at clerk#0/turn#0/model#0")
        .says("\n-system: You pay bills.\n+system: You pay debts.");
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn a_replay_finds_a_changed_added_or_dropped_effect_and_a_changed_result() {
    let project = unattended(r#"(pay "a") (parallel (pay "b") (pay "c")) (now) "end""#);
    alc(&project, "run agent.al --run-id r").exits(0);
    let edits = [
        (r#"(pay "c")"#, r#"(pay "x")"#, "branch#1/pay#0", r#"+args: {"to":"x"}"#),
        ("(now)", r#"(now) (pay "y")"#, "pay#3", "-(no such effect)"),
        ("(now)", "", "now#2", "+(no such effect)"),
        (r#""end""#, r#""fin""#, "the result", "-end\n+fin"),
        (":allow (*)", ":require-human-approval (*)", "pay#0/approval#0", "+approval of pay"),
    ];
    for (old, new, place, difference) in edits {
        edit(&project, old, new);
        alc(&project, "replay r edited.al").exits(1).says(place).says(difference);
    }
    edit(&project, "(now)", "(now) ; a comment changes nothing\n");
    alc(&project, "replay r edited.al").exits(0);
    assert_eq!(ledger(&project).len(), 3);
}

#[test]
fn a_replay_follows_a_paused_or_failed_run_as_far_as_it_went() {
    let project = till(CLERK);
    project.play(json!([pays("ann"), {"error": 400}]), &["go"]).exits(4);
    assert!(alc(&project, "replay r agent.al").exits(0).stdout.contains("not finished"));
    alc(&project, "approve r").exits(1);
    assert!(alc(&project, "replay r agent.al").exits(0).stdout.contains("ERR_MODEL_REJECTED"));
}

#[test]
fn an_exported_run_is_the_script_of_a_test() {
    let (project, server) = recorded();
    alc(&project, "runs export r -o paid.json").exits(0);
    let test = r#"(define-test pays :run (clerk "go") :recording "paid.json"
                    :expect (lambda (answer) (= answer "Paid.")))"#;
    project.write("agent.al", project.read("agent.al") + test);
    alc(&project, "test agent.al").exits(0);
    edit(&project, "You pay bills.", "You settle bills.");
    alc(&project, "test edited.al").exits(0);
    edit(&project, r#"(= answer "Paid.")"#, r#"(= answer "Unpaid.")"#);
    alc(&project, "test edited.al").exits(1);
    edit(&project, "(:tools pay)", "(:tools pay) :output int");
    alc(&project, "test edited.al").exits(1);
    assert_eq!((server.requests().len(), ledger(&project).len()), (2, 1));
}

#[test]
fn the_trace_is_a_tree_with_the_time_tokens_cache_hits_and_cost_of_each_step() {
    let (project, _server) = recorded();
    let tree = alc(&project, "trace r").exits(0).stdout;
    let words: Vec<&str> = tree.split(' ').collect();
    let is_unit = |word: &str| matches!(word.split([',', ';', '\n']).next(), Some("ms" | "s"));
    let timeless = words.iter().enumerate().filter_map(|(index, word)| match word {
        _ if words.get(index + 1).is_some_and(|next| is_unit(next)) => None,
        _ if is_unit(word) => Some(format!("TIME{}", word.trim_start_matches(['m', 's']))),
        _ => Some((*word).to_owned()),
    });
    let expected = r#"run r of clerk: success in TIME; 2 model calls, 1 tool call; 200 tokens in (40% cached), 20 out, $0.0006
└─ clerk
   ├─ [0] openai/gpt-4o, TIME, 100 tokens in (0% cached), 10 out, $0.0004
   │  └─ pay {"to":"ann"}, TIME
   │     │ ← paid ann
   │     └─ approval
   │        asked a person
   │        Ada: approve
   └─ [1] openai/gpt-4o, TIME, 100 tokens in (80% cached), 10 out, $0.0003
      answer: Paid.
answer: Paid.
"#;
    assert_eq!(timeless.collect::<Vec<_>>().join(" "), expected);
}
