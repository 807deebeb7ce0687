//! What to serve, and how its runs are to be made.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use alc_engine::{Engine, Options};
use alc_host::Host;
use alc_ir::Program;

use crate::compiler::load;
use crate::console::{Ended, usage};
use crate::running::{EnvFlag, StoreFlag, pair};

#[derive(clap::Args, Debug)]
pub(crate) struct HostFlags {
    /// .al sources or .alb bundles
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Serve only this agent or workflow; it may be repeated [default: those that nothing else calls]
    #[arg(long = "entry", value_name = "NAME")]
    entries: Vec<String>,
    /// Replace every agent's model; `mock` plays a script, or echoes
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<String>,
    /// Send every model's requests to this server
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The mock model's replies, as a JSON array; each run plays it from the start
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Change a tuning key, for every agent or as AGENT.KEY
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = pair)]
    sets: Vec<(String, String)>,
    /// A policy: a JSON file of the operator's limits
    #[arg(long, value_name = "FILE", env = "ALC_POLICY")]
    policy: Option<PathBuf>,
    /// The most that each run may spend
    #[arg(long, value_name = "N")]
    budget_usd: Option<f64>,
    /// The most that each user may spend in a day
    #[arg(long, value_name = "N")]
    user_budget_usd: Option<f64>,
    /// The folder that tools work in [default: the current one]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Implement a tool that has no body with a shell command
    #[arg(long = "bind", value_name = "NAME=COMMAND", value_parser = pair)]
    bindings: Vec<(String, String)>,
    #[command(flatten)]
    pub(super) store: StoreFlag,
    #[command(flatten)]
    pub(super) env: EnvFlag,
    /// How many runs to execute at a time
    #[arg(long, value_name = "N", default_value = "1024")]
    max_runs: NonZeroUsize,
}

/// A flag that names something is for the programs that have it. If none does, it goes to all, so
/// that it is refused as `alc run` refuses it.
fn is_for(program: &Program, all: &[&Program], has: impl Fn(&Program) -> bool) -> bool {
    has(program) || !all.iter().any(|other| has(other))
}

impl HostFlags {
    fn options(&self, program: &Program, all: &[&Program]) -> Options {
        let mut options = self.env.apply(self.store.options());
        options = self.model.iter().fold(options, Options::model);
        options = self.base_url.iter().fold(options, Options::base_url);
        options = self.script.iter().fold(options, Options::script);
        options = self.policy.iter().fold(options, Options::policy);
        options = self.workspace.iter().fold(options, Options::workspace);
        options = self.budget_usd.into_iter().fold(options, Options::budget_usd);
        for (name, command) in &self.bindings {
            let is_named = |tool: &alc_ir::Tool| alc_ir::is_name_of(name, &tool.name);
            if is_for(program, all, |program| program.tools.iter().any(is_named)) {
                options = options.bind(name, command);
            }
        }
        for (key, value) in &self.sets {
            let owns = |agent: &alc_ir::Agent| key.starts_with(&format!("{}.", agent.name));
            if is_for(program, all, |program| program.agents.iter().any(owns)) {
                options = options.set(key, value);
            }
        }
        options
    }

    fn names<'a>(&self, program: &'a Program) -> Vec<&'a str> {
        let wanted = match self.entries.as_slice() {
            [] => program.front_doors(),
            names => program.entries.iter().filter(|entry| names.contains(&entry.name)).collect(),
        };
        wanted.into_iter().map(|entry| entry.name.as_str()).collect()
    }

    pub(crate) fn host(&self) -> Ended<Host> {
        let loaded: Vec<_> =
            self.files.iter().map(|file| load(file, true)).collect::<Result<_, _>>()?;
        let programs: Vec<&Program> = loaded.iter().map(|loaded| &loaded.program).collect();
        let is_missing = |name: &&String| programs.iter().all(|p| p.entry(name).is_none());
        if let Some(name) = self.entries.iter().find(is_missing) {
            return Err(usage(format!("no file has an agent or a workflow `{name}`")).into());
        }
        let sources = || loaded.iter().flat_map(|loaded| &loaded.files);
        let mut host = Host::new().max_runs(self.max_runs.get());
        host = self.user_budget_usd.into_iter().fold(host, Host::user_budget_usd);
        for (file, program) in self.files.iter().zip(&programs) {
            let options = sources().fold(self.options(program, &programs), Options::protect);
            let options = file.parent().into_iter().fold(options, Options::program_dir);
            host = host.add(Engine::new(options), program, &self.names(program))?;
        }
        Ok(host)
    }
}
