//! A store with a million runs: pages, sums and an erasure.

use std::sync::Arc;
use std::time::{Duration, Instant};

use alc_ir::Usd;
use alc_journal::History;
use alc_ports::{
    Amount, Clock, Costs, Grouping, NewRun, RunSummary, SharedText, Status, Store, SystemClock,
};

use crate::Report;
use crate::serving::server::Gateway;
use crate::support::Project;
use crate::support::postgres_server::Schema;

pub(crate) const BENCHES: &[crate::Bench] =
    &[("million-sqlite", on_sqlite), ("million-postgres", on_postgres)];

const RUNS: u64 = if cfg!(debug_assertions) { 20_000 } else { 1_000_000 };
const AT_ONCE: u64 = 400;

const PAGES: [&str; 13] = [
    "user=user-7",
    "user=busy",
    "user=user-7&agent=main&status=success",
    "user=user-7&session=session-7",
    "agent=other-3&since=7d",
    "status=failed&since=90d",
    "deps=%7B%22plan%22:%22free%22%7D&status=failed",
    "deps=%7B%22plan%22:%22pro%22,%22customer%22:7%7D",
    "sort=cost",
    "sort=cost&since=7d",
    "sort=cost&since=1d",
    "sort=cost&agent=other-3&status=failed",
    "sort=cost&user=busy&since=90d",
];

/// A year of runs, each a copy of one real journal. A tenth are one user's, and the others' users
/// have 100 each. Two in a hundred failed. Half are of `main`, and the rest of five other agents.
async fn fill(store: Arc<dyn Store>) {
    let (real, now) = (Arc::new(store.read("real").await.unwrap()), SystemClock.now());
    let digest = History::decode(&real).unwrap().digest();
    let mut workers = tokio::task::JoinSet::new();
    for worker in 0..AT_ONCE {
        let (store, real, digest) = (store.clone(), real.clone(), digest.clone());
        let hash = alc_ir::sha256_hex(&*real.bundle);
        workers.spawn(async move {
            let mut random = fastrand::Rng::with_seed(worker);
            for n in (worker..RUNS).step_by(AT_ONCE as usize) {
                let started_at = now - (RUNS - n) * (365 * Grouping::DAY / RUNS);
                let agent =
                    random.u8(..10).checked_sub(5).map_or("main".into(), |n| format!("other-{n}"));
                let status = if random.u8(..50) == 0 { Status::Failed } else { Status::Success };
                let customer = random.u64(..RUNS / 100);
                let user =
                    if random.u8(..10) == 0 { "busy".into() } else { format!("user-{customer}") };
                let session = format!("session-{}", random.u8(..10));
                let plan = if customer % 5 == 2 { "pro" } else { "free" };
                let deps =
                    [("customer".into(), customer.to_string()), ("plan".into(), plan.into())];
                let labels = &alc_ports::labels(Some(&user), Some(&session), &deps);
                let cost = Amount::of_call(900, 100, Some(Usd(random.u64(..50_000_000))));
                let costs = &Costs::from([(format!("model-{}", random.u8(..3)), cost)]);
                let summary = &RunSummary::new(format!("run-{n:07}"), agent, status, started_at)
                    .owned(Some(user), Some(session));
                let bundle = SharedText { hash: &hash, text: &real.bundle };
                let (digest, records) = (digest.as_ref(), &real.records[..]);
                let new = NewRun {
                    summary,
                    digest,
                    labels,
                    costs,
                    due: None,
                    bundle,
                    texts: &[],
                    records,
                };
                store.create(new).await.unwrap().release().await;
            }
        });
    }
    workers.join_all().await;
}

/// `limit` is for each page, if there is one.
fn measure(report: &mut Report, project: &Project, store: &str, limit: Option<Duration>) {
    crate::serving::allow_many_files();
    let flags = ["--store", store, "--model", "mock"];
    let run = ["run", "agent.al", "--run-id", "real", "Where is my order of the 3rd?"];
    project.alc(&[&run[..], &flags].concat()).exits(0);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.block_on(async { fill(alc_store::open(store).await.unwrap()).await });
    let gateway = Gateway::start(project, &flags);
    let time = |path: &str, field: &str, times: usize| {
        crate::median((0..times).map(|_| {
            let began = Instant::now();
            let reply = gateway.get(path);
            let took = began.elapsed();
            assert_ne!(reply.is(200)[field].as_array().unwrap().len(), 0, "{path}");
            took
        }))
    };
    for query in PAGES {
        let took = time(&format!("/v1/runs?{query}"), "runs", 21);
        let (what, measured) =
            (format!("{query} among {RUNS} runs, median of 21"), format!("{took:.1?}"));
        match limit {
            Some(limit) => {
                report.target(&what, measured, &format!("under {limit:?}"), took < limit)
            }
            None => report.figure(&what, measured),
        }
    }
    for query in ["group_by=day&since=7d", "group_by=user&since=30d", "group_by=model"] {
        let took = time(&format!("/v1/sums?{query}"), "groups", 3);
        report.figure(&format!("sums, {query}"), format_args!("{took:.0?}"));
    }
}

fn on_sqlite(report: &mut Report) {
    let project = Project::new("(define-agent main :input string)");
    let database = project.path("runs.db");
    measure(report, &project, database.to_str().unwrap(), Some(Duration::from_millis(20)));
    report.figure(
        "the database",
        format_args!("{} MB", database.metadata().unwrap().len() / 1_000_000),
    );
}

fn on_postgres(report: &mut Report) {
    let (project, schema) = (Project::new("(define-agent main :input string)"), Schema::fresh());
    measure(report, &project, &schema.url(), None);
    let size = "SELECT sum(pg_total_relation_size(relid))::bigint / 1000000
        FROM pg_stat_user_tables WHERE schemaname = current_schema";
    report.figure("the schema", format_args!("{} MB", schema.sql(size)));
}
