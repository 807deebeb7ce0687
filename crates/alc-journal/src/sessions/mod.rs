//! Sessions in a store. Each is a log of exchanges that only grows, so a run writes what it added
//! and no more, and two runs that end together take a place each.
//!
//! | Space | Key | Holds |
//! | --- | --- | --- |
//! | [`HEADS`] | The session's | A [`Head`]. Version 1 kept the whole session there |
//! | [`LATEST_RUNS`] | The session's | The run that a server last let in |
//! | The session's own | `exchange N` | An [`Exchange`] |
//! | | `seen N SEED` | What one run added to [`Seen`] |
//! | | `views` | [`Views`] |

mod adding;
mod reading;
mod shown;
mod supplied;

use std::collections::BTreeMap;

use alc_ir::Value;
use alc_ports::{Code, Failure, Memory, MemoryLimits, Replacement, Span};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::thread::VERSION;
use crate::{Exchange, Seen, Start, Thread, View};
pub use shown::{Call, Listed, Page, Round, Session, list};

/// These names start with a character that keeps them apart from a program's own stores.
const HEADS: &str = "\u{1}sessions";
const LATEST_RUNS: &str = "\u{1}session-runs";
const OWN_SPACE: &str = "\u{1}session ";

const EXCHANGE: &str = "exchange ";
const SEEN: &str = "seen ";
const VIEWS: &str = "views";

/// Nothing in a session expires, so any time will do for a reader.
const ANY_TIME: u64 = 0;

/// One session. Two users' sessions of one name are two sessions.
#[derive(Clone, Copy, Debug)]
pub struct Log<'a> {
    pub user: Option<&'a str>,
    pub id: &'a str,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Head {
    version: u32,
    id: String,
    user: Option<String>,
    born: String,
    /// Every exchange before this one is stored. Some from it on may be too.
    next: usize,
    prefix: BTreeMap<String, String>,
    /// Of the last run.
    agent: Option<String>,
    preview: String,
    at: Option<u64>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Views {
    /// Of the exchanges that version 1 left out.
    summary: Option<String>,
    views: BTreeMap<String, View>,
}

/// No user's name is empty, or holds a control character.
fn prefix_of(user: &str) -> String {
    format!("\u{1}{user}\u{1}")
}

fn exchange_key(number: usize) -> String {
    format!("{EXCHANGE}{number:012}")
}

fn value_of(stored: &impl Serialize) -> Value {
    Value::of(stored).unwrap_or_default()
}

/// Deletes every session of the user's, whatever their runs are doing. Gives how many.
pub async fn forget_user(memory: &dyn Memory, user: &str) -> Result<u64, Failure> {
    let prefix = prefix_of(user);
    for space in memory.spaces(Span::starting(&format!("{OWN_SPACE}{prefix}"))).await? {
        memory.forget_all(&space, "").await?;
    }
    memory.forget_all(LATEST_RUNS, &prefix).await?;
    memory.forget_all(HEADS, &prefix).await
}

impl<'a> Log<'a> {
    /// The session that a run adds to.
    pub fn of(start: &'a Start) -> Option<Log<'a>> {
        let thread = start.thread.as_ref().filter(|thread| !thread.is_supplied)?;
        Some(Log { user: start.user(), id: &thread.id })
    }

    /// No two sessions have the same.
    pub fn key(self) -> String {
        match self.user {
            Some(user) => prefix_of(user) + self.id,
            None if self.id.starts_with('\u{1}') => prefix_of("") + self.id,
            None => self.id.to_owned(),
        }
    }

    fn space(self) -> String {
        format!("{OWN_SPACE}{}", self.key())
    }

    /// Deletes all of it, whatever its runs are doing. Gives whether it had any exchange.
    pub async fn forget(self, memory: &dyn Memory) -> Result<bool, Failure> {
        let existed = memory.recall(HEADS, &self.key(), ANY_TIME).await?.is_some();
        memory.forget_all(&self.space(), "").await?;
        memory.forget(LATEST_RUNS, &self.key()).await?;
        memory.forget(HEADS, &self.key()).await.map(|()| existed)
    }

    /// Done before the run is made: a crash in between leaves the name of no run.
    pub async fn give_to(self, memory: &dyn Memory, run: &str) -> Result<(), Failure> {
        let note = Value::record([("version", Value::Int(1)), ("run", run.into())]);
        memory.remember(LATEST_RUNS, &self.key(), &note, MemoryLimits::default()).await
    }

    fn parse<T: DeserializeOwned>(self, stored: &Value) -> Result<T, Failure> {
        stored.parse().map_err(|error| {
            let message = format!("the session `{}` is damaged: {error}", self.id);
            Failure::new(Code::StoreDamaged, message)
        })
    }

    async fn head(self, memory: &dyn Memory) -> Result<Head, Failure> {
        loop {
            let Some(stored) = memory.recall(HEADS, &self.key(), ANY_TIME).await? else {
                return Ok(Head::default());
            };
            if stored.get("version").and_then(Value::as_int) > Some(VERSION.into()) {
                let message = format!("a newer alc wrote the session `{}`: upgrade alc", self.id);
                return Err(Failure::new(Code::NewerFormat, message));
            }
            if stored.get("exchanges").is_none() {
                return self.parse(&stored);
            }
            self.take_apart(memory, &stored).await?;
        }
    }

    /// Makes a log of a session that was stored whole. Until the last step it can be done again.
    async fn take_apart(self, memory: &dyn Memory, whole: &Value) -> Result<(), Failure> {
        let Thread { dropped, summary, exchanges, prefix, .. } = self.parse(whole)?;
        for (number, exchange) in (dropped..).zip(&exchanges) {
            self.put_new(memory, &exchange_key(number), &value_of(exchange)).await?;
        }
        // Version 1 did not note what its runs had seen.
        self.put_new(memory, SEEN, &value_of(&Seen::BOTH)).await?;
        self.put_new(memory, VIEWS, &value_of(&Views { summary, ..Views::default() })).await?;
        let head = Head {
            version: VERSION,
            id: self.id.to_owned(),
            born: crate::fresh_seed(),
            next: dropped + exchanges.len(),
            prefix,
            ..Head::default()
        };
        let (key, value, (limits, receipt)) = (&self.key(), &value_of(&head), Default::default());
        let expected = Some(whole);
        memory.replace(Replacement { space: HEADS, key, expected, value, limits, receipt }).await?;
        Ok(())
    }

    /// False if the key is taken.
    async fn put_new(self, memory: &dyn Memory, key: &str, value: &Value) -> Result<bool, Failure> {
        let (space, (expected, limits, receipt)) = (&self.space(), Default::default());
        memory.replace(Replacement { space, key, expected, value, limits, receipt }).await
    }

    async fn views(self, memory: &dyn Memory) -> Result<Views, Failure> {
        let stored = memory.recall(&self.space(), VIEWS, ANY_TIME).await?;
        stored.map_or_else(|| Ok(Views::default()), |stored| self.parse(&stored))
    }

    /// At most `limit` of those from the number `first` on, each with its number.
    async fn exchanges(
        self,
        memory: &dyn Memory,
        first: usize,
        limit: usize,
    ) -> Result<Vec<(usize, Exchange)>, Failure> {
        let after = first.checked_sub(1).map(exchange_key);
        let keys = Span { prefix: EXCHANGE, after: after.as_deref(), limit };
        let stored = memory.entries(&self.space(), keys, ANY_TIME).await?;
        let read = |entry: &alc_ports::MemoryEntry| {
            let number = entry.key[EXCHANGE.len()..].parse().unwrap_or_default();
            Ok((number, self.parse(&entry.value)?))
        };
        stored.iter().map(read).collect()
    }
}
