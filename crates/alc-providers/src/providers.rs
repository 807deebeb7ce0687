//! Sends each request to the provider that its endpoint names.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use alc_ir::{Endpoint, ToolProtocol};
use alc_net::{Bytes, Url};
use alc_ports::{Code, Failure};
use alc_ports::{Model, ModelError, ModelRequest, Remedy, Reply, Spawner, WireRequest};
use alc_stdlib::catalog::{Protocol, protocol, provider};
use async_trait::async_trait;

use crate::body::unwritable;
use crate::claude_code::ClaudeCode;
use crate::dialect::Dialect;
use crate::http::{Http, Response};
use crate::schema::Schemas;
use crate::target::{Env, Target};
use crate::text_protocol::Prompt;
use crate::wire::{Purpose, Wire, takes_any_schema};
use crate::{
    Mock, OnText, anthropic, base_url, calls, chat, faults, ollama, responses, secret_variables,
    thinking, transcript, wrapped, written,
};

/// Every provider that alc has, as one [`Model`].
pub struct Providers {
    env: Arc<Env>,
    mock: Mock,
    http: Http,
    spawner: Option<Arc<dyn Spawner>>,
    /// What each server has refused so far, by its URL and model.
    dialects: Mutex<HashMap<String, Dialect>>,
    schemas: Schemas,
}

enum Route<'a> {
    Mock,
    Http(Box<Target>),
    ClaudeCode(ClaudeCode<'a>),
}

/// The request's prompt in the text protocol, if that is how its model calls tools.
fn in_text(request: &ModelRequest<'_>) -> Option<Prompt> {
    let is_text = request.tuning.tool_protocol == Some(ToolProtocol::Text)
        || Providers::starts_a_program(request.endpoint);
    is_text.then(|| Prompt::new(request, takes_any_schema(request)))
}

impl Providers {
    /// `env` reads an environment variable.
    pub fn new(env: Arc<Env>, mock: Mock) -> Providers {
        let (http, dialects, schemas) = Default::default();
        Providers { env, mock, http, spawner: None, dialects, schemas }
    }

    /// `claude-code` starts its program through `spawner`, and cannot run without one.
    pub fn with_spawner(self, spawner: Arc<dyn Spawner>) -> Providers {
        Providers { spawner: Some(spawner), ..self }
    }

    /// Whether calling `endpoint` needs a spawner.
    pub fn starts_a_program(endpoint: &Endpoint) -> bool {
        provider(&endpoint.provider).is_some_and(|it| it.protocol == Protocol::ClaudeCode)
    }

    /// Finds, without a request, whatever would keep `endpoint` from being called.
    pub fn check(&self, endpoint: &Endpoint) -> Result<(), Failure> {
        self.route(endpoint).map(drop)
    }

    /// What was sent for `request`, given the `dialect` of its reply or its error. It needs no key.
    /// With no HTTP, the body is what `as_text` makes of the prompt.
    pub fn write_again(
        &self,
        request: &ModelRequest<'_>,
        dialect: Option<u32>,
        as_text: fn(&ModelRequest<'_>) -> String,
    ) -> Result<WireRequest, Failure> {
        let prompt = in_text(request);
        let request = prompt.as_ref().map_or(*request, |prompt| prompt.in_place_of(request));
        let env = self.env.clone();
        let secrets = Vec::from_iter(secret_variables(request.endpoint).map(str::to_owned));
        let masked = move |name: &str| match secrets.iter().any(|secret| secret == name) {
            true => Some(format!("[secret.{name}]")),
            false => env(name),
        };
        let Some(target) = Target::resolve(request.endpoint, &masked)? else {
            return Ok(WireRequest::of_text(as_text(&request)));
        };
        let (_, body) =
            self.write(&target, &request, Purpose::Reply, Dialect::from_stored(dialect))?;
        let mut sent = WireRequest::of_text(String::from_utf8_lossy(&body).into_owned());
        sent.url = Some(base_url::shown(&target.url));
        sent.headers.extend(target.headers.iter().map(|(name, value)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        }));
        Ok(sent)
    }

    fn write<'a>(
        &self,
        target: &'a Target,
        request: &'a ModelRequest<'a>,
        purpose: Purpose,
        dialect: Dialect,
    ) -> Result<(Wire<'a>, Bytes), Failure> {
        let place = (target.protocol, target.origin.as_str());
        let wire =
            Wire::new(request, place, purpose, dialect, &self.schemas).map_err(unwritable)?;
        let body = match target.protocol {
            Protocol::Messages => anthropic::body(&wire),
            Protocol::Responses => responses::body(&wire),
            Protocol::Ollama => ollama::body(&wire),
            _ => chat::body(&wire),
        };
        Ok((wire, body.map_err(unwritable)?.into()))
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

    /// The reply, with its reasoning taken out of its text.
    async fn dispatch(
        &self,
        request: &ModelRequest<'_>,
        on_text: OnText<'_>,
    ) -> Result<Reply, ModelError> {
        let drafts = thinking::Filter::new(on_text);
        let on_text = |piece: &str| drafts.pass(piece);
        let reply = match self.route(request.endpoint)? {
            Route::Mock => self.mock.complete(request, &on_text).await,
            Route::ClaudeCode(claude) => claude.complete(request, &on_text).await,
            Route::Http(target) => {
                self.ask(&target, request, &on_text).await.map_err(|error| target.report(error))
            }
        }?;
        drafts.end();
        Ok(thinking::split(reply))
    }

    async fn ask(
        &self,
        target: &Target,
        request: &ModelRequest<'_>,
        on_text: OnText<'_>,
    ) -> Result<Reply, ModelError> {
        let (response, wire) = self.negotiate(target, &target.url, request, Purpose::Reply).await?;
        let (cap, origin) = (request.output_cap, &target.origin);
        let is_wrapped = wire.answer_schema.as_ref().is_some_and(|schema| schema.is_wrapped);
        let drafts = wrapped::Drafts::new(is_wrapped, on_text);
        let on_text: OnText<'_> = &|piece| drafts.pass(piece);
        let dialect = wire.dialect.stored();
        let mut reply = match target.protocol {
            Protocol::Messages => response.read(anthropic::Draft::new(origin), cap, on_text).await,
            Protocol::Responses => response.read(responses::Draft::new(origin), cap, on_text).await,
            Protocol::Ollama => response.read(ollama::Draft::new(origin), cap, on_text).await,
            _ => response.read(chat::Draft::new(origin), cap, on_text).await,
        }
        .map_err(|error| ModelError { dialect, ..error })?;
        reply.dialect = dialect;
        if is_wrapped && let Some(answer) = wrapped::answer(&reply.text) {
            reply.text = answer;
        }
        reply.calls.iter_mut().for_each(|call| wire.offer.restore(call));
        calls::make_ready(&mut reply.calls, request);
        Ok(reply)
    }

    /// Sends the request, and again without each part of our own choosing that the server refuses.
    /// A refusal is not billed, and no part is given up twice.
    async fn negotiate<'a>(
        &self,
        target: &'a Target,
        url: &Url,
        request: &'a ModelRequest<'a>,
        purpose: Purpose,
    ) -> Result<(Response, Wire<'a>), ModelError> {
        if target.protocol == Protocol::Ollama
            && !transcript::attachments(request).all(transcript::is_image)
        {
            let failure = Failure::new(Code::ModelRejected, "Ollama takes no PDF");
            return Err(ModelError { remedy: Some(Remedy::NoAttachments), ..failure.into() });
        }
        let server = format!("{} {}", target.url, request.endpoint.name);
        let dialects = || self.dialects.lock().unwrap_or_else(PoisonError::into_inner);
        let write = |dialect| self.write(target, request, purpose, dialect);
        let known = dialects().get(&server).copied().unwrap_or_default();
        let (mut wire, mut body) = write(known)?;
        loop {
            let error = match self.http.post(target, url, body.clone()).await {
                Ok(response) => {
                    dialects().insert(server, wire.dialect.lasting());
                    return Ok((response, wire));
                }
                Err(error) => ModelError { dialect: wire.dialect.stored(), ..error },
            };
            if faults::is_of_an_attachment(&error)
                && transcript::attachments(request).next().is_some()
            {
                return Err(ModelError { remedy: Some(Remedy::NoAttachments), ..error });
            }
            let (next, other) = write(wire.dialect.after(&error))?;
            if other == body {
                return Err(error);
            }
            (wire, body) = (next, other);
        }
    }
}

#[async_trait]
impl Model for Providers {
    async fn complete(
        &self,
        request: &ModelRequest<'_>,
        on_text: &(dyn for<'a> Fn(&'a str) + Send + Sync),
    ) -> Result<Reply, ModelError> {
        let Some(prompt) = in_text(request) else {
            let may_write = request.tuning.tool_protocol == Some(ToolProtocol::Both);
            return Ok(written::settle(self.dispatch(request, on_text).await?, request, may_write));
        };
        // A wrapped answer is not readable text until it is whole.
        let streamed: OnText<'_> = if prompt.wraps_answer() { &|_| {} } else { on_text };
        let reply = self.dispatch(&prompt.in_place_of(request), streamed).await?;
        let reply = prompt.read(reply, request);
        if prompt.wraps_answer() && !reply.text.is_empty() {
            on_text(&reply.text);
        }
        Ok(reply)
    }

    async fn count(&self, request: &ModelRequest<'_>) -> Result<Option<u64>, ModelError> {
        let prompt = in_text(request);
        let request = prompt.as_ref().map_or(*request, |prompt| prompt.in_place_of(request));
        let (target, url) = match self.route(request.endpoint)? {
            Route::Mock => return self.mock.count(&request).await,
            Route::Http(target) if let Some(url) = target.counter() => (target, url),
            _ => return Ok(None),
        };
        match self.negotiate(&target, &url, &request, Purpose::Count).await {
            Ok((response, _)) => Ok(response.count().await),
            // A key may be allowed to ask the model, and not to count.
            Err(error) if error.failure.message.starts_with("HTTP 403") => Ok(None),
            Err(error) => Err(target.report(error)),
        }
    }

    fn already_served(&self, ids: &[&str]) {
        self.mock.already_served(ids);
    }
}
