//! For a host of many runs: putting a run or an answer on record, apart from advancing the run.

use std::sync::Arc;

use alc_ir::Value;
use alc_journal::{Answer, History};
use alc_ports::Store;
use alc_runtime::Advanced;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use super::Engine;
use super::advancing::Step;
use super::starting::Prepared;
use crate::wiring::{HostTools, Settings};
use crate::{Error, Options, Run};

/// A run that this process holds, and has not advanced yet.
pub struct Held {
    pub(super) run: alc_runtime::Run,
    pub(super) settings: Settings,
    pub(super) tools: Arc<HostTools>,
}

const LONG_WAIT_MILLIS: u64 = 2000;
/// A run that is let go loses its secret deps, and whatever its MCP servers hold.
const LONG_WAIT_WITH_STATE_MILLIS: u64 = 600_000;

impl Held {
    /// Whose run it is.
    pub fn user(&self) -> Option<&str> {
        self.settings.user.as_deref()
    }

    /// For a caller that wakes runs: when this one only has long to wait, it is let go until
    /// [`History::wakes_at`].
    #[must_use]
    pub fn parking(mut self) -> Held {
        let is_of_a_server = |tool: &alc_ir::Tool| matches!(tool.body, alc_ir::ToolBody::Mcp(_));
        let program = self.run.loaded().program();
        let has_state = !program.secret_deps.is_empty() || program.tools.iter().any(is_of_a_server);
        self.run.parks_after =
            Some(if has_state { LONG_WAIT_WITH_STATE_MILLIS } else { LONG_WAIT_MILLIS });
        self
    }

    /// Lets another process advance it.
    pub async fn release(self) {
        self.tools.toolbox.close().await;
        self.run.close().await;
    }
}

impl Prepared {
    #[must_use]
    pub fn in_session(&self, session: Option<String>) -> Prepared {
        let mut prepared = self.clone();
        prepared.settings.session = session;
        prepared
    }

    /// With no name, its runs are of the user that the options name, if any.
    #[must_use]
    pub fn for_user(mut self, name: Option<&str>) -> Prepared {
        self.settings.user = name.map(str::to_owned).or(self.settings.user);
        self
    }

    /// For one request to a server, which the run stores.
    #[must_use]
    pub fn for_request(&self, session: Option<String>, request: String) -> Prepared {
        let mut prepared = self.in_session(session);
        prepared.settings.request = Some(request);
        prepared
    }
}

impl Engine {
    #[must_use]
    pub fn with_deps(mut self, deps: Value) -> Engine {
        self.options.deps = Some(deps);
        self
    }

    #[must_use]
    pub fn with_history(mut self, history: Option<Value>) -> Engine {
        self.options.history = history;
        self
    }

    /// An engine for one run, with this one's store, connections and tools.
    #[must_use]
    pub fn for_one_run(
        &self,
        adjust: impl FnOnce(Options) -> Options,
        interrupt: CancellationToken,
    ) -> Engine {
        Engine {
            options: adjust(self.options.clone()),
            externals: self.externals.clone(),
            journals: self.journals.clone(),
            providers: self.providers.clone(),
            throttle: self.throttle.clone(),
            interrupt,
            paused: None,
        }
    }

    /// With other options. It stops when this one does.
    #[must_use]
    pub fn adjusted(&self, adjust: impl FnOnce(Options) -> Options) -> Engine {
        self.for_one_run(adjust, self.interrupt.child_token())
    }

    pub async fn open_store(&self) -> Result<Arc<dyn Store>, Error> {
        Ok(self.journals(true).await?.store().clone())
    }

    pub fn observer(&self) -> Option<Arc<dyn crate::Observer>> {
        self.options.observer.clone()
    }

    /// Takes hold of a run, and puts on record the answer, if any, to the question that is named.
    pub async fn hold(
        &self,
        id: &str,
        answer: Option<(Option<String>, Answer)>,
    ) -> Result<Held, Error> {
        let step = answer.map_or(Step::Nothing, |(id, answer)| Step::Answer(id, answer));
        Box::pin(self.open(id, step)).await
    }

    /// Takes hold of a failed run, and puts on record that it is tried again.
    pub async fn hold_to_retry(&self, id: &str) -> Result<Held, Error> {
        Box::pin(self.open(id, Step::Retry)).await
    }

    /// Takes hold of a run, and puts on record that it is rolled back.
    pub async fn hold_to_roll_back(&self, id: &str) -> Result<Held, Error> {
        Box::pin(self.open(id, Step::Rollback)).await
    }

    /// Where the run then stands, and its history. The run is let go.
    pub async fn advance_held(&self, mut held: Held) -> Result<(Advanced, Arc<History>), Error> {
        let was_finished = held.run.history(History::status).is_finished();
        let result = Box::pin(self.advance(&mut held.run, &held.settings, held.tools)).await;
        let history = held.run.snapshot();
        if !was_finished && history.status().is_finished() {
            crate::telemetry::export_spans(&history);
        }
        held.run.close().await;
        Ok((result?, history))
    }

    pub(super) async fn outcome_of<O: DeserializeOwned>(
        &self,
        held: Held,
    ) -> Result<Run<O>, Error> {
        self.advance_held(held).await.and_then(|(advanced, history)| Run::new(advanced, &history))
    }

    pub async fn start<O: DeserializeOwned>(
        &self,
        prepared: &Prepared,
        input: Value,
        id: Option<String>,
    ) -> Result<Run<O>, Error> {
        self.outcome_of(Box::pin(self.create(prepared, input, id)).await?).await
    }
}
