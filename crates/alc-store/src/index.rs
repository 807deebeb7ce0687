//! What the indexes of all stores have in common.

use alc_journal::History;
use alc_ports::{Amount, Costs, Digest, Grouping, Listing, Order, RunSummary, StoredRun, Sums};

/// What an index holds of a run, made again from its journal.
pub(crate) struct Indexed {
    pub(crate) summary: RunSummary,
    pub(crate) digest: Option<Digest>,
    pub(crate) labels: Vec<String>,
    pub(crate) costs: Costs,
    pub(crate) due: Option<u64>,
}

impl Indexed {
    /// A run that cannot be read keeps only its summary, and a list then says what is wrong with it.
    pub(crate) fn of(run: &StoredRun) -> Indexed {
        let summary = run.summary.clone();
        let Ok(history) = History::decode(run) else {
            let labels =
                alc_ports::labels(summary.user.as_deref(), summary.session.as_deref(), &[]);
            return Indexed { summary, digest: None, labels, costs: Costs::new(), due: None };
        };
        let RunSummary { user, session, .. } = history.summary();
        Indexed {
            summary: summary.owned(user, session),
            digest: history.digest(),
            labels: history.labels(),
            costs: history.costs().clone(),
            due: history.due(),
        }
    }
}

/// The first `limit` of them.
pub(crate) fn in_order(mut runs: Vec<Listing>, order: Order, limit: usize) -> Vec<Listing> {
    runs.sort_by_cached_key(|run| std::cmp::Reverse(run.place(order)));
    runs.truncate(limit);
    runs
}

pub(crate) fn add_to_sums(sums: &mut Sums, by: Grouping, run: &RunSummary, costs: &Costs) {
    let mut add = |key, cost: Amount| {
        let sum = sums.entry(key).or_default();
        (sum.runs, sum.cost) = (sum.runs + 1, sum.cost + cost);
    };
    let total = alc_ports::total(costs);
    match by {
        Grouping::Agent => add(Some(run.agent_name.clone()), total),
        Grouping::User => add(run.user.clone(), total),
        Grouping::Day => add(Some((run.started_at / Grouping::DAY).to_string()), total),
        Grouping::Model => costs.iter().for_each(|(model, cost)| add(Some(model.clone()), *cost)),
    }
}
