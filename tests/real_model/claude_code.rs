//! The `claude-code` provider from the command line. The real program needs an account, so a
//! script stands in for it.

use serde_json::json;

use crate::support::{Output, Project, repository};

const AGENT: &str = r#"
    (define-tool find-pin :input () :effect read :command ("echo" "7391")
      :env (("SAFE" "{secret.SAFE_CODE}")))
    (define-agent keeper :output (record (pin int)) (:model :provider "claude-code") (:tools find-pin))"#;

fn run(project: &Project, path: impl AsRef<std::ffi::OsStr>) -> Output {
    let mut command = project.command(&["run", "agent.al", "--json", "What is the PIN?"]);
    command.env("PATH", path).env("FAKE_CLAUDE", project.path(""));
    command.env("SAFE_CODE", "open-sesame").env("ANTHROPIC_API_KEY", "sk-ant-mine");
    Output::of(command.env("CLAUDE_CODE_OAUTH_TOKEN", "my-login"))
}

#[test]
fn claude_plays_the_model_while_alc_keeps_the_tools_and_the_secrets() {
    let project = Project::new(AGENT);
    let replies = [r#"{"action": "find-pin", "input": {}}"#, r#"{"pin": 7391}"#];
    for (n, text) in replies.into_iter().enumerate() {
        let message = json!({"type": "assistant", "session_id": "s1", "uuid": format!("m{n}")});
        let result = json!({
            "type": "result", "subtype": "success", "is_error": false, "result": text,
            "usage": {"input_tokens": 100, "output_tokens": 10},
        });
        project.write(&format!("{n}.out"), format!("{message}\n{result}\n"));
    }
    let path = std::env::var("PATH").unwrap();
    let path = format!("{}:{path}", repository().join("tests/real_model/bin").display());
    let trace = run(&project, path).exits(0).json();
    assert_eq!(trace["final_answer"], json!({"pin": 7391}));
    assert_eq!(trace["usage"]["output_tokens"], 20);

    assert!(project.read("1.args").contains("--resume=s1\n"));
    let second = project.read("1.stdin");
    assert!(second.contains("7391") && !second.contains("What is the PIN?"), "{second}");
    let env = project.read("0.env");
    assert!(
        env.contains("my-login") && !env.contains("open-sesame") && !env.contains("sk-ant-mine")
    );
}

#[test]
fn a_missing_claude_is_named_before_the_run_starts() {
    let project = Project::new(AGENT);
    run(&project, project.path("")).says("ERR_FEATURE_NOT_INSTALLED").says("not on the PATH");
    assert_eq!(project.alc(&["runs", "--json"]).json(), json!([]));
}
