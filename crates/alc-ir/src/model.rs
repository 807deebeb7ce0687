//! Which model an agent calls, and with what settings.

use serde::{Deserialize, Serialize};

use crate::agent::is_default;
use crate::{ModelId, Price, Program, Template, Value};

/// How often one call is sent again after a fault that may pass, such as a 429.
pub const NETWORK_RETRIES: u32 = 3;

const DEFAULT_MAX_TOKENS: u32 = 4096;
const DEFAULT_REQUEST_CAP: u32 = 80_000;
const DEFAULT_TIMEOUT_MILLIS: u64 = 600_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelConfig {
    /// The model, then its fallbacks. With none, the caller's are used.
    pub endpoints: Vec<Endpoint>,
    /// If nothing is set, the caller's is used.
    #[serde(skip_serializing_if = "is_default")]
    pub tuning: Tuning,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Endpoint {
    pub provider: String,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_env: Option<String>,
    /// Their values hold only text and secrets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<(String, Template)>,
    /// A record of the vendor's own settings, or null.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub extra_body: Value,
    pub context_window: Option<u32>,
    /// `None` is unknown, never free.
    pub price: Option<Price>,
}

impl Endpoint {
    /// `provider/name`.
    pub fn label(&self) -> String {
        format!("{}/{}", self.provider, self.name)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tuning {
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub max_tokens: Option<u32>,
    pub max_history_tokens: Option<u32>,
    pub timeout_millis: Option<u64>,
    pub tool_protocol: Option<ToolProtocol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolProtocol {
    Native,
    /// The prefix lists the tools, and the reply holds `{"action": …, "input": …}`.
    Text,
    /// Native, but a reply with no call of its own may hold one in its text.
    Both,
}

static NO_TUNING: Tuning = Tuning {
    temperature: None,
    top_p: None,
    max_tokens: None,
    max_history_tokens: None,
    timeout_millis: None,
    tool_protocol: None,
};

impl Tuning {
    /// The most tokens of a reply.
    pub fn output_cap(&self) -> u32 {
        self.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS)
    }

    /// The most tokens of a request.
    pub fn request_cap(&self, endpoint: &Endpoint) -> u32 {
        match (self.max_history_tokens, endpoint.context_window) {
            (Some(cap), Some(window)) => cap.min(window.saturating_sub(self.output_cap())),
            (Some(cap), None) => cap,
            (None, Some(window)) => DEFAULT_REQUEST_CAP.min(window / 2),
            (None, None) => DEFAULT_REQUEST_CAP,
        }
    }

    pub fn timeout_millis(&self) -> u64 {
        self.timeout_millis.unwrap_or(DEFAULT_TIMEOUT_MILLIS)
    }
}

/// The model in force at a point of a run. The evaluator and the bound share this rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModelScope {
    endpoints: Option<ModelId>,
    tuning: Option<ModelId>,
    forced: bool,
}

impl ModelScope {
    pub fn outermost(program: &Program) -> ModelScope {
        ModelScope {
            endpoints: program.default_model,
            tuning: program.default_model,
            forced: false,
        }
    }

    /// Inside an agent or a workflow that declares `model`.
    pub fn within(mut self, program: &Program, model: Option<ModelId>) -> ModelScope {
        if let Some(id) = model {
            if !self.forced && !program[id].endpoints.is_empty() {
                self.endpoints = model;
            }
            if !is_default(&program[id].tuning) {
                self.tuning = model;
            }
        }
        self
    }

    /// Inside `with-model`.
    pub fn forcing(self, program: &Program, model: ModelId) -> ModelScope {
        let forced = self.forced || !program[model].endpoints.is_empty();
        ModelScope { forced, ..ModelScope { forced: false, ..self }.within(program, Some(model)) }
    }

    /// Empty when nobody has named a model.
    pub fn endpoints(self, program: &Program) -> &[Endpoint] {
        self.endpoints.map_or(&[], |id| &program[id].endpoints)
    }

    pub fn tuning(self, program: &Program) -> &Tuning {
        self.tuning.map_or(&NO_TUNING, |id| &program[id].tuning)
    }
}
