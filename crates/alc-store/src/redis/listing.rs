//! Lists and sums runs, by walking the index that holds the fewest others.

use alc_ports::{Costs, Failure, Grouping, Listing, Order, RunQuery, Status, Sums};

use super::{MOST_AT_ONCE, RedisStore, Summary};
use crate::index::{add_to_sums, in_order};

/// For each run of a page, it is quicker to read and sort so many than to walk past the others in
/// the index of costs.
const SORTED_FOR_EACH: u64 = 40;

/// The filters, as `operations.list` takes them. What is missing is empty.
fn filters(query: &RunQuery) -> (&'static str, String, u64, String) {
    let agent = query.agent.as_ref().map(|name| format!("={name}")).unwrap_or_default();
    (query.status.map_or("", Status::name), agent, query.since, query.labels().join(","))
}

fn earliest(query: &RunQuery) -> String {
    format!("[{:020}", query.since)
}

impl RedisStore {
    /// Of the indexes by time, the one with the fewest runs, and how many.
    async fn narrowest(&self, query: &RunQuery) -> Result<(u64, String), Failure> {
        let (status, agent, ..) = filters(query);
        let labelled = query.labels().into_iter().map(|label| format!("#{label}"));
        let names = Vec::from_iter(labelled.chain([format!("{status}:{agent}")]));
        let sizes: Vec<u64> = match (&names[..], query.order) {
            ([_], Order::Start) => vec![0],
            _ => self.server.run("sizes", "", "", (earliest(query), &names)).await?,
        };
        Ok(sizes.into_iter().zip(names).min().unwrap_or_default())
    }

    /// `index` must be in the query's order.
    async fn walk(
        &self,
        index: &str,
        query: &RunQuery,
        mut each: impl FnMut(Listing, Costs),
    ) -> Result<(), Failure> {
        let first = query.after.as_ref().map(|(figure, id)| format!("({figure:020}{id}"));
        let last = if query.order == Order::Start { earliest(query) } else { "-".to_owned() };
        let (mut next, mut left, filters) =
            (first.or(Some("+".into())), query.limit, filters(query));
        while let Some(from) = next.filter(|_| left > 0) {
            let range = (index, from, &last, MOST_AT_ONCE, left.min(MOST_AT_ONCE));
            let asked = (range, &filters, query.with_rows, &query.words);
            let found: Vec<(String, Summary, Option<String>, Option<String>)>;
            (next, found) = self.server.run("list", "", "", asked).await?;
            left -= found.len();
            for (id, summary, row, costs) in found {
                let costs = costs.and_then(|it| alc_ir::from_stored_json(&it).ok());
                let (summary, costs) = (self.summary_of(id, summary)?, costs.unwrap_or_default());
                each(Listing { summary, cost: alc_ports::total(&costs), row }, costs);
            }
        }
        Ok(())
    }

    pub(super) async fn listed(&self, query: &RunQuery) -> Result<Vec<Listing>, Failure> {
        let ((size, index), mut runs) = (self.narrowest(query).await?, Vec::new());
        if query.order == Order::Start || size / SORTED_FOR_EACH > query.limit as u64 {
            let index = if query.order == Order::Start { &index } else { "$" };
            return self.walk(index, query, |run, _| runs.push(run)).await.map(|()| runs);
        }
        self.walk(&index, &whole(query), |run, _| runs.push(run)).await?;
        runs.retain(|run| query.after.as_ref().is_none_or(|it| run.place(query.order) < *it));
        Ok(in_order(runs, query.order, query.limit))
    }

    pub(super) async fn summed(&self, query: &RunQuery, by: Grouping) -> Result<Sums, Failure> {
        let query = &RunQuery { words: Vec::new(), with_rows: false, ..whole(query) };
        let ((_, index), mut sums) = (self.narrowest(query).await?, Sums::new());
        let add = |run: Listing, costs| add_to_sums(&mut sums, by, &run.summary, &costs);
        self.walk(&index, query, add).await.map(|()| sums)
    }
}

fn whole(query: &RunQuery) -> RunQuery {
    RunQuery { order: Order::Start, after: None, limit: usize::MAX, ..query.clone() }
}
