//! The service's agents as the tools of an MCP server.

mod content;
mod log;
mod streamable;
mod verbatim;

use std::sync::Arc;
use std::time::Duration;

use alc_engine::{Code, Error, Status, Trace, Value};
use alc_ir::{Field, Type};
use alc_verbatim::wrap;
use axum::http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam,
    ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::io::{AsyncRead, AsyncWrite};

use crate::asking::in_words;
use crate::{Agent, EventKind, Refusal, Request, Service};
use log::Log;
pub(crate) use streamable::Streamable;

/// What the strictest clients take, which is less than MCP allows.
const MAX_NAME_CHARS: usize = 64;
/// MCP's arguments are an object, so any other input is this field of one.
const INPUT: &str = "input";
/// Over HTTP, it has the deps. A person sets a client's headers, and its model never sees them.
const DEPS_HEADER: &str = "alc-deps";
const DIALECT: &str = r#""$schema":"https://json-schema.org/draft/2020-12/schema","#;
/// The TypeScript SDK gives up on a call after 60 s without progress.
const SIGN_OF_LIFE: Duration = Duration::from_secs(10);

/// No tool answers a run's question: the caller is a model, and a gate is there for a person.
#[must_use]
pub struct McpServer {
    service: Service,
    deps: Value,
    store_flag: String,
}

fn tool_name(agent: &Agent) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let name = agent.name();
    if name.len() <= MAX_NAME_CHARS && name.chars().all(is_plain) {
        return name.to_owned();
    }
    let plain = name.chars().map(|c| if is_plain(c) { c } else { '_' });
    let start: String = plain.take(MAX_NAME_CHARS - 9).collect();
    format!("{start}-{}", &alc_ir::sha256_hex(name)[..8])
}

fn is_object(ty: &Type) -> bool {
    has_arguments(ty) || matches!(ty.bare(), Type::Union(_))
}

/// A union has none, as vendors refuse a tool whose schema begins with a choice.
fn has_arguments(ty: &Type) -> bool {
    matches!(ty.bare(), Type::Record { .. } | Type::Dict | Type::Map(_))
}

fn schema(ty: &Type) -> String {
    let mut schema = ty.json_schema();
    // MCP wants this said at the root, where a union has only its cases.
    if Value::from_json(&schema)
        .is_ok_and(|it| it.get("type").is_none() && it.fields().next().is_some())
    {
        schema.insert_str(1, r#""type":"object","#);
    }
    schema
}

fn tool(agent: &Agent) -> Tool {
    let entry = agent.entry();
    let input = match &entry.input {
        input if has_arguments(input) => input.clone(),
        Type::Any => Type::record([Field::new(INPUT, Type::String, "")]),
        input => Type::record([Field::new(INPUT, input.clone(), "")]),
    };
    let description = Some(agent.description()).filter(|it| !it.is_empty()).unwrap_or(agent.name());
    // Older clients check a result by draft 7, and refuse an output schema that names another.
    let mut arguments = schema(&input);
    arguments.insert_str(1, DIALECT);
    let tool = Tool::new(tool_name(agent), description.to_owned(), Arc::new(wrap(arguments)));
    let (tool, output) = (tool.with_title(agent.name()), &entry.output);
    if is_object(output) { tool.with_raw_output_schema(wrap(schema(output)).into()) } else { tool }
}

fn failure(text: String) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(text)])
}

impl McpServer {
    pub fn new(service: Service) -> McpServer {
        McpServer {
            service: service.for_clients(),
            deps: Value::empty_record(),
            store_flag: String::new(),
        }
    }

    /// The `:deps` of every run, which the calling model neither sees nor sets.
    pub fn deps(self, deps: Value) -> McpServer {
        McpServer { deps, ..self }
    }

    /// What follows `alc approve ID` in the advice about a paused run.
    #[doc(hidden)]
    pub fn store_flag(self, store_flag: String) -> McpServer {
        McpServer { store_flag, ..self }
    }

    /// Serves one client, until it closes `input`.
    pub async fn serve(
        self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Result<(), Error> {
        for agent in self.service.agents() {
            Refusal::unless_fits("deps", &agent.entry().deps, &self.deps)?;
        }
        verbatim::between(input, output, |streams| async move {
            match Handler::new(self).serve(streams).await {
                Ok(running) => drop(running.waiting().await),
                Err(ServerInitializeError::ConnectionClosed(_)) => {}
                Err(error) => {
                    return Err(Error::new(Code::Usage, format!("the MCP client: {error}")));
                }
            }
            Ok(())
        })
        .await
    }

    /// Over HTTP, each call is its own caller's.
    fn service_of(&self, call: &RequestContext<RoleServer>) -> Result<Service, Error> {
        let Some(parts) = call.extensions.get::<Parts>() else { return Ok(self.service.clone()) };
        let own = parts.extensions.get::<Service>().map(Service::for_clients);
        own.ok_or_else(|| Error::new(Code::Unauthorized, "the gateway has not admitted this call"))
    }

    fn deps_of(&self, call: &RequestContext<RoleServer>) -> Result<Value, Error> {
        let header = call.extensions.get::<Parts>().and_then(|it| it.headers.get(DEPS_HEADER));
        let Some(header) = header else { return Ok(self.deps.clone()) };
        let deps = str::from_utf8(header.as_bytes()).ok().and_then(|it| Value::from_json(it).ok());
        deps.ok_or_else(|| Error::new(Code::InvalidInput, "the header `Alc-Deps` is not JSON"))
    }

    async fn run(
        &self,
        log: &Log,
        agent: &Agent,
        arguments: JsonObject,
        call: &RequestContext<RoleServer>,
    ) -> Result<Trace, Error> {
        let arguments = verbatim::arguments(arguments)
            .map_err(|error| Error::new(Code::InvalidInput, format!("the arguments: {error}")))?;
        let input = match arguments.get(INPUT) {
            _ if has_arguments(&agent.entry().input) => arguments,
            Some(input) => input.clone(),
            None if agent.entry().input.is_optional() => Value::Null,
            None => return Err(Refusal::of_field(INPUT, "it is missing").into()),
        };
        let request = Request::new(agent.name(), input).deps(self.deps_of(call)?);
        let service = self.service_of(call)?;
        let mut following = service.start(request).await?;
        let (id, mut steps) = (following.run_id().to_owned(), 0);
        loop {
            let next = tokio::time::timeout(SIGN_OF_LIFE, following.next());
            let Some(event) = call.ct.run_until_cancelled(next).await else {
                return service.cancel(&id, "the MCP client").await;
            };
            let message = match event.map(|event| event.map(|event| event.kind)) {
                Ok(None) => return service.trace(&id).await,
                Ok(Some(EventKind::Stalled(error))) => return Err(error),
                Ok(Some(EventKind::Turn(turn))) => {
                    let message = turn.action.map(|tool| format!("Called {tool}."));
                    log.write(call, message.as_deref()).await;
                    message
                }
                Ok(Some(_)) => continue,
                Err(_) => Some("Still working.".to_owned()),
            };
            if let Some(token) = call.meta.get_progress_token() {
                steps += 1;
                let mut progress = ProgressNotificationParam::new(token, f64::from(steps));
                progress.message = message;
                // A client that has gone cancels the call.
                let _ = call.peer.notify_progress(progress).await;
            }
        }
    }

    fn result(&self, agent: &Agent, trace: &Trace) -> CallToolResult {
        let Trace { run_id, final_answer, .. } = trace;
        match (trace.status, &trace.error) {
            (Status::Success, _) => {
                let mut content = content::of(final_answer);
                if trace.unverified {
                    content.push(ContentBlock::text("A check failed, or could not judge this."));
                }
                let mut result = CallToolResult::success(content);
                if is_object(&agent.entry().output) {
                    result.structured_content = Some(wrap(final_answer.to_json()).into());
                }
                result
            }
            (_, Some(error)) => {
                failure(format!("{}: {} (run {run_id})", error.code, error.message))
            }
            (_, None) => failure(format!(
                "{}: the run waits for a person. {}\nDo not call the tool again, and do not answer \
                 for them. They can answer, and see the result, with `alc approve {run_id}{store}` \
                 or `alc reject {run_id}{store}`.",
                Code::Paused,
                in_words(&trace.pending),
                store = self.store_flag,
            )),
        }
    }
}

/// Keeps `rmcp` out of the public API.
struct Handler(McpServer, Log);

impl Handler {
    fn new(server: McpServer) -> Handler {
        Handler(server, Log::default())
    }
}

#[allow(deprecated, reason = "the revisions with `initialize` have logging")]
impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_logging().enable_tools().build())
            .with_server_info(Implementation::new("alc", env!("CARGO_PKG_VERSION")))
    }

    async fn set_level(
        &self,
        request: rmcp::model::SetLevelRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.1.set_level(request.level);
        Ok(())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.service.agents().iter().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        call: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Handler(server, log) = self;
        let agent = server.service.agents().iter().find(|it| tool_name(it) == request.name);
        let unknown = || format!("there is no tool `{}`", request.name);
        let agent = agent.ok_or_else(|| ErrorData::invalid_params(unknown(), None))?;
        let ran = server.run(log, agent, request.arguments.unwrap_or_default(), &call).await;
        Ok(CallToolResponse::Complete(match ran {
            Ok(trace) => server.result(agent, &trace),
            Err(error) => failure(format!("{}: {}", error.code, error.message)),
        }))
    }
}
