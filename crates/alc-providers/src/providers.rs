//! Sends each request to the provider that its endpoint names.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use alc_ir::{Endpoint, ToolProtocol};
use alc_runtime::Failure;
use alc_runtime::ports::{Model, ModelError, ModelRequest, Reply, Spawner};
use alc_stdlib::catalog::Protocol;
use async_trait::async_trait;

use crate::claude_code::ClaudeCode;
use crate::dialect::Dialect;
use crate::http::Http;
use crate::names::ToolNames;
use crate::target::{Api, Env, Target, protocol};
use crate::{Mock, OnText, anthropic, calls, openai, text_protocol};

/// Every provider that alc has, as one [`Model`].
pub struct Providers {
    env: Arc<Env>,
    mock: Mock,
    http: Http,
    spawner: Option<Arc<dyn Spawner>>,
    /// What each server has refused so far, by its URL and model.
    dialects: Mutex<HashMap<String, Dialect>>,
}

enum Route<'a> {
    Mock,
    Http(Box<Target>),
    ClaudeCode(ClaudeCode<'a>),
}

impl Providers {
    /// `env` reads an environment variable.
    pub fn new(env: Arc<Env>, mock: Mock) -> Providers {
        Providers { env, mock, http: Http::default(), spawner: None, dialects: Mutex::default() }
    }

    /// `claude-code` starts its program through `spawner`, and cannot run without one.
    pub fn with_spawner(self, spawner: Arc<dyn Spawner>) -> Providers {
        Providers { spawner: Some(spawner), ..self }
    }

    /// Whether calling `endpoint` needs a spawner.
    pub fn starts_a_program(endpoint: &Endpoint) -> bool {
        protocol(endpoint) == Some(Protocol::ClaudeCode)
    }

    /// Finds, without a request, whatever would keep `endpoint` from being called.
    pub fn check(&self, endpoint: &Endpoint) -> Result<(), Failure> {
        self.route(endpoint).map(drop)
    }

    fn route(&self, endpoint: &Endpoint) -> Result<Route<'_>, Failure> {
        Ok(match Target::resolve(endpoint, &*self.env)? {
            Some(target) => Route::Http(target.into()),
            None if protocol(endpoint) == Some(Protocol::Mock) => Route::Mock,
            None => Route::ClaudeCode(ClaudeCode::resolve(
                endpoint,
                &*self.env,
                self.spawner.as_deref(),
            )?),
        })
    }

    async fn dispatch(
        &self,
        request: &ModelRequest<'_>,
        on_text: OnText<'_>,
    ) -> Result<Reply, ModelError> {
        match self.route(request.endpoint)? {
            Route::Mock => self.mock.complete(request, on_text).await,
            Route::ClaudeCode(claude) => claude.complete(request, on_text).await,
            Route::Http(target) => {
                self.negotiate(&target, request, on_text).await.map_err(|e| target.report(e))
            }
        }
    }

    /// Sends the request, and again without each part of our own choosing that the server refuses.
    /// A refusal is not billed, and no part is given up twice.
    async fn negotiate(
        &self,
        target: &Target,
        request: &ModelRequest<'_>,
        on_text: OnText<'_>,
    ) -> Result<Reply, ModelError> {
        let server = format!("{} {}", target.url, request.endpoint.name);
        let dialects = || self.dialects.lock().unwrap_or_else(PoisonError::into_inner);
        let mut dialect = dialects().get(&server).copied().unwrap_or_default();
        let names = ToolNames::new(request.tools);
        let write = |dialect| match target.api {
            Api::OpenAi => openai::body(request, &names, &target.origin, dialect),
            Api::Anthropic => anthropic::body(request, &names, &target.origin, dialect),
        };
        let mut body = write(dialect)?;
        let response = loop {
            match self.http.post(target, body.clone()).await {
                Ok(response) => break response,
                Err(error) => {
                    dialect = dialect.after(&error);
                    if std::mem::replace(&mut body, write(dialect)?) == body {
                        return Err(error);
                    }
                }
            }
        };
        dialects().insert(server, dialect.lasting());

        let (cap, origin) = (request.tuning.output_cap(), &target.origin);
        let mut reply = match target.api {
            Api::OpenAi => response.read(openai::Draft::new(origin), cap, on_text).await?,
            Api::Anthropic => response.read(anthropic::Draft::new(origin), cap, on_text).await?,
        };
        for call in &mut reply.calls {
            call.name = names.in_program(&call.name).to_owned();
        }
        calls::make_ready(&mut reply.calls, request);
        Ok(reply)
    }
}

#[async_trait]
impl Model for Providers {
    async fn complete(
        &self,
        request: &ModelRequest<'_>,
        on_text: &(dyn for<'a> Fn(&'a str) + Send + Sync),
    ) -> Result<Reply, ModelError> {
        let protocol = protocol(request.endpoint);
        if request.tuning.tool_protocol != Some(ToolProtocol::Text)
            && protocol != Some(Protocol::ClaudeCode)
        {
            let reply = self.dispatch(request, on_text).await?;
            return Ok(match request.tuning.tool_protocol {
                Some(ToolProtocol::Both) => text_protocol::with_written_call(reply, request),
                _ => reply,
            });
        }
        let constrained =
            protocol == Some(Protocol::OpenAi) && openai::takes_any_schema(request.endpoint);
        let prompt = text_protocol::Prompt::new(request, constrained);
        // A wrapped answer is not readable text until it is whole.
        let streamed: OnText<'_> = if prompt.wraps_answer() { &|_| {} } else { on_text };
        let reply = self.dispatch(&prompt.in_place_of(request), streamed).await?;
        let reply = prompt.read(reply, request);
        if prompt.wraps_answer() && !reply.text.is_empty() {
            on_text(&reply.text);
        }
        Ok(reply)
    }

    fn already_served(&self, ids: &[&str]) {
        self.mock.already_served(ids);
    }
}
