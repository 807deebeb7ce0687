//! The budget and the rate limits that a batch's runs share.

use std::collections::VecDeque;
use std::num::{NonZeroU32, NonZeroU64};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use alc_engine::{Amount, Usd};
use alc_ports::{Clock, SystemClock, Throttle};
use async_trait::async_trait;
use tokio::sync::Notify;
use tokio::time::Instant;

/// A minute, and a little for the time between letting a request go and its arrival.
const WINDOW: Duration = Duration::from_secs(61);
/// How far the pace of requests may catch up after a late timer.
const CATCH_UP: Duration = Duration::from_millis(20);

pub(crate) struct Limits {
    budget: Option<Usd>,
    /// Requests are spread evenly, since vendors enforce a minute's limit over shorter spans too.
    interval: Option<Duration>,
    tokens_a_minute: Option<u64>,
    state: Mutex<State>,
    /// Calls are let go in the order in which they came.
    queue: tokio::sync::Mutex<()>,
    settled: Notify,
}

struct State {
    spent: Usd,
    reserved: Amount,
    next_request: Instant,
    /// The tokens of settled calls, each with when it leaves the window.
    recent: VecDeque<(Instant, u64)>,
    closed: bool,
    ran_out: bool,
}

enum Decision {
    Go,
    Never,
    Until(Instant),
    AfterACallSettles,
}

impl Limits {
    pub(crate) fn new(
        budget: Option<Usd>,
        rpm: Option<NonZeroU32>,
        tpm: Option<NonZeroU64>,
    ) -> Limits {
        let state = State {
            spent: Usd(0),
            reserved: Amount::default(),
            next_request: Instant::now(),
            recent: VecDeque::new(),
            closed: false,
            ran_out: false,
        };
        Limits {
            budget,
            interval: rpm.map(|rpm| WINDOW / rpm.get()),
            tokens_a_minute: tpm.map(Into::into),
            state: Mutex::new(state),
            queue: tokio::sync::Mutex::new(()),
            settled: Notify::new(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts a run of an earlier start, which ended at `ended`, or perhaps a moment ago.
    pub(crate) fn count_earlier(&self, (usd, tokens): (Usd, u64), ended: Option<u64>) {
        let age =
            Duration::from_millis(ended.map_or(0, |ended| SystemClock.now().saturating_sub(ended)));
        let mut state = self.state();
        state.spent = state.spent + usd;
        state.next_request = state
            .next_request
            .max(Instant::now() + self.interval.unwrap_or_default().saturating_sub(age));
        if age < WINDOW {
            let leaves = Instant::now() + (WINDOW - age);
            let position = state.recent.partition_point(|entry| entry.0 < leaves);
            state.recent.insert(position, (leaves, tokens));
        }
    }

    /// No more rows begin.
    pub(crate) fn close(&self) {
        self.state().closed = true;
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.state().closed
    }

    pub(crate) fn ran_out(&self) -> bool {
        self.state().ran_out
    }

    fn decide(&self, worst: Amount) -> Decision {
        let (mut state, now) = (self.state(), Instant::now());
        while state.recent.pop_front_if(|entry| entry.0 <= now).is_some() {}
        if let Some(budget) = self.budget {
            if state.spent + worst.usd > budget {
                (state.closed, state.ran_out) = (true, true);
                return Decision::Never;
            }
            if state.spent + state.reserved.usd + worst.usd > budget {
                return Decision::AfterACallSettles;
            }
        }
        if let Some(limit) = self.tokens_a_minute {
            let used =
                state.recent.iter().map(|entry| entry.1).sum::<u64>() + state.reserved.tokens();
            // A call whose worst case is above the limit goes alone.
            if used > 0 && used + worst.tokens() > limit {
                return state
                    .recent
                    .front()
                    .map_or(Decision::AfterACallSettles, |entry| Decision::Until(entry.0));
            }
        }
        if let Some(interval) = self.interval {
            if now < state.next_request {
                return Decision::Until(state.next_request);
            }
            state.next_request =
                state.next_request.max(now.checked_sub(CATCH_UP).unwrap_or(now)) + interval;
        }
        state.reserved = state.reserved + worst;
        Decision::Go
    }
}

#[async_trait]
impl Throttle for Limits {
    async fn admit(&self, worst: Amount) -> bool {
        let _turn = self.queue.lock().await;
        loop {
            let settled = self.settled.notified();
            match self.decide(worst) {
                Decision::Go => return true,
                Decision::Never => return false,
                Decision::AfterACallSettles => settled.await,
                Decision::Until(time) => drop(tokio::time::timeout_at(time, settled).await),
            }
        }
    }

    fn settle(&self, worst: Amount, spent: Amount) {
        let mut state = self.state();
        state.reserved = state.reserved - worst;
        state.spent = state.spent + spent.usd;
        if self.tokens_a_minute.is_some() {
            state.recent.push_back((Instant::now() + WINDOW, spent.tokens()));
        }
        self.settled.notify_waiters();
    }
}
