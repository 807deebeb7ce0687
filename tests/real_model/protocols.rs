//! The README's agent, through each protocol, against servers that others wrote.

use serde_json::{Value, json};

use super::server;
use crate::support::loopback::{Response, Server};
use crate::support::{Project, repository};

pub(crate) const TASK: &str = r#"Call the refund tool for order A7 with amount 80. After it has run, answer {"refunded": true, "reply": "Done."}"#;

pub(crate) struct Protocol {
    pub(crate) name: &'static str,
    model: &'static str,
    server: &'static str,
}

pub(crate) const PROTOCOLS: [Protocol; 4] = [
    Protocol { name: "chat", model: r#""openai" :api chat"#, server: server::CALLING },
    Protocol { name: "responses", model: r#""openai" :api responses"#, server: server::CALLING },
    Protocol { name: "messages", model: r#""anthropic""#, server: server::CALLING },
    Protocol { name: "ollama", model: r#""ollama""#, server: server::OLLAMA },
];

impl Protocol {
    /// With a local model, and the shop at `SHOP_URL`.
    pub(crate) fn source(&self) -> String {
        let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
        let program = readme.split("```lisp\n").nth(1).unwrap().split("```").next().unwrap();
        let (before, rest) = program.split_once(":provider ").unwrap();
        let after = &rest[rest.find(":system-prompt").unwrap()..];
        let local = r#":name "local" :temperature 0 :max-tokens 80 :price (:input 1 :output 1)"#;
        format!("{before}:provider {} {local} {after}", self.model)
            .replace("https://shop.example", "{secret.SHOP_URL}")
    }

    pub(crate) fn url(&self) -> String {
        server::at(self.server)
    }
}

pub(crate) fn shop() -> Server {
    Server::answering(|_| Response::json(200, &json!({"refunded": true})))
}

#[track_caller]
pub(crate) fn assert_refunded_once(shop: &Server, trace: &Value) {
    let requests =
        shop.requests().into_iter().map(|it| json!([it.path, it.json()["amount"].as_f64()]));
    assert_eq!(Vec::from_iter(requests), [json!(["/orders/A7/refunds", 80.0])], "{trace:#}");
    assert_eq!(trace["final_answer"]["refunded"], true, "{trace:#}");
    assert!(trace["final_answer"]["reply"].is_string());
}

#[test]
fn the_readmes_agent_calls_its_tool_pauses_resumes_and_answers() {
    let _turn = server::turn();
    for protocol in &PROTOCOLS {
        let (project, shop) = (Project::new(&protocol.source()), shop());
        project.write(".env", format!("SHOP_URL={}", shop.url()));
        let run =
            ["run", "agent.al", "--run-id", "r", "--base-url", &protocol.url(), "--json", TASK];
        let paused = project.alc(&run).exits(4).json();
        assert_eq!(paused["pending"][0]["tool"], "refund", "{}: {paused:#}", protocol.name);
        assert!(shop.requests().is_empty());
        assert_refunded_once(&shop, &project.alc(&["approve", "r", "--json"]).exits(0).json());
    }
}

#[test]
fn ollama_refuses_a_prompt_that_it_would_have_cut_in_silence() {
    let _turn = server::turn();
    let project = Project::new(
        r#"(define-agent a (:model :provider "ollama" :name "local" :max-tokens 1 :context-window 8192)
             (:harness (:correct :max-retries 0)))"#,
    );
    let url = server::at(server::OLLAMA);
    // Each digit is a token.
    let output = project.alc(&["run", "agent.al", "--base-url", &url, &"7".repeat(9000)]);
    output.exits(1).says("ERR_REQUEST_TOO_LARGE").says("context length");
}
