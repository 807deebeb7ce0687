//! A session's thread: what its earlier runs were asked, and what they answered. It is stored
//! whole, and each agent sees as much of it as fits.

use std::collections::{BTreeMap, BTreeSet};

use alc_ir::Value;
use serde::{Deserialize, Serialize};

use alc_ports::{Code, Failure, Memory, MemoryLimits};

use crate::Start;

/// The name starts with a character that keeps it apart from a program's own stores.
const SPACE: &str = "\u{1}sessions";
const VERSION: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    pub version: u32,
    pub id: String,
    /// How many exchanges come before those that it holds: version 1 stored only the latest, and so
    /// does a run's own copy.
    pub dropped: usize,
    /// A model's summary of those that version 1 left out.
    pub summary: Option<String>,
    pub exchanges: Vec<Exchange>,
    /// By the name and the request cap of an agent.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub views: BTreeMap<String, View>,
    /// A hash of each part of the last run's prefix, to tell which has changed.
    pub prefix: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Seen::is_nothing")]
    pub seen: Seen,
}

/// What a session's runs have seen, which their answers may carry into the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Seen {
    pub strangers_text: bool,
    pub private_data: bool,
    /// Those that are marked `:private`, and stand in the exchanges.
    pub private_values: BTreeSet<String>,
}

impl Seen {
    fn is_nothing(&self) -> bool {
        *self == Seen::default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    /// The seed of the run that made it.
    run: String,
    pub message: String,
    pub answer: String,
}

/// How many of the first exchanges an agent no longer sees, and a model's summary of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub skipped: usize,
    pub summary: Option<String>,
}

/// What a run's agents hand on to the next run of its session.
#[derive(Clone, Default)]
pub struct Carried {
    pub views: BTreeMap<String, View>,
    pub prefix: Option<BTreeMap<String, String>>,
    /// The user's message as it was put to the model.
    pub message: Option<String>,
    pub seen: Seen,
}

impl Thread {
    pub async fn load(memory: &dyn Memory, id: &str, now: u64) -> Result<Thread, Failure> {
        Thread::of(memory.recall(SPACE, id, now).await?.as_ref(), id)
    }

    fn of(stored: Option<&Value>, id: &str) -> Result<Thread, Failure> {
        let Some(stored) = stored else {
            return Ok(Thread { version: VERSION, id: id.to_owned(), ..Thread::default() });
        };
        if stored.get("version").and_then(Value::as_int) > Some(VERSION.into()) {
            let message = format!("a newer alc wrote the session `{id}`: upgrade alc");
            return Err(Failure::new(Code::NewerFormat, message));
        }
        let mut thread: Thread = stored.parse().map_err(|error| {
            Failure::new(Code::StoreDamaged, format!("the session `{id}` is damaged: {error}"))
        })?;
        // Version 1 did not note what its runs had seen.
        if thread.version < VERSION && !thread.exchanges.is_empty() {
            (thread.seen.strangers_text, thread.seen.private_data) = (true, true);
        }
        Ok(Thread { version: VERSION, ..thread })
    }

    /// For a run's journal: the latest exchanges, as far back as requests of so many tokens reach.
    #[must_use]
    pub fn within_reach(mut self, request_cap: u64) -> Thread {
        // No request shows more than two bytes of it for a token, or a quarter of that of one
        // exchange. Twice as much leaves something to summarise.
        let (room, mut used) = (request_cap.saturating_mul(4), 0u64);
        let kept = self.exchanges.iter().rev().take_while(|it| {
            used += ((it.message.len() + it.answer.len()) as u64).min(room / 8);
            used <= room
        });
        let gone = self.exchanges.len() - kept.count();
        self.exchanges.drain(..gone);
        self.dropped += gone;
        self
    }

    /// What each run of the session was asked, and what it answered.
    pub fn exchanges(&self) -> impl Iterator<Item = (&str, &str)> {
        self.exchanges.iter().map(|exchange| (exchange.message.as_str(), exchange.answer.as_str()))
    }

    /// How many exchanges version 1 left out, and a model's summary of them.
    pub fn dropped(&self) -> (usize, Option<&str>) {
        (self.dropped, self.summary.as_deref())
    }

    pub fn view(&self, key: &str) -> View {
        let whole = || View { skipped: 0, summary: self.summary.clone() };
        let View { skipped, summary } = self.views.get(key).cloned().unwrap_or_else(whole);
        let end = self.dropped + self.exchanges.len();
        View { skipped: skipped.clamp(self.dropped, end), summary }
    }

    /// Adds a run to its session, if it has one. After a crash it is done again, and adds nothing
    /// twice.
    pub async fn extend(
        memory: &dyn Memory,
        start: &Start,
        Carried { views, prefix, message, seen }: Carried,
        answer: &Value,
        now: u64,
    ) -> Result<(), Failure> {
        let Some(began) = &start.thread else { return Ok(()) };
        let exchange = Exchange {
            run: start.seed.clone(),
            message: message.unwrap_or_else(|| start.input.to_text()),
            answer: answer.to_text(),
        };
        loop {
            let stored = memory.recall(SPACE, &began.id, now).await?;
            let mut thread = Thread::of(stored.as_ref(), &began.id)?;
            if thread.exchanges.iter().any(|earlier| earlier.run == exchange.run) {
                return Ok(());
            }
            // A session that was forgotten meanwhile must not get its summaries back.
            if began.exchanges.last().is_none_or(|last| thread.exchanges.contains(last)) {
                thread.views.extend(views.clone());
            }
            thread.prefix = prefix.clone().unwrap_or(thread.prefix);
            thread.exchanges.push(exchange.clone());
            thread.seen.strangers_text |= seen.strangers_text;
            thread.seen.private_data |= seen.private_data;
            thread.seen.private_values.extend(seen.private_values.iter().cloned());
            let value = Value::of(&thread).unwrap_or_default();
            // It fails only if another run of the session has added its own.
            let (key, expected, (limits, receipt)) =
                (&*began.id, stored.as_ref(), Default::default());
            let replacement = alc_ports::Replacement {
                space: SPACE,
                key,
                expected,
                value: &value,
                limits,
                receipt,
            };
            if memory.replace(replacement).await? {
                return Ok(());
            }
        }
    }

    pub async fn forget(memory: &dyn Memory, id: &str, now: u64) -> Result<(), Failure> {
        let expired = MemoryLimits { expires_at: Some(now), capacity: None };
        memory.remember(SPACE, id, &Value::empty_record(), expired).await?;
        memory.recall(SPACE, id, now).await.map(drop)
    }
}
