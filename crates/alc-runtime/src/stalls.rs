//! Knows whether any branch of a run can still move, so that a wait on a channel never hangs, and
//! a run that only waits for a time can be put aside.

use std::sync::{Mutex, MutexGuard, PoisonError};

use futures_util::future::join_all;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::context::Context;
use crate::machine::{Flow, Stop};
use alc_journal::Address;
use alc_journal::order_of;

/// Why a wait ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wake {
    /// A channel has changed.
    Retry,
    /// Every branch that could end the wait is waiting for a person.
    Pause,
    Deadlock,
    Cancelled,
}

pub(crate) struct Stalls {
    state: Mutex<State>,
    /// Held from looking at a channel or a shared memory until the change is on record.
    pub(crate) turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// Branches that are neither waiting here, nor waiting for branches of their own.
    moving: usize,
    paused: usize,
    waiters: Vec<Waiter>,
    /// Those of the moving branches that have long to wait, each with its time.
    sleepers: Vec<(u64, CancellationToken)>,
    /// When the run next has something to do, if it was halted for having nothing.
    parked: Option<u64>,
    halt: CancellationToken,
}

struct Waiter {
    path: Address,
    cancel: CancellationToken,
    deadline: Option<u64>,
    wake: oneshot::Sender<Wake>,
}

impl State {
    fn wake_all(&mut self, wake: Wake) {
        self.moving += self.waiters.len();
        self.waiters.drain(..).for_each(|waiter| waiter.wake.send(wake).unwrap_or_default());
    }

    /// With nothing in flight, to halt the run and begin it again loses nothing.
    fn park_if_idle(&mut self) {
        let is_idle = !self.sleepers.is_empty()
            && self.sleepers.len() == self.moving
            && !self.sleepers.iter().any(|sleeper| sleeper.1.is_cancelled())
            && !self.waiters.iter().any(|waiter| waiter.cancel.is_cancelled());
        if is_idle {
            let deadlines = self.waiters.iter().filter_map(|waiter| waiter.deadline);
            self.parked = self.sleepers.iter().map(|sleeper| sleeper.0).chain(deadlines).min();
            self.halt.cancel();
        }
    }

    fn one_stops(&mut self) {
        self.moving = self.moving.saturating_sub(1);
        self.park_if_idle();
        if self.moving > 0 || self.waiters.iter().any(|waiter| waiter.cancel.is_cancelled()) {
            return;
        }
        if self.paused > 0 {
            self.wake_all(Wake::Pause);
        } else if self.waiters.iter().all(|waiter| waiter.deadline.is_none()) {
            // One failure is enough: it cancels its siblings, or is caught and may free them.
            let first =
                (0..self.waiters.len()).min_by_key(|index| order_of(&self.waiters[*index].path));
            if let Some(waiter) = first.map(|index| self.waiters.swap_remove(index)) {
                self.moving += 1;
                waiter.wake.send(Wake::Deadlock).unwrap_or_default();
            }
        }
    }
}

/// Counts the branches of one construct. While any runs, they stand in for their parent.
pub(crate) struct Siblings<'a> {
    stalls: &'a Stalls,
    running: usize,
    paused: usize,
}

impl Stalls {
    pub(crate) fn new(halt: CancellationToken) -> Stalls {
        Stalls {
            state: Mutex::new(State { moving: 1, halt, ..State::default() }),
            turn: tokio::sync::Mutex::new(()),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn siblings(&self, running: usize) -> Siblings<'_> {
        self.state().moving += running.saturating_sub(1);
        Siblings { stalls: self, running, paused: 0 }
    }

    /// Runs them together, as siblings.
    pub(crate) async fn all<T>(&self, all: Vec<impl Future<Output = Flow<T>>>) -> Vec<Flow<T>> {
        let siblings = Mutex::new(self.siblings(all.len()));
        let ended = |flow: &Flow<T>| {
            let mut siblings = siblings.lock().unwrap_or_else(PoisonError::into_inner);
            siblings.ended(matches!(flow, Err(Stop::Paused(_))));
        };
        join_all(all.into_iter().map(|one| futures_util::FutureExt::inspect(one, ended))).await
    }

    /// Counts a branch as asleep until `time`, for as long as `sleep` takes.
    pub(crate) async fn asleep<T>(
        &self,
        time: u64,
        cx: &Context,
        sleep: impl Future<Output = T>,
    ) -> T {
        let sleeper = (time, cx.cancel.clone());
        self.state().sleepers.push(sleeper.clone());
        self.state().park_if_idle();
        let woken = sleep.await;
        let sleepers = &mut self.state().sleepers;
        sleepers.iter().position(|it| *it == sleeper).map(|index| sleepers.swap_remove(index));
        woken
    }

    pub(crate) fn parked(&self) -> Option<u64> {
        self.state().parked
    }

    pub(crate) fn changed(&self) {
        self.state().wake_all(Wake::Retry);
    }

    /// The wait begins at the call, so that no change can slip in before it is awaited.
    pub(crate) fn wait<'a>(
        &'a self,
        path: &'a Address,
        cx: &'a Context,
    ) -> impl Future<Output = Wake> + 'a {
        let (wake, woken) = oneshot::channel();
        let mut state = self.state();
        state.waiters.push(Waiter {
            path: path.to_owned(),
            cancel: cx.cancel.clone(),
            deadline: cx.deadline,
            wake,
        });
        state.one_stops();
        async move {
            if let Some(Ok(wake)) = cx.cancel.run_until_cancelled(woken).await {
                return wake;
            }
            let mut state = self.state();
            if let Some(index) = state.waiters.iter().position(|waiter| waiter.path == *path) {
                state.waiters.swap_remove(index);
                state.moving += 1;
            }
            Wake::Cancelled
        }
    }
}

impl Siblings<'_> {
    /// A branch has ended, and no other takes its place.
    pub(crate) fn ended(&mut self, is_paused: bool) {
        let mut state = self.stalls.state();
        self.paused += usize::from(is_paused);
        state.paused += usize::from(is_paused);
        self.running -= 1;
        if self.running > 0 {
            state.one_stops();
        }
    }
}

impl Drop for Siblings<'_> {
    fn drop(&mut self) {
        self.stalls.state().paused -= self.paused;
    }
}
