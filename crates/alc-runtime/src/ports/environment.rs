//! The clock, the observer and the throttle.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use alc_ir::Value;
use async_trait::async_trait;

use super::Verdict;
use crate::{Amount, Failure};

#[async_trait]
pub trait Clock: Send + Sync {
    /// Milliseconds since 1970.
    fn now(&self) -> u64;
    async fn sleep(&self, millis: u64);
}

pub struct SystemClock;

#[async_trait]
impl Clock for SystemClock {
    fn now(&self) -> u64 {
        SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
    }

    async fn sleep(&self, millis: u64) {
        if millis > 0 {
            tokio::time::sleep(Duration::from_millis(millis)).await;
        }
    }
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
    /// A piece of a reply. It is a draft: the reply may yet be rejected.
    #[non_exhaustive]
    Text { agent: &'a str, path: &'a str, text: &'a str },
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

/// Limits that many runs share, such as a batch's budget and rate.
#[async_trait]
pub trait Throttle: Send + Sync {
    /// Waits until a call may be sent, and reserves `worst`. False if it can never fit.
    /// Dropping the future reserves nothing.
    async fn admit(&self, worst: Amount) -> bool;

    /// Follows every `admit` that gave true.
    fn settle(&self, worst: Amount, spent: Amount);
}
