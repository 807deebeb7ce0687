//! For a host of many runs: putting a run or an answer on record, apart from advancing the run.

use std::sync::Arc;

use alc_ir::Value;
use alc_ports::Store;
use alc_runtime::{Answer, History};
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use super::advancing::Step;
use super::starting::Prepared;
use super::{Engine, stored_settings};
use crate::wiring::{HostTools, Settings};
use crate::{Error, Options, Run};

/// A run that this process holds, and has not advanced yet.
pub struct Held {
    pub(super) run: alc_runtime::Run,
    pub(super) settings: Settings,
    pub(super) tools: Arc<HostTools>,
}

impl Held {
    /// Lets another process advance it.
    pub async fn release(self) {
        self.tools.toolbox.close().await;
        self.run.close().await;
    }
}

impl Prepared {
    /// For one request to a server. The run stores `request`, which [`served_request`] gives back.
    pub fn for_request(&self, session: Option<String>, request: String) -> Prepared {
        let mut prepared = self.clone();
        (prepared.settings.session, prepared.settings.request) = (session, Some(request));
        prepared
    }
}

/// `None` for a run that no server began.
pub fn served_request(history: &History) -> Option<String> {
    stored_settings(history).ok()?.request
}

pub fn session_of(history: &History) -> Option<String> {
    stored_settings(history).ok()?.session
}

impl Engine {
    /// An engine for one run, with this one's store, connections and tools.
    #[doc(hidden)]
    #[must_use]
    pub fn for_one_run(
        &self,
        adjust: impl FnOnce(Options) -> Options,
        interrupt: CancellationToken,
    ) -> Engine {
        Engine {
            options: adjust(self.options.clone()),
            externals: self.externals.clone(),
            store: self.store.clone(),
            providers: self.providers.clone(),
            throttle: self.throttle.clone(),
            interrupt,
            paused: None,
        }
    }

    /// With other options. It stops when this one does.
    #[doc(hidden)]
    #[must_use]
    pub fn adjusted(&self, adjust: impl FnOnce(Options) -> Options) -> Engine {
        self.for_one_run(adjust, self.interrupt.child_token())
    }

    #[doc(hidden)]
    pub async fn open_store(&self) -> Result<Arc<dyn Store>, Error> {
        self.store(true).await
    }

    #[doc(hidden)]
    pub fn observer(&self) -> Option<Arc<dyn crate::Observer>> {
        self.options.observer.clone()
    }

    /// Takes hold of a run, and puts on record the answer, if any, to the question that is named.
    #[doc(hidden)]
    pub async fn hold(
        &self,
        id: &str,
        answer: Option<(Option<String>, Answer)>,
    ) -> Result<Held, Error> {
        self.open(id, answer.map_or(Step::Nothing, |(id, answer)| Step::Answer(id, answer))).await
    }

    #[doc(hidden)]
    pub async fn advance_held<O: DeserializeOwned>(&self, mut held: Held) -> Result<Run<O>, Error> {
        let was_finished = held.run.history(History::status).is_finished();
        let result = self.advance(&mut held.run, &held.settings, held.tools).await;
        if !was_finished && held.run.history(History::status).is_finished() {
            held.run.history(crate::telemetry::export_spans);
        }
        held.run.close().await;
        result
    }

    #[doc(hidden)]
    pub async fn start<O: DeserializeOwned>(
        &self,
        prepared: &Prepared,
        input: Value,
        id: Option<String>,
    ) -> Result<Run<O>, Error> {
        self.advance_held(self.create(prepared, input, id).await?).await
    }
}
