//! The [`Tools`] port: hands each call to the module for its kind, and redacts every error.

use std::sync::Arc;

use alc_ir::{Builtin, Executor, HttpBody, Server, ServerTool, Template, Tool, ToolBody, Value};
use alc_ports::{CheckRequest, Confinement, Spawner, ToolError, ToolRequest, Tools, Verdict};
use alc_ports::{Code, Failure};
use async_trait::async_trait;

use crate::output::{DETAIL_BYTES, cut};
use crate::request::{self, blocking, failed};
use crate::room::Room;
use crate::sandbox::Sandboxes;
use crate::{Config, check, command, executors, files, http, mcp};

/// Runs every tool that is not a function of the program.
pub struct Toolbox {
    config: Arc<Config>,
    spawner: Arc<Sandboxes>,
    clients: http::Clients,
    servers: mcp::Servers,
}

enum Kind<'a> {
    File(Builtin),
    Process,
    Http(&'a HttpBody),
    HttpGet,
    Mcp(&'a ServerTool),
    Calculator,
    Executor(&'a Executor),
    Sql(&'a str, &'a Template),
    /// The runtime handles it.
    Internal,
}

fn kind<'a>(request: &ToolRequest<'a>) -> Kind<'a> {
    use Builtin::*;
    match &request.tool.body {
        ToolBody::Builtin(
            file @ (ReadFile | WriteFile | EditFile | ApplyPatch | ListFiles | Grep),
        ) => Kind::File(*file),
        ToolBody::Builtin(Bash | GitPush | Curl | Wget | Scp | Dd | Chmod | Sudo)
        | ToolBody::Command { .. }
        | ToolBody::External => Kind::Process,
        ToolBody::Http(body) => Kind::Http(body),
        ToolBody::Builtin(HttpGet) => Kind::HttpGet,
        ToolBody::Mcp(tool) => Kind::Mcp(tool),
        ToolBody::Builtin(Calculator) => Kind::Calculator,
        ToolBody::Executor(executor) => Kind::Executor(executor),
        ToolBody::Sql { database, query } => Kind::Sql(database, query),
        ToolBody::Builtin(Terminate)
        | ToolBody::Function(_)
        | ToolBody::Context(_)
        | ToolBody::A2a { .. } => Kind::Internal,
    }
}

impl Toolbox {
    /// It touches neither the disk nor the network.
    pub fn new(config: Config) -> Toolbox {
        let config = Arc::new(config);
        let spawner = Arc::new(Sandboxes::new(config.clone()));
        let servers = mcp::Servers::new(config.clone(), spawner.clone());
        Toolbox { config, spawner, clients: http::Clients::default(), servers }
    }

    /// For the children of others, which must not inherit this run's secrets either.
    pub fn spawner(&self) -> Arc<dyn Spawner> {
        self.spawner.clone()
    }

    /// Finds a program, a database or an input that the tool would lack.
    pub fn check_tool(&self, tool: &Tool) -> Result<(), Failure> {
        executors::check(tool, &self.config).map_err(|failure| self.cleaned(failure))
    }

    /// Sorted by name. The server stays connected, for the calls that follow.
    pub async fn list_tools(
        &self,
        server: &Server,
        confinement: &Confinement,
    ) -> Result<Vec<Tool>, Failure> {
        self.servers.list(server, confinement).await.map_err(|failure| self.cleaned(failure))
    }

    /// Fails, and says why, if the sandbox cannot be enforced here.
    pub async fn check_sandbox(&self, sandbox: &alc_ir::Sandbox) -> Result<(), Failure> {
        self.spawner.check(sandbox).await.map_err(|failure| self.cleaned(failure))
    }

    /// Lets MCP servers end in good order. Dropping the toolbox ends them at once.
    pub async fn close(&self) {
        self.servers.close().await;
    }

    fn clean(&self, text: &str) -> String {
        cut(&self.config.redactor.text(text), 3 * DETAIL_BYTES)
    }

    fn cleaned(&self, failure: Failure) -> Failure {
        Failure::new(failure.code, self.clean(&failure.message))
    }

    async fn dispatch(&self, request: &ToolRequest<'_>) -> Result<Value, ToolError> {
        let config = &self.config;
        match kind(request) {
            Kind::File(tool) => {
                let call = files::Call::new(tool, request, config)?;
                Ok(blocking(move || call.run()).await?)
            }
            Kind::Process => command::call(request, config, &*self.spawner).await,
            Kind::Http(body) => http::call(body, request, config, &self.clients).await,
            Kind::HttpGet => Ok(http::get(request, config, &self.clients).await?),
            Kind::Mcp(tool) => self.servers.call(tool, request).await,
            Kind::Executor(executor) => {
                Ok(executors::call(executor, request, config, &*self.spawner).await?)
            }
            Kind::Sql(database, query) => {
                Ok(executors::sql::call(database, query, request, config).await?)
            }
            Kind::Calculator => {
                let expression = request::text(request.args, "expression")?.to_owned();
                let arithmetic = |why| Failure::new(Code::Arithmetic, why);
                let number =
                    blocking(move || executors::evaluate(&expression).map_err(arithmetic)).await?;
                Ok(Room::of(request).fit(&config.redactor.text(&number), "")?.into())
            }
            Kind::Internal => {
                Err(failed(format!("only the runtime runs `{}`", request.tool.name)).into())
            }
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
        let screened = match kind(request) {
            Kind::File(tool) => files::Call::new(tool, request, config).map(drop),
            // A binding is the operator's own line, and generated Rust needs none.
            Kind::Process if request.tool.body == ToolBody::External => Ok(()),
            Kind::Process => command::plan(request, config).map(drop),
            Kind::Http(body) => http::plan(body, request, config).map(drop),
            Kind::HttpGet => http::plan_get(request, config).map(drop),
            Kind::Mcp(tool) => mcp::screen(tool, request),
            Kind::Calculator | Kind::Executor(_) | Kind::Sql(..) | Kind::Internal => Ok(()),
        };
        screened.map_err(|failure| self.cleaned(failure))
    }

    fn resolve_path(&self, request: &ToolRequest<'_>) -> Option<String> {
        let Kind::File(tool) = kind(request) else { return None };
        request::optional_text(request.args, "path")?;
        files::Call::new(tool, request, &self.config).ok()?.path()
    }

    async fn snapshot(&self, request: &ToolRequest<'_>) -> Result<Option<Value>, Failure> {
        let Kind::File(tool) = kind(request) else { return Ok(None) };
        let taken = async {
            let call = files::Call::new(tool, request, &self.config)?;
            blocking(move || call.snapshot()).await
        };
        taken.await.map_err(|failure| self.cleaned(failure))
    }

    async fn call(&self, request: &ToolRequest<'_>) -> Result<Value, ToolError> {
        self.dispatch(request).await.map_err(|error| match error {
            ToolError::Failed(failure) => ToolError::Failed(self.cleaned(failure)),
            ToolError::Unknown(failure) => ToolError::Unknown(self.cleaned(failure)),
        })
    }

    async fn restore(&self, request: &ToolRequest<'_>, snapshot: &Value) -> Result<(), Failure> {
        let (config, confinement) = (self.config.clone(), request.confinement.clone());
        let snapshot = snapshot.clone();
        let restored = blocking(move || files::restore(&snapshot, &config, &confinement)).await;
        restored.map_err(|failure| self.cleaned(failure))
    }

    async fn reap(&self, key: &str) {
        self.spawner.reap(key).await;
        mcp::reap(key, &self.config, &*self.spawner).await;
    }

    async fn check(&self, request: &CheckRequest<'_>) -> Verdict {
        let verdict = check::check(request, &self.config, &*self.spawner).await;
        Verdict { truth: verdict.truth, detail: self.clean(&verdict.detail) }
    }
}
