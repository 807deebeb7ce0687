//! What can be done with a run.

use alc_engine::{Mended, Move, Program, Selection, Sent};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{
    Answer, Budget, Error, Externals, ForkPoint, Forked, Options, Replay, Run, RunSummary,
    SideEffect, Trace, Value,
};

/// An `Err` from an engine means that the run could not be taken further now, and is as it was.
/// A run that itself fails is an `Ok`, with [`Outcome::Failed`](crate::Outcome::Failed).
pub struct Engine(pub(crate) alc_engine::Engine);

/// How `alc-host` and `alc-batch` take one.
impl From<Engine> for alc_engine::Engine {
    fn from(engine: Engine) -> alc_engine::Engine {
        engine.0
    }
}

impl Engine {
    pub fn new(options: Options) -> Engine {
        Engine(alc_engine::Engine::new(options))
    }

    #[must_use]
    pub fn with_externals(self, externals: Externals) -> Engine {
        Engine(self.0.with_externals(externals))
    }

    /// Runs an entry point of a bundle until it is done, fails or pauses. For many runs of one
    /// program, a [`Client`](crate::Client) is quicker.
    pub async fn run<O: DeserializeOwned>(
        &self,
        bundle: &str,
        entry: &str,
        input: &impl Serialize,
    ) -> Result<Run<O>, Error> {
        self.0.run(bundle, entry, input).await
    }

    /// Goes on with a run that crashed or was interrupted. A finished run just gives its outcome.
    pub async fn resume<O: DeserializeOwned>(&self, id: &str) -> Result<Run<O>, Error> {
        self.0.resume(id).await
    }

    /// Goes on with a failed run from the step that failed. With [`Options::model`], that model
    /// makes every call from there on.
    pub async fn retry<O: DeserializeOwned>(&self, id: &str) -> Result<Run<O>, Error> {
        self.0.retry(id).await
    }

    /// Does so for each failed run that could end otherwise, the oldest first.
    pub async fn retry_failed(&self, selection: &Selection) -> Result<Vec<Mended>, Error> {
        self.0.retry_failed(selection, |_| {}).await
    }

    /// Moves a paused or failed run to the program in `bundle`, and goes on with it.
    pub async fn migrate<O: DeserializeOwned>(
        &self,
        id: &str,
        bundle: &str,
    ) -> Result<Run<O>, Error> {
        self.0.migrate(id, &Program::from_bundle(bundle.as_bytes())?.into()).await
    }

    /// What [`Engine::migrate`] would do, or why it would refuse. It changes nothing.
    pub async fn migration(&self, id: &str, bundle: &str) -> Result<Move, Error> {
        self.0.migration(id, &Program::from_bundle(bundle.as_bytes())?).await
    }

    /// Moves each paused or failed run of the bundle's agents and workflows to it.
    pub async fn migrate_all(
        &self,
        bundle: &str,
        selection: &Selection,
    ) -> Result<Vec<Mended>, Error> {
        self.0
            .migrate_all(&Program::from_bundle(bundle.as_bytes())?.into(), selection, |_| {})
            .await
    }

    /// What the model was sent in the turn with this index in the trace, less secrets.
    pub async fn request(&self, id: &str, turn: usize) -> Result<Sent, Error> {
        self.0.request(id, turn).await
    }

    /// Answers the question with the id `question`, and goes on with the run. `None` serves only
    /// while the run has had no other question.
    pub async fn answer<O: DeserializeOwned>(
        &self,
        id: &str,
        question: Option<&str>,
        answer: Answer,
    ) -> Result<Run<O>, Error> {
        self.0.answer(id, question, answer).await
    }

    /// Raises every budget that the run is waiting on to `limits`, and goes on with it.
    pub async fn grant<O: DeserializeOwned>(
        &self,
        id: &str,
        limits: Budget,
    ) -> Result<Run<O>, Error> {
        self.0.grant(id, limits).await
    }

    /// Undoes the run's side effects. The trace's `rollback` says what was undone and what still
    /// stands. It pauses, like any run, if the outcome of a call is unknown.
    pub async fn rollback(&self, id: &str) -> Result<Run<Value>, Error> {
        self.0.rollback(id).await
    }

    /// Ends an unfinished run for good, as failed, unless a process holds it. Its error names `by`.
    pub async fn cancel(&self, id: &str, by: &str) -> Result<(), Error> {
        self.0.cancel(id, by).await
    }

    /// What [`Engine::fork`] would let happen again. It changes nothing.
    pub async fn effects_after(
        &self,
        id: &str,
        point: &ForkPoint,
    ) -> Result<Vec<SideEffect>, Error> {
        self.0.effects_after(id, point).await
    }

    /// Makes a new run that shares the first one's past up to `point`. Resume it to go on.
    pub async fn fork(&self, id: &str, point: &ForkPoint) -> Result<Forked, Error> {
        self.0.fork(id, point).await
    }

    /// Evaluates the run's program, or the one in `edited`, against the journal alone.
    pub async fn replay(&self, id: &str, edited: Option<&str>) -> Result<Replay, Error> {
        self.0.replay(id, edited).await
    }

    pub async fn trace(&self, id: &str) -> Result<Trace, Error> {
        self.0.trace(id).await
    }

    /// The newest first.
    pub async fn runs(&self) -> Result<Vec<RunSummary>, Error> {
        self.0.runs(None).await
    }

    /// The runs that pass the filter, with their costs. It reads only the store's index.
    pub async fn find(&self, filter: &crate::Filter) -> Result<Vec<crate::Found>, Error> {
        self.0.find(filter).await
    }

    /// What those runs cost: the latest day first, or else the dearest group.
    pub async fn sums(
        &self,
        filter: &crate::Filter,
        by: crate::Grouping,
    ) -> Result<Vec<crate::Group>, Error> {
        self.0.sums(filter, by).await
    }

    /// Deletes the runs, sessions and scoped memory of a user, of a session with no user, or of
    /// one user's session. It fails with [`Code::RunBusy`](crate::Code::RunBusy) while one of
    /// those runs is unfinished.
    pub async fn erase(
        &self,
        user: Option<&str>,
        session: Option<&str>,
    ) -> Result<crate::Erased, Error> {
        self.0.erase(user, session).await
    }

    /// Removes a run for good, whatever its status, unless a process holds it.
    pub async fn delete(&self, id: &str) -> Result<(), Error> {
        self.0.delete(id).await
    }

    /// A page of what programs remember: for all runs, or for a user or a session.
    pub async fn memory(
        &self,
        selection: &crate::memory::Selection,
    ) -> Result<crate::memory::Page, Error> {
        self.0.memory(selection).await
    }

    /// Gives how many entries and files it deleted.
    pub async fn delete_memory(&self, selection: &crate::memory::Selection) -> Result<u64, Error> {
        self.0.delete_memory(selection).await
    }

    /// A page of the sessions of the options' user, or with no user of everybody's. `cursor` is
    /// the `next_cursor` of the page before.
    pub async fn sessions(
        &self,
        cursor: Option<&str>,
        limit: usize,
    ) -> Result<crate::sessions::Page, Error> {
        self.0.sessions(cursor, limit).await
    }

    /// The messages, calls and answers of a session of the options' user.
    pub async fn session(&self, id: &str) -> Result<crate::sessions::Session, Error> {
        self.0.session(id).await
    }

    /// The session's next run starts afresh. Its earlier runs stay in the store.
    pub async fn delete_session(&self, id: &str) -> Result<(), Error> {
        self.0.delete_session(id).await
    }

    /// The run and its program as one JSON document.
    pub async fn export(&self, id: &str) -> Result<String, Error> {
        self.0.export(id).await
    }

    /// Adds an exported run to the store, and gives its id.
    pub async fn import(&self, exported: &str) -> Result<String, Error> {
        self.0.import(exported).await
    }

    /// Stops this engine's runs, now and later, at the next safe point. A side effect in flight is
    /// waited for. Another engine can resume them.
    pub fn interrupt(&self) {
        self.0.interrupt();
    }
}
