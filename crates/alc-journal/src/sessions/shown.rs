//! Sessions as people and tools read them.

use std::collections::HashMap;

use alc_ir::Value;
use alc_ports::{Code, Failure, Memory, Span, Status, Store};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Serialize;

use super::{ANY_TIME, HEADS, Head, Log, prefix_of};
use crate::trace::timestamp;
use crate::{Ending, Exchange, KeptCall, Reader};

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Session {
    pub session_id: String,
    pub user: Option<String>,
    /// The run that a server is advancing in it, or else the latest that waits.
    pub active_run: Option<String>,
    /// The runs that wait for a person, the oldest first.
    pub waiting_runs: Vec<String>,
    /// How many exchanges an older alc left out, and a model's summary of them.
    pub dropped: usize,
    pub summary: Option<String>,
    pub exchanges: Vec<Round>,
}

/// What one run was asked, and what came of it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Round {
    /// An older alc noted neither the run nor the time.
    pub run_id: Option<String>,
    pub updated_at: Option<String>,
    pub message: String,
    pub calls: Vec<Call>,
    /// Empty unless it succeeded.
    pub answer: String,
    /// Where it last came to rest. A run that was rolled back has failed.
    pub status: Status,
    pub error: Option<Code>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Call {
    pub agent: String,
    pub tool: String,
    /// Null for a reader who may not see them.
    pub args: Value,
    /// `None` if it has not finished, and empty for a reader who may not see it.
    pub result: Option<String>,
    pub is_error: bool,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listed {
    pub session_id: String,
    pub user: Option<String>,
    /// These three are of its last run. An older alc did not note them.
    pub agent_name: Option<String>,
    pub updated_at: Option<String>,
    pub preview: String,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Page {
    pub sessions: Vec<Listed>,
    pub next_cursor: Option<String>,
}

fn call(kept: KeptCall, reader: Reader) -> Call {
    let KeptCall { agent, tool, args, result, is_error, open_to, .. } = kept;
    if reader > open_to {
        let result = result.map(|_| String::new());
        return Call { agent, tool, args: Value::Null, result, is_error };
    }
    let read = Value::from_json(&args).ok().filter(Value::within_limits);
    // The message of a failure is a diagnostic.
    let is_diagnostic = is_error && reader != Reader::Operator;
    let result = result.map(|text| if is_diagnostic { String::new() } else { text });
    Call { agent, tool, args: read.unwrap_or_else(|| args.into()), result, is_error }
}

fn round(exchange: Exchange, reader: Reader) -> Round {
    let (status, error) = match exchange.ending {
        Ending::Answered => (Status::Success, None),
        Ending::Waiting => (Status::HumanRequired, None),
        Ending::Failed(code) => (Status::Failed, Some(code)),
        Ending::RolledBack => (Status::Failed, Some(Code::RolledBack)),
    };
    Round {
        run_id: Some(exchange.run_id).filter(|id| !id.is_empty()),
        updated_at: (exchange.at > 0).then(|| timestamp(exchange.at)),
        message: exchange.message,
        calls: exchange.calls.into_iter().map(|kept| call(kept, reader)).collect(),
        answer: exchange.answer,
        status,
        error,
    }
}

/// By user, and then by id. With no user, everybody's.
pub async fn list(
    memory: &dyn Memory,
    user: Option<&str>,
    cursor: Option<&str>,
    limit: usize,
) -> Result<Page, Failure> {
    let key_in = |cursor| {
        let key = URL_SAFE_NO_PAD.decode(cursor).ok().and_then(|it| String::from_utf8(it).ok());
        let unknown = || Failure::new(Code::InvalidInput, "`cursor`: no page gave it");
        key.filter(|key| !key.contains('\0')).ok_or_else(unknown)
    };
    let (prefix, after) =
        (user.map(prefix_of).unwrap_or_default(), cursor.map(key_in).transpose()?);
    let keys = Span { prefix: &prefix, after: after.as_deref(), limit: limit.saturating_add(1) };
    let mut heads = memory.entries(HEADS, keys, ANY_TIME).await?;
    let has_more = heads.len() > limit;
    heads.truncate(limit);
    let next_cursor = heads.last().filter(|_| has_more).map(|it| URL_SAFE_NO_PAD.encode(&it.key));
    let listed = |entry: alc_ports::MemoryEntry| {
        // One that is damaged is still listed, so that it can be deleted.
        let unread = |_| Head { id: entry.key, ..Head::default() };
        let Head { id, user, agent, preview, at, .. } = entry.value.parse().unwrap_or_else(unread);
        Listed { session_id: id, user, agent_name: agent, updated_at: at.map(timestamp), preview }
    };
    Ok(Page { sessions: heads.into_iter().map(listed).collect(), next_cursor })
}

impl Log<'_> {
    fn unknown(self) -> Failure {
        Failure::new(Code::UnknownSession, format!("there is no session `{}`", self.id))
    }

    pub fn busy_with(self, run: &str) -> Failure {
        let message = format!("the session `{}` is busy with the run {run}", self.id);
        Failure::new(Code::SessionBusy, message)
    }

    /// With one exchange for each run.
    pub async fn show(self, store: &dyn Store, reader: Reader) -> Result<Session, Failure> {
        let waiting_runs = self.waiting(store, usize::MAX).await?;
        let active_run = self.running(store).await?.or_else(|| waiting_runs.last().cloned());
        self.head(store).await?;
        let stored = self.exchanges(store, 0, usize::MAX).await?;
        if stored.is_empty() && active_run.is_none() {
            return Err(self.unknown());
        }
        let dropped = stored.first().map_or(0, |(number, _)| *number);
        let (mut runs, mut places) = (Vec::<Exchange>::new(), HashMap::new());
        for (_, exchange) in stored {
            let place = *places.entry(exchange.run.clone()).or_insert(runs.len());
            match runs.get_mut(place) {
                Some(earlier) => earlier.absorb(&exchange),
                None => runs.push(exchange),
            }
        }
        Ok(Session {
            session_id: self.id.to_owned(),
            user: self.user.map(str::to_owned),
            active_run,
            waiting_runs,
            dropped,
            summary: self.views(store).await?.summary,
            exchanges: runs.into_iter().map(|run| round(run, reader)).collect(),
        })
    }

    /// As [`Log::forget`], unless one of its runs is at work or waits.
    pub async fn delete(self, store: &dyn Store) -> Result<(), Failure> {
        if let Some(run) = self.running(store).await?.or(self.waiting(store, 1).await?.pop()) {
            return Err(self.busy_with(&run));
        }
        if self.forget(store).await? { Ok(()) } else { Err(self.unknown()) }
    }
}
