//! The engine: what can be done with a run, and the store and providers that runs share.

mod advancing;
pub(crate) mod held;
mod identity;
pub(crate) mod mending;
pub(crate) mod migrating;
pub(crate) mod requests;
mod sessions;
pub(crate) mod starting;

use std::sync::{Arc, Mutex, OnceLock};

use alc_ir::Loaded;
use alc_ir::{Budget, Program, Value};
use alc_journal::Journals;
use alc_journal::{Answer, ForkPoint, History, SideEffect, fresh_run_id};
use alc_ports::Code;
use alc_ports::{Clock, RunQuery, RunSummary, Status, Store, SystemClock, Throttle};
use alc_providers::{Mock, Providers};
use alc_runtime::Replay;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use crate::outcome::{from_value, to_value};
use crate::wiring::{Settings, uses_mock};
use crate::{Error, Externals, Options, Run, Trace, preflight};
use advancing::{Paused, Step};

/// An `Err` from an engine means that the run could not be taken further now, and is as it was.
/// A run that itself fails is an `Ok`, with [`Outcome::Failed`](crate::Outcome::Failed).
pub struct Engine {
    options: Options,
    externals: Externals,
    journals: Arc<OnceCell<Journals>>,
    /// Runs that use only HTTP models share it, and so share its connections.
    providers: Arc<OnceLock<Arc<Providers>>>,
    throttle: Option<Arc<dyn Throttle>>,
    interrupt: CancellationToken,
    paused: Option<Mutex<Option<Paused>>>,
}

/// A new run that has not been advanced yet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Forked {
    pub id: String,
    /// What the first run did after the point, and this one may do again.
    pub later_effects: Vec<SideEffect>,
}

fn invalid(what: &str) -> impl Fn(serde_json::Error) -> Error {
    move |error| Error::new(Code::InvalidInput, format!("{what}: {error}"))
}

pub(crate) fn stored_settings(history: &History) -> Result<Settings, Error> {
    from_value(&history.start().settings).map_err(|error| {
        Error::new(Code::StoreDamaged, format!("the run's settings are damaged: {error}"))
    })
}

impl Engine {
    pub fn new(mut options: Options) -> Engine {
        options.servers = Arc::default();
        Engine {
            options,
            externals: Externals::new(),
            journals: Arc::default(),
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
        let prepared = self.prepare(Program::from_bundle(bundle.as_bytes())?, Some(entry))?;
        self.run_prepared(&prepared, input).await
    }

    pub async fn run_prepared<O: DeserializeOwned>(
        &self,
        prepared: &crate::Prepared,
        input: &impl Serialize,
    ) -> Result<Run<O>, Error> {
        self.start(prepared, to_value(input).map_err(invalid("the input"))?, None).await
    }

    /// Goes on with a run that crashed or was interrupted. A finished run just gives its outcome.
    pub async fn resume<O: DeserializeOwned>(&self, id: &str) -> Result<Run<O>, Error> {
        self.go_on(id, Step::Nothing).await
    }

    /// Goes on with a failed run from the step that failed. With [`Options::model`], that model
    /// makes every call from there on.
    pub async fn retry<O: DeserializeOwned>(&self, id: &str) -> Result<Run<O>, Error> {
        self.go_on(id, Step::Retry).await
    }

    /// Answers the question with the id `question`, and goes on with the run. `None` serves only
    /// while the run has had no other question.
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

    /// Ends an unfinished run for good, as failed, unless a process holds it. What it has done stands.
    pub async fn cancel(&self, id: &str, by: &str) -> Result<(), Error> {
        alc_runtime::cancel(&self.journals(false).await?, id, by, SystemClock.now()).await
    }

    /// What [`Engine::fork`] would let happen again. It changes nothing.
    pub async fn effects_after(
        &self,
        id: &str,
        point: &ForkPoint,
    ) -> Result<Vec<SideEffect>, Error> {
        Ok(self.history(id).await?.fork(point, String::new(), 0)?.later_effects)
    }

    /// Makes a new run that shares the first one's past up to `point`. Resume it to go on.
    pub async fn fork(&self, id: &str, point: &ForkPoint) -> Result<Forked, Error> {
        let (loaded, history) = self.read(id).await?;
        let first =
            Arc::new(Loaded::from_bundle(self.journals(false).await?.read(id).await?.bundle())?);
        let id = self.new_id(None)?;
        let fork = history.fork(point, id.clone(), SystemClock.now())?;
        let forked = self.moved_like(fork.history, &first, (&loaded, &history)).await?;
        alc_runtime::Run::adopt(&self.journals(true).await?, first, forked).await?.close().await;
        Ok(Forked { id, later_effects: fork.later_effects })
    }

    /// Evaluates the run's program, or the one in `edited`, against the journal alone.
    pub async fn replay(&self, id: &str, edited: Option<&str>) -> Result<Replay, Error> {
        let (stored, history) = self.read(id).await?;
        let Some(edited) = edited else {
            return alc_runtime::replay(&stored, &stored, &history, false).await;
        };
        let edited = Program::from_bundle(edited.as_bytes())?;
        let program = Engine::with_flags_of(edited, &stored, &history)?;
        alc_runtime::replay(&stored, &Loaded::new(program)?, &history, false).await
    }

    pub async fn trace(&self, id: &str) -> Result<Trace, Error> {
        Ok(self.history(id).await?.trace())
    }

    /// The newest first.
    pub async fn runs(&self, status: Option<Status>) -> Result<Vec<RunSummary>, Error> {
        let query = RunQuery { status, ..RunQuery::default() };
        let runs = self.journals(false).await?.store().list(&query).await?;
        Ok(runs.into_iter().map(|run| run.summary).collect())
    }

    /// Removes the finished runs that began at `latest` or before, but for any that a process
    /// holds. Gives how many.
    pub async fn prune(&self, latest: u64) -> Result<u64, Error> {
        let (runs, mut deleted) = (self.runs(None).await?, 0);
        for run in runs.iter().filter(|run| run.status.is_finished() && run.started_at <= latest) {
            match self.delete(&run.id).await {
                Ok(()) => deleted += 1,
                Err(error) if matches!(error.code, Code::RunBusy | Code::UnknownRun) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(deleted)
    }

    /// Removes a run for good, whatever its status, unless a process holds it.
    pub async fn delete(&self, id: &str) -> Result<(), Error> {
        self.journals(false).await?.store().delete(id).await
    }

    /// The run and its program as one JSON document.
    pub async fn export(&self, id: &str) -> Result<String, Error> {
        let journal = self.journals(false).await?.read(id).await?;
        Ok(journal.snapshot().export(journal.bundle()))
    }

    /// Adds an exported run to the store, and gives its id.
    pub async fn import(&self, exported: &str) -> Result<String, Error> {
        let (history, bundle) = History::import(exported)?;
        let (id, loaded) =
            (history.start().run_id.clone(), Arc::new(Loaded::from_bundle(&bundle)?));
        preflight::check_run_id(&id)?;
        alc_runtime::Run::adopt(&self.journals(true).await?, loaded, history).await?.close().await;
        Ok(id)
    }

    /// Stops this engine's runs, now and later, at the next safe point. A side effect in flight is
    /// waited for. Another engine can resume them.
    pub fn interrupt(&self) {
        self.interrupt.cancel();
    }

    /// Lets the MCP servers that outlive a run end in good order. Dropping the engine ends them
    /// at once.
    pub async fn close_servers(&self) {
        self.options.servers.close().await;
    }

    pub fn has_script(&self) -> bool {
        self.options.script.is_some()
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.is_cancelled()
    }

    #[must_use]
    pub fn with_throttle(self, throttle: Arc<dyn Throttle>) -> Engine {
        Engine { throttle: Some(throttle), ..self }
    }

    /// For a caller that answers questions at once, so that an MCP server keeps its state.
    #[must_use]
    pub fn keeping_servers(self) -> Engine {
        Engine { paused: Some(Mutex::default()), ..self }
    }

    #[must_use]
    pub fn with_store(self, store: Arc<dyn Store>) -> Engine {
        self.with_journals(Journals::new(store))
    }

    #[must_use]
    pub fn with_journals(self, journals: Journals) -> Engine {
        Engine { journals: Arc::new(OnceCell::from(journals)), ..self }
    }

    pub async fn history(&self, id: &str) -> Result<Arc<History>, Error> {
        Ok(self.journals(false).await?.read(id).await?.snapshot())
    }

    pub async fn read(&self, id: &str) -> Result<(Arc<Loaded>, Arc<History>), Error> {
        alc_runtime::Run::read(&self.journals(false).await?, id).await
    }

    fn new_id(&self, given: Option<String>) -> Result<String, Error> {
        let id = given
            .or_else(|| self.options.run_id.clone())
            .unwrap_or_else(|| fresh_run_id(SystemClock.now()));
        preflight::check_run_id(&id).map(|()| id)
    }

    /// Reading a store that is not there does not make one.
    pub async fn journals(&self, create: bool) -> Result<Journals, Error> {
        let location = self.options.store_location();
        let open = || async {
            let store = match create {
                true => Some(alc_store::open(location).await.map_err(Some)?),
                false => alc_store::open_existing(location).await.map_err(Some)?,
            };
            store.map(Journals::new).ok_or(None)
        };
        match self.journals.get_or_try_init(open).await {
            Ok(journals) => Ok(journals.clone()),
            Err(None) => Ok(Journals::new(Arc::new(alc_store::MemoryStore::default()))),
            Err(Some(error)) => Err(error),
        }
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

    fn check_tools(
        &self,
        program: &Program,
        tools: std::collections::BTreeSet<alc_ir::ToolId>,
        settings: &Settings,
    ) -> Result<(), Error> {
        preflight::check_features(program, !settings.bindings.is_empty())?;
        if tools.is_empty() {
            return Ok(());
        }
        if !settings.workspace.is_dir() {
            let folder = settings.workspace.display();
            let message =
                format!("the run's workspace {folder} is gone: give `Options::workspace`");
            return Err(Error::new(Code::Io, message));
        }
        let toolbox = settings.tools(program, &self.options, &self.externals).toolbox;
        tools.iter().try_for_each(|tool| toolbox.check_tool(&program[*tool]))?;
        let bindings = crate::bindings::in_full(program, &settings.bindings);
        let is_bound = |name: &str| bindings.contains_key(name) || self.externals.has(name);
        preflight::check_tools(
            tools.iter().map(|tool| &program[*tool]),
            is_bound,
            &self.options.environment(),
        )
    }
}
