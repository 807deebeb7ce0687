//! Calls of the host's tools.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_engine::{Call, Externals, ToolError, Value};
use alc_ir::{Program, Type};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::oneshot;

use crate::files::value_from_host;
use crate::language::Language;
use crate::outbox::Outbox;

type Reply = Result<Value, ToolError>;

/// Those that wait for the host.
pub(crate) struct Calls {
    outbox: Outbox,
    last_id: AtomicI64,
    waiting: Mutex<HashMap<i64, oneshot::Sender<Reply>>>,
}

/// Tells the host if the call is given up, as at its timeout.
struct InFlight<'a>(&'a Calls, i64);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        if self.0.waiting().remove(&self.1).is_some() {
            self.0.outbox.send([("drop", self.1.into())]);
        }
    }
}

#[derive(Deserialize)]
struct Failure {
    message: String,
    unknown: bool,
}

impl Calls {
    pub(crate) fn new(outbox: Outbox) -> Calls {
        Calls { outbox, last_id: AtomicI64::new(0), waiting: Mutex::default() }
    }

    fn waiting(&self) -> MutexGuard<'_, HashMap<i64, oneshot::Sender<Reply>>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn returned(&self, id: i64, value: &RawValue) {
        self.settle(id, value_from_host(value).map_err(unreadable));
    }

    pub(crate) fn failed(&self, id: i64, failure: &RawValue) {
        let error = match serde_json::from_str(failure.get()) {
            Ok(Failure { message, unknown: false }) => ToolError::new(message),
            Ok(Failure { message, unknown: true }) => ToolError::unknown_outcome(message),
            Err(error) => unreadable(error.to_string()),
        };
        self.settle(id, Err(error));
    }

    fn settle(&self, id: i64, reply: Reply) {
        if let Some(waiting) = self.waiting().remove(&id) {
            waiting.send(reply).ok();
        }
    }
}

fn unreadable(problem: String) -> ToolError {
    ToolError::unknown_outcome(format!("its result cannot be read: {problem}"))
}

struct Tool {
    name: String,
    input: Type,
    output: Type,
    language: Language,
    calls: Arc<Calls>,
}

impl Tool {
    async fn call(&self, request: i64, input: Value, call: Call, deps_type: &Type) -> Reply {
        let Tool { language, calls, .. } = self;
        let deps: Value = call.deps()?;
        language.check("input", &self.input, &input).map_err(ToolError::new)?;
        language.check("deps", deps_type, &deps).map_err(ToolError::new)?;
        let (sender, receiver) = oneshot::channel();
        let id = calls.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        calls.waiting().insert(id, sender);
        let _in_flight = InFlight(calls, id);
        calls.outbox.send([
            ("call", id.into()),
            ("for", request.into()),
            ("tool", self.name.as_str().into()),
            ("input", language.spell(&self.input, &input)),
            ("deps", language.spell(deps_type, &deps)),
            ("key", call.key().into()),
        ]);
        let result = receiver.await.map_err(|error| unreadable(error.to_string()))??;
        language.check("result", &self.output, &result).map_err(unreadable)?;
        Ok(result)
    }
}

/// The tools that the program declares and the host has.
pub(crate) struct HostTools(Vec<Arc<Tool>>);

impl HostTools {
    pub(crate) fn new(
        program: &Program,
        names: &[String],
        language: Language,
        calls: &Arc<Calls>,
    ) -> HostTools {
        let declared = alc_emit::externals(program);
        let tools = names.iter().filter_map(|name| {
            let tool = declared.get(name.as_str())?;
            let (input, output) = (tool.input.clone(), tool.output.clone());
            Some(Arc::new(Tool {
                name: name.clone(),
                input,
                output,
                language,
                calls: calls.clone(),
            }))
        });
        HostTools(tools.collect())
    }

    /// The host runs each call where it made `request`, such as on that caller's event loop.
    pub(crate) fn for_request(&self, request: i64, deps: &Type) -> Externals {
        self.0.iter().fold(Externals::new(), |externals, tool| {
            let (own, deps) = (tool.clone(), deps.clone());
            externals.tool(&tool.name, move |input, call| {
                let (tool, deps) = (own.clone(), deps.clone());
                async move { tool.call(request, input, call, &deps).await }
            })
        })
    }
}
