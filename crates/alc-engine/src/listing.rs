//! Finds runs in a store's index, and sums what they cost.

use alc_journal::trace::timestamp;
use alc_ports::{Amount, Clock, Grouping, Order, RunQuery, RunSummary, Status, Store, SystemClock};
use serde::Serialize;

use crate::{Code, Engine, Error};

/// Which runs to find. A new one finds them all, the newest first.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Filter(RunQuery);

impl Filter {
    pub fn new() -> Filter {
        Filter::default()
    }

    pub fn agent(self, name: impl Into<String>) -> Filter {
        Filter(RunQuery { agent: Some(name.into()), ..self.0 })
    }

    pub fn status(self, status: Status) -> Filter {
        Filter(RunQuery { status: Some(status), ..self.0 })
    }

    pub fn user(self, name: impl Into<String>) -> Filter {
        Filter(RunQuery { user: Some(name.into()), ..self.0 })
    }

    /// Every user's session of that name, unless a user is given too.
    pub fn session(self, name: impl Into<String>) -> Filter {
        Filter(RunQuery { session: Some(name.into()), ..self.0 })
    }

    /// A field of the deps that is this text, or is written so, as `42` and `true` are.
    pub fn dep(mut self, name: impl Into<String>, text: impl Into<String>) -> Filter {
        self.0.deps.push((name.into(), text.into()));
        self
    }

    /// Those that started then or later, in milliseconds since 1970.
    pub fn since(self, since: u64) -> Filter {
        Filter(RunQuery { since, ..self.0 })
    }

    pub fn dearest_first(self) -> Filter {
        Filter(RunQuery { order: Order::Cost, ..self.0 })
    }

    /// The most runs, or the most groups.
    pub fn limit(self, limit: usize) -> Filter {
        Filter(RunQuery { limit, ..self.0 })
    }
}

/// What model calls used. Of a fork, only its own count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// With those that were sent again.
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Of the calls whose price is known.
    pub usd: f64,
    pub unpriced_calls: u64,
}

impl From<Amount> for Cost {
    fn from(Amount { calls, input_tokens, output_tokens, usd, unpriced, .. }: Amount) -> Cost {
        Cost { calls, input_tokens, output_tokens, usd: usd.dollars(), unpriced_calls: unpriced }
    }
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Found {
    pub summary: RunSummary,
    /// As of when it last paused or ended.
    pub cost: Cost,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// The agent, the user, the model, or the day as `2027-01-31`. `None` for runs with no user.
    pub key: Option<String>,
    pub runs: u64,
    pub cost: Cost,
}

/// In milliseconds.
pub fn age(text: &str) -> Result<u64, &'static str> {
    let units = [("ms", 1), ("s", 1000), ("min", 60_000), ("h", 3_600_000), ("d", 86_400_000)];
    let millis = units
        .iter()
        .find_map(|(unit, size)| text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(*size));
    millis.ok_or("expected a duration such as 90d, 12h, 5min or 30s")
}

/// The time that an age, a day in UTC or a timestamp stands for, in milliseconds since 1970.
pub fn since(text: &str) -> Result<u64, &'static str> {
    let time = text.parse().or_else(|_| format!("{text}T00:00Z").parse::<jiff::Timestamp>());
    let time = time.map(|time| time.as_millisecond().max(0) as u64);
    time.or_else(|_| age(text).map(|age| SystemClock.now().saturating_sub(age)))
        .map_err(|_| "expected an age such as 7d or 12h, a day such as 2027-01-31, or a timestamp")
}

/// The latest day first, or else the dearest group.
pub async fn groups(
    store: &dyn Store,
    query: &RunQuery,
    by: Grouping,
) -> Result<Vec<Group>, Error> {
    let mut groups = Vec::new();
    for (mut key, sum) in store.sums(query, by).await? {
        let mut rank = (sum.cost.usd.0, sum.cost.tokens(), sum.runs);
        if by == Grouping::Day {
            let day = key.and_then(|day| day.parse::<u64>().ok());
            let day = day.ok_or_else(|| Error::new(Code::StoreDamaged, "a run has no day"))?;
            key = timestamp(day * Grouping::DAY).split('T').next().map(str::to_owned);
            rank = (day, 0, 0);
        }
        groups.push((rank, Group { key, runs: sum.runs, cost: sum.cost.into() }));
    }
    groups.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
    Ok(groups.into_iter().take(query.limit).map(|(_, group)| group).collect())
}

impl Engine {
    pub async fn find(&self, Filter(query): &Filter) -> Result<Vec<Found>, Error> {
        let runs = self.journals(false).await?.store().list(query).await?;
        Ok(Vec::from_iter(
            runs.into_iter().map(|it| Found { summary: it.summary, cost: it.cost.into() }),
        ))
    }

    pub async fn sums(&self, Filter(query): &Filter, by: Grouping) -> Result<Vec<Group>, Error> {
        groups(&**self.journals(false).await?.store(), query, by).await
    }
}
