//! What a journal stores. Every later release reads these forms: add to them, never change them.

use std::collections::{BTreeMap, BTreeSet};

use alc_ir::{Bound, Budget, Check, ToolId, Value};
use serde::{Deserialize, Serialize};

use super::{Address, Answer, Question};
use crate::files::Blob;
use crate::{Amount, Breach, Code, Failure, Policy, Rollback, Tally, Thread};
use alc_ports::{Confinement, Remedy, Reply, Verdict};

/// The newest version that this release reads, and the one that it writes.
pub const JOURNAL_VERSION: u32 = 2;

/// What timing chose for a `with-timeout`.
pub const FINISHED: u64 = 0;
pub const EXPIRED: u64 = 1;

/// The store adds its sequence number and its fence.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    #[serde(default, skip_serializing_if = "Address::is_root")]
    pub path: Address,
    /// Milliseconds since 1970.
    pub at: u64,
    /// A hash of what the program asked for.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub request: String,
    pub event: Event,
}

impl Record {
    /// One that answers no request of the program's.
    pub fn new(path: &Address, at: u64, event: Event) -> Record {
        Record { path: path.clone(), at, request: String::new(), event }
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a record has only string keys")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Started(std::sync::Arc<Start>),
    Bounded {
        bound: Bound,
        with_retries: Bound,
    },
    /// The worst case of a model call. With no reply or failure after it, it is charged in full.
    Reserved {
        agent: String,
        model: String,
        retry: bool,
        worst: Amount,
    },
    Replied {
        reply: Reply,
        spent: Amount,
        /// Version 1 repaired nothing. What it made of a reply stands, since the rest of its
        /// journal follows from that.
        #[serde(default)]
        may_repair: bool,
    },
    ModelFailed {
        #[serde(flatten)]
        setback: Setback,
        spent: Amount,
        id: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        dialect: Option<u32>,
    },
    /// The server's count of a request's tokens, before it is sent.
    Counted(Result<u64, Setback>),
    Intent(Box<Intent>),
    /// Its rules let through a call that has no intent, since it has no side effect of its own.
    Admitted(Tally),
    Tool(ToolOutcome),
    Checked {
        check: Check,
        verdict: Verdict,
    },
    /// An agent's answer was accepted, or sent back.
    Judged(Result<Value, Failure>),
    Asked {
        question: Box<Question>,
        deadline: Option<u64>,
    },
    Answered {
        answer: Answer,
        by: String,
    },
    /// The branch that timing chose: a race's winner, or the first to fail. For a timeout, 0 if
    /// the body finished, and 1 if it did not.
    Chose(u64),
    /// A reading of the clock or of memory.
    Read(Value),
    Wrote {
        space: Option<String>,
        key: String,
        value: Value,
    },
    Emitted {
        kind: String,
        value: Value,
    },
    Sent {
        channel: String,
        value: Value,
    },
    Received {
        channel: String,
        value: Value,
    },
    Deadlocked,
    Blob(Box<Blob>),
    /// The addresses of the questions that the run waits on.
    Paused(Vec<Address>),
    /// The same, as a change to those of the last pause that still have no answer.
    PausedAgain {
        added: Vec<Address>,
        withdrawn: Vec<Address>,
    },
    /// The run has nothing to do until this time, and nobody need hold it.
    Parked(u64),
    Finished(Result<Value, Failure>),
    /// The run had failed, and goes on.
    Retried(Box<Retry>),
    /// The run goes on with another program.
    Migrated(std::sync::Arc<crate::Migration>),
    RollbackBegan,
    /// The intent at this address has been undone.
    Undone(String),
    RolledBack(Rollback),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Retry {
    /// The records that evaluation no longer finds, by number. What they cost stays spent.
    pub voided: Vec<usize>,
    /// It takes the place of every model, from here on.
    pub model: Option<alc_ir::Endpoint>,
    /// What the run may use on top of its bound, and the same with every network retry.
    pub more: (Bound, Bound),
}

/// A failure of a model's server, and what can be done about it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setback {
    pub failure: Failure,
    /// `None` if the server asked for too long a wait.
    pub retry_at: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
    /// When the outage began that `:retry-for` waits out. Such an attempt counts toward no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outage: Option<u64>,
}

/// All that a run is given.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Start {
    pub version: u32,
    pub run_id: String,
    pub entry: String,
    pub input: Value,
    pub deps: Value,
    pub budget: Budget,
    pub policy: Policy,
    pub program_hash: String,
    pub policy_hash: String,
    /// Makes this run's idempotency keys its own.
    pub seed: String,
    /// The host's own, but for [`Start::user`], [`Start::session`] and [`Start::request`].
    pub settings: Value,
    /// By agent: its memory, and the index of its skills, as they stood when the run began.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub memories: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub skills: BTreeMap<String, String>,
    /// Why each skill that could not be used was left out.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub skipped_skills: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<Thread>,
    pub exposure: alc_ir::Exposure,
    /// The run that this one was forked from, and how many records it took from it.
    pub forked_from: Option<(String, usize)>,
}

impl Start {
    /// The session that the run is part of.
    pub fn session(&self) -> Option<&str> {
        self.settings.get("session")?.as_str()
    }

    /// Whose run it is.
    pub fn user(&self) -> Option<&str> {
        self.settings.get("user")?.as_str()
    }

    /// What a server was asked, for a run that a server began.
    pub fn request(&self) -> Option<&str> {
        self.settings.get("request")?.as_str()
    }
}

/// A side effect about to run. It holds all that is needed to run it again, or to undo it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Intent {
    pub tool: ToolId,
    pub name: String,
    pub args: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Value>,
    pub key: String,
    pub confinement: Confinement,
    pub max_output_bytes: usize,
    /// For a tool with none of its own, that of the tool whose `:body` calls it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout_millis: Option<u64>,
    /// A model reads the result, so it need not be of the tool's output type.
    pub for_model: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<Value>,
    #[serde(default, skip_serializing_if = "Tally::is_empty")]
    pub tally: Tally,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolOutcome {
    pub name: String,
    /// Left out where an intent holds them.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub args: Value,
    /// False for a call that was refused.
    pub ran: bool,
    pub result: Result<Value, Failure>,
    /// What the tool gave, where that did not fit its type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfit: Option<Value>,
    pub millis: u64,
    /// The rules that refused it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub broken: Vec<Breach>,
    /// It is known to have done nothing, so it no longer counts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub given_back: bool,
}

impl ToolOutcome {
    /// Of a call that took no time, and whose arguments are elsewhere.
    pub fn new(name: &str, ran: bool, result: Result<Value, Failure>) -> ToolOutcome {
        let (args, unfit, millis, broken, given_back) = Default::default();
        ToolOutcome { name: name.to_owned(), args, ran, result, unfit, millis, broken, given_back }
    }

    /// False if it is known to have done nothing.
    pub fn may_have_acted(&self) -> bool {
        let is_in_doubt = |failure: &Failure| {
            matches!(failure.code, Code::ToolTimeout | Code::TypeMismatch | Code::ValueTooLarge)
        };
        self.unfit.is_some() || self.result.as_ref().err().is_none_or(is_in_doubt)
    }
}
