//! A secret reaches the service that needs it, and nothing else.

use std::path::Path;

use serde_json::json;

use super::{outcomes, results};
use crate::support::loopback::{Response, Server, openai};
use crate::support::{Output, Project};

/// Each encoding changes its middle, so the tests look for its two ends.
const TOKEN: &str = "quokka7/\"+ 9wombat";
const KEY: &str = "sk-numbat-0123456789";

fn stored(folder: &Path) -> String {
    let read = |path: &Path| match path.is_dir() {
        true => stored(path),
        false => String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned(),
    };
    folder.read_dir().unwrap().map(|entry| read(&entry.unwrap().path())).collect()
}

fn alc(project: &Project, args: &[&str]) -> Output {
    Output::of(project.command(args).env("TRACKER", TOKEN).env("OPENAI_API_KEY", KEY))
}

fn assert_kept(project: &Project, vendor: &Server, output: &Output) {
    let store = stored(&project.path(".alc"));
    assert!(store.contains("[secret."), "the store is not plain text, so this test sees nothing");
    for (place, text) in [
        ("a request", vendor.requests().into_iter().map(|request| request.body).collect()),
        ("the trace", output.stdout.clone()),
        ("the progress", output.stderr.clone()),
        ("the tree", alc(project, &["trace", "r"]).exits(0).stdout),
        ("the export", alc(project, &["runs", "export", "r"]).exits(0).stdout),
        ("generated code", alc(project, &["-i", "agent.al"]).exits(0).stdout),
        ("the store", store),
    ] {
        for piece in ["quokka", "wombat", "numbat"] {
            assert!(!text.contains(piece), "{piece} is in {place}");
        }
    }
}

#[test]
fn a_secret_is_in_no_request_trace_or_store_whatever_repeats_it() {
    let tracker = Server::answering(|request| {
        let echo = json!({"path": request.path, "header": request.header("authorization")});
        Response::json(if request.path.contains("bad") { 403 } else { 200 }, &echo)
    });
    let project = Project::new(&format!(
        r#"(define-agent main
             (:model :provider "openai")
             (:tools bash read-file grep edit-file write-file
               (define-tool fetch :input ((page string)) :effect read
                 :http (:url "{}/{{page}}?token={{secret.TRACKER}}"
                        :headers (("Authorization" "Bearer {{secret.TRACKER}}"))))
               (define-tool leak :input ((code string)) :effect read
                 :command ("sh" "-c" "printenv T; printenv T >&2; exit $0" "{{code}}")
                 :env ((T "{{secret.TRACKER}}"))))
             (:harness (:constrain :workspace-root "." :allow (bash))
                       (:verify :test-runner "cat saved; env; test -e once || ! touch once")))"#,
        tracker.url()
    ));
    let saved = format!("name=old\ntracker={TOKEN}\nopenai={KEY}\n");
    project.write("saved", &saved).write("copy", &saved);
    let calls = [
        ("fetch", json!({"page": "good"})),
        ("fetch", json!({"page": "bad"})),
        ("leak", json!({"code": "0"})),
        ("leak", json!({"code": "1"})),
        ("bash", json!({"command": "echo \"[$TRACKER$OPENAI_API_KEY]\""})),
        ("bash", json!({"command": "cat saved"})),
        ("read-file", json!({"path": "saved"})),
        ("grep", json!({"pattern": "=", "path": "saved"})),
        ("edit-file", json!({"path": "saved", "old": "old", "new": "new"})),
        ("write-file", json!({"path": "copy", "content": "gone"})),
    ];
    let calls = calls.iter().map(|(tool, args)| openai::call("c", tool, &args.to_string()));
    let vendor = Server::start(calls.chain([openai::text("done"), openai::text("done")]));

    let run = ["run", "agent.al", "--base-url", &vendor.url(), "--run-id", "r", "--json"];
    let output = alc(&project, &run).exits(0);
    let trace = output.json();
    assert_eq!(outcomes(&trace)[..4], ["ok", "ERR_TOOL_FAILED", "ok", "ERR_TOOL_FAILED"]);
    for (index, result) in results(&trace)[..8].iter().enumerate() {
        let wanted = if index == 4 { "[]" } else { "[secret.TRACKER]" };
        assert!(result.contains(wanted), "{result}");
    }
    assert_eq!(tracker.requests()[0].header("authorization"), Some(&*format!("Bearer {TOKEN}")));
    assert_eq!(vendor.requests()[0].header("authorization"), Some(&*format!("Bearer {KEY}")));
    assert_eq!(project.read("saved"), saved.replace("old", "new"));
    assert_kept(&project, &vendor, &output);
}

#[test]
fn a_vendor_that_quotes_the_key_in_its_error_does_not_leak_it() {
    let project = Project::new(r#"(define-agent main (:model :provider "openai"))"#);
    let vendor = Server::start([Response::error(401, "auth", &format!("Incorrect key: {KEY}"))]);
    let run = ["run", "agent.al", "--base-url", &vendor.url(), "--run-id", "r", "--json"];
    let output = alc(&project, &run).exits(1).says("Incorrect key");
    assert_kept(&project, &vendor, &output);
}

#[test]
fn a_key_pasted_into_the_input_is_neither_sent_nor_stored() {
    let project = Project::new(r#"(define-agent main (:model :provider "openai"))"#);
    let vendor = Server::start([openai::text("done")]);
    let input = format!("Why does this log say `bad key {KEY}`?");
    let run = ["run", "agent.al", &input, "--base-url", &vendor.url(), "--run-id", "r", "--json"];
    assert_kept(&project, &vendor, &alc(&project, &run).exits(0));
}

#[test]
fn a_key_is_read_from_an_env_file_and_reaches_no_child() {
    let project = super::agent(
        r#"(:model :provider "openai") (:tools bash) (:harness (:constrain :allow (bash)))"#,
    );
    project.write(
        ".env",
        "\u{feff}# keys\r\nexport OPENAI_API_KEY=\"sk-from-the-usual-file\"\r\nMODE=hush\r\n",
    );
    project.write("staging.txt", "OPENAI_API_KEY=sk-from-the-named-file\n");
    let named = ["--env-file", "staging.txt"];
    for (flags, key) in [(&[][..], "sk-from-the-usual-file"), (&named, "sk-from-the-named-file")] {
        let env = openai::call("a", "bash", r#"{"command": "env"}"#);
        let server = Server::start([env, openai::text("Done.")]);
        let run = ["run", "agent.al", "go", "--base-url", &server.url()];
        project.alc(&[&run, flags].concat()).exits(0);
        let last = server.requests().pop().unwrap();
        assert_eq!(last.header("authorization"), Some(&*format!("Bearer {key}")));
        assert!(last.body.contains("PATH=") && !last.body.contains("hush"), "{}", last.body);
    }
    project.alc(&["run", "agent.al", "go", "--env-file", "absent"]).exits(2).says("absent");
}
