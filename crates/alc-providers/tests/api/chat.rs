//! A conversation with one endpoint, kept as the runtime keeps it.

use std::sync::{Arc, Mutex};

use alc_ir::{Endpoint, Tuning};
use alc_ports::{
    Attachment, Message, Model, ModelError, ModelRequest, Reply, ToolResult, ToolSpec,
};
use alc_providers::{Mock, Providers};
use alc_stdlib::catalog;
use serde_json::Value;

use crate::loopback::{Response, Server, anthropic, ollama, openai, responses};

pub(crate) const KEY: &str = "sk-test-0123456789";
pub(crate) const SCHEMA: &str =
    r#"{"type":"object","properties":{"z":{"enum":[1]},"a":{"enum":[2]}}}"#;

/// Lets a test run on several APIs.
#[derive(Clone, Copy)]
pub(crate) struct Api {
    pub(crate) model: &'static str,
    pub(crate) text: fn(&str) -> Response,
    pub(crate) call: fn(&str, &str, &str) -> Response,
}

pub(crate) const APIS: [Api; 2] = [
    Api { model: "openai", text: openai::text, call: openai::call },
    Api { model: "anthropic", text: anthropic::text, call: anthropic::call },
];

pub(crate) const ALL_APIS: [Api; 4] = [
    APIS[0],
    APIS[1],
    Api { model: "responses", text: responses::text, call: responses::call },
    Api { model: "ollama", text: ollama::text, call: ollama::call },
];

pub(crate) fn providers(variables: &'static [(&str, &str)], mock: Mock) -> Providers {
    let env = |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.into());
    Providers::new(Arc::new(env), mock)
}

pub(crate) fn tool(name: &str) -> ToolSpec {
    ToolSpec { name: name.into(), description: "Does it.".into(), schema: SCHEMA.into() }
}

pub(crate) fn calls(reply: &Reply) -> Vec<[&str; 3]> {
    reply.calls.iter().map(|call| [&*call.id, &call.name, &call.arguments]).collect()
}

pub(crate) struct Chat {
    pub(crate) server: Server,
    pub(crate) providers: Providers,
    pub(crate) endpoint: Endpoint,
    pub(crate) tuning: Tuning,
    pub(crate) agent: &'static str,
    pub(crate) tools: Vec<ToolSpec>,
    pub(crate) system: &'static str,
    pub(crate) output_schema: Option<&'static str>,
    pub(crate) examples: Vec<Message>,
    pub(crate) earlier: Vec<Message>,
    pub(crate) attachments: Vec<Attachment>,
    pub(crate) history: Vec<Message>,

    pub(crate) streamed: Mutex<Vec<String>>,
}

impl Chat {
    /// `responses` stands for `openai` with `:api responses`.
    pub(crate) fn new(model: &str, responses: impl IntoIterator<Item = Response>) -> Chat {
        const ENV: &[(&str, &str)] =
            &[("OPENAI_API_KEY", KEY), ("ANTHROPIC_API_KEY", KEY), ("TEAM", " team-secret\r\n")];
        let server = Server::start(responses);
        // A provider's default changes, and brings all that the table says of it.
        let unlisted = format!("{model}/m");
        let model = if ALL_APIS.iter().any(|api| api.model == model) { &unlisted } else { model };
        let of_responses = model.strip_prefix("responses/").map(|name| format!("openai/{name}"));
        Chat {
            endpoint: Endpoint {
                base_url: Some(server.url()),
                api: of_responses.is_some().then_some(alc_ir::Api::Responses),
                ..catalog::parse_endpoint(of_responses.as_deref().unwrap_or(model)).unwrap()
            },
            server,
            providers: providers(ENV, Mock::echo()),
            tuning: Tuning::default(),
            agent: "main",
            tools: vec![tool("bash"), tool("grep")],
            system: "Be brief.",
            output_schema: None,
            examples: Vec::new(),
            earlier: Vec::new(),
            attachments: Vec::new(),
            history: vec![Message::User("Go.".into())],

            streamed: Mutex::default(),
        }
    }

    pub(crate) fn scripted(script: &str) -> Chat {
        let mock = Mock::scripted(&Mock::parse_script(script).unwrap()).unwrap();
        Chat { providers: providers(&[], mock), ..Chat::new("mock", []) }
    }

    pub(crate) fn request(&self) -> ModelRequest<'_> {
        ModelRequest {
            output_cap: self.tuning.output_caps(&self.endpoint)[0],
            endpoint: &self.endpoint,
            tuning: &self.tuning,
            agent: self.agent,
            tools: &self.tools,
            system: self.system,
            output_schema: self.output_schema,
            examples: &self.examples,
            earlier: &self.earlier,
            attachments: &self.attachments,
            history: &self.history,
        }
    }

    pub(crate) fn show_status(&mut self, status: &str) {
        self.history.push(Message::Status(status.into()));
    }

    pub(crate) async fn ask(&self) -> Result<Reply, ModelError> {
        let on_text = |text: &str| self.streamed.lock().unwrap().push(text.to_owned());
        self.providers.complete(&self.request(), &on_text).await
    }

    /// Asks, and adds the reply, as a journal would give it back, and a result for each call.
    pub(crate) async fn turn(&mut self) -> Reply {
        let stored = serde_json::to_string(&self.ask().await.unwrap()).unwrap();
        let reply: Reply = serde_json::from_str(&stored).unwrap();
        let results = reply.calls.iter().map(|call| ToolResult {
            call_id: call.id.clone(),
            text: "ok".into(),
            is_error: false,
            attachments: Vec::new(),
        });
        self.history.push(Message::Assistant(reply.clone()));
        self.history.push(match reply.calls.len() {
            0 => Message::User("More.".into()),
            _ => Message::Results(results.collect()),
        });
        reply
    }

    pub(crate) fn sent(&self, index: usize) -> Value {
        self.server.requests()[index].json()
    }
}

pub(crate) async fn reply_to(model: &str, response: Response) -> Reply {
    Chat::new(model, [response]).ask().await.unwrap()
}

/// The error that `response` causes, which takes one request.
pub(crate) async fn error_from(model: &str, response: Response) -> ModelError {
    let chat = Chat::new(model, [response]);
    let error = chat.ask().await.unwrap_err();
    assert_eq!(chat.server.requests().len(), 1, "{error:?}");
    error
}
