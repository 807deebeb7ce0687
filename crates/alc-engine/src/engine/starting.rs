//! From a program and its overrides to a new run on record.

use std::sync::Arc;

use alc_ir::Loaded;
use alc_ir::{Budget, Entry, Program, Value};
use alc_journal::sessions::Log;
use alc_journal::{History, Start, Thread};
use alc_ports::{Clock, SystemClock};
use alc_ports::{Code, Policy};
use tokio::sync::OnceCell;

use super::held::Held;
use super::{Engine, invalid};
use crate::outcome::to_value;
use crate::sandboxes::Sandboxes;
use crate::secret_deps::{SecretDeps, without_secrets};
use crate::wiring::{HostTools, Settings, redactor, uses_mock};
use crate::{Error, policy, preflight, servers};

/// A program with its overrides applied, from which any number of runs can start.
#[derive(Clone)]
pub struct Prepared {
    pub loaded: Arc<Loaded>,
    pub entry: Entry,
    pub policy: Policy,
    pub(super) settings: Settings,
    /// With the tools of its MCP servers, which are listed when the first run starts. If their
    /// headers hold deps, each run lists its own.
    linked: Arc<OnceCell<Arc<Loaded>>>,
}

impl Prepared {
    /// The first choice of each agent that a run can reach, each named once.
    pub fn models(&self) -> Vec<String> {
        let program = self.loaded.program();
        let agents = program.reach(self.entry.function).agents.into_iter();
        let labels =
            agents.filter_map(|(_, scope, _)| Some(scope.endpoints(program).first()?.label()));
        Vec::from_iter(std::collections::BTreeSet::from_iter(labels))
    }

    /// The bound on the side effects of each of these entry points, under its policy.
    pub fn unattended<'a>(
        &self,
        entries: impl IntoIterator<Item = &'a Entry>,
    ) -> Vec<Vec<alc_ir::Unattended>> {
        let Policy { approvals, rules, .. } = &self.policy;
        let functions = entries.into_iter().map(|entry| entry.function);
        alc_ir::unattended_of_each(self.loaded.program(), functions, approvals, rules)
    }

    pub fn uses_mock(&self) -> bool {
        uses_mock(self.loaded.program())
    }
}

fn largest_cap(program: &Program, entry: &Entry) -> u64 {
    let caps = program.reach(entry.function).agents.into_iter().filter_map(|(_, scope, _)| {
        Some(scope.tuning(program).request_cap(scope.endpoints(program).first()?))
    });
    caps.max().unwrap_or(0).into()
}

impl Engine {
    pub fn prepare(&self, program: Program, entry: Option<&str>) -> Result<Prepared, Error> {
        let name = match (entry, program.default_entry()) {
            (Some(name), _) => name.to_owned(),
            (None, Some(entry)) => entry.name.clone(),
            (None, None) if program.entries.is_empty() => {
                return Err(Error::new(Code::Usage, "the program has no agent or workflow to run"));
            }
            (None, None) => {
                let names: Vec<&str> =
                    program.entries.iter().map(|entry| entry.name.as_str()).collect();
                return Err(Error::new(
                    Code::Usage,
                    format!("name an entry point: {}", names.join(", ")),
                ));
            }
        };
        let policy =
            self.options.policy.as_deref().map(policy::read).transpose()?.unwrap_or_default();
        let settings = Settings::of(&self.options, &program)?;
        Engine::prepare_as(program, &name, settings, policy)
    }

    pub(super) fn prepare_as(
        mut program: Program,
        name: &str,
        settings: Settings,
        policy: Policy,
    ) -> Result<Prepared, Error> {
        settings.overrides.apply(&mut program, name, &policy)?;
        if settings.script.is_some() && !uses_mock(&program) {
            return Err(Error::new(
                Code::Usage,
                "a script is for the mock model, and no agent uses that",
            ));
        }
        crate::bindings::check(&program, settings.bindings.keys())?;
        preflight::check_forbidden_commands(&program, &policy)?;
        preflight::check_rules(&program, &policy)?;
        let loaded = Arc::new(Loaded::new(program)?);
        Ok(Prepared {
            entry: loaded.entry(name)?.clone(),
            loaded,
            policy,
            settings,
            linked: Arc::default(),
        })
    }

    /// Fails if a run of `prepared` would be refused, whatever its input.
    pub fn check(&self, prepared: &Prepared, has_dollar_budget: bool) -> Result<(), Error> {
        let Prepared { loaded, entry, policy, settings, .. } = prepared;
        preflight::check_session(loaded.program(), entry, settings.session.as_deref())?;
        preflight::check_servers(loaded.program(), entry.function, &self.options.environment())?;
        settings.sources(&self.options).check_indexes(loaded.program(), entry.function)?;
        let has_dollars =
            has_dollar_budget || policy.budget.usd.or(settings.overrides.budget_usd).is_some();
        self.check_tools(loaded.program(), loaded.program().reach(entry.function).tools, settings)?;
        preflight::check_models(
            loaded.program(),
            entry.function,
            has_dollars,
            &*self.providers(loaded.program(), settings)?,
        )
    }

    /// Puts a new run on record, and does not advance it.
    pub async fn create(
        &self,
        prepared: &Prepared,
        input: Value,
        id: Option<String>,
    ) -> Result<Held, Error> {
        self.check(prepared, false)?;
        let Prepared { loaded, entry, policy, settings, .. } = prepared;
        let redactor = redactor(loaded.program(), &self.options);
        let deps = self.options.deps.clone().unwrap_or_else(Value::empty_record);
        if let Some(name) = settings
            .bindings
            .iter()
            .find(|(_, line)| redactor.text(line) != **line)
            .map(|binding| binding.0)
        {
            return Err(Error::new(
                Code::Usage,
                format!("the command for `{name}` holds a secret, which the run would store"),
            ));
        }
        let others = SecretDeps::of(loaded.program(), &self.options).others(&deps);
        if let Some(mask) = redactor.mask_in(&redactor.value(&others)) {
            let hole = mask.replace('[', "{").replace(']', "}").replace("secret.deps.", "deps.");
            let message =
                format!("the deps hold a secret, which the run would store: use `{hole}`");
            return Err(Error::new(Code::Usage, message));
        }
        let mut stored = settings.clone();
        stored.script.iter_mut().flatten().for_each(|reply| *reply = redactor.value(reply));
        let mut start = Start {
            run_id: self.new_id(id)?,
            entry: entry.name.clone(),
            input: redactor.value(&input),
            deps: without_secrets(loaded.program(), &deps),
            budget: Budget { usd: settings.overrides.budget_usd, ..Budget::default() },
            policy: policy.clone(),
            settings: to_value(&stored).map_err(invalid("a path"))?,
            ..Start::default()
        };
        settings.sources(&self.options).gather(
            loaded.program(),
            entry.function,
            &redactor,
            &mut start,
        )?;
        if let Some(history) = &self.options.history {
            preflight::check_history(loaded.program(), entry, settings.session.is_some())?;
            start.thread = Some(Thread::supplied(&redactor.value(history))?);
        } else if let Some(id) = &settings.session {
            let (log, store) =
                (Log { user: settings.user.as_deref(), id }, self.open_store().await?);
            start.thread = Some(log.thread(&*store, largest_cap(loaded.program(), entry)).await?);
        }
        let (loaded, tools) = self.linked(prepared, &start).await?;
        let history = History::open(&loaded, start, SystemClock.now())?;
        self.register_memory(loaded.program(), settings).await?;
        let run = alc_runtime::Run::adopt(&self.journals(true).await?, loaded, history).await?;
        Ok(Held { run, settings: stored, tools })
    }

    pub(super) async fn register_memory(
        &self,
        program: &Program,
        settings: &Settings,
    ) -> Result<(), Error> {
        if settings.user.is_none() && settings.session.is_none() {
            return Ok(());
        }
        crate::memory::register(&*self.open_store().await?, program, &settings.program_dir).await
    }

    /// The program with the tools of its MCP servers, and the tools of a run with this start.
    pub(super) async fn linked(
        &self,
        prepared: &Prepared,
        start: &Start,
    ) -> Result<(Arc<Loaded>, Arc<HostTools>), Error> {
        let Prepared { loaded, entry, policy, settings, linked } = prepared;
        let tools = settings.tools(loaded.program(), &self.options, &self.externals);
        let tools = Arc::new(tools.within(start));
        let sandboxes = Sandboxes::of(loaded.program(), entry.function, policy);
        sandboxes.check(&tools.toolbox).await?;
        let link = || async {
            if servers::importers(loaded.program(), entry.function).is_empty() {
                return Ok(loaded.clone());
            }
            let deps = tools.secrets.revealed(&start.fitted_deps(entry)?, |_| true);
            let program = loaded.program().clone();
            let linking = servers::link(program, entry.function, &sandboxes, &tools.toolbox, &deps);
            let program =
                self.interrupt.run_until_cancelled(linking).await.ok_or_else(|| {
                    Error::new(Code::Paused, "interrupted while MCP servers started; no run began")
                })??;
            preflight::check_rules(&program, policy)?;
            Loaded::new(program).map(Arc::new)
        };
        let own = OnceCell::new();
        let linked = if servers::depend_on_deps(loaded.program()) { &own } else { linked };
        let loaded = linked.get_or_try_init(link).await?.clone();
        Ok((loaded, tools))
    }
}
