//! What a caller gets back from a run.

use alc_ir::Value;
use alc_journal::Pending;
use alc_ports::Code;
use alc_runtime::Advanced;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Trace};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run<O> {
    pub id: String,
    pub outcome: Outcome<O>,
    pub trace: Trace,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Outcome<O> {
    Done(O),
    Failed(Error),
    /// It waits for these answers, with no process left waiting.
    Paused(Vec<Pending>),
    /// It was told to stop, and can be resumed.
    Interrupted,
}

impl<O: DeserializeOwned> Run<O> {
    pub(crate) fn new(advanced: Advanced, history: &alc_journal::History) -> Result<Run<O>, Error> {
        let trace = history.trace();
        let outcome = match advanced {
            Advanced::Done(Ok(answer)) => {
                Outcome::Done(history.with_content(&answer).parse().map_err(|error| {
                    Error::new(
                        Code::TypeMismatch,
                        format!(
                            "the answer of run {} does not fit its Rust type: {error}",
                            trace.run_id
                        ),
                    )
                })?)
            }
            Advanced::Done(Err(error)) => Outcome::Failed(error),
            Advanced::Paused => Outcome::Paused(trace.pending.clone()),
            Advanced::Interrupted => Outcome::Interrupted,
        };
        Ok(Run { id: trace.run_id.clone(), outcome, trace })
    }
}

impl<O> Run<O> {
    /// The answer, with any other outcome as an error.
    pub fn into_answer(self) -> Result<O, Error> {
        match self.outcome {
            Outcome::Done(answer) => Ok(answer),
            Outcome::Failed(error) => Err(error),
            Outcome::Paused(_) => {
                Err(Error::new(Code::Paused, format!("run {} waits for a person", self.id)))
            }
            Outcome::Interrupted => {
                Err(Error::new(Code::Paused, format!("run {} was interrupted", self.id)))
            }
        }
    }
}

pub(crate) fn to_value(value: &impl Serialize) -> Result<Value, serde_json::Error> {
    Value::of(value)
}

pub(crate) fn from_value<T: DeserializeOwned>(value: &Value) -> Result<T, serde_json::Error> {
    value.parse()
}
