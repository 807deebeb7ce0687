//! Gathers what is to be served.

use std::sync::Arc;

use alc_engine::{Code, Engine, Error};
use alc_ir::Program;

use crate::runner::Direct;
use crate::{Agent, Runner, Service};

#[must_use]
pub struct Host {
    pub(crate) agents: Vec<Agent>,
    pub(crate) max_runs: usize,
    pub(crate) drafts: bool,
    pub(crate) runner: Box<dyn Runner>,
    pub(crate) user_budget_usd: Option<f64>,
}

impl Default for Host {
    fn default() -> Host {
        Host {
            agents: Vec::new(),
            max_runs: 1024,
            drafts: true,
            runner: Box::<Direct>::default(),
            user_budget_usd: None,
        }
    }
}

impl Host {
    pub fn new() -> Host {
        Host::default()
    }

    /// Serves the agents and workflows of a bundle that nothing else in it calls, but for those
    /// that it imports. Generated code gives both arguments. All runs are kept in the store of the
    /// first engine.
    pub fn program(self, engine: impl Into<Engine>, bundle: &str) -> Result<Host, Error> {
        let program = Program::from_bundle(bundle.as_bytes())?;
        let names = Vec::from_iter(program.front_doors().into_iter().map(|entry| &entry.name));
        self.add(engine.into(), &program, &names)
    }

    /// Serves only the entry points with these names.
    pub fn entries(
        self,
        engine: impl Into<Engine>,
        bundle: &str,
        names: &[&str],
    ) -> Result<Host, Error> {
        self.add(engine.into(), &Program::from_bundle(bundle.as_bytes())?, names)
    }

    #[doc(hidden)]
    pub fn add(
        mut self,
        engine: Engine,
        program: &Program,
        names: &[impl AsRef<str>],
    ) -> Result<Host, Error> {
        let (engine, program) = (Arc::new(engine), Arc::new(program.clone()));
        for name in names.iter().map(AsRef::as_ref) {
            if self.agents.iter().any(|agent| agent.name() == name) {
                let message = format!("two programs have an entry point `{name}`: rename one");
                return Err(Error::new(Code::Usage, message));
            }
            self.agents.push(Agent::new(engine.clone(), program.clone(), name)?);
        }
        Ok(self)
    }

    /// How many runs this process advances at a time. A paused run does not count.
    pub fn max_runs(self, max_runs: usize) -> Host {
        Host { max_runs, ..self }
    }

    /// Whether a follower hears a model's text as it comes. A client never hears one that a check
    /// could still turn down.
    pub fn drafts(self, drafts: bool) -> Host {
        Host { drafts, ..self }
    }

    /// The most that each user's runs may spend in a day, from midnight UTC.
    pub fn user_budget_usd(self, dollars: f64) -> Host {
        Host { user_budget_usd: Some(dollars), ..self }
    }

    pub(crate) fn check_users(&self) -> Result<(), Error> {
        if let Some(dollars) = self.user_budget_usd {
            let wrong = || Error::new(Code::Usage, "a user's budget is 0 dollars or more");
            alc_engine::Usd::from_dollars(dollars).ok_or_else(wrong)?;
            self.agents.iter().try_for_each(|agent| agent.engine.check(&agent.prepared, true))?;
        }
        let secret = self.agents.iter().find_map(|agent| agent.program().secret_deps.first());
        match secret.filter(|_| !self.runner.advances_here()) {
            None => Ok(()),
            Some(name) => Err(Error::new(
                Code::Usage,
                format!("the secret dep `{name}` is never stored, so it cannot reach a worker"),
            )),
        }
    }

    /// By default, runs are advanced in this process.
    pub fn runner(self, runner: impl Runner) -> Host {
        Host { runner: Box::new(runner), ..self }
    }

    /// Opens the store.
    pub async fn open(self) -> Result<Service, Error> {
        Service::open(self).await
    }
}
