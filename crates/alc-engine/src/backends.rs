//! The back ends that this build has. Whatever needs another is refused, and never skipped.

use std::sync::Arc;

use alc_ir::{Feature, Sandbox, Server, Tool, Value};
#[cfg(feature = "mcp")]
pub(crate) use alc_mcp::Pool;
use alc_ports::{Confinement, Failure, Reached, Response, Spawner, ToolError, ToolRequest, Tools};
use alc_tools::{Config, Toolbox};

#[cfg(not(feature = "mcp"))]
#[derive(Default)]
pub(crate) struct Pool;

#[cfg(not(feature = "mcp"))]
impl Pool {
    pub(crate) async fn close(&self) {}
}

/// Fails unless this build has the feature, which `user` needs.
pub(crate) fn require(feature: Feature, user: &str) -> Result<(), Failure> {
    let installed = [
        (Feature::ClaudeCode, cfg!(feature = "claude-code")),
        (Feature::Commands, cfg!(feature = "commands")),
        (Feature::Docker, cfg!(feature = "docker")),
        (Feature::E2b, cfg!(feature = "e2b")),
        (Feature::Executors, cfg!(feature = "executors")),
        (Feature::Files, cfg!(feature = "files")),
        (Feature::Decimals, cfg!(feature = "decimals")),
        (Feature::Patterns, cfg!(feature = "patterns")),
        (Feature::Schemas, cfg!(feature = "schemas")),
        (Feature::Idna, cfg!(feature = "idna")),
        (Feature::Mcp, cfg!(feature = "mcp")),
        (Feature::Postgres, cfg!(feature = "postgres")),
        (Feature::Retrieval, cfg!(feature = "retrieval")),
        (Feature::Sandbox, cfg!(feature = "sandbox")),
        (Feature::Skills, cfg!(feature = "skills")),
    ];
    if installed.contains(&(feature, true)) { Ok(()) } else { Err(feature.missing(user)) }
}

/// The tools, the sandboxes and the MCP servers of one run. Dropping it ends the servers at once.
pub(crate) struct Backends {
    pub(crate) tools: Toolbox,
    #[cfg(feature = "sandbox")]
    sandboxes: Arc<alc_sandbox::SandboxSpawner>,
    #[cfg(feature = "mcp")]
    servers: alc_mcp::Servers,
}

impl Backends {
    #[cfg_attr(not(feature = "mcp"), expect(unused_variables))]
    pub(crate) fn new(config: Config, pool: &Arc<Pool>) -> Backends {
        let config = Arc::new(config);
        #[cfg(feature = "sandbox")]
        let spawner = Arc::new(alc_sandbox::SandboxSpawner::new(config.clone()));
        #[cfg(all(feature = "commands", not(feature = "sandbox")))]
        let spawner = Arc::new(alc_tools::Host::new(&config));
        #[cfg(not(feature = "commands"))]
        let spawner = Arc::new(NoProcesses);
        Backends {
            #[cfg(feature = "sandbox")]
            sandboxes: spawner.clone(),
            #[cfg(feature = "mcp")]
            servers: alc_mcp::Servers::new(config.clone(), spawner.clone(), pool.clone()),
            tools: Toolbox::new(config, spawner),
        }
    }

    pub(crate) fn spawner(&self) -> Arc<dyn Spawner> {
        self.tools.spawner()
    }

    pub(crate) fn check_tool(&self, tool: &Tool) -> Result<(), Failure> {
        self.tools.check_tool(tool)
    }

    /// Fails, and says why, if the sandbox cannot be enforced here.
    pub(crate) async fn check_sandbox(&self, sandbox: &Sandbox) -> Result<(), Failure> {
        require(sandbox.feature(), &format!("the `{}` sandbox", sandbox.backend))?;
        #[cfg(feature = "sandbox")]
        self.sandboxes.check(sandbox).await?;
        Ok(())
    }

    #[cfg(feature = "mcp")]
    pub(crate) async fn list_tools(
        &self,
        server: &Server,
        confinement: &Confinement,
        deps: &Value,
    ) -> Result<Vec<Tool>, Failure> {
        self.servers.list(server, confinement, deps).await
    }

    #[cfg(not(feature = "mcp"))]
    pub(crate) async fn list_tools(
        &self,
        _: &Server,
        _: &Confinement,
        _: &Value,
    ) -> Result<Vec<Tool>, Failure> {
        Err(Feature::Mcp.missing("`import-mcp`"))
    }

    pub(crate) fn screen(&self, request: &ToolRequest<'_>) -> Result<(), Failure> {
        self.tools.screen(request)?;
        #[cfg(feature = "mcp")]
        if let alc_ir::ToolBody::Mcp(tool) = &request.tool.body {
            self.servers.screen(tool, request)?;
        }
        Ok(())
    }

    /// `None` unless the tool is an MCP server's, which alone may have a question.
    #[cfg_attr(not(feature = "mcp"), expect(unused_variables))]
    pub(crate) async fn call_server(
        &self,
        request: &ToolRequest<'_>,
        response: Option<&Response>,
    ) -> Option<Result<Reached, ToolError>> {
        #[cfg(feature = "mcp")]
        if let alc_ir::ToolBody::Mcp(tool) = &request.tool.body {
            return Some(Box::pin(self.servers.call(tool, request, response)).await);
        }
        None
    }

    /// A process with no sandbox can read the tokens of `alc login`, and print them.
    pub(crate) fn mask_logins(&self) {
        #[cfg(feature = "mcp")]
        self.servers.mask_logins();
    }

    pub(crate) async fn reap(&self, key: &str) {
        self.tools.reap(key).await;
        #[cfg(feature = "mcp")]
        self.servers.reap(key).await;
    }

    /// Lets MCP servers end in good order.
    pub(crate) async fn close(&self) {
        #[cfg(feature = "mcp")]
        self.servers.close().await;
    }
}

#[cfg(not(feature = "commands"))]
struct NoProcesses;

#[cfg(not(feature = "commands"))]
#[async_trait::async_trait]
impl Spawner for NoProcesses {
    async fn spawn(&self, _: &alc_ports::Launch) -> std::io::Result<alc_ports::Process> {
        Err(std::io::Error::other(Feature::Commands.missing("a child process").message))
    }

    async fn reap(&self, _: &str) {}
}
