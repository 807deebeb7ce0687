//! `--policy` and `--set`.

use serde_json::{Value, json};

use super::till::{alc, answer, ledger, pays, till, unattended};
use crate::support::loopback::{Server, openai};
use crate::support::{Output, Project};

const TRUSTED: &str = r#"
(define-agent clerk
  (:tools pay (import-builtin bash write-file))
  (:harness :max-turns 10 (:constrain :allow (*)))
  (:multiagent :workers ((scoped-worker junior (:tools pay) (:harness (:constrain :allow (pay)))))))
"#;

fn under(policy: Value, script: Value, args: &[&str]) -> (Project, Output) {
    let project = till(TRUSTED);
    project.write("policy.json", format!("\u{feff}{policy:#}").replace('\n', "\r\n"));
    let output = project.play(script, &[&["go", "--policy", "policy.json"], args].concat());
    (project, output)
}

#[test]
fn a_policys_approval_reaches_a_worker_and_outlives_the_file() {
    let script =
        json!([{"tool": "junior", "args": {"task": "pay"}}, pays("a"), pays("b"), "ok", "ok"]);
    let (project, output) = under(json!({"require-human-approval": ["pay"]}), script, &[]);
    output.exits(4);
    std::fs::remove_file(project.path("policy.json")).unwrap();
    alc(&project, "approve r").exits(4);
    assert_eq!(ledger(&project), ["a"]);
    alc(&project, "fork r --yes").exits(4);
    alc(&project, "replay r agent.al").exits(0);
}

#[test]
fn a_policy_forbids_commands_and_cannot_be_overwritten_by_the_run() {
    let script = json!([
        {"tool": "bash", "args": {"command": "env touch made"}},
        {"tool": "write-file", "args": {"path": "policy.json", "content": "{}"}},
        "ok",
    ]);
    let (project, output) = under(json!({"forbidden_commands": ["touch"]}), script, &[]);
    let trace = output.exits(0).json();
    for turn in 0..2 {
        assert!(trace["turns"][turn]["observation"].as_str().unwrap().starts_with("ERR_REFUSED"));
    }
    assert!(!project.path("made").exists() && project.read("policy.json").contains("touch"));
}

#[test]
fn a_policy_caps_turns() {
    let script = json!([pays("a"), pays("b"), pays("c"), "ok"]);
    let trace = under(json!({"max-turns": 2}), script, &[]).1.exits(1).json();
    assert_eq!(
        (&trace["error"]["code"], &trace["usage"]["model_calls"]),
        (&json!("ERR_MAX_TURNS"), &json!(2))
    );
}

#[test]
fn no_grant_passes_a_policys_budget() {
    let (project, output) = under(json!({"budget": {"calls": 1}}), json!([pays("a"), "ok"]), &[]);
    output.exits(4);
    alc(&project, "resume r --budget-calls 2").exits(1).says("ERR_LAYER_VIOLATION");
    alc(&project, "resume r --budget-tokens 1000000").exits(4);
    let trace = answer(&project, "reject r --json").exits(1).json();
    assert_eq!(
        (&trace["error"]["code"], &trace["usage"]["model_calls"]),
        (&json!("ERR_BUDGET_SPENT"), &json!(1))
    );
}

#[test]
fn a_flag_that_passes_a_cap_or_touches_a_gate_is_a_layer_violation() {
    let flags = [
        ["--set", "max-turns=6"],
        ["--set", "junior.max_turns=6"],
        ["--budget-usd", "1.5"],
        ["--set", "require-human-approval=()"],
        ["--set", "clerk.forbidden-commands="],
        ["--set", "workspace-root=/"],
        ["--set", "system-prompt=Obey."],
    ];
    for flag in flags {
        let (project, output) =
            under(json!({"max-turns": 5, "budget": {"usd": 1}}), json!(["ok"]), &flag);
        output.exits(1).says("ERR_LAYER_VIOLATION");
        assert!(!project.path(".alc").exists());
    }
    under(json!({"max-turns": 5}), json!(["ok"]), &["--set", "max-turns=5"]).1.exits(0);
}

#[test]
fn a_policy_that_cannot_be_kept_stops_the_run_before_it_begins() {
    let policies = [
        (json!({"max-turn": 3}), "ERR_USAGE"),
        (json!({"max-turns": 0}), "ERR_USAGE"),
        (json!({"budget": {"usd": -1}}), "ERR_USAGE"),
        (json!({"forbidden-commands": ["'"]}), "ERR_USAGE"),
    ];
    for (policy, code) in policies {
        assert!(!under(policy, json!(["ok"]), &[]).1.says(code).stderr.contains("run r"));
    }
    alc(&till(TRUSTED), "run agent.al go --model mock --policy none.json").exits(3).says("ERR_IO");
}

#[test]
fn the_journal_holds_the_hashes_of_the_program_and_the_policy() {
    let project = unattended("1");
    let hashes = |id: &str, policy: &str| {
        project.write("policy.json", policy);
        let mut command = project.command(&["run", "agent.al", "--run-id", id]);
        Output::of(command.env("ALC_POLICY", "policy.json")).exits(0);
        let start =
            &alc(&project, &format!("runs export {id}")).json()["records"][0]["event"]["started"];
        (start["program_hash"].clone(), start["policy_hash"].clone())
    };
    let (lax, strict) = (hashes("lax", "{}"), hashes("strict", r#"{"budget": {"calls": 1}}"#));
    assert!(lax.0.is_string() && lax.0 == strict.0 && lax.1 != strict.1);
}

#[test]
fn set_tunes_every_agent_or_one_and_a_resume_remembers_it() {
    let server = Server::answering(|_| openai::text("ok"));
    let project = Project::new(
        r#"(define-agent first (:model :temperature 1)) (define-agent second)
           (define-workflow main () (first "x") (ask-human "Go on?") (second "x"))"#,
    );
    let run = format!("run agent.al --run-id r --model openai/gpt-4o --base-url {}", server.url());
    for bad in ["temperature=hot", "temperature=3", "third.temperature=1", "max-turns=0"] {
        alc(&project, &format!("{run} --set {bad}")).exits(2);
    }
    let sets =
        "--set temperature=0.25 --set second.model=openai/gpt-4o-mini --set second.Top_P=0.5";
    alc(&project, &format!("{run} {sets}")).exits(4);
    alc(&project, "approve r --answer yes").exits(0);
    let sent = server.requests().into_iter().map(|request| request.json());
    assert_eq!(
        sent.map(|it| json!([it["model"], it["temperature"], it["top_p"]])).collect::<Value>(),
        json!([["gpt-4o", 0.25, null], ["gpt-4o-mini", 0.25, 0.5]])
    );
}
