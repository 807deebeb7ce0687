//! What a store's index holds of each run, and what it is asked.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{Amount, RunSummary, Status};

/// What a run's own calls have used, by model. A fork leaves out the calls that it took over.
pub type Costs = BTreeMap<String, Amount>;

pub fn total(costs: &Costs) -> Amount {
    costs.values().fold(Amount::default(), |sum, cost| sum + *cost)
}

/// What finds a run by its user, its session, and each of its deps. A label is 32 hex digits of a
/// hash, so an index is as small for any text, and holds none. No label comes twice.
pub fn labels(user: Option<&str>, session: Option<&str>, deps: &[(String, String)]) -> Vec<String> {
    let named = [("user", user), ("session", session)].into_iter();
    let named = named.filter_map(|(kind, name)| Some(format!("{kind} {}", name?)));
    let deps = deps.iter().map(|(name, text)| format!("dep {} {name}{text}", name.len()));
    let labels = named.chain(deps).map(|text| alc_ir::sha256_hex(text)[..32].to_owned());
    Vec::from_iter(std::collections::BTreeSet::from_iter(labels))
}

#[derive(Clone, Debug)]
pub struct RunQuery {
    pub agent: Option<String>,
    pub status: Option<Status>,
    pub user: Option<String>,
    /// Whoever's it is, unless `user` is given too.
    pub session: Option<String>,
    /// Fields of the deps, each with its value as text.
    pub deps: Vec<(String, String)>,
    /// Only runs that started then or later, in milliseconds since 1970.
    pub since: u64,
    /// Leaves out the runs whose digest has words, and lacks any of these among them.
    pub words: Vec<String>,
    pub order: Order,
    /// Only runs that come after this [`Listing::place`] in the list.
    pub after: Option<(u64, String)>,
    pub limit: usize,
    pub with_rows: bool,
}

impl Default for RunQuery {
    fn default() -> RunQuery {
        let (agent, status, user, session, deps, since, words, order, after) = Default::default();
        let (limit, with_rows) = (usize::MAX, false);
        RunQuery {
            agent,
            status,
            user,
            session,
            deps,
            since,
            words,
            order,
            after,
            limit,
            with_rows,
        }
    }
}

impl RunQuery {
    /// A run must have them all. They stand for `user`, `session` and `deps`.
    pub fn labels(&self) -> Vec<String> {
        labels(self.user.as_deref(), self.session.as_deref(), &self.deps)
    }
}

/// The greatest first. Among equals, so is the id, compared by its bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    #[default]
    Start,
    /// By the dollars that are known.
    Cost,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub summary: RunSummary,
    /// The [`total`] of its costs, as of its last [`Standing`](crate::Standing).
    pub cost: Amount,
    /// From its digest, if it has one and the query asks for it.
    pub row: Option<String>,
}

impl Listing {
    pub fn place(&self, order: Order) -> (u64, String) {
        let figure = if order == Order::Cost { self.cost.usd.0 } else { self.summary.started_at };
        (figure, self.summary.id.clone())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    Agent,
    User,
    /// A run counts under each model that it called, with those calls alone.
    Model,
    /// That of the run's start, in UTC. Its key is `started_at / DAY`, in decimal.
    Day,
}

impl Grouping {
    pub const DAY: u64 = 86_400_000;
}

/// By the key of each group. Runs with no user have the key `None`.
pub type Sums = BTreeMap<Option<String>, Sum>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sum {
    pub runs: u64,
    pub cost: Amount,
}
