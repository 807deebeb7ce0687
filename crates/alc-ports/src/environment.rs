//! The clock and the throttle.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use async_trait::async_trait;

use crate::Amount;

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

/// Limits that many runs share, such as a batch's budget and rate.
#[async_trait]
pub trait Throttle: Send + Sync {
    /// Waits until a call may be sent, and reserves `worst`. False if it can never fit.
    /// Dropping the future reserves nothing.
    async fn admit(&self, worst: Amount) -> bool;

    /// Follows every `admit` that gave true.
    fn settle(&self, worst: Amount, spent: Amount);
}
