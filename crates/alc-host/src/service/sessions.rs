//! A session runs one run at a time. The store remembers which, so a restart forgets nothing.

use std::sync::PoisonError;

use alc_engine::{Code, Error, Value};
use alc_journal::Thread;
use alc_ports::{Clock, MemoryLimits, SystemClock};
use serde::Serialize;

use super::Service;

/// The name starts with a character that keeps it apart from a program's own stores.
const SPACE: &str = "\u{1}session-runs";
const VERSION: i64 = 1;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Session {
    pub session_id: String,
    /// The run that is running or paused in it.
    pub active_run: Option<String>,
    /// How many earlier exchanges have been left out, and a model's summary of them.
    pub dropped: usize,
    pub summary: Option<String>,
    pub exchanges: Vec<Exchange>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Exchange {
    pub message: String,
    pub answer: String,
}

/// Keeps this process's other requests out of a session.
pub(super) struct Claim<'a> {
    service: &'a Service,
    session: &'a str,
}

impl Claim<'_> {
    /// Done before the run is made: a crash in between leaves the name of no run, which is free.
    pub(super) async fn give_to(&self, run: &str) -> Result<(), Error> {
        let note = Value::record([("version", Value::Int(VERSION)), ("run", run.into())]);
        self.service.0.store.remember(SPACE, self.session, &note, MemoryLimits::default()).await
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let claimed = self.service.0.claimed_sessions.lock();
        claimed.unwrap_or_else(PoisonError::into_inner).remove(self.session);
    }
}

impl Service {
    pub async fn session(&self, id: &str) -> Result<Session, Error> {
        let active_run = self.active_run(id).await?;
        let thread = Thread::load(&*self.0.store, id, SystemClock.now()).await?;
        let exchange = |(message, answer): (&str, &str)| Exchange {
            message: message.to_owned(),
            answer: answer.to_owned(),
        };
        let exchanges: Vec<Exchange> = thread.exchanges().map(exchange).collect();
        if exchanges.is_empty() && active_run.is_none() {
            return Err(Error::new(Code::UnknownSession, format!("there is no session `{id}`")));
        }
        let (dropped, summary) = thread.dropped();
        let summary = summary.map(str::to_owned);
        Ok(Session { session_id: id.to_owned(), active_run, dropped, summary, exchanges })
    }

    /// The session's next run starts afresh. Its earlier runs stay in the store.
    pub async fn delete_session(&self, id: &str) -> Result<(), Error> {
        let _claim = self.claim_session(id, None).await?;
        self.session(id).await?;
        Thread::forget(&*self.0.store, id, SystemClock.now()).await
    }

    /// Fails with `RunExists` if it is `run` itself that is in the session.
    pub(super) async fn claim_session<'a>(
        &'a self,
        session: &'a str,
        run: Option<&str>,
    ) -> Result<Claim<'a>, Error> {
        let claimed = &self.0.claimed_sessions;
        while !claimed.lock().unwrap_or_else(PoisonError::into_inner).insert(session.to_owned()) {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
        let claim = Claim { service: self, session };
        let Some(active) = self.active_run(session).await? else { return Ok(claim) };
        let code = if run == Some(&active) { Code::RunExists } else { Code::SessionBusy };
        Err(Error::new(code, format!("the session `{session}` is busy with the run {active}")))
    }

    async fn active_run(&self, session: &str) -> Result<Option<String>, Error> {
        let note = self.0.store.recall(SPACE, session, SystemClock.now()).await?;
        let Some(run) = note.as_ref().and_then(|note| note.get("run")?.as_str()) else {
            return Ok(None);
        };
        match self.0.store.summary(run).await {
            Ok(summary) => Ok((!summary.status.is_finished()).then(|| run.to_owned())),
            Err(error) if error.code == Code::UnknownRun => Ok(None),
            Err(error) => Err(error),
        }
    }
}
