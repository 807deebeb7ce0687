//! A session's thread: what its earlier runs were asked, and what they answered.

use std::collections::BTreeMap;

use alc_ir::Value;
use serde::{Deserialize, Serialize};

use crate::machine::{Flow, Machine};
use crate::ports::{Memory, MemoryLimits, Ports};
use crate::{Code, Failure};

/// The name starts with a character that keeps it apart from a program's own stores.
const SPACE: &str = "\u{1}sessions";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    version: u32,
    pub(crate) id: String,
    /// How many exchanges have been left out, and a model's summary of them.
    pub(crate) dropped: usize,
    pub(crate) summary: Option<String>,
    pub(crate) exchanges: Vec<Exchange>,
    /// A hash of each part of the last run's prefix, to tell which has changed.
    pub(crate) prefix: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Exchange {
    /// The seed of the run that made it.
    run: String,
    pub(crate) message: String,
    pub(crate) answer: String,
}

impl Thread {
    pub async fn load(memory: &dyn Memory, id: &str, now: u64) -> Result<Thread, Failure> {
        let Some(stored) = memory.recall(SPACE, id, now).await? else {
            return Ok(Thread { version: VERSION, id: id.to_owned(), ..Thread::default() });
        };
        if stored
            .get("version")
            .and_then(Value::as_int)
            .is_some_and(|version| version > VERSION.into())
        {
            return Err(Failure::new(
                Code::NewerFormat,
                format!("a newer alc wrote the session `{id}`: upgrade alc"),
            ));
        }
        serde_json::from_str(&stored.to_json()).map_err(|error| {
            Failure::new(Code::StoreDamaged, format!("the session `{id}` is damaged: {error}"))
        })
    }

    /// What each run of the session was asked and what it answered, but for those left out.
    pub fn exchanges(&self) -> impl Iterator<Item = (&str, &str)> {
        self.exchanges.iter().map(|exchange| (exchange.message.as_str(), exchange.answer.as_str()))
    }

    /// How many exchanges have been left out, and a model's summary of them.
    pub fn dropped(&self) -> (usize, Option<&str>) {
        (self.dropped, self.summary.as_deref())
    }

    pub async fn forget(memory: &dyn Memory, id: &str, now: u64) -> Result<(), Failure> {
        let expired = MemoryLimits { expires_at: Some(now), capacity: None };
        memory.remember(SPACE, id, &Value::empty_record(), expired).await?;
        memory.recall(SPACE, id, now).await.map(drop)
    }
}

impl Machine<'_> {
    /// Adds this run to its session. After a crash it is done again, and adds nothing twice.
    pub(crate) async fn extend_thread(&self, answer: &Value, ports: &Ports) -> Flow<()> {
        let Some(began) = &self.start.thread else { return Ok(()) };
        let (mut thread, message) = self.carried().take().unwrap_or_else(|| (began.clone(), None));
        let stored = Thread::load(&*ports.memory, &began.id, ports.clock.now())
            .await
            .map_err(|failure| self.abort(failure))?;
        if stored.exchanges.iter().any(|exchange| exchange.run == self.start.seed) {
            return Ok(());
        }
        if stored != *began {
            // Another run of the session has finished meanwhile, and its exchange must stay.
            thread = stored;
        }
        let message = message.unwrap_or_else(|| self.start.input.to_text());
        thread.exchanges.push(Exchange {
            run: self.start.seed.clone(),
            message,
            answer: answer.to_text(),
        });
        let value = serde_json::to_string(&thread)
            .ok()
            .and_then(|json| Value::from_json(&json).ok())
            .unwrap_or_default();
        ports
            .memory
            .remember(SPACE, &began.id, &value, MemoryLimits::default())
            .await
            .map_err(|failure| self.abort(failure))
    }
}
