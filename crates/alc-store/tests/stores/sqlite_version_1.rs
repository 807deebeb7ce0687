//! A database of version 1: read as it is, and migrated whole or not at all.

use std::path::Path;
use std::time::Duration;

use alc_ports::{Order, RunQuery, Store};
use rusqlite::Connection;
use tempfile::{TempDir, tempdir};

use crate::counts::{Caller, NOW, limit};
use crate::sqlite::{CHILD_STORE, as_child, contents, open, this_binary};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/v1/journal.db");

/// The fixture's two runs, and so many copies of them.
fn version_1(copies: u32) -> TempDir {
    let root = tempdir().unwrap();
    std::fs::write(root.path().join("journal.db"), std::fs::read(FIXTURE).unwrap()).unwrap();
    let copy = format!(
        "CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT {copies})
            SELECT i FROM n;
         INSERT INTO runs SELECT key + 10 * i, id || i, agent_name, status, started_at, fence, bundle
            FROM runs, n;
         INSERT INTO records SELECT key + (10 * i << 32), fence, body FROM records, n;"
    );
    database(root.path()).execute_batch(&copy).unwrap();
    root
}

fn database(folder: &Path) -> Connection {
    Connection::open(folder.join("journal.db")).unwrap()
}

fn number(folder: &Path, query: &str) -> i64 {
    database(folder).query_row(query, [], |row| row.get(0)).unwrap()
}

async fn digested(store: &dyn Store) -> (usize, usize) {
    let runs = store.list(&RunQuery { with_rows: true, ..RunQuery::default() }).await.unwrap();
    (runs.iter().filter(|run| run.row.is_some()).count(), runs.len())
}

#[tokio::test]
async fn looking_changes_nothing_and_the_first_write_migrates() {
    let root = version_1(1);
    let before = contents(root.path());
    let store = alc_store::open_existing(root.path().to_str().unwrap()).await.unwrap().unwrap();
    let records = store.read("paused").await.unwrap().records;
    let dearest = RunQuery { order: Order::Cost, with_rows: true, ..RunQuery::default() };
    let listed = store.list(&dearest).await.unwrap();
    assert!(listed.len() == 4 && listed.iter().all(|run| run.cost.calls > 0), "{listed:?}");
    assert!(contents(root.path()) == before);
    store.acquire("paused").await.unwrap();
    assert_eq!(number(root.path(), "SELECT count(*) FROM digests"), 4);
    assert_eq!(store.list(&dearest).await.unwrap(), listed);
    assert_eq!(store.read("paused").await.unwrap().records, records);
    Caller::new(&*store, "new").await.admit("call", &[limit("k", None, 1, 1)], NOW).await;
}

#[tokio::test]
async fn a_migration_that_is_killed_leaves_version_1_whole() {
    if let Ok(store) = std::env::var(CHILD_STORE) {
        return drop(open(store.as_ref()).await);
    }
    let root = version_1(1000);
    let records = number(root.path(), "SELECT count(*) FROM records");
    let mut child = as_child(this_binary(), root.path()).spawn().unwrap();
    let watcher = database(root.path());
    watcher.busy_timeout(Duration::ZERO).unwrap();
    // Once it has held the write lock for a while, it is amid its transaction.
    let mut refusals = 0;
    while refusals < 10 {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it could be killed");
        refusals = if watcher.execute_batch("BEGIN IMMEDIATE; ROLLBACK").is_ok() {
            0
        } else {
            refusals + 1
        };
        std::thread::sleep(Duration::from_millis(3));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    drop(watcher);
    assert_eq!(number(root.path(), "PRAGMA user_version"), 1);
    assert_eq!(number(root.path(), "SELECT count(*) FROM sqlite_schema WHERE name = 'digests'"), 0);
    assert_eq!(digested(&*open(root.path()).await).await, (2002, 2002));
    assert_eq!(number(root.path(), "SELECT count(*) FROM records"), records);
}
