//! `alc trace --request`, beside what a server received.

use serde_json::json;

use super::till::{alc, till, unattended};
use crate::support::loopback::{Response, Server, anthropic, ollama, openai, responses};
use crate::support::{Output, Project};

const KEY: &str = "k-7f3a9c1e55";

fn clerk(model: &str, server: &Server) -> Project {
    let project = till(&format!(
        r#"(define-agent clerk (:model {model} :base-url "{}" :api-key-env "SHOP_KEY" :system-prompt "Päy \"bills\".")
             (:tools pay) (:harness (:constrain :allow (pay))))"#,
        server.url()
    ));
    let mut run =
        project.command(&["run", "agent.al", &format!("Pay with {KEY}."), "--run-id", "r"]);
    Output::of(run.env("SHOP_KEY", KEY));
    project
}

/// The key is not set for it.
fn printed(project: &Project, turn: usize) -> String {
    alc(project, &format!("trace r --request {turn}")).exits(0).stdout.trim_end().to_owned()
}

#[test]
fn each_turn_is_printed_as_its_server_received_it() {
    let to = r#"{"to": "ann"}"#;
    let written = r#"{"action": "pay", "input": {"to": "ann"}}"#;
    for (model, replies) in [
        (
            r#":provider "openai" :name "own""#,
            [openai::call("c", "pay", to), openai::text("Paid.")],
        ),
        (
            r#":provider "openai" :name "own" :tool-protocol text"#,
            [openai::text(written), openai::text("Paid.")],
        ),
        (
            r#":provider "openai" :name "own" :api responses"#,
            [responses::call("c", "pay", to), responses::text("Paid.")],
        ),
        (
            r#":provider "anthropic" :name "claude-haiku-5-5""#,
            [anthropic::call("c", "pay", to), anthropic::text("Paid.")],
        ),
        (
            r#":provider "ollama" :name "own""#,
            [ollama::call("c", "pay", to), ollama::text("Paid.")],
        ),
    ] {
        let server = Server::start(replies);
        let project = clerk(model, &server);
        let received = server.requests();
        assert_eq!(received.len(), 2, "{model}");
        for (turn, request) in received.iter().enumerate() {
            assert_eq!(printed(&project, turn), request.body, "{model}");
            let whole = alc(&project, &format!("trace r --request {turn} --json"));
            assert!(!whole.stdout.contains(KEY));
            let whole = whole.json();
            assert_eq!(whole["url"], json!(server.url() + &request.path));
            for (name, value) in whole["headers"].as_object().unwrap() {
                let sent = request.header(name).map(|it| it.replace(KEY, "[secret.SHOP_KEY]"));
                assert_eq!(sent.as_deref(), value.as_str());
            }
        }
    }
}

#[test]
fn it_is_the_last_attempt_without_what_the_server_had_refused() {
    let refusal =
        || Response::error(400, "invalid_request_error", "stream_options is not permitted");
    let call = openai::call("c", "pay", r#"{"to": "ann"}"#);
    let server =
        Server::start([refusal(), call, Response::error(401, "invalid_api_key", "wrong key")]);
    let project = clerk(r#":provider "openai" :name "own""#, &server);
    let received = server.requests();
    assert!(received[0].body != received[1].body);
    assert_eq!(
        [printed(&project, 0), printed(&project, 1)],
        [&*received[1].body, &received[2].body]
    );

    let spare = Server::start([openai::text("Paid.")]);
    alc(&project, &format!("retry r --model openai/spare --base-url {}", spare.url())).exits(0);
    assert_eq!(
        [printed(&project, 0), printed(&project, 1)],
        [&*received[1].body, &spare.requests()[0].body]
    );
}

#[test]
fn a_turn_with_no_request_is_an_error() {
    let project = unattended(r#"(pay "a")"#);
    alc(&project, "run agent.al --run-id r").exits(0);
    alc(&project, "trace r --request 0").exits(2).says("asked no model");
    alc(&project, "trace r --request 1").exits(2).says("no turn 1");
}
