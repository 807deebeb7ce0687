//! What each user has spent today. It is kept in the store, so that every server keeps one cap, and
//! each model call reserves its worst case there first, so that no two pass the cap together.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use alc_engine::{Amount, Code, Error, Usd, Value};
use alc_ports::{Clock, MemoryLimits, Replacement, Store, SystemClock, Throttle};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use tokio_util::task::TaskTracker;

use super::Service;
use super::answering::patiently;

/// The name starts with a character that keeps it apart from a program's own stores.
const SPACE: &str = "\u{1}user-spending";
const DAY_MILLIS: u64 = 86_400_000;
/// A call that has not settled by then is taken to have cost its worst, as after a crash.
const HOLD_MILLIS: u64 = 120_000;
const POLL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Hold {
    worst: Usd,
    at: u64,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Day {
    number: u64,
    spent: Usd,
    holds: Vec<Hold>,
    /// The least that a call has had to reserve. With less than that left, a run would only pause.
    least: Option<Usd>,
    /// What an operator has raised the cap to.
    granted: Usd,
}

impl Day {
    fn used(&self, counts: impl Fn(&Hold) -> bool) -> Usd {
        self.holds.iter().filter(|hold| counts(hold)).fold(self.spent, |sum, it| sum + it.worst)
    }

    /// Whether a call could fit, once those in flight have settled.
    fn has_room(&self, worst: Usd, cap: Usd, now: u64) -> bool {
        self.used(|hold| hold.at + HOLD_MILLIS <= now) + worst <= cap.max(self.granted)
    }
}

pub(crate) fn seconds_until_tomorrow() -> u64 {
    (DAY_MILLIS - SystemClock.now() % DAY_MILLIS).div_ceil(1000)
}

#[derive(Clone)]
struct Account {
    store: Arc<dyn Store>,
    /// A hash, since it outlives `alc erase`.
    key: String,
    cap: Usd,
}

impl Account {
    /// Changes today's figures in one atomic step.
    async fn change<T>(&self, change: impl Fn(&mut Day, u64) -> T) -> Result<T, Error> {
        loop {
            let (now, key) = (SystemClock.now(), &*self.key);
            let (stored, number) = (self.store.recall(SPACE, key, now).await?, now / DAY_MILLIS);
            let before: Option<Day> = stored.as_ref().and_then(|it| it.parse().ok());
            // A server whose clock is behind must not begin the day again.
            let before = before.filter(|day| day.number >= number);
            let before = before.unwrap_or(Day { number, ..Day::default() });
            let mut day = before.clone();
            let result = change(&mut day, now);
            if day == before {
                return Ok(result);
            }
            let (expected, value) = (stored.as_ref(), &Value::of(&day).unwrap_or_default());
            let limits = MemoryLimits { expires_at: Some(now + 2 * DAY_MILLIS), capacity: None };
            let new = Replacement { space: SPACE, key, expected, value, limits, receipt: None };
            if self.store.replace(new).await? {
                return Ok(result);
            }
        }
    }
}

/// One job's use of its user's budget.
pub(crate) struct Allowance {
    account: Account,
    holds: Mutex<Vec<Hold>>,
    settling: TaskTracker,
}

impl Allowance {
    /// So that whoever hears that the run has come to rest finds what it spent counted.
    pub(crate) async fn settled(&self) {
        self.settling.close();
        self.settling.wait().await;
    }
}

fn is_away(error: &Error) -> bool {
    error.code == Code::Store
}

#[async_trait]
impl Throttle for Allowance {
    async fn admit(&self, worst: Amount) -> bool {
        let (worst, cap) = (worst.usd, self.account.cap);
        let reserve = |day: &mut Day, at| {
            if !day.has_room(worst, cap, at) {
                return Err(());
            }
            let fits_now = day.used(|_| true) + worst <= cap.max(day.granted);
            Ok(fits_now.then(|| {
                day.least = Some(day.least.map_or(worst, |least| least.min(worst)));
                day.holds.push(Hold { worst, at });
                Hold { worst, at }
            }))
        };
        loop {
            match patiently(is_away, || self.account.change(reserve)).await {
                Ok(Ok(Some(hold))) => {
                    self.holds.lock().unwrap_or_else(PoisonError::into_inner).push(hold);
                    return true;
                }
                Ok(Ok(None)) => tokio::time::sleep(POLL).await,
                _ => return false,
            }
        }
    }

    fn settle(&self, worst: Amount, spent: Amount) {
        let mut holds = self.holds.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(index) = holds.iter().position(|hold| hold.worst == worst.usd) else { return };
        let (hold, account) = (holds.remove(index), self.account.clone());
        // A hold that is gone was yesterday's, and so is its call.
        let settle = move |day: &mut Day, _| {
            if let Some(index) = day.holds.iter().position(|it| *it == hold) {
                day.holds.remove(index);
                day.spent = day.spent + spent.usd;
            }
        };
        self.settling.spawn(async move { patiently(is_away, || account.change(settle)).await });
    }
}

impl Service {
    fn account(&self, user: Option<&str>) -> Option<Account> {
        let (cap, key) = (self.0.user_budget?, alc_ir::sha256_hex(user?));
        Some(Account { store: self.0.store.clone(), key, cap })
    }

    pub(crate) fn allowance(&self, user: Option<&str>) -> Option<Arc<Allowance>> {
        let (holds, settling) = (Mutex::default(), TaskTracker::new());
        Some(Arc::new(Allowance { account: self.account(user)?, holds, settling }))
    }

    /// Fails if this service's user could not pay for one more call today.
    pub(super) async fn check_user_budget(&self) -> Result<(), Error> {
        let Some(account) = self.account(self.user()) else { return Ok(()) };
        let has_room = |day: &mut Day, now| {
            day.has_room(day.least.unwrap_or_default().max(Usd(1)), account.cap, now)
        };
        if account.change(has_room).await? {
            return Ok(());
        }
        Err(Error::new(Code::UserBudget, "today's budget is spent; it is renewed at midnight UTC"))
    }

    /// For today alone.
    pub(super) async fn raise_user_budget(&self, user: Option<&str>, to: Usd) -> Result<(), Error> {
        let Some(account) = self.account(user) else { return Ok(()) };
        account.change(|day, _| day.granted = day.granted.max(to)).await
    }
}
