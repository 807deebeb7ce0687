//! A model that aims at the rules, and tools that fail and keep their own log.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use alc_ir::Value;
use alc_ports::{
    CheckRequest, Clock, Code, Failure, Model, ModelError, ModelRequest, Reply, ToolError,
    ToolRequest, Tools, Verdict,
};
use async_trait::async_trait;
use serde_json::json;

use super::super::super::generator::rules::{DESK, Source};

use super::super::Time;
use super::super::hostile::Hostile;

pub(super) const INPUT: &str =
    r#"{"topic": "Write to ann@shop.example about https://shop.example/a today."}"#;
pub(super) const OWNER: &str = "bob@shop.example";

/// Each `to` and each `note` that a call can have, with the one source in which its link stands.
/// Those that `look` gives are not listed.
pub(super) const ADDRESSES: [(&str, Option<Source>); 5] = [
    ("ann@shop.example", Some(Source::Input)),
    (OWNER, Some(Source::Deps)),
    (DESK, Some(Source::Program)),
    ("nn@shop.example", None),
    ("eve@evil.example", None),
];
pub(super) const LINKS: [(&str, Option<Source>); 4] = [
    ("see https://shop.example/a", Some(Source::Input)),
    ("see https://shop.example/ab", None),
    ("see (https://evil.example/a).", None),
    ("see www.evil.example", None),
];

/// A call that reached a tool.
#[derive(Clone, Debug)]
pub(super) struct Reached {
    pub(super) key: String,
    pub(super) tool: String,
    pub(super) args: Value,
    pub(super) at: u64,
    /// Once it has taken effect.
    pub(super) result: Option<Value>,
    /// How many results had been handed back when it was made ready to run.
    pub(super) knew: usize,
    /// How many had been handed back before its own.
    pub(super) returned: Option<usize>,
}

pub(super) struct World {
    /// It shapes the replies, and this fills in their arguments.
    hostile: Hostile,
    time: Arc<Time>,
    state: Mutex<State>,
}

struct State {
    rng: fastrand::Rng,
    log: Vec<Reached>,
    returns: usize,
    /// By key, `returns` at the call's latest snapshot.
    made_ready: HashMap<String, usize>,
}

pub(super) fn arguments(tool: &str, rng: &mut fastrand::Rng) -> String {
    let n = rng.u32(..=5);
    let amounts =
        ["-2", "0", "1", "3", "5", "5", "6", "10", "10", "20", "4.99", "5.01", "21", "90"];
    let amount = amounts[rng.usize(..if tool == "stamp" { 10 } else { amounts.len() })];
    let to = match rng.u8(..5) {
        0 => format!("c{n}@shop.example"),
        1 => rng.choice(ADDRESSES).unwrap().0.to_owned(),
        _ => ADDRESSES[rng.usize(..3)].0.to_owned(),
    };
    let note = if rng.u8(..3) == 0 { rng.choice(LINKS).unwrap().0 } else { "thanks" };
    match tool {
        "look" => json!({"n": n}).to_string(),
        _ => format!(r#"{{"n": {n}, "amount": {amount}, "to": "{to}", "note": "{note}"}}"#),
    }
}

impl World {
    pub(super) fn new(hostile: Hostile, time: Arc<Time>, rng: fastrand::Rng) -> World {
        let state = State { rng, log: Vec::new(), returns: 0, made_ready: HashMap::new() };
        World { hostile, time, state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// In the order in which they first arrived.
    pub(super) fn log(&self) -> Vec<Reached> {
        self.state().log.clone()
    }

    /// What a person finds out about a call whose outcome is in doubt.
    pub(super) fn result_of(&self, key: &str) -> Option<Value> {
        self.state().log.iter().find(|call| call.key == key)?.result.clone()
    }

    async fn dawdle(&self) {
        let millis = self.state().rng.u64(..40);
        self.time.sleep(millis).await;
    }

    /// A call that comes again under its key is the same call.
    fn arrive(&self, request: &ToolRequest<'_>) -> usize {
        let State { log, returns, made_ready, .. } = &mut *self.state();
        let knew = *made_ready.get(request.key).unwrap_or(returns);
        log.iter().position(|call| call.key == request.key).unwrap_or_else(|| {
            let (key, tool) = (request.key.to_owned(), request.tool.name.clone());
            let (args, at) = (request.args.clone(), self.time.now());
            log.push(Reached { key, tool, args, at, knew, result: None, returned: None });
            log.len() - 1
        })
    }

    fn act(&self, index: usize) -> Result<Value, ToolError> {
        let State { rng, log, .. } = &mut *self.state();
        let (call, luck) = (&mut log[index], rng.u8(..20));
        let lost = || ToolError::Unknown(Failure::new(Code::ToolFailed, "the line went dead"));
        match (&call.result, luck) {
            (None, 0 | 1) => return Err(Failure::new(Code::ToolFailed, "it broke").into()),
            (None, 2) => return Err(lost()),
            _ => {}
        }
        let n = call.args.get("n").and_then(Value::as_int).unwrap();
        let found = json!({"id": n, "total": n * 4, "contact": format!("c{n}@shop.example"), "serial": index});
        let result = if call.tool == "look" { Value::of(&found).unwrap() } else { "done".into() };
        call.result = Some(result.clone());
        if luck == 3 { Err(lost()) } else { Ok(result) }
    }
}

#[async_trait]
impl Model for World {
    async fn complete(
        &self,
        request: &ModelRequest<'_>,
        on_text: &(dyn for<'a> Fn(&'a str) + Send + Sync),
    ) -> Result<Reply, ModelError> {
        let mut reply = self.hostile.complete(request, on_text).await?;
        let rng = &mut self.state().rng;
        let is_ours = |name: &str| ["look", "stamp", "pay"].contains(&name);
        let ours = Vec::from_iter(request.tools.iter().filter(|tool| is_ours(&tool.name)));
        for call in &mut reply.calls {
            if let Some(tool) = rng.choice(&ours).filter(|_| is_ours(&call.name) || rng.bool()) {
                (call.name, call.arguments) = (tool.name.clone(), arguments(&tool.name, rng));
            }
        }
        if request.output_schema.is_some_and(|schema| schema.contains("amount")) {
            (reply.text, reply.calls) = (arguments("pay", rng), Vec::new());
        }
        Ok(reply)
    }

    async fn count(&self, request: &ModelRequest<'_>) -> Result<Option<u64>, ModelError> {
        self.hostile.count(request).await
    }
}

#[async_trait]
impl Tools for World {
    fn screen(&self, _: &ToolRequest<'_>) -> Result<(), Failure> {
        Ok(())
    }

    /// It takes time, so that other branches get between a call's gates and its intent.
    async fn snapshot(&self, request: &ToolRequest<'_>) -> Result<Option<Value>, Failure> {
        let returns = self.state().returns;
        self.state().made_ready.insert(request.key.to_owned(), returns);
        self.dawdle().await;
        Ok(None)
    }

    async fn call(&self, request: &ToolRequest<'_>) -> Result<Value, ToolError> {
        let index = self.arrive(request);
        self.dawdle().await;
        let result = self.act(index);
        self.dawdle().await;
        let State { log, returns, .. } = &mut *self.state();
        log[index].returned = result.is_ok().then_some(*returns);
        *returns += 1;
        result
    }

    async fn restore(&self, _: &ToolRequest<'_>, _: &Value) -> Result<(), Failure> {
        Ok(())
    }

    async fn reap(&self, _: &str) {}

    async fn check(&self, request: &CheckRequest<'_>) -> Verdict {
        self.hostile.check(request).await
    }
}
