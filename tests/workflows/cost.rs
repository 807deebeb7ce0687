//! `alc cost`.

use serde_json::{Value, json};

use super::workflow;
use crate::support::Project;

/// A call costs at most $1 in and $0.20 out.
const MODEL: &str = r#"(:model :name "openai/gpt-4o" :max-history-tokens 1000 :max-tokens 100
                               :price (:input 1000 :output 2000))"#;

fn cost(project: &Project, args: &[&str]) -> Value {
    project.alc(&[&["cost", "agent.al", "--json"], args].concat()).exits(0).json()[0].take()
}

fn agent(rest: &str) -> Project {
    Project::new(&format!("(define-agent a {MODEL} {rest})"))
}

#[test]
fn an_agents_bound_is_its_turns_at_its_caps() {
    let project = agent("(:tools calculator) (:harness :max-turns 5 :max-tool-calls 3)");
    let wanted = json!({
        "name": "a", "model_calls": 5, "tool_calls": 12, "input_tokens": 5000, "output_tokens": 500,
        "usd": 6.0, "saturated": false, "unattended": [],
        "with_retries": {
            "model_calls": 20, "tool_calls": 12, "input_tokens": 20000, "output_tokens": 2000, "usd": 24.0
        }
    });
    assert_eq!(cost(&project, &[]), wanted);
}

#[test]
fn each_construct_adds_multiplies_or_takes_its_dearest_branch() {
    for (body, calls) in [
        ("(-> 0 ask ask)", 2),
        ("(parallel (ask 0) (ask 0) (ask 0))", 3),
        ("(race (ask 0) (ask 0))", 2),
        ("(if (= 0 (ask 0)) (ask (ask 0)) (ask 0))", 3),
        ("(try (ask 0) (catch timeout (ask (ask 0))) (catch any (ask 0)))", 3),
        ("(map ask (range (ask 0)) :max 7)", 8),
        ("(loop ((n (ask 0))) :max 4 :else (ask n) (recur (ask n)))", 6),
        ("(guard (ask 0) :check (lambda (n) (= 0 (ask n))) :retries 2 :else (ask 0))", 7),
        ("(with-hooks (:before-answer ask) (ask (ask 0)))", 4),
        ("(if #t 0 1)", 0),
    ] {
        let ask = r#"(lambda (n) (llm :prompt "p" :output int n))"#;
        let project = workflow(&format!("(let ((ask {ask})) {body})"));
        assert_eq!(cost(&project, &[])["model_calls"], calls, "{body}");
    }
}

#[test]
fn workers_reviewers_and_fallbacks_are_counted() {
    let worker = "(:harness :max-turns 3 :max-tool-calls 2)
        (:multiagent :workers ((scoped-worker w (:harness :max-turns 4))))";
    assert_eq!(cost(&agent(worker), &[])["model_calls"], 3 + 2 * 2 * 4);
    let reviewed = "(:harness (:verify :reviewer-agent r) (:correct :max-retries 1))
        (:multiagent :topology judge-driven :workers ((scoped-worker r (:harness :max-turns 3))))";
    assert_eq!(cost(&agent(reviewed), &[])["model_calls"], 5 + 2 * 3);
    let fallback = Project::new(
        r#"(define-agent a (:model :name "openai/gpt-4o-mini" :fallback ("openai/gpt-4o")
                                   :max-history-tokens 1000 :max-tokens 1000)
             (:harness :max-turns 1))"#,
    );
    assert_eq!(cost(&fallback, &[])["usd"], 2.0 * 0.0125);
}

#[test]
fn a_budget_or_an_override_changes_the_bound_and_a_run_journals_the_same() {
    let project = agent("(:tools calculator) (:harness :max-turns 10 :budget (:usd 5))");
    assert_eq!(cost(&project, &[])["usd"], 5.0);
    let flags = ["--set", "max-turns=2", "--model", "mock"];
    let printed = cost(&project, &flags);
    let trace =
        project.alc(&[&["run", "agent.al", "go", "--json"], &flags[..]].concat()).exits(0).json();
    assert_eq!(printed["model_calls"], 2);
    assert_eq!(trace["bound_with_retries"], printed["with_retries"]);
}

#[test]
fn a_limit_fails_the_command_only_above_it() {
    let project = agent("(:harness :max-turns 2)");
    project.alc(&["cost", "agent.al", "--max-calls", "2", "--max-usd", "2.4"]).exits(0);
    project.alc(&["cost", "agent.al", "--max-calls", "1"]).exits(1).says("ERR_BUDGET_EXCEEDED");
    project.alc(&["cost", "agent.al", "--max-usd", "2.39"]).exits(1).says("$2.40");
    project.alc(&["cost", "agent.al", "--max-usd", "NaN"]).exits(2);
    project.alc(&["cost", "agent.al", "--entry", "b"]).exits(2).says("it has: a");
}

#[test]
fn an_unknown_price_is_never_zero_and_meets_no_limit() {
    for model in [r#"(:model :name "openai/unheard-of")"#, ""] {
        let project = Project::new(&format!("(define-agent a {model})"));
        assert_eq!(cost(&project, &[])["usd"], Value::Null);
        let refused = project.alc(&["cost", "agent.al", "--max-usd", "1000"]).exits(1);
        assert!(refused.stdout.contains("price unknown"));
    }
}

#[test]
fn the_outline_shows_what_each_construct_contributes() {
    let project = Project::new(&format!(
        r#"(define-workflow main ((xs (list int))) {MODEL}
(map (lambda (x) (cond ((= x 0) "") ((= x 1) (calculator "1"))
(else (llm :name ask :prompt "p" x)))) xs :max 1500))"#
    ));
    let text = project.alc(&["cost", "agent.al"]).exits(0).stdout;
    let wanted = [
        "  model calls  tool calls   dollars",
        "        1,500       1,500  $1800.00  main (agent.al:1:18)",
        "        1,500       1,500  $1800.00    map, up to 1500 items (agent.al:3:1)",
        "        1,500       1,500  $1800.00      choice, at its dearest branch (agent.al:3:18)",
        "            0       1,500     $0.00        tool calculator (agent.al:3:46)",
        "        1,500           0  $1800.00        ask, 1 turn, openai/gpt-4o (agent.al:4:7)",
    ];
    assert_eq!(Vec::from_iter(text.lines().skip(2)), wanted);
}

#[test]
fn a_deep_diamond_of_calls_is_costed_described_and_drawn_without_unfolding_it() {
    let level =
        |n| format!("(define (f{} (s string)) (if (= s \"\") (f{n} s) (f{n} (f{n} s))))\n", n + 1);
    let project = Project::new(&format!(
        "(define (f0 (s string)) (llm :prompt \"p\" s))\n{}(define-workflow main ((s string)) (f50 s))",
        (0..50).map(level).collect::<String>()
    ));
    assert_eq!(cost(&project, &[])["model_calls"], 1u64 << 50);
    for command in ["cost", "describe", "graph"] {
        assert!(project.alc(&[command, "agent.al"]).exits(0).stdout.lines().count() < 70);
    }
}
