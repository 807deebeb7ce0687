//! The trace: a run as people and tools read it. It is a pure function of the journal.

mod activity;
mod build;
mod screen;
mod spans;
mod updates;

use alc_ir::{Bound, Value};
use serde::Serialize;

use crate::{Failure, Pending, Rollback};
pub use activity::Activity;
use alc_ports::Status;
pub use screen::Screen;
pub use spans::{Span, SpanKind};
pub use updates::{Feed, Update};

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trace {
    pub run_id: String,
    pub agent_name: String,
    pub status: Status,
    pub started_at: String,
    pub finished_at: Option<String>,
    pub duration_ms: u64,
    pub error: Option<Failure>,
    /// It has failed at a step that could end otherwise a second time.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub retryable: bool,
    pub final_answer: Value,
    /// An answer was let through that a check had failed, or could not judge.
    pub unverified: bool,
    pub usage: Usage,
    /// The part of `usage` that is the worst case of model calls under way, and not yet spent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reserved: Option<Usage>,
    pub bound: Option<Limit>,
    pub bound_with_retries: Option<Limit>,
    /// In source order, whatever ran first; so are the turns.
    pub events: Vec<TraceEvent>,
    pub turns: Vec<Turn>,
    pub pending: Vec<Pending>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollback: Option<Rollback>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Usage {
    pub model_calls: u64,
    /// Calls sent again after a network fault or a crash.
    pub retries: u64,
    /// Those that ran.
    pub tool_calls: u64,
    /// The whole of each prompt, cached or not.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// `None` where a price is unknown.
    pub usd: Option<f64>,
}

/// A bound, with its dollars as dollars.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Limit {
    pub model_calls: u64,
    pub tool_calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub usd: Option<f64>,
}

impl From<Bound> for Limit {
    fn from(bound: Bound) -> Limit {
        let Bound { model_calls, tool_calls, input_tokens, output_tokens, .. } = bound;
        Limit {
            model_calls,
            tool_calls,
            input_tokens,
            output_tokens,
            usd: bound.usd.map(alc_ir::Usd::dollars),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TraceEvent {
    pub kind: String,
    pub path: String,
    pub value: Value,
}

/// A reply of a model and what came of it, or a workflow's own call of a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Turn {
    pub index: usize,
    pub path: String,
    pub agent: Option<String>,
    pub model: Option<String>,
    /// The reply's text, unless it was accepted as the answer.
    pub thought: Option<String>,
    /// These three repeat the first of `calls`. For an answer that was sent back, `observation`
    /// says why.
    pub action: Option<String>,
    pub action_input: Value,
    pub observation: Option<String>,
    pub answer: Value,
    pub calls: Vec<Call>,
    pub usage: Usage,
    pub duration_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Call {
    pub path: String,
    pub action: String,
    pub action_input: Value,
    /// `None` until it has a result.
    pub observation: Option<String>,
    pub is_error: bool,
    /// A gate, a rule or a person turned it down, so it did not run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub refused: bool,
    /// `file:line:column`, where the code of its `:body` failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_at: Option<String>,
    pub duration_ms: u64,
}

/// Milliseconds since 1970, in RFC 3339.
pub fn timestamp(millis: u64) -> String {
    jiff::Timestamp::from_millisecond(millis as i64).unwrap_or_default().to_string()
}
