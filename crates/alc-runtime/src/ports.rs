//! What a run is connected to, and what it tells of itself.

use std::sync::Arc;

use alc_ir::Value;
use alc_ports::{Amount, Clock, Failure, Memory, Model, Throttle, Tools, Verdict};

#[derive(Clone)]
pub struct Ports {
    pub model: Arc<dyn Model>,
    pub tools: Arc<dyn Tools>,
    pub memory: Arc<dyn Memory>,
    pub clock: Arc<dyn Clock>,
    pub observer: Option<Arc<dyn Observer>>,
    pub throttle: Option<Arc<dyn Throttle>>,
}

/// Hears of what a run does, as it does it. What a resume takes from the journal is not repeated.
pub trait Observer: Send + Sync {
    fn notice(&self, progress: Progress<'_>);
}

impl<F: Fn(Progress<'_>) + Send + Sync> Observer for F {
    fn notice(&self, progress: Progress<'_>) {
        self(progress);
    }
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// `path` is the turn's address, as in the trace.
    #[non_exhaustive]
    Calling { agent: &'a str, path: &'a str, turn: u32, model: &'a str },
    /// A piece of a reply. It is a draft: the reply may yet be rejected. `answer` is the type that
    /// was asked for, unless any text will do.
    #[non_exhaustive]
    Text { agent: &'a str, path: &'a str, text: &'a str, answer: Option<&'a alc_ir::Type> },
    /// `spent` is the whole run's, so far.
    #[non_exhaustive]
    Replied { agent: &'a str, spent: Amount },
    #[non_exhaustive]
    ModelFailed { agent: &'a str, failure: &'a Failure },
    #[non_exhaustive]
    ToolStarted { tool: &'a str, args: &'a Value },
    #[non_exhaustive]
    ToolFinished { tool: &'a str, outcome: &'a Result<Value, Failure> },
    #[non_exhaustive]
    Checked { check: &'a str, verdict: &'a Verdict },
    #[non_exhaustive]
    Event { kind: &'a str, value: &'a Value },
}
