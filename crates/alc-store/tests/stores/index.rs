//! What every store's index finds and sums, against a plain list of the same runs.

use std::cmp::Reverse;

use alc_ir::{Usd, Value};
use alc_ports::{
    Amount, Costs, Durability, Grouping, Listing, MemoryLimits, NewRun, Order, Replacement,
    RunQuery, RunSummary, Span, Standing, Status, Store, StoredRecord, Sums, labels, total,
};
use tokio::task::JoinSet;

use crate::conformance::Handle;
use crate::new_run;

every_store! {
    runs_are_found_by_any_filters_in_either_order_and_summed
    a_deleted_run_leaves_the_index
    memory_is_listed_in_order_and_forgotten_by_prefix
}

#[derive(Clone)]
struct Run {
    summary: RunSummary,
    deps: Vec<(String, String)>,
    costs: Costs,
}

fn dep(name: &str, text: &str) -> (String, String) {
    (name.to_owned(), text.to_owned())
}

fn some(text: &str) -> Option<String> {
    Some(text.to_owned())
}

const USERS: [&str; 4] = ["ann", "ann ", "", "李'; --"];

fn run(n: u64) -> Run {
    let mut random = fastrand::Rng::with_seed(n);
    let (agent, status) = (["a", "a:b", "rare"][random.usize(..21) / 10], random.usize(..16));
    let status = Status::ALL.get(status).copied().unwrap_or(Status::Success);
    let started_at = random.u64(..40) * Grouping::DAY / 8;
    let user = USERS.get(random.usize(..5)).map(|user| (*user).to_owned());
    let session = ["s", "ann"].get(random.usize(..4)).map(|session| (*session).to_owned());
    let summary = RunSummary::new(format!("r{n}"), agent.into(), status, started_at);
    let deps = vec![dep("a", ["b=c", "1"][random.usize(..2)]), dep("all", "x")];
    let called = ["small", "large"].into_iter().take(random.usize(..3));
    let mut cost =
        || Amount::of_call(7, 3, random.u64(..30).checked_sub(1).map(|it| Usd(it << 28)));
    let costs = called.map(|model| (model.to_owned(), cost())).collect();
    Run { summary: summary.owned(user, session), deps, costs }
}

/// Every third has first cost more, and stood elsewhere.
async fn add(store: &dyn Store, Run { summary, deps, costs }: &Run, n: u64) {
    let labels = &labels(summary.user.as_deref(), summary.session.as_deref(), deps);
    if !n.is_multiple_of(3) {
        let created = store.create(NewRun { labels, costs, ..new_run(summary) }).await;
        return created.unwrap().release().await;
    }
    let mut first = summary.clone();
    first.status = Status::Pending;
    let earlier = &Costs::from([("gone".into(), Amount::of_call(1, 1, Some(Usd(1 << 50))))]);
    let mut lease =
        store.create(NewRun { labels, costs: earlier, ..new_run(&first) }).await.unwrap();
    let record = StoredRecord { seq: 0, fence: lease.fence(), body: "x".into() };
    let standing =
        Standing { status: summary.status, digest: None, costs: costs.clone(), due: None };
    lease.append(&record, Some(&standing), Durability::Written).await.unwrap();
    lease.release().await;
}

async fn fill(store: &Handle, runs: u64) -> Vec<Run> {
    let mut workers = JoinSet::new();
    for worker in 0..100 {
        let store = store.clone();
        workers.spawn(async move {
            for n in (worker..runs).step_by(100) {
                add(&*store, &run(n), n).await;
            }
        });
    }
    workers.join_all().await;
    (0..runs).map(run).collect()
}

fn passing<'a>(all: &'a [Run], query: &'a RunQuery) -> impl Iterator<Item = &'a Run> {
    all.iter().filter(|Run { summary: run, deps, .. }| {
        query.agent.as_ref().is_none_or(|agent| *agent == run.agent_name)
            && query.status.is_none_or(|status| status == run.status)
            && (query.user.is_none() || query.user == run.user)
            && (query.session.is_none() || query.session == run.session)
            && query.deps.iter().all(|dep| deps.contains(dep))
            && run.started_at >= query.since
    })
}

async fn assert_pages(store: &dyn Store, all: &[Run], mut query: RunQuery, pages: usize) {
    let listing =
        |run: &Run| Listing { summary: run.summary.clone(), cost: total(&run.costs), row: None };
    let mut expected = Vec::from_iter(passing(all, &query).map(listing));
    expected.sort_by_cached_key(|run| Reverse(run.place(query.order)));
    for page in expected.chunks(query.limit).chain([&[][..]]).take(pages) {
        assert_eq!(store.list(&query).await.unwrap(), page, "{query:?}");
        query.after = page.last().map(|last| last.place(query.order));
    }
}

fn queries() -> Vec<RunQuery> {
    let any = || RunQuery { limit: 37, ..RunQuery::default() };
    let of_users = USERS.map(|user| RunQuery { user: some(user), ..any() });
    let others = [
        any(),
        RunQuery { user: some("nobody"), ..any() },
        RunQuery { session: some("ann"), ..any() },
        RunQuery { user: some("ann"), session: some("s"), ..any() },
        RunQuery { deps: vec![dep("a", "b=c"), dep("all", "x")], ..any() },
        RunQuery { deps: vec![dep("a=b", "c")], ..any() },
        RunQuery { deps: vec![dep("all", "x")], since: Grouping::DAY / 8, ..any() },
        RunQuery { deps: vec![dep("all", "x")], status: Some(Status::Failed), ..any() },
        RunQuery { user: some("ann"), agent: some("rare"), ..any() },
        RunQuery { user: some("ann"), agent: some("a"), status: Some(Status::Success), ..any() },
        RunQuery { agent: some("a:b"), since: 3 * Grouping::DAY, ..any() },
        RunQuery { since: 5 * Grouping::DAY, ..any() },
    ];
    of_users.into_iter().chain(others).collect()
}

fn groups(run: &Run, by: Grouping) -> Vec<(Option<String>, Amount)> {
    let key = match by {
        Grouping::Agent => Some(run.summary.agent_name.clone()),
        Grouping::User => run.summary.user.clone(),
        Grouping::Day => Some((run.summary.started_at / 86_400_000).to_string()),
        Grouping::Model => return run.costs.iter().map(|it| (some(it.0), *it.1)).collect(),
    };
    vec![(key, total(&run.costs))]
}

async fn runs_are_found_by_any_filters_in_either_order_and_summed(a: Handle, b: Handle) {
    let all = fill(&a, 400).await;
    assert_eq!(b.summary("r1").await.unwrap(), all[1].summary);
    assert_eq!(b.read("r3").await.unwrap().summary, all[3].summary);
    for query in queries() {
        for order in [Order::Start, Order::Cost] {
            assert_pages(&*b, &all, RunQuery { order, ..query.clone() }, usize::MAX).await;
        }
        // For so short a page, a store walks its index of costs, and does not sort.
        assert_pages(&*b, &all, RunQuery { order: Order::Cost, limit: 2, ..query.clone() }, 8)
            .await;
        for by in [Grouping::Agent, Grouping::User, Grouping::Model, Grouping::Day] {
            let mut expected = Sums::new();
            for (key, cost) in passing(&all, &query).flat_map(|run| groups(run, by)) {
                let sum = expected.entry(key).or_default();
                (sum.runs, sum.cost) = (sum.runs + 1, sum.cost + cost);
            }
            assert_eq!(b.sums(&query, by).await.unwrap(), expected, "{by:?} {query:?}");
        }
    }
}

async fn a_deleted_run_leaves_the_index(a: Handle, b: Handle) {
    let mut all = fill(&a, 30).await;
    for gone in all.split_off(20) {
        b.delete(&gone.summary.id).await.unwrap();
    }
    b.scrub().await.unwrap();
    // It may take the place of one that is gone.
    let summary = RunSummary::new("new".into(), "a".into(), Status::Success, 0);
    all.push(Run { summary, deps: Vec::new(), costs: Costs::new() });
    add(&*a, &all[20], 1).await;
    for query in queries() {
        assert_pages(&*a, &all, query, usize::MAX).await;
    }
}

async fn memory_is_listed_in_order_and_forgotten_by_prefix(a: Handle, b: Handle) {
    let names = ["", "%", "a", "a b", "a%", "ab", "a\u{10ffff}", "b", "名"];
    let brief = MemoryLimits { expires_at: Some(1_800_000_000_001), capacity: None };
    for name in names.into_iter().rev() {
        a.remember(name, "key", &Value::Null, MemoryLimits::default()).await.unwrap();
        let limits = if name == "a b" { brief } else { MemoryLimits::default() };
        a.remember("b", name, &name.into(), limits).await.unwrap();
    }
    a.forget("b", "key").await.unwrap();
    let keys = async |span, now| {
        Vec::from_iter(b.entries("b", span, now).await.unwrap().into_iter().map(|it| it.key))
    };
    let (all, of_a) = (Span::starting(""), Span::starting("a"));
    let page = Span { after: Some("a"), limit: 2, ..of_a };
    for (span, expected) in [(all, &names[..]), (of_a, &names[2..7]), (page, &names[3..5])] {
        assert_eq!(b.spaces(span).await.unwrap(), expected);
        assert_eq!(keys(span, 0).await, expected);
    }
    assert_eq!(keys(page, 1_800_000_000_001).await, ["a%", "ab"]);
    let entries = b.entries("b", page, 0).await.unwrap().into_iter();
    let entries = Vec::from_iter(entries.map(|entry| (entry.value, entry.expires_at)));
    assert_eq!(entries, [("a b".into(), brief.expires_at), ("a%".into(), None)]);

    assert_eq!(a.forget_all("b", "a").await.unwrap(), 5);
    assert_eq!(keys(all, 0).await, ["", "%", "b", "名"]);
    assert_eq!(a.forget_all("ab", "").await.unwrap(), 1);
    a.forget("a", "key").await.unwrap();
    assert_eq!(b.spaces(of_a).await.unwrap(), ["a b", "a%", "a\u{10ffff}"]);

    let (value, limits) = (&Value::Null, MemoryLimits::default());
    for n in 0..300 {
        let key = &n.to_string();
        let new =
            Replacement { space: "many", key, expected: None, value, limits, receipt: Some(key) };
        assert!(a.replace(new).await.unwrap());
    }
    assert_eq!(b.entries(Replacement::RECEIPTS, all, 0).await.unwrap().len(), 300);
    assert_eq!(b.forget_all("many", "").await.unwrap(), 300);
}
