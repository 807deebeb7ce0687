//! One suite that every store passes, and the faults that are particular to each.

#[cfg(any(feature = "postgres", feature = "redis"))]
mod certificate;
#[macro_use]
mod conformance;
mod counts;
mod due;
mod index;
#[cfg(all(unix, feature = "postgres"))]
mod postgres;
#[cfg(all(unix, feature = "postgres"))]
mod postgres_server;
#[cfg(feature = "redis")]
mod redis;
#[cfg(feature = "redis")]
mod redis_server;
mod sqlite;
#[cfg(unix)]
mod sqlite_version_1;

use alc_ports::{Code, Failure};
use alc_ports::{
    Costs, Durability, Lease, NewRun, RunSummary, SharedText, Standing, Status, Store,
    StoredRecord, StoredRun,
};

const BUNDLE: &str = r#"{"format":"alc-bundle"}"#;

/// With no records, labels or costs.
fn new_run(summary: &RunSummary) -> NewRun<'_> {
    static NONE: Costs = Costs::new();
    let bundle = SharedText { hash: "h", text: BUNDLE };
    NewRun {
        summary,
        digest: None,
        labels: &[],
        costs: &NONE,
        due: None,
        bundle,
        texts: &[],
        records: &[],
    }
}

async fn create(store: &dyn Store, id: &str) -> Result<Box<dyn Lease>, Failure> {
    create_at(store, id, 7, BUNDLE).await
}

async fn create_at(
    store: &dyn Store,
    id: &str,
    started_at: u64,
    bundle: &str,
) -> Result<Box<dyn Lease>, Failure> {
    let summary = &RunSummary::new(id.into(), "修复".into(), Status::Pending, started_at);
    let records = &[StoredRecord { seq: 0, fence: 0, body: "start".into() }];
    let bundle = SharedText { hash: &alc_ir::sha256_hex(bundle), text: bundle };
    store.create(NewRun { bundle, records, ..new_run(summary) }).await
}

async fn append(
    lease: &mut Box<dyn Lease>,
    seq: u64,
    body: &str,
    status: Option<Status>,
) -> Result<(), Failure> {
    let durability = if seq.is_multiple_of(2) { Durability::Synced } else { Durability::Written };
    let record = StoredRecord { seq, fence: lease.fence(), body: body.into() };
    let standing =
        status.map(|status| Standing { status, digest: None, costs: Costs::new(), due: None });
    lease.append(&record, standing.as_ref(), durability).await
}

async fn bodies(store: &dyn Store, id: &str) -> Vec<String> {
    let StoredRun { records, .. } = store.read(id).await.unwrap();
    records.into_iter().map(|record| record.body).collect()
}

async fn ids(store: &dyn Store) -> Vec<String> {
    store.list(&Default::default()).await.unwrap().into_iter().map(|run| run.summary.id).collect()
}

#[track_caller]
fn failure<T>(result: Result<T, Failure>) -> Failure {
    result.err().expect("it should have failed")
}

#[track_caller]
fn code<T>(result: Result<T, Failure>) -> Code {
    failure(result).code
}

#[tokio::test]
async fn a_location_that_names_no_store_is_refused_without_repeating_it() {
    for location in ["", "mysql://me:hunter2@127.0.0.1/db"] {
        let failure = failure(alc_store::open(location).await);
        assert_eq!(failure.code, Code::Usage, "{location}");
        assert!(!failure.message.contains("hunter2"), "{failure}");
    }
}

#[cfg(not(feature = "redis"))]
#[tokio::test]
async fn a_build_without_redis_says_how_to_get_it() {
    let failure = failure(alc_store::open("redis://127.0.0.1").await);
    assert_eq!(failure.code, Code::FeatureNotInstalled);
    assert!(failure.message.contains("feature `redis`"), "{failure}");
}
