//! Which model an agent calls, and with what settings.

use serde::{Deserialize, Serialize};

use crate::agent::is_default;
use crate::{ModelId, Price, Program, Template, Tier, Tokens, Usd, Value};

/// How often one call is sent again after a fault that may pass, such as a 429.
pub const NETWORK_RETRIES: u32 = 3;

const DEFAULT_MAX_TOKENS: u32 = 4096;
/// Reasoning counts as output, so a model that reasons starts with the first, and gets the second
/// once a reply has been cut off.
const REASONING_MAX_TOKENS: [u32; 2] = [16_384, 32_768];
const DEFAULT_REQUEST_CAP: u32 = 80_000;
const DEFAULT_TIMEOUT_MILLIS: u64 = 600_000;

/// No request is sent on an estimate that takes more bytes than this for a token.
pub const MOST_BYTES_A_TOKEN: u32 = 8;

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
    /// The prices of longer prompts, shortest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tiers: Vec<Tier>,
    /// As the program chose it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api: Option<Api>,
    #[serde(skip_serializing_if = "is_default")]
    pub nature: Nature,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Api {
    Chat,
    Responses,
}

/// What the bound needs to know of a model and its server, beside its price and its window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Nature {
    pub sizing: Sizing,
    /// It reasons unless it is told not to.
    pub reasons: bool,
    pub most_output: Option<u32>,
    /// The program chose its host, which is not its provider's, so it gets no key but one it names.
    pub is_a_stranger: bool,
}

/// How a request with more bytes than its cap is shown to fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sizing {
    /// It is not: a byte counts as a token. A run that began under this rule keeps it, since its
    /// bound and the failures that it has caught rest on it.
    #[default]
    Bytes,
    /// The server counts it.
    Counted,
    /// The server may not count it, and then an estimate serves.
    Estimated,
}

impl Endpoint {
    /// `provider/name`.
    pub fn label(&self) -> String {
        format!("{}/{}", self.provider, self.name)
    }

    /// The prices that a prompt of up to `input` tokens can have, the last being its own.
    fn prices(&self, input: u64) -> Option<impl Iterator<Item = Price>> {
        let reached = self.tiers.iter().filter(move |tier| input > tier.above);
        Some([self.price?].into_iter().chain(reached.map(|tier| tier.price)))
    }

    /// What a call cost, at the tier that applied.
    pub fn cost(&self, tokens: Tokens) -> Option<Usd> {
        Some(self.prices(tokens.input)?.last()?.of(tokens))
    }

    /// The most that a call can cost, at the dearest tier that it can reach.
    pub fn cost_at_most(&self, input: u64, output: u64) -> Option<Usd> {
        self.prices(input)?.map(|price| price.at_most(input, output)).max()
    }
}

/// How much a model reasons, from the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl Effort {
    pub const NAMED: &[(&str, Effort)] = &[
        ("none", Effort::None),
        ("minimal", Effort::Minimal),
        ("low", Effort::Low),
        ("medium", Effort::Medium),
        ("high", Effort::High),
        ("xhigh", Effort::Xhigh),
        ("max", Effort::Max),
    ];

    pub fn named(name: &str) -> Option<Effort> {
        Effort::NAMED.iter().find(|effort| effort.0 == name).map(|effort| effort.1)
    }

    pub fn name(self) -> &'static str {
        Effort::NAMED[self as usize].0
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<Effort>,
    /// For how long attempts that the vendor refuses are made again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_for_millis: Option<u64>,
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
    reasoning: None,
    retry_for_millis: None,
};

impl Tuning {
    /// The most tokens of a reply: at first, and once a reply has been cut off.
    pub fn output_caps(&self, endpoint: &Endpoint) -> [u32; 2] {
        let Nature { reasons, most_output, .. } = endpoint.nature;
        let reasons = self.reasoning.map_or(reasons, |effort| effort != Effort::None);
        let room = endpoint.context_window.map_or(u32::MAX, |window| window / 4);
        REASONING_MAX_TOKENS.map(|wanted| {
            let wanted = if reasons { wanted.min(room) } else { 0 }.max(DEFAULT_MAX_TOKENS);
            self.max_tokens.unwrap_or(wanted.min(most_output.unwrap_or(u32::MAX)))
        })
    }

    /// The size, in tokens, that requests are kept under.
    pub fn request_cap(&self, endpoint: &Endpoint) -> u32 {
        let [_, output] = self.output_caps(endpoint);
        match (self.max_history_tokens, endpoint.context_window) {
            (Some(cap), Some(window)) => cap.min(window.saturating_sub(output)),
            (Some(cap), None) => cap,
            (None, Some(window)) => DEFAULT_REQUEST_CAP.min(window / 2),
            (None, None) => DEFAULT_REQUEST_CAP,
        }
    }

    /// The most tokens that a request can turn out to have. An estimate may be wrong, so there
    /// only the window limits it, or else the bytes that an estimate lets through.
    pub fn most_input(&self, endpoint: &Endpoint) -> u64 {
        let cap = u64::from(self.request_cap(endpoint));
        match (endpoint.nature.sizing, endpoint.context_window) {
            (Sizing::Bytes | Sizing::Counted, _) => cap,
            (Sizing::Estimated, Some(window)) => window.into(),
            (Sizing::Estimated, None) => cap * u64::from(MOST_BYTES_A_TOKEN),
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
