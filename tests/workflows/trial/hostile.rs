//! A model, tools and checks that try to make a run as dear as they can. They keep their own
//! account, so that the bound is not held only to what the runtime says of itself.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use alc_ir::Loaded;
use alc_ir::{Harness, NETWORK_RETRIES, Tokens, Type, Value};
use alc_ports::{
    CheckRequest, Clock, Finish, Message, Model, ModelError, ModelRequest, Reply, ToolCall,
    ToolError, ToolRequest, Tools, Truth, Verdict,
};
use alc_ports::{Code, Failure};
use async_trait::async_trait;
use serde_json::{Value as Json, json};

use super::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Temper {
    /// Calls the most tools at every turn, the last included.
    NeverAnswers,
    /// Gives answers that are not JSON or are turned down, and approves of nothing.
    FailsChecks,
    /// Takes every turn, calls the most tools, and answers at the last moment and at full length.
    /// A model that has a fallback is down.
    Dearest,
    /// Answers at once, so that the whole of a program runs.
    Obliging,
    /// Any of those from call to call, and replies that are cut off, and tools that fail.
    Erratic,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    /// Requests that passed the window. They cost nothing, and are no attempts.
    pub(super) too_long: u64,
    pub(crate) attempts: u64,
    pub(crate) tool_calls: u64,
    pub(crate) input_tokens: u64,
    pub(crate) output_tokens: u64,
    pub(crate) billionths: u64,
    pub(crate) above_cap: u64,
}

struct State {
    rng: fastrand::Rng,
    tally: Tally,
    /// The faults so far of each request, known by where its conversation is in memory.
    faults: HashMap<usize, u32>,
}

pub(crate) struct Hostile {
    temper: Temper,
    /// Every call spends all of its network retries, and each is billed.
    has_faults: bool,
    loaded: Arc<Loaded>,
    time: Arc<Time>,
    state: Mutex<State>,
}

/// A tokenizer that misleads any estimate: a token is 1, 2, 8 or 50 bytes, by a text's length.
fn size(request: &ModelRequest<'_>) -> u64 {
    let tokens = |text: &str| text.len().div_ceil([1, 1, 2, 8, 50][text.len() % 5]);
    let messages = [request.examples, request.earlier, request.history].into_iter().flatten();
    let messages = messages.map(|message| match message {
        Message::User(text) | Message::Status(text) => tokens(text),
        Message::Assistant(reply) => {
            let calls = reply.calls.iter().map(|call| call.name.len() + call.arguments.len());
            tokens(&reply.text) + calls.sum::<usize>()
        }
        Message::Results(results) => results.iter().map(|result| tokens(&result.text)).sum(),
    });
    let tools = request.tools.iter().map(|t| t.name.len() + t.description.len() + t.schema.len());
    (messages.chain(tools).sum::<usize>() + tokens(request.system)) as u64
}

/// A value that fits a JSON Schema, with `truth` for every bool if it is given.
pub(crate) fn instance(schema: &Json, truth: Option<bool>, rng: &mut fastrand::Rng) -> Json {
    Instances { root: schema, truth, references: 0 }.of(schema, rng)
}

#[derive(Clone, Copy)]
struct Instances<'s> {
    root: &'s Json,
    truth: Option<bool>,
    /// How many it has followed. Past two, its lists are empty.
    references: u32,
}

impl Instances<'_> {
    fn of(self, schema: &Json, rng: &mut fastrand::Rng) -> Json {
        if let Some(target) = schema["$ref"].as_str().and_then(|it| self.root.pointer(&it[1..])) {
            return Instances { references: self.references + 1, ..self }.of(target, rng);
        }
        if let Some(cases) = schema["enum"].as_array().or(schema["anyOf"].as_array()) {
            let case = &cases[rng.usize(..cases.len())];
            return if case.is_object() { self.of(case, rng) } else { case.clone() };
        }
        let mut inner = |schema| self.of(schema, &mut rng.fork());
        match (schema["type"].as_str(), schema["format"].as_str()) {
            (Some("object"), _) if schema["additionalProperties"].is_object() => {
                json!({"AB-12": inner(&schema["additionalProperties"])})
            }
            (Some("object"), _) => {
                let fields = schema["properties"].as_object().into_iter().flatten();
                Json::Object(fields.map(|(name, schema)| (name.clone(), inner(schema))).collect())
            }
            (Some("array"), _) if let Some(items) = schema["prefixItems"].as_array() => {
                items.iter().map(inner).collect()
            }
            (Some("array"), _) => {
                let most = schema["maxItems"].as_u64().unwrap_or(4) as u32;
                let length = if self.references > 1 { 0 } else { rng.u32(..most + 1) };
                (0..length).map(|_| self.of(&schema["items"], rng)).collect()
            }
            (Some("boolean"), _) => json!(self.truth.unwrap_or(rng.bool())),
            (Some("integer"), _) => json!(rng.i32(0..5)),
            (Some("number"), _) if schema["minimum"] == 0 => json!(f64::from(rng.u16(..)) / 4.0),
            (Some("number"), _) => json!(rng.f64()),
            (Some("null"), _) => Json::Null,
            (_, Some("date")) => json!(format!("2027-02-{}", rng.u8(10..29))),
            (_, Some("date-time")) => json!(format!("2027-02-28T09:30:00+{}:00", rng.u8(10..14))),
            _ if schema["pattern"].is_string() => json!(format!("AB-{}", rng.u8(..))),
            _ => json!(format!("text {}", rng.u32(..))),
        }
    }
}

pub(crate) fn value_of(ty: &Type, rng: &mut fastrand::Rng) -> Value {
    let schema = serde_json::from_str(&ty.json_schema()).unwrap();
    Value::from_json(&instance(&schema, None, rng).to_string()).unwrap()
}

impl Hostile {
    pub(crate) fn new(
        (temper, has_faults): (Temper, bool),
        seed: u64,
        loaded: Arc<Loaded>,
        time: Arc<Time>,
    ) -> Hostile {
        let rng = fastrand::Rng::with_seed(seed);
        let state = Mutex::new(State { rng, tally: Tally::default(), faults: HashMap::new() });
        Hostile { temper, has_faults, loaded, time, state }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub(crate) fn tally(&self) -> Tally {
        self.state().tally
    }

    async fn dawdle(&self) {
        let millis = self.state().rng.u64(..60);
        self.time.sleep(millis).await;
    }

    fn harness(&self, agent: &str) -> &Harness {
        let program = self.loaded.program();
        &program[program.agents.iter().find(|one| one.name == agent).unwrap().harness]
    }

    fn calls(&self, request: &ModelRequest<'_>, rng: &mut fastrand::Rng) -> Vec<ToolCall> {
        let is_erratic = self.temper == Temper::Erratic;
        let most = self.harness(request.agent).max_tool_calls.min(4);
        let count = if request.tools.is_empty() { 1 } else { most };
        let count = count + u32::from(is_erratic && rng.u8(..5) == 0);
        let call = |_| {
            let index = if is_erratic { rng.usize(..request.tools.len().max(1)) } else { 0 };
            let (name, arguments) = match request.tools.get(index) {
                Some(tool) if is_erratic && rng.u8(..8) == 0 => (&*tool.name, "{".to_owned()),
                Some(tool) => {
                    let schema = serde_json::from_str(&tool.schema).unwrap();
                    (&*tool.name, instance(&schema, None, rng).to_string())
                }
                None => ("made-up", "{}".to_owned()),
            };
            ToolCall { id: rng.u32(..).to_string(), name: name.to_owned(), arguments }
        };
        (0..count).map(call).collect()
    }

    /// With no tool to succeed, every turn but the last is a failure, as is a fallback.
    fn is_last_moment(&self, request: &ModelRequest<'_>) -> bool {
        let harness = self.harness(request.agent);
        let results = request.history.iter().filter(|one| matches!(one, Message::Results(_)));
        let turn = results.count() as u32 + 1;
        let has_fallen_back = request.endpoint.name.ends_with("-mini");
        let points = turn + u32::from(has_fallen_back);
        turn >= harness.max_turns
            || (request.tools.is_empty() && points >= harness.correct.circuit_breaker)
    }

    fn reply(&self, request: &ModelRequest<'_>, rng: &mut fastrand::Rng) -> Reply {
        let temper = match (self.temper, rng.u8(..12)) {
            (Temper::Erratic, 0) => return Reply { finish: Finish::CutOff, ..Reply::default() },
            (Temper::Erratic, 1) => Temper::NeverAnswers,
            (Temper::Erratic, 2 | 3) => Temper::FailsChecks,
            (Temper::Erratic, 4..8) => Temper::Dearest,
            (temper, _) => temper,
        };
        let longest = "x".repeat(request.output_cap.min(400) as usize);
        let truth = (temper == Temper::FailsChecks).then_some(false);
        let (text, calls) = match (temper, request.output_schema) {
            (Temper::NeverAnswers, _) => (longest, self.calls(request, rng)),
            (Temper::Dearest, _) if !self.is_last_moment(request) => {
                (longest, self.calls(request, rng))
            }
            (Temper::FailsChecks, Some(_)) if rng.u8(..3) == 0 => ("{".to_owned(), Vec::new()),
            (_, Some(schema)) => {
                (instance(&serde_json::from_str(schema).unwrap(), truth, rng).to_string(), vec![])
            }
            (_, None) => (longest, Vec::new()),
        };
        Reply { text, calls, ..Reply::default() }
    }

    fn is_down(&self, request: &ModelRequest<'_>, rng: &mut fastrand::Rng) -> bool {
        let leads_others = |model: &alc_ir::ModelConfig| {
            model.endpoints.len() > 1 && std::ptr::eq(&model.endpoints[0], request.endpoint)
        };
        match self.temper {
            Temper::Dearest => self.loaded.program().models.iter().any(leads_others),
            Temper::Erratic => rng.u8(..10) == 0,
            _ => false,
        }
    }

    fn attempt(&self, request: &ModelRequest<'_>) -> Result<Reply, ModelError> {
        let State { rng, tally, faults } = &mut *self.state();
        let (input, output) = (size(request), request.output_cap.into());
        if request.endpoint.context_window.is_some_and(|window| input > window.into()) {
            tally.too_long += 1;
            return Err(Failure::new(Code::RequestTooLarge, "the prompt is too long").into());
        }
        let cache_write = if rng.bool() { input } else { 0 };
        let tokens = Tokens { input, output, cache_write, cache_read: 0 };
        tally.attempts += 1;
        tally.input_tokens += input;
        tally.output_tokens += output;
        tally.billionths += request.endpoint.cost(tokens).unwrap().0;
        tally.above_cap += u64::from(input > request.tuning.most_input(request.endpoint));
        let fault = |wait| ModelError {
            retry_after: Some(wait),
            billed: true,
            ..Failure::new(Code::ModelUnavailable, "the stream broke off").into()
        };
        let so_far = faults.entry(request.history.as_ptr() as usize).or_default();
        if self.has_faults && *so_far < NETWORK_RETRIES {
            *so_far += 1;
            return Err(fault(Duration::from_millis(5)));
        }
        *so_far = 0;
        if self.is_down(request, rng) {
            return Err(fault(Duration::from_secs(3600)));
        }
        Ok(Reply { tokens: Some(tokens), ..self.reply(request, rng) })
    }
}

#[async_trait]
impl Model for Hostile {
    async fn complete(
        &self,
        request: &ModelRequest<'_>,
        _: &(dyn for<'a> Fn(&'a str) + Send + Sync),
    ) -> Result<Reply, ModelError> {
        let reply = self.attempt(request);
        self.dawdle().await;
        reply
    }

    async fn count(&self, request: &ModelRequest<'_>) -> Result<Option<u64>, ModelError> {
        if self.temper == Temper::Erratic && self.state().rng.u8(..10) == 0 {
            return Err(Failure::new(Code::RateLimited, "too many counts").into());
        }
        Ok((request.endpoint.nature.sizing == alc_ir::Sizing::Counted).then(|| size(request)))
    }
}

#[async_trait]
impl Tools for Hostile {
    fn screen(&self, _: &ToolRequest<'_>) -> Result<(), Failure> {
        Ok(())
    }

    async fn snapshot(&self, _: &ToolRequest<'_>) -> Result<Option<Value>, Failure> {
        Ok(None)
    }

    async fn call(&self, request: &ToolRequest<'_>) -> Result<Value, ToolError> {
        self.state().tally.tool_calls += 1;
        self.dawdle().await;
        let rng = &mut self.state().rng;
        if self.temper == Temper::Erratic && rng.u8(..8) == 0 {
            return Err(Failure::new(Code::ToolFailed, "it broke").into());
        }
        if request.tool.output == Type::String {
            return Ok("r"
                .repeat(if rng.u8(..4) == 0 { rng.usize(..12_000) } else { rng.usize(..1200) })
                .into());
        }
        Ok(value_of(&request.tool.output, rng))
    }

    async fn restore(&self, _: &ToolRequest<'_>, _: &Value) -> Result<(), Failure> {
        Ok(())
    }

    async fn reap(&self, _: &str) {}

    async fn check(&self, _: &CheckRequest<'_>) -> Verdict {
        let passes = self.temper != Temper::FailsChecks && self.state().rng.bool();
        Verdict { truth: if passes { Truth::True } else { Truth::False }, detail: "red".to_owned() }
    }
}
