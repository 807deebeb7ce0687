//! A conversation as a run has it: the latest exchanges of its session, or those that its caller
//! supplied. Each agent sees as much of it as fits.

use std::collections::{BTreeMap, HashMap};

use alc_ports::Code;
use serde::{Deserialize, Serialize};

use crate::Address;

pub(crate) const VERSION: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    pub version: u32,
    pub id: String,
    /// Tells the session from one of the same name that was deleted.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) born: String,
    /// Its caller wrote it, so nothing in it is known to have happened.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_supplied: bool,
    /// How many exchanges come before those that it holds.
    pub dropped: usize,
    /// A model's summary of those that version 1 left out.
    pub summary: Option<String>,
    pub exchanges: Vec<Exchange>,
    /// The ids of the session's runs that waited for a person.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waiting: Vec<String>,
    /// By the name and the request cap of an agent.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub views: BTreeMap<String, View>,
    /// A hash of each part of the last run's prefix, to tell which has changed.
    pub prefix: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Seen::is_nothing")]
    pub seen: Seen,
}

/// What a session's runs have seen, which their exchanges may carry into the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Seen {
    pub strangers_text: bool,
    pub private_data: bool,
    /// Those that are marked `:private`, and stand in the exchanges. The oldest come first.
    pub private_values: Vec<String>,
}

impl Seen {
    /// For text whose past is unknown.
    pub(crate) const BOTH: Seen =
        Seen { strangers_text: true, private_data: true, private_values: Vec::new() };

    pub(crate) fn is_nothing(&self) -> bool {
        *self == Seen::default()
    }
}

/// What a run added to its session when it came to rest. A run that then goes on adds another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exchange {
    /// The seed of the run that made it.
    pub(crate) run: String,
    /// Version 1 did not note it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub run_id: String,
    /// How many records the run had, and the time.
    pub(crate) records: usize,
    pub(crate) at: u64,
    pub message: String,
    /// An earlier exchange has the whole message, and this one only its start.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_sequel: bool,
    /// No model is shown it: the program let no agent have the message, or the vendor refused it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_withheld: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<KeptCall>,
    pub answer: String,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[default]
    Answered,
    Waiting,
    Failed(Code),
    RolledBack,
}

/// A model's call, and its result as the model saw it: after every hook, and cut to size.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct KeptCall {
    pub path: Address,
    /// Only this agent is shown it again. Any agent is shown a call that was supplied.
    pub agent: String,
    /// The text of the reply, on the first of its calls.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub said: String,
    pub id: String,
    pub tool: String,
    pub args: String,
    /// `None` if it had not finished. The run's next exchange then has the call again.
    pub result: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_error: bool,
    /// It had not finished, and a side effect within it had begun.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_have_acted: bool,
    /// Who may read its arguments and its result. The run may be gone by the time that they ask.
    pub open_to: Reader,
}

/// Each may read all that the next may.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reader {
    #[default]
    Operator,
    Client,
    User,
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
    /// An agent that takes part in the session has begun.
    pub was_heard: bool,
    pub calls: HashMap<Address, KeptCall>,
    /// The text of each turn that has calls.
    pub said: HashMap<Address, String>,
}

impl Exchange {
    /// All the text in it.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let calls =
            self.calls.iter().flat_map(|it| [&it.said, &it.args].into_iter().chain(&it.result));
        [&self.message, &self.answer].into_iter().chain(calls).map(String::as_str)
    }

    pub fn is_followed_by(&self, later: &Exchange) -> bool {
        !self.run.is_empty() && self.run == later.run
    }

    /// Takes in the same run's next exchange.
    pub fn absorb(&mut self, later: &Exchange) {
        self.calls.retain(|call| call.result.is_some());
        self.calls.extend(later.calls.iter().cloned());
        if later.ending == Ending::Answered {
            self.answer.clone_from(&later.answer);
        }
        (self.ending, self.at) = (later.ending, later.at);
    }
}

impl Thread {
    pub fn view(&self, key: &str) -> View {
        let whole = || View { skipped: 0, summary: self.summary.clone() };
        let View { skipped, summary } = self.views.get(key).cloned().unwrap_or_else(whole);
        let end = self.dropped + self.exchanges.len();
        View { skipped: skipped.clamp(self.dropped, end), summary }
    }
}
