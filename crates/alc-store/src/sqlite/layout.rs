//! The tables of each version, and the migration from one to the next.

use rusqlite::{Connection, TransactionBehavior};

use super::fault::Fault;
use super::{counts, index};
use crate::FORMAT_VERSION;

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"alcj");

/// A record's key is `run << 32 | seq`: a journal is one range of one tree, and needs no index.
const VERSION_1: &str = "
    CREATE TABLE bundles (key INTEGER PRIMARY KEY, hash TEXT NOT NULL UNIQUE, body TEXT NOT NULL);
    CREATE TABLE runs (
        key INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        agent_name TEXT NOT NULL,
        status TEXT NOT NULL,
        started_at INTEGER NOT NULL,
        fence INTEGER NOT NULL,
        bundle INTEGER NOT NULL
    );
    CREATE INDEX runs_by_bundle ON runs (bundle);
    CREATE TABLE records (key INTEGER PRIMARY KEY, fence INTEGER NOT NULL, body TEXT NOT NULL);
    CREATE TABLE memory (
        written INTEGER PRIMARY KEY,
        space TEXT NOT NULL,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        expires_at INTEGER,
        UNIQUE (space, key)
    );
    CREATE INDEX memory_by_age ON memory (space, written);
    CREATE INDEX memory_by_expiry ON memory (space, expires_at) WHERE expires_at IS NOT NULL;";

/// `uses` names the rows of `bundles` that hold what a run's first record leaves out. Only a run
/// with a label is in `owners`.
const TABLES_OF_VERSION_2: &str = "
CREATE TABLE digests (run INTEGER PRIMARY KEY, row TEXT NOT NULL, words TEXT);
CREATE TABLE owners (run INTEGER PRIMARY KEY, user TEXT, session TEXT, labels TEXT NOT NULL);
CREATE TABLE labelled (
    label TEXT, started_at INTEGER, run INTEGER, PRIMARY KEY (label, started_at, run)
) WITHOUT ROWID;
CREATE TABLE costs (
    run INTEGER, model TEXT, calls INTEGER NOT NULL, input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL, usd INTEGER NOT NULL, unpriced INTEGER NOT NULL,
    PRIMARY KEY (run, model)
) WITHOUT ROWID;
CREATE TABLE dues (run INTEGER PRIMARY KEY, due INTEGER NOT NULL);
CREATE TABLE uses (run INTEGER, place INTEGER, text INTEGER NOT NULL, PRIMARY KEY (run, place))
    WITHOUT ROWID;";

const COLUMNS_OF_VERSION_2: &str = "ALTER TABLE runs ADD usd INTEGER NOT NULL DEFAULT 0;";

const INDEXES_OF_VERSION_2: &str = "
CREATE INDEX runs_by_cost ON runs (agent_name, status, usd, id, started_at);
CREATE INDEX dues_by_time ON dues (due);
CREATE INDEX uses_by_text ON uses (text);
CREATE INDEX runs_by_status ON runs (status, started_at, id);
CREATE INDEX runs_by_agent ON runs (agent_name, status, started_at, id);";

/// 0 for an empty database, and an error for any that is not ours to use.
pub(super) fn version(connection: &Connection) -> Result<i64, Fault> {
    let identity: (i32, i64, i64) = connection.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    match identity {
        (0, 0, 0) => Ok(0),
        (APPLICATION_ID, version @ 1..=FORMAT_VERSION, _) => Ok(version),
        (APPLICATION_ID, version, _) if version > FORMAT_VERSION => Err(Fault::Newer(version)),
        _ => Err(Fault::Foreign),
    }
}

/// Lays out a new database, or migrates an older one. It is one transaction.
pub(super) fn bring_up_to_date(connection: &mut Connection) -> Result<(), Fault> {
    // Only a database with no tables yet can be told to give deleted pages back.
    connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL")?;
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")?;
    let tables = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have got here first.
    let found = version(&tables)?;
    if found < 1 {
        tables.execute_batch(VERSION_1)?;
        tables.pragma_update(None, "application_id", APPLICATION_ID)?;
    }
    if found < 2 {
        tables
            .execute_batch(&[TABLES_OF_VERSION_2, COLUMNS_OF_VERSION_2, counts::TABLES].concat())?;
        index::add_all(&tables)?;
        tables.execute_batch(INDEXES_OF_VERSION_2)?;
        tables.pragma_update(None, "user_version", 2)?;
    }
    Ok(tables.commit()?)
}

/// Lets today's statements work on version 1 as it is, for as long as the connection lasts.
pub(super) fn stand_in_for_new_tables(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch("PRAGMA temp_store = MEMORY")?;
    connection.execute_batch(&TABLES_OF_VERSION_2.replace("TABLE", "TEMP TABLE"))
}

/// Version 1 has no index, so one is made in memory, for as long as the transaction lasts.
pub(super) fn stand_in_for_index(tables: &Connection) -> Result<(), Fault> {
    if tables.prepare_cached("PRAGMA user_version")?.query_row([], |row| row.get::<_, i64>(0))? > 1
    {
        return Ok(());
    }
    tables.execute_batch(
        "CREATE TEMP TABLE runs (key INTEGER PRIMARY KEY, id TEXT UNIQUE, agent_name TEXT,
            status TEXT, started_at INTEGER, fence INTEGER, bundle INTEGER, usd INTEGER);
         INSERT INTO temp.runs SELECT *, 0 FROM main.runs",
    )?;
    index::add_all(tables)?;
    Ok(tables.execute_batch(INDEXES_OF_VERSION_2)?)
}
