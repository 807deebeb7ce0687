//! The [`Tools`] port: hands each call to the module for its kind, and redacts every error.

use std::sync::Arc;

use alc_ir::{Builtin, Tool, ToolBody, Value};
use alc_net::Client;
use alc_ports::{CheckRequest, Failure, Spawner, ToolError, ToolRequest, Tools, Verdict};
use async_trait::async_trait;

#[cfg(feature = "executors")]
use crate::executors;
use crate::request::{self, failed};
use crate::{Config, a2a, http};
#[cfg(feature = "commands")]
use crate::{check, command};
#[cfg(feature = "files")]
use crate::{files, request::blocking};

/// Runs every tool that is not a function of the program, nor of an MCP server or the context.
pub struct Toolbox {
    config: Arc<Config>,
    spawner: Arc<dyn Spawner>,
    client: Client,
    #[cfg(feature = "files")]
    off_limits: std::sync::OnceLock<files::OffLimits>,
}

/// The built-in, if it is one of the file tools.
#[cfg(feature = "files")]
fn file_tool(tool: &Tool) -> Option<Builtin> {
    tool.builtin().filter(|_| tool.feature() == Some(alc_ir::Feature::Files))
}

#[cfg(feature = "commands")]
fn is_command(tool: &Tool) -> bool {
    tool.feature() == Some(alc_ir::Feature::Commands)
}

/// For a tool that this toolbox has no module for.
fn not_here(tool: &Tool) -> Failure {
    match tool.feature() {
        Some(feature) => feature.missing(&format!("the tool `{}`", tool.name)),
        None => failed(format!("only the runtime runs `{}`", tool.name)),
    }
}

impl Toolbox {
    /// It touches neither the disk nor the network.
    pub fn new(config: Arc<Config>, spawner: Arc<dyn Spawner>) -> Toolbox {
        Toolbox {
            config,
            spawner,
            client: Client::for_tools(),
            #[cfg(feature = "files")]
            off_limits: std::sync::OnceLock::new(),
        }
    }

    #[cfg(feature = "files")]
    fn file_call(&self, tool: Builtin, request: &ToolRequest<'_>) -> Result<files::Call, Failure> {
        let off_limits = self.off_limits.get_or_init(|| files::OffLimits::of(&self.config));
        files::Call::new(tool, request, &self.config, off_limits)
    }

    /// For the children of others, which must not inherit this run's secrets either.
    pub fn spawner(&self) -> Arc<dyn Spawner> {
        self.spawner.clone()
    }

    /// Finds a program, a database or an input that the tool would lack.
    pub fn check_tool(&self, tool: &Tool) -> Result<(), Failure> {
        let checked = match &tool.body {
            #[cfg(feature = "executors")]
            ToolBody::Sql { .. } | ToolBody::Executor(_) => executors::check(tool, &self.config),
            #[cfg(not(feature = "executors"))]
            ToolBody::Sql { .. } | ToolBody::Executor(_) => Err(not_here(tool)),
            _ => Ok(()),
        };
        checked.map_err(|failure| self.config.cleaned(failure))
    }

    async fn dispatch(&self, request: &ToolRequest<'_>) -> Result<Value, ToolError> {
        let (config, tool) = (&self.config, request.tool);
        match &tool.body {
            ToolBody::Http(body) => http::call(body, request, config, &self.client).await,
            ToolBody::Builtin(Builtin::HttpGet) => {
                Ok(http::get(request, config, &self.client).await?)
            }
            ToolBody::A2a { url, headers } => {
                a2a::Remote { http: self, request, url, headers }.call().await
            }
            #[cfg(feature = "files")]
            _ if let Some(tool) = file_tool(tool) => {
                Ok(self.file_call(tool, request)?.run().await?)
            }
            #[cfg(feature = "commands")]
            body if is_command(tool) || *body == ToolBody::External => {
                command::call(request, config, &*self.spawner).await
            }
            #[cfg(feature = "executors")]
            ToolBody::Executor(executor) => {
                Ok(executors::call(executor, request, config, &*self.spawner).await?)
            }
            #[cfg(feature = "executors")]
            ToolBody::Sql { database, query } => {
                executors::sql::call(database, query, request, config).await
            }
            #[cfg(feature = "executors")]
            ToolBody::Builtin(Builtin::Calculator) => {
                Ok(executors::calculate(request, config).await?)
            }
            _ => Err(not_here(tool).into()),
        }
    }
}

#[async_trait]
impl Tools for Toolbox {
    fn screen(&self, request: &ToolRequest<'_>) -> Result<(), Failure> {
        let config = &self.config;
        if let Some(mask) = config.redactor.mask_in(request.args) {
            return Err(request::refused(format!(
                "`{mask}` only stands for a secret, and would be used in its place; leave it out, or edit the text around it"
            )));
        }
        // A binding is not screened: it is the operator's own line.
        let screened = match &request.tool.body {
            ToolBody::Http(body) => http::plan(body, request, config).map(drop),
            ToolBody::Builtin(Builtin::HttpGet) => http::plan_get(request, config).map(drop),
            #[cfg(feature = "files")]
            _ if let Some(tool) = file_tool(request.tool) => {
                self.file_call(tool, request).map(drop)
            }
            #[cfg(feature = "commands")]
            _ if is_command(request.tool) => command::plan(request, config).map(drop),
            _ => Ok(()),
        };
        screened.map_err(|failure| config.cleaned(failure))
    }

    #[cfg(feature = "files")]
    fn resolve_path(&self, request: &ToolRequest<'_>) -> Option<String> {
        let tool = file_tool(request.tool)?;
        request::optional_text(request.args, "path")?;
        self.file_call(tool, request).ok()?.path()
    }

    #[cfg(feature = "files")]
    async fn snapshot(&self, request: &ToolRequest<'_>) -> Result<Option<Value>, Failure> {
        let Some(tool) = file_tool(request.tool) else { return Ok(None) };
        let taken = async {
            let call = self.file_call(tool, request)?;
            blocking(move || call.snapshot()).await
        };
        taken.await.map_err(|failure| self.config.cleaned(failure))
    }

    #[cfg(not(feature = "files"))]
    async fn snapshot(&self, _: &ToolRequest<'_>) -> Result<Option<Value>, Failure> {
        Ok(None)
    }

    async fn call(&self, request: &ToolRequest<'_>) -> Result<Value, ToolError> {
        self.dispatch(request).await.map_err(|error| self.config.cleaned_error(error))
    }

    #[cfg(feature = "files")]
    async fn restore(&self, request: &ToolRequest<'_>, snapshot: &Value) -> Result<(), Failure> {
        let (config, confinement) = (self.config.clone(), request.confinement.clone());
        let snapshot = snapshot.clone();
        let restored = blocking(move || files::restore(&snapshot, &config, &confinement)).await;
        restored.map_err(|failure| self.config.cleaned(failure))
    }

    #[cfg(not(feature = "files"))]
    async fn restore(&self, request: &ToolRequest<'_>, _: &Value) -> Result<(), Failure> {
        Err(not_here(request.tool))
    }

    async fn reap(&self, key: &str) {
        self.spawner.reap(key).await;
    }

    #[cfg(feature = "commands")]
    async fn check(&self, request: &CheckRequest<'_>) -> Verdict {
        let verdict = check::check(request, &self.config, &*self.spawner).await;
        Verdict { truth: verdict.truth, detail: self.config.clean(&verdict.detail) }
    }

    #[cfg(not(feature = "commands"))]
    async fn check(&self, _: &CheckRequest<'_>) -> Verdict {
        let detail = alc_ir::Feature::Commands.missing("`:verify`").message;
        Verdict { truth: alc_ports::Truth::Unknown, detail }
    }
}
