//! What a follower of a run hears.

use alc_engine::trace::Turn;
use alc_engine::{Error, Pending, Trace, Value};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event {
    /// Counts a run's events from 1, the same in every process. Only what the journal holds has one.
    pub id: Option<u64>,
    pub kind: EventKind,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum EventKind {
    #[non_exhaustive]
    Start {
        agent_name: String,
        inputs: Value,
        /// `None` for a client.
        deps: Option<Value>,
        session_id: Option<String>,
        user: Option<String>,
    },
    /// More of a reply. It is a draft, and is heard only where the run is being advanced.
    Delta(Draft),
    /// A typed answer so far. It is a draft too, but for the last, which is the answer.
    Partial(Partial),
    Turn(Box<Turn>),
    HumanRequired(Vec<Pending>),
    /// The run has succeeded or failed.
    Finished(Box<Trace>),
    /// The run is sound, and cannot go on now: the store is away, or the server is stopping.
    Stalled(Error),
}

/// A piece of a reply that the harness has not judged yet.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Draft {
    pub agent: String,
    /// The address of the turn.
    pub path: String,
    /// How many characters of the reply come before `text`. A reply that is asked for again
    /// starts at 0.
    pub offset: usize,
    pub text: String,
    /// The type that the reply was asked for.
    #[serde(skip)]
    pub(crate) answer: Option<alc_ir::Type>,
}

/// Any field of its records may be missing, and its last string may be cut short.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Partial {
    pub agent: String,
    /// The address of the turn.
    pub path: String,
    pub value: Value,
}
