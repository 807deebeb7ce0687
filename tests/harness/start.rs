//! What a run needs before it starts, and how it gets its input, its deps and its external tools.

use serde_json::json;

use super::{agent, call, outcomes, results, serve};
use crate::support::loopback::{Server, openai};
use crate::support::{Output, Project};

#[test]
fn what_a_run_lacks_is_named_before_any_work() {
    let server = Server::start([]);
    let model = format!(r#"(:model :provider "openai" :base-url "{}""#, server.url());
    let main = |rest: &str| {
        format!(
            r#"(define-tool mark :command ("touch" "marked"))
               (define-agent first {model}))
               (define-agent last {rest})
               (define-workflow main () (:harness (:constrain :allow (mark)))
                 (begin (mark) (last (first "go"))))"#
        )
    };
    let secret =
        r#"(define-tool t :effect read :command ("true") :env ((T "{secret.ALC_NO_SUCH}")))"#;
    for (rest, code, named) in [
        (r#"(:model :provider "anthropic")"#.to_owned(), "ERR_MISSING_KEY", "ANTHROPIC_API_KEY"),
        (format!("{model}) (:tools {secret})"), "ERR_MISSING_KEY", "ALC_NO_SUCH"),
        (
            format!("{model}) (:tools (define-tool t :effect read))"),
            "ERR_UNBOUND_TOOL",
            "`--bind t=COMMAND`",
        ),
        (String::new(), "ERR_NO_MODEL", "`--model PROVIDER/NAME`, or set `ALC_MODEL`"),
        (
            format!(r#"{model} :name "unlisted") (:harness :budget (:usd 1))"#),
            "ERR_UNKNOWN_PRICE",
            ":price",
        ),
        (
            format!(r#"{model} :fallback ("deepseek/deepseek-chat"))"#),
            "ERR_MISSING_KEY",
            "DEEPSEEK_API_KEY",
        ),
        (
            format!(
                r#"{model}) (:multiagent :workers ((scoped-worker w (:model :provider "qwen"))))"#
            ),
            "ERR_MISSING_KEY",
            "DASHSCOPE_API_KEY",
        ),
    ] {
        let project = Project::new(&main(&rest));
        project.alc(&["run", "agent.al"]).exits(1).says(code).says(named);
        assert!(!project.path("marked").exists() && server.requests().is_empty(), "{rest}");
        assert_eq!(project.alc(&["runs", "--json"]).json(), json!([]));
    }
}

#[test]
fn the_answer_alone_goes_to_stdout() {
    let project = agent("");
    let echo = ["run", "agent.al", "--model", "mock"];
    let output = project.alc(&[&echo[..], &["你好"]].concat()).exits(0).says("main: turn 1");
    assert_eq!(output.stdout, "你好\n");

    project.write("input", "\u{feff}two\r\nlines\r\n");
    let mut piped = project.command(&[&echo[..], &["-", "--quiet"]].concat());
    let output = Output::of(piped.stdin(std::fs::File::open(project.path("input")).unwrap()));
    assert_eq!((&*output.stdout, &*output.stderr), ("two\nlines\n", ""));
}

#[test]
fn an_input_that_does_not_fit_is_refused_by_field() {
    let project = agent(r#":input ((city string) (days int)) :user-prompt "{days} in {city}""#);
    let run = |json| project.alc(&["run", "agent.al", "--model", "mock", "--input-json", json]);
    assert_eq!(run(r#"{"city": "Oslo", "days": 3}"#).exits(0).stdout, "3 in Oslo\n");
    run(r#"{"city": "Oslo", "days": "few"}"#).exits(2).says("ERR_INVALID_INPUT").says("days");
    run(r#"{"days": 3}"#).exits(2).says("ERR_INVALID_INPUT").says("city");
    run("{").exits(2).says("--input-json");
}

#[test]
fn tools_see_the_deps_and_the_model_can_neither_see_nor_choose_them() {
    let project = agent(
        r#":deps ((tenant string)) (:model :provider "openai")
           (:tools (define-tool whose :effect read :command ("echo" "for {deps.tenant}")))"#,
    );
    let forged = r#"{"tenant": "other", "deps": {"tenant": "other"}}"#;
    let server = Server::start([openai::call("a", "whose", forged), openai::text("done")]);
    serve(&project, &server, &[]).exits(2).says("ERR_INVALID_INPUT").says("tenant");
    let trace = serve(&project, &server, &["--deps", r#"{"tenant": "acme"}"#]).exits(0).json();
    assert_eq!(results(&trace), ["for acme"]);
    assert!(!server.requests()[0].body.contains("acme"));
    assert!(!server.requests()[0].body.contains("tenant"));
}

#[test]
fn a_bound_command_implements_an_external_tool_which_asks_unless_it_has_a_gate() {
    let project = agent("(:tools (define-tool ship :input ((crates int)) :output ((crates int))))");
    let script = json!([call("ship", json!({"crates": 3})), "done"]);
    project.play(script.clone(), &["--bind", "shop=cat"]).exits(2).says("ship");
    project.play(script, &["--bind", "ship=tee shipped"]).exits(4).says("WARN_WEAK_GATE");
    assert!(!project.path("shipped").exists());
    let trace = project.alc(&["approve", "r", "--json"]).exits(0).json();
    assert_eq!((outcomes(&trace), results(&trace)), (vec!["ok"], vec![r#"{"crates":3}"#]));
    assert_eq!(project.read("shipped").trim(), r#"{"crates":3}"#);
}

#[test]
fn the_entry_is_the_only_one_or_main_or_must_be_named() {
    let project = Project::new(r#"(define-workflow a () "A") (define-workflow b () "B")"#);
    project.alc(&["run", "agent.al"]).exits(2).says("--entry").says("a, b");
    assert_eq!(project.alc(&["run", "agent.al", "--entry", "b"]).exits(0).stdout, "B\n");
    project.write("agent.al", r#"(define-workflow a () "A") (define-workflow main () "M")"#);
    assert_eq!(project.alc(&["run", "agent.al"]).exits(0).stdout, "M\n");
}
