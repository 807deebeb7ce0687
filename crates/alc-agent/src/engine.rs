//! Starts runs, and takes them further.

pub(crate) mod held;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use alc_ir::{Budget, Entry, Program, Value};
use alc_providers::{Mock, Providers};
use alc_runtime::ports::{Clock, Ports, RunSummary, Store, SystemClock, Throttle};
use alc_runtime::{
    Advanced, Answer, Code, ForkPoint, History, Loaded, Policy, Question, Replay, SideEffect,
    Start, Thread, fresh_run_id,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use crate::outcome::{from_value, to_value};
use crate::sandboxes::Sandboxes;
use crate::wiring::{HostTools, Settings, redactor, uses_mock};
use crate::{Error, Externals, Options, Run, Trace, policy, preflight, servers};
use held::Held;

/// An `Err` from an engine means that the run could not be taken further now, and is as it was.
/// A run that itself fails is an `Ok`, with [`Outcome::Failed`](crate::Outcome::Failed).
pub struct Engine {
    options: Options,
    externals: Externals,
    store: OnceCell<Arc<dyn Store>>,
    /// Runs that use only HTTP models share it, and so share its connections.
    providers: Arc<OnceLock<Arc<Providers>>>,
    throttle: Option<Arc<dyn Throttle>>,
    interrupt: CancellationToken,
    paused: Option<Mutex<Option<Paused>>>,
}

/// The last run to pause, with its MCP servers still running.
struct Paused {
    id: String,
    tools: Arc<HostTools>,
}

/// A new run that has not been advanced yet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Forked {
    pub id: String,
    /// What the first run did after the point, and this one may do again.
    pub later_effects: Vec<SideEffect>,
}

/// A program with its overrides applied, from which any number of runs can start.
#[derive(Clone)]
pub struct Prepared {
    pub loaded: Arc<Loaded>,
    pub entry: Entry,
    pub policy: Policy,
    settings: Settings,
    /// With the tools of its MCP servers, which are listed when the first run starts.
    linked: Arc<OnceCell<Arc<Loaded>>>,
}

/// What to do to a run before advancing it.
enum Step {
    Nothing,
    Answer(Option<String>, Answer),
    Grant(Budget),
    Rollback,
}

fn invalid(what: &str) -> impl Fn(serde_json::Error) -> Error {
    move |error| Error::new(Code::InvalidInput, format!("{what}: {error}"))
}

fn stored_settings(history: &History) -> Result<Settings, Error> {
    from_value(&history.start().settings).map_err(|error| {
        Error::new(Code::StoreDamaged, format!("the run's settings are damaged: {error}"))
    })
}

impl Engine {
    pub fn new(options: Options) -> Engine {
        Engine {
            options,
            externals: Externals::new(),
            store: OnceCell::new(),
            providers: Arc::default(),
            throttle: None,
            interrupt: CancellationToken::new(),
            paused: None,
        }
    }

    #[must_use]
    pub fn with_externals(self, externals: Externals) -> Engine {
        Engine { externals, ..self }
    }

    /// Runs an entry point of a bundle until it is done, fails or pauses.
    pub async fn run<O: DeserializeOwned>(
        &self,
        bundle: &str,
        entry: &str,
        input: &impl Serialize,
    ) -> Result<Run<O>, Error> {
        let input = to_value(input).map_err(invalid("the input"))?;
        let prepared = self.prepare(Program::from_bundle(bundle.as_bytes())?, Some(entry))?;
        self.start(&prepared, input, None).await
    }

    /// Goes on with a run that crashed or was interrupted. A finished run just gives its outcome.
    pub async fn resume<O: DeserializeOwned>(&self, id: &str) -> Result<Run<O>, Error> {
        self.go_on(id, Step::Nothing).await
    }

    /// Answers the question with the id `question`, or the only one, and goes on with the run.
    pub async fn answer<O: DeserializeOwned>(
        &self,
        id: &str,
        question: Option<&str>,
        answer: Answer,
    ) -> Result<Run<O>, Error> {
        self.go_on(id, Step::Answer(question.map(str::to_owned), answer)).await
    }

    /// Raises every budget that the run is waiting on to `limits`, and goes on with it.
    pub async fn grant<O: DeserializeOwned>(
        &self,
        id: &str,
        limits: Budget,
    ) -> Result<Run<O>, Error> {
        self.go_on(id, Step::Grant(limits)).await
    }

    /// Undoes the run's side effects. The trace's `rollback` says what was undone and what still
    /// stands. It pauses, like any run, if the outcome of a call is unknown.
    pub async fn rollback(&self, id: &str) -> Result<Run<Value>, Error> {
        self.go_on(id, Step::Rollback).await
    }

    /// What [`Engine::fork`] would let happen again. It changes nothing.
    pub async fn effects_after(
        &self,
        id: &str,
        point: &ForkPoint,
    ) -> Result<Vec<SideEffect>, Error> {
        Ok(self.read(id).await?.1.fork(point, String::new(), 0)?.later_effects)
    }

    /// Makes a new run that shares the first one's past up to `point`. Resume it to go on.
    pub async fn fork(&self, id: &str, point: &ForkPoint) -> Result<Forked, Error> {
        let (loaded, history) = self.read(id).await?;
        let id = self.new_id(None)?;
        let fork = history.fork(point, id.clone(), SystemClock.now())?;
        alc_runtime::Run::adopt(&*self.store(true).await?, loaded, fork.history)
            .await?
            .close()
            .await;
        Ok(Forked { id, later_effects: fork.later_effects })
    }

    /// Evaluates the run's program, or the one in `edited`, against the journal alone.
    pub async fn replay(&self, id: &str, edited: Option<&str>) -> Result<Replay, Error> {
        let (stored, history) = self.read(id).await?;
        let Some(edited) = edited else {
            return alc_runtime::replay(&stored, &stored, &history, false).await;
        };
        let mut program = Program::from_bundle(edited.as_bytes())?;
        stored_settings(&history)?.overrides.apply(
            &mut program,
            &history.start().entry,
            &history.start().policy,
        )?;
        servers::relink(&mut program, stored.program())?;
        alc_runtime::replay(&stored, &Loaded::new(program)?, &history, false).await
    }

    pub async fn trace(&self, id: &str) -> Result<Trace, Error> {
        Ok(self.read(id).await?.1.trace())
    }

    /// The newest first.
    pub async fn runs(&self) -> Result<Vec<RunSummary>, Error> {
        self.store(false).await?.list().await
    }

    /// Removes a run for good, whatever its status, unless a process holds it.
    pub async fn delete(&self, id: &str) -> Result<(), Error> {
        self.store(false).await?.delete(id).await
    }

    /// The run and its program as one JSON document.
    pub async fn export(&self, id: &str) -> Result<String, Error> {
        let (loaded, history) = self.read(id).await?;
        Ok(history.export(loaded.bundle()))
    }

    /// Adds an exported run to the store, and gives its id.
    pub async fn import(&self, exported: &str) -> Result<String, Error> {
        let (history, bundle) = History::import(exported)?;
        let (id, loaded) =
            (history.start().run_id.clone(), Arc::new(Loaded::from_bundle(&bundle)?));
        preflight::check_run_id(&id)?;
        alc_runtime::Run::adopt(&*self.store(true).await?, loaded, history).await?.close().await;
        Ok(id)
    }

    /// Stops this engine's runs, now and later, at the next safe point. A side effect in flight is
    /// waited for. Another engine can resume them.
    pub fn interrupt(&self) {
        self.interrupt.cancel();
    }

    #[doc(hidden)]
    pub fn is_interrupted(&self) -> bool {
        self.interrupt.is_cancelled()
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_throttle(self, throttle: Arc<dyn Throttle>) -> Engine {
        Engine { throttle: Some(throttle), ..self }
    }

    /// For a caller that answers questions at once, so that an MCP server keeps its state.
    #[doc(hidden)]
    #[must_use]
    pub fn keeping_servers(self) -> Engine {
        Engine { paused: Some(Mutex::default()), ..self }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_store(self, store: Arc<dyn Store>) -> Engine {
        Engine { store: OnceCell::from(store), ..self }
    }

    #[doc(hidden)]
    pub fn prepare(&self, mut program: Program, entry: Option<&str>) -> Result<Prepared, Error> {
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
                    format!("choose an entry point with `--entry`: {}", names.join(", ")),
                ));
            }
        };
        let policy =
            self.options.policy.as_deref().map(policy::read).transpose()?.unwrap_or_default();
        let settings = Settings::of(&self.options, &program)?;
        settings.overrides.apply(&mut program, &name, &policy)?;
        if settings.script.is_some() && !uses_mock(&program) {
            return Err(Error::new(
                Code::Usage,
                "a script is for the mock model, and no agent uses that",
            ));
        }
        preflight::check_bindings(&program, settings.bindings.keys())?;
        preflight::check_forbidden_commands(&program, &policy)?;
        let loaded = Arc::new(Loaded::new(program)?);
        Ok(Prepared {
            entry: loaded.entry(&name)?.clone(),
            loaded,
            policy,
            settings,
            linked: Arc::default(),
        })
    }

    /// Fails if a run of `prepared` would be refused, whatever its input.
    #[doc(hidden)]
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
    #[doc(hidden)]
    pub async fn create(
        &self,
        prepared: &Prepared,
        input: Value,
        id: Option<String>,
    ) -> Result<Held, Error> {
        self.check(prepared, false)?;
        let Prepared { loaded, entry, policy, settings, linked } = prepared;
        let redactor = redactor(loaded.program(), &self.options.environment());
        let deps = self
            .options
            .deps
            .as_ref()
            .map_or(Ok(Value::empty_record()), to_value)
            .map_err(invalid("the deps"))?;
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
        let mut stored = settings.clone();
        stored.script.iter_mut().flatten().for_each(|reply| *reply = redactor.value(reply));
        let mut start = Start {
            run_id: self.new_id(id)?,
            entry: entry.name.clone(),
            input: redactor.value(&input),
            deps: redactor.value(&deps),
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
        if let Some(session) = &settings.session {
            start.thread =
                Some(Thread::load(&*self.store(true).await?, session, SystemClock.now()).await?);
        }
        let tools = Arc::new(settings.tools(loaded.program(), &self.options, &self.externals));
        let sandboxes = Sandboxes::of(loaded.program(), entry.function, policy);
        sandboxes.check(&tools.toolbox).await?;
        let link = || async {
            if servers::importers(loaded.program(), entry.function).is_empty() {
                return Ok(loaded.clone());
            }
            let linking =
                servers::link(loaded.program().clone(), entry.function, &sandboxes, &tools.toolbox);
            let program = self.interrupt.run_until_cancelled(linking).await.ok_or_else(|| {
                Error::new(Code::Paused, "interrupted while MCP servers started; no run began")
            })?;
            Loaded::new(program?).map(Arc::new)
        };
        let loaded = linked.get_or_try_init(link).await?;
        let history = History::open(loaded, start, SystemClock.now())?;
        let run =
            alc_runtime::Run::adopt(&*self.store(true).await?, loaded.clone(), history).await?;
        Ok(Held { run, settings: stored, tools })
    }

    #[doc(hidden)]
    pub async fn read(&self, id: &str) -> Result<(Arc<Loaded>, History), Error> {
        alc_runtime::Run::read(&*self.store(false).await?, id).await
    }

    fn new_id(&self, given: Option<String>) -> Result<String, Error> {
        let id = given
            .or_else(|| self.options.run_id.clone())
            .unwrap_or_else(|| fresh_run_id(SystemClock.now()));
        preflight::check_run_id(&id).map(|()| id)
    }

    /// Reading a store that is not there does not make one.
    async fn store(&self, create: bool) -> Result<Arc<dyn Store>, Error> {
        let location = self.options.store_location();
        let local = alc_store::local_paths(location);
        if !create
            && !self.store.initialized()
            && !local.is_empty()
            && !local.iter().any(|path| path.is_file())
        {
            return alc_store::open_existing(location).await;
        }
        self.store.get_or_try_init(|| alc_store::open(location)).await.cloned()
    }

    fn providers(&self, program: &Program, settings: &Settings) -> Result<Arc<Providers>, Error> {
        let with = |mock| Providers::new(self.options.environment(), mock);
        let mut endpoints = program.models.iter().flat_map(|config| &config.endpoints);
        Ok(if endpoints.any(Providers::starts_a_program) {
            let tools = settings.tools(program, &self.options, &self.externals);
            Arc::new(with(settings.mock()?).with_spawner(tools.toolbox.spawner()))
        } else if uses_mock(program) {
            Arc::new(with(settings.mock()?))
        } else {
            self.providers.get_or_init(|| Arc::new(with(Mock::echo()))).clone()
        })
    }

    fn swap_paused(&self, next: Option<Paused>) -> Option<Paused> {
        let mut paused = self.paused.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut paused, next)
    }

    fn check_tools(
        &self,
        program: &Program,
        tools: std::collections::BTreeSet<alc_ir::ToolId>,
        settings: &Settings,
    ) -> Result<(), Error> {
        if !tools.is_empty() && !settings.workspace.is_dir() {
            let folder = settings.workspace.display();
            let message = format!("the run's workspace {folder} is gone: give `--workspace`");
            return Err(Error::new(Code::Io, message));
        }
        let toolbox = settings.tools(program, &self.options, &self.externals).toolbox;
        tools.iter().try_for_each(|tool| toolbox.check_tool(&program[*tool]))?;
        let is_bound =
            |name: &str| settings.bindings.contains_key(name) || self.externals.has(name);
        preflight::check_tools(
            tools.iter().map(|tool| &program[*tool]),
            is_bound,
            &self.options.environment(),
        )
    }

    async fn go_on<O: DeserializeOwned>(&self, id: &str, step: Step) -> Result<Run<O>, Error> {
        self.advance_held(self.open(id, step).await?).await
    }

    async fn open(&self, id: &str, step: Step) -> Result<Held, Error> {
        let mut run = alc_runtime::Run::open(&*self.store(false).await?, id).await?;
        let result = async {
            let settings = run.history(stored_settings)?.relocated(&self.options)?;
            self.take_step(&mut run, step, &settings).await?;
            let program = run.loaded().program();
            let tools = match self.swap_paused(None) {
                Some(paused) if paused.id == id => paused.tools,
                _ => Arc::new(settings.tools(program, &self.options, &self.externals)),
            };
            Ok((settings, tools))
        }
        .await;
        match result {
            Ok((settings, tools)) => Ok(Held { run, settings, tools }),
            Err(error) => {
                run.close().await;
                Err(error)
            }
        }
    }

    /// Nothing is put on record unless the run then has all that it needs to go on.
    async fn take_step(
        &self,
        run: &mut alc_runtime::Run,
        step: Step,
        settings: &Settings,
    ) -> Result<(), Error> {
        let loaded = run.loaded().clone();
        let program = loaded.program();
        let function = run.history(|history| loaded.entry(&history.start().entry))?.function;
        if matches!(step, Step::Rollback) || run.history(History::is_rolling_back) {
            self.check_tools(program, preflight::compensations(program, function), settings)?;
        } else if !run.history(History::status).is_finished() {
            self.check_tools(program, program.reach(function).tools, settings)?;
            preflight::check_models(
                program,
                function,
                false,
                &*self.providers(program, settings)?,
            )?;
            let sandboxes = run.history(|it| Sandboxes::of(program, function, &it.start().policy));
            sandboxes
                .check(&settings.tools(program, &self.options, &self.externals).toolbox)
                .await?;
        }
        let env = self.options.environment();
        let by = self
            .options
            .approver
            .clone()
            .or_else(|| env("USER"))
            .or_else(|| env("USERNAME"))
            .unwrap_or_else(|| "someone".to_owned());
        let now = SystemClock.now();
        match step {
            Step::Nothing => Ok(()),
            Step::Rollback => run.begin_rollback(now).await,
            Step::Answer(question, answer) => {
                run.answer(question.as_deref(), answer.redacted(&redactor(program, &env)), &by, now)
                    .await
            }
            Step::Grant(limits) => {
                let mut waiting = run.history(History::pending);
                waiting.retain(|pending| matches!(pending.question, Question::Budget { .. }));
                if waiting.is_empty() {
                    return Err(Error::new(
                        Code::NotPending,
                        "the run is not waiting for a larger budget",
                    ));
                }
                for pending in waiting {
                    run.answer(Some(&pending.id), Answer::Grant(limits), &by, now).await?;
                }
                Ok(())
            }
        }
    }

    async fn advance<O: DeserializeOwned>(
        &self,
        run: &mut alc_runtime::Run,
        settings: &Settings,
        tools: Arc<HostTools>,
    ) -> Result<Run<O>, Error> {
        let program = run.loaded().program();
        let ports = Ports {
            model: self.providers(program, settings)?,
            tools: tools.clone(),
            memory: self.store(true).await?,
            clock: Arc::new(SystemClock),
            observer: self.options.observer.clone(),
            throttle: self.throttle.clone(),
        };
        let advanced = run.advance(&ports, &self.interrupt).await;
        if self.paused.is_some() && matches!(advanced, Ok(Advanced::Paused(_))) {
            let id = run.history(|history| history.start().run_id.clone());
            self.swap_paused(Some(Paused { id, tools }));
        } else {
            tools.toolbox.close().await;
        }
        let advanced = match advanced? {
            Advanced::Done(Ok(answer)) => {
                Advanced::Done(Ok(run.history(|history| history.with_content(&answer))))
            }
            other => other,
        };
        Run::new(advanced, run.history(History::trace))
    }
}
