//! What a caller gets back from a run.

use alc_ir::Value;
use alc_runtime::{Advanced, Code, Pending};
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
    pub(crate) fn new(advanced: Advanced, trace: Trace) -> Result<Run<O>, Error> {
        let outcome = match advanced {
            Advanced::Done(Ok(answer)) => Outcome::Done(from_value(&answer).map_err(|error| {
                Error::new(
                    Code::TypeMismatch,
                    format!(
                        "the answer of run {} does not fit its Rust type: {error}",
                        trace.run_id
                    ),
                )
            })?),
            Advanced::Done(Err(error)) => Outcome::Failed(error),
            Advanced::Paused(pending) => Outcome::Paused(pending),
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
    Value::from_json(&serde_json::to_string(value)?)
}

pub(crate) fn from_value<T: DeserializeOwned>(value: &Value) -> Result<T, serde_json::Error> {
    serde_json::from_str(&value.to_json())
}
