//! Tools whose bodies are Rust.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use alc_ir::{Tool, Value};
use alc_ports::ToolRequest;
use alc_ports::{Code, Redactor};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::outcome::{from_value, to_value};

type Body = Arc<dyn Fn(Value, Call) -> BoxFuture<'static, Result<Value, ToolError>> + Send + Sync>;

/// The implementations of a program's external tools. Generated code builds one from its trait.
#[derive(Clone, Default)]
#[must_use]
pub struct Externals(HashMap<String, Body>);

/// What a tool knows of its call, beyond the arguments.
#[derive(Clone, Debug)]
pub struct Call {
    key: String,
    deps: Value,
}

impl Call {
    /// The idempotency key: the same for every attempt at this call, and for no other call.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The run's `:deps`.
    pub fn deps<T: DeserializeOwned>(&self) -> Result<T, ToolError> {
        Ok(from_value(&self.deps)?)
    }
}

/// A tool's failure. `?` makes one from any error.
#[derive(Clone, Debug)]
pub struct ToolError {
    message: String,
    is_unknown: bool,
}

impl ToolError {
    /// The call is known to have failed. The model sees the message.
    pub fn new(message: impl Into<String>) -> ToolError {
        ToolError { message: message.into(), is_unknown: false }
    }

    /// The call may or may not have taken effect, as when a connection is lost after a request
    /// left. Unless the tool is idempotent, the run pauses and asks a person.
    pub fn unknown_outcome(message: impl Into<String>) -> ToolError {
        ToolError { message: message.into(), is_unknown: true }
    }
}

impl std::fmt::Display for ToolError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl<E: std::error::Error> From<E> for ToolError {
    fn from(error: E) -> ToolError {
        ToolError::new(error.to_string())
    }
}

impl Externals {
    pub fn new() -> Externals {
        Externals::default()
    }

    pub fn tool<A, R, F, Fut>(mut self, name: &str, body: F) -> Externals
    where
        A: DeserializeOwned + Send,
        R: Serialize,
        F: Fn(A, Call) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<R, ToolError>> + Send,
    {
        let body = Arc::new(body);
        let erased = move |args: Value, call| {
            let body = body.clone();
            async move {
                let result = body(from_value(&args)?, call).await?;
                to_value(&result).map_err(|error| {
                    ToolError::unknown_outcome(format!("its result is not JSON: {error}"))
                })
            }
            .boxed()
        };
        self.0.insert(name.to_owned(), Arc::new(erased));
        self
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// `None` if no Rust implements the tool.
    pub(crate) async fn call(
        &self,
        request: &ToolRequest<'_>,
        redactor: &Redactor,
    ) -> Option<Result<Value, alc_ports::ToolError>> {
        let name = &request.tool.name;
        let running = self.0.get(name)?(
            request.args.clone(),
            Call { key: request.key.to_owned(), deps: request.deps.clone() },
        );
        let millis = request.tool.timeout_millis.unwrap_or(Tool::DEFAULT_TIMEOUT_MILLIS);
        let failure = |code, message: &str| Error::new(code, redactor.text(message));
        Some(
            match tokio::time::timeout(
                Duration::from_millis(millis),
                AssertUnwindSafe(running).catch_unwind(),
            )
            .await
            {
                Ok(Ok(Ok(value))) => Ok(redactor.value(&value)),
                Ok(Ok(Err(error))) if error.is_unknown => {
                    Err(alc_ports::ToolError::Unknown(failure(Code::ToolFailed, &error.message)))
                }
                Ok(Ok(Err(error))) => Err(failure(Code::ToolFailed, &error.message).into()),
                Ok(Err(_)) => Err(alc_ports::ToolError::Unknown(failure(
                    Code::ToolFailed,
                    &format!("`{name}` panicked"),
                ))),
                Err(_) => Err(alc_ports::ToolError::Unknown(failure(
                    Code::ToolTimeout,
                    &format!("`{name}` gave no result within {millis} ms"),
                ))),
            },
        )
    }
}
