//! Connects a run to its models and tools, from the settings that it was started with.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use alc_context::Sources;
use alc_ir::{Program, ToolBody, Value};
use alc_ports::{CheckRequest, ToolError, ToolRequest, Tools, Verdict};
use alc_ports::{Code, Reached, Redactor, Response};
use alc_providers::Mock;
use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::backends::Backends;
use crate::overrides::{MOCK, Overrides};
use crate::policy::{dollars, read_text};
use crate::secret_deps::SecretDeps;
use crate::{Error, Externals, Options};

/// The flags that a run remembers. Its journal stores them, so add fields and never change one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    pub(crate) workspace: PathBuf,
    pub(crate) program_dir: PathBuf,
    protected: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hidden: Vec<PathBuf>,
    /// Where running tools note their processes, so that a resume can end those that survived.
    state_dir: Option<PathBuf>,
    pub(crate) bindings: BTreeMap<String, String>,
    pub(crate) script: Option<Vec<Value>>,
    pub(crate) overrides: Overrides,
    pub(crate) session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) user: Option<String>,
    /// For a run that a server began, a hash of what it was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) request: Option<String>,
}

fn absolute(path: &Path) -> Result<PathBuf, Error> {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    std::fs::canonicalize(path)
        .map_err(|error| Error::new(Code::Io, format!("cannot use {}: {error}", path.display())))
}

pub(crate) fn uses_mock(program: &Program) -> bool {
    program
        .models
        .iter()
        .flat_map(|config| &config.endpoints)
        .any(|endpoint| endpoint.provider == MOCK)
}

impl Settings {
    pub(crate) fn of(options: &Options, program: &Program) -> Result<Settings, Error> {
        let script = options
            .script
            .as_deref()
            .map(|path| Mock::parse_script(&read_text(path)?))
            .transpose()?;
        options.user.as_deref().map_or(Ok(()), crate::check_user)?;
        let implied = (script.is_some() && !uses_mock(program)).then(|| MOCK.to_owned());
        let folder = |path: &Option<PathBuf>| absolute(path.as_deref().unwrap_or(Path::new(".")));
        Ok(Settings {
            workspace: folder(&options.workspace)?,
            program_dir: folder(&options.program_dir)?,
            protected: options
                .protected
                .iter()
                .chain(&options.policy)
                .filter_map(|path| std::path::absolute(path).ok())
                .collect(),
            hidden: options
                .hidden
                .iter()
                .filter_map(|path| std::path::absolute(path).ok())
                .collect(),
            state_dir: state_dir(options.store_location()),
            bindings: options.bindings.clone(),
            script,
            session: options.session.clone(),
            user: options.user.clone(),
            request: None,
            overrides: Overrides {
                model: options.model.clone().or(implied),
                default_model: options.environment()("ALC_MODEL"),
                base_url: options.base_url.clone(),
                sets: options.sets.clone(),
                budget_usd: options.budget_usd.map(dollars).transpose()?,
            },
        })
    }

    /// For a run that goes on somewhere else than it began, as after an import.
    pub(crate) fn relocated(self, options: &Options) -> Result<Settings, Error> {
        let moved = |given: &Option<PathBuf>, stored| given.as_deref().map_or(Ok(stored), absolute);
        let mut bindings = self.bindings;
        bindings.extend(options.bindings.clone());
        let workspace = moved(&options.workspace, self.workspace)?;
        let program_dir = moved(&options.program_dir, self.program_dir)?;
        Ok(Settings {
            program_dir: if program_dir.is_dir() { program_dir } else { workspace.clone() },
            workspace,
            state_dir: state_dir(options.store_location()),
            bindings,
            ..self
        })
    }

    /// For a run that moves to `program`, whose files the options name.
    pub(crate) fn for_program(
        mut self,
        program: &Program,
        options: &Options,
    ) -> Result<Settings, Error> {
        self.program_dir = options.program_dir.as_deref().map_or(Ok(self.program_dir), absolute)?;
        for path in options.protected.iter().filter_map(|path| std::path::absolute(path).ok()) {
            if !self.protected.contains(&path) {
                self.protected.push(path);
            }
        }
        self.bindings.retain(|name, _| crate::bindings::check(program, [name].into_iter()).is_ok());
        Ok(self)
    }

    pub(crate) fn source_of(&self, program: &Program) -> Option<PathBuf> {
        Some(self.program_dir.join(program.sources.first()?)).filter(|path| path.is_file())
    }

    pub(crate) fn sources(&self, options: &Options) -> Sources {
        Sources {
            program_dir: self.program_dir.clone(),
            workspace: self.workspace.clone(),
            session: self.session.clone(),
            user: self.user.clone(),
            is_served: self.request.is_some(),
            env: options.environment(),
        }
    }

    pub(crate) fn mock(&self) -> Result<Mock, Error> {
        self.script.as_deref().map_or(Ok(Mock::echo()), Mock::scripted)
    }

    pub(crate) fn tools(
        &self,
        program: &Program,
        options: &Options,
        externals: &Externals,
    ) -> HostTools {
        let env = options.environment();
        let (variables, secrets) = (secret_variables(program), SecretDeps::of(program, options));
        let redactor = masking(&variables, &secrets, options);
        let mut protected = self.protected.clone();
        let sources = self.sources(options);
        protected.extend(sources.private_folders(program));
        let bindings = crate::bindings::in_full(program, &self.bindings);
        let bound = bindings.keys().cloned().collect();
        let hidden = self.hidden.iter().chain(&options.hidden).cloned();
        let hidden = hidden.chain(alc_store::local_paths(options.store_location()));
        let databases = program.tools.iter().filter_map(alc_ir::Tool::sqlite_file);
        let databases = databases.map(|path| self.program_dir.join(path));
        let config = alc_tools::Config {
            workspace: self.workspace.clone(),
            program_dir: self.program_dir.clone(),
            protected,
            hidden: hidden.chain(alc_tools::logins_folder(&*env)).collect(),
            databases: databases.filter(|path| !path.is_dir()).collect(),
            state_dir: self.state_dir.clone(),
            bindings,
            hidden_variables: variables.into_iter().map(str::to_owned).collect(),
            redactor: redactor.clone(),
            env,
        };
        let toolbox = Backends::new(config, &options.servers);
        HostTools { toolbox, sources, externals: externals.clone(), bound, redactor, secrets }
    }
}

/// Beside a local store's database; in `.alc` for a remote store; nowhere for one that dies with
/// the process.
fn state_dir(store: &str) -> Option<PathBuf> {
    let local = alc_store::local_paths(store);
    match local.first() {
        Some(database) => Some(database.with_added_extension("processes")),
        None if store.contains("://") => std::path::absolute(".alc/processes").ok(),
        None => None,
    }
}

fn secret_variables(program: &Program) -> BTreeSet<&str> {
    let keys = alc_stdlib::catalog::PROVIDERS.iter().filter_map(|provider| provider.key_variable);
    let of_servers =
        program.agents.iter().flat_map(|agent| &agent.servers).flat_map(alc_ir::Server::secrets);
    // With the gateway's token, a tool could approve its own run.
    let named = keys
        .chain(["ALC_RUN_TOKEN", "ALC_APPROVE_TOKEN"])
        .chain(["ALC_CLIENT_SECRET", "ALC_ID_TOKEN", "ALC_IDP_CLIENT_SECRET"])
        .chain(["TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_DATA"])
        .chain(["OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS"])
        .chain(of_servers)
        .chain(program.tools.iter().flat_map(alc_ir::Tool::secrets));
    let endpoints = program.models.iter().flat_map(|config| &config.endpoints);
    // Most come many times, and collecting would sort them all first.
    let mut variables = BTreeSet::new();
    variables.extend(named.chain(endpoints.flat_map(alc_providers::secret_variables)));
    variables
}

pub(crate) fn redactor(program: &Program, options: &Options) -> Redactor {
    masking(&secret_variables(program), &SecretDeps::of(program, options), options)
}

fn masking(variables: &BTreeSet<&str>, deps: &SecretDeps, options: &Options) -> Redactor {
    let env = options.environment();
    let variables = variables.iter().filter_map(|name| Some(((*name).to_owned(), env(name)?)));
    Redactor::new(variables.chain(deps.labelled()))
}

/// The toolbox, and the tools that the host implements in Rust. A binding wins over Rust.
pub(crate) struct HostTools {
    pub(crate) toolbox: Backends,
    sources: Sources,
    externals: Externals,
    bound: BTreeSet<String>,
    redactor: Redactor,
    pub(crate) secrets: SecretDeps,
}

#[async_trait]
impl Tools for HostTools {
    fn screen(&self, request: &ToolRequest<'_>) -> Result<(), Error> {
        self.toolbox.screen(request)
    }

    fn lacking(&self, tool: &alc_ir::Tool) -> Vec<String> {
        self.secrets.lacking(tool)
    }

    fn resolve_path(&self, request: &ToolRequest<'_>) -> Option<String> {
        self.toolbox.tools.resolve_path(request)
    }

    async fn snapshot(&self, request: &ToolRequest<'_>) -> Result<Option<Value>, Error> {
        self.toolbox.tools.snapshot(request).await
    }

    async fn call(&self, request: &ToolRequest<'_>) -> Result<Value, ToolError> {
        let request = &ToolRequest { deps: &self.deps_for(request), ..*request };
        if self.is_rust(request)
            && let Some(result) = self.externals.call(request, &self.redactor).await
        {
            return result;
        }
        match &request.tool.body {
            ToolBody::Context(tool) => {
                Ok(self.redactor.value(&self.sources.call(tool, request).await?))
            }
            _ => {
                self.toolbox.mask_logins();
                self.toolbox.tools.call(request).await
            }
        }
    }

    async fn converse(
        &self,
        request: &ToolRequest<'_>,
        response: Option<&Response>,
    ) -> Result<Reached, ToolError> {
        let revealed = &ToolRequest { deps: &self.deps_for(request), ..*request };
        match self.toolbox.call_server(revealed, response).await {
            Some(reached) => reached,
            None => self.call(request).await.map(Reached::Result),
        }
    }

    async fn restore(&self, request: &ToolRequest<'_>, snapshot: &Value) -> Result<(), Error> {
        self.toolbox.tools.restore(request, snapshot).await
    }

    async fn reap(&self, key: &str) {
        self.toolbox.reap(key).await;
    }

    async fn check(&self, request: &CheckRequest<'_>) -> Verdict {
        self.toolbox.mask_logins();
        self.toolbox.tools.check(request).await
    }
}

impl HostTools {
    /// For the run that began so.
    pub(crate) fn within(self, start: &alc_journal::Start) -> HostTools {
        HostTools { secrets: self.secrets.within(start), ..self }
    }

    fn deps_for(&self, request: &ToolRequest<'_>) -> Value {
        self.secrets.revealed(request.deps, |name| request.tool.takes_dep(name))
    }

    fn is_rust(&self, request: &ToolRequest<'_>) -> bool {
        let tool = request.tool;
        tool.body == ToolBody::External
            && !self.bound.contains(&tool.name)
            && self.externals.has(&tool.name)
    }
}
