//! The schema, and the statements of each transaction.

use alc_ir::Value;
use alc_ports::{MemoryLimits, RunSummary, Status, StoredRecord, StoredRun};
use rusqlite::types::FromSqlError;
use rusqlite::{Connection, OptionalExtension, Params, Row};

use super::database::Fault;
use crate::refusal;

/// A record's key is `run << 32 | seq`: a journal is one range of one tree, and needs no index.
pub(super) const SCHEMA: &str = "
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

/// A run's row, and its fence.
#[derive(Clone, Copy)]
pub(super) struct Hold {
    run: i64,
    pub(super) fence: i64,
}

impl Hold {
    /// The first and the last key that the run's records can have.
    fn keys(self) -> (i64, i64) {
        (self.run << 32, self.run << 32 | i64::from(u32::MAX))
    }
}

fn execute(tables: &Connection, sql: &str, params: impl Params) -> rusqlite::Result<usize> {
    tables.prepare_cached(sql)?.execute(params)
}

fn first<T>(
    tables: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnOnce(&Row) -> rusqlite::Result<T>,
) -> rusqlite::Result<Option<T>> {
    tables.prepare_cached(sql)?.query_row(params, read).optional()
}

/// SQLite's integers are signed.
fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

fn summary(row: &Row) -> rusqlite::Result<RunSummary> {
    let status = Status::named(row.get_ref(2)?.as_str()?).ok_or(FromSqlError::InvalidType)?;
    Ok(RunSummary::new(row.get(0)?, row.get(1)?, status, row.get::<_, i64>(3)? as u64))
}

fn record(row: &Row) -> rusqlite::Result<StoredRecord> {
    let (key, fence, body): (i64, i64, String) = row.try_into()?;
    Ok(StoredRecord { seq: (key as u32).into(), fence: fence as u64, body })
}

/// A repeat rewrites the row, so that a repeat which must be synced has something to commit.
fn put(tables: &Connection, hold: Hold, record: &StoredRecord) -> rusqlite::Result<usize> {
    let key = hold.keys().0 | i64::from(record.seq as u32);
    let row = (key, record.fence as i64, &record.body);
    execute(tables, "INSERT OR REPLACE INTO records VALUES (?, ?, ?)", row)
}

pub(super) fn find(tables: &Connection, id: &str) -> Result<Hold, Fault> {
    let hold = |row: &Row| Ok(Hold { run: row.get(0)?, fence: row.get(1)? });
    let found = first(tables, "SELECT key, fence FROM runs WHERE id = ?", [id], hold)?;
    Ok(found.ok_or_else(|| refusal::unknown(id))?)
}

pub(super) fn create(tables: &Connection, run: &StoredRun, hash: &str) -> Result<Hold, Fault> {
    let RunSummary { id, agent_name, status, started_at, .. } = &run.summary;
    let bundle = (hash, &*run.bundle);
    execute(tables, "INSERT OR IGNORE INTO bundles (hash, body) VALUES (?, ?)", bundle)?;
    let added = execute(
        tables,
        "INSERT OR IGNORE INTO runs (id, agent_name, status, started_at, fence, bundle)
         SELECT ?, ?, ?, ?, 1, key FROM bundles WHERE hash = ?",
        (id, agent_name, status.name(), *started_at as i64, hash),
    )?;
    if added == 0 {
        return Err(refusal::exists(id).into());
    }
    let hold = find(tables, id)?;
    for record in &run.records {
        put(tables, hold, record)?;
    }
    Ok(hold)
}

pub(super) fn acquire(tables: &Connection, id: &str) -> Result<Hold, Fault> {
    execute(tables, "UPDATE runs SET fence = fence + 1 WHERE id = ?", [id])?;
    find(tables, id)
}

pub(super) fn append(
    tables: &Connection,
    id: &str,
    hold: Hold,
    next: &StoredRecord,
    status: Option<Status>,
) -> Result<(), Fault> {
    // The lock keeps others out, unless someone removes its file.
    let mine = match find(tables, id) {
        Err(Fault::Refused(_)) => None,
        found => Some(found?).filter(|found| found.fence == hold.fence),
    };
    let hold = mine.ok_or_else(|| refusal::lost(id))?;
    let last = "SELECT * FROM records WHERE key BETWEEN ? AND ? ORDER BY key DESC LIMIT 1";
    let last = first(tables, last, hold.keys(), record)?;
    if next.seq != last.as_ref().map_or(0, |last| last.seq + 1) && last.as_ref() != Some(next) {
        return Err(refusal::out_of_order(id, next.seq).into());
    }
    put(tables, hold, next)?;
    if let Some(status) = status {
        execute(tables, "UPDATE runs SET status = ? WHERE key = ?", (status.name(), hold.run))?;
    }
    Ok(())
}

pub(super) fn read(tables: &Connection, id: &str) -> Result<StoredRun, Fault> {
    let hold = find(tables, id)?;
    let run = "SELECT id, agent_name, status, started_at, body
               FROM runs JOIN bundles ON bundles.key = bundle WHERE runs.key = ?";
    let run = first(tables, run, [hold.run], |row| Ok((summary(row)?, row.get(4)?)))?;
    let records: Vec<StoredRecord> = tables
        .prepare_cached("SELECT * FROM records WHERE key BETWEEN ? AND ? ORDER BY key")?
        .query_map(hold.keys(), record)?
        .collect::<Result<_, _>>()?;
    match run {
        Some((summary, bundle)) if (0..).zip(&records).all(|(seq, record)| record.seq == seq) => {
            Ok(StoredRun { summary, bundle, records })
        }
        _ => Err(Fault::Incomplete(id.into())),
    }
}

pub(super) fn list(tables: &Connection) -> Result<Vec<RunSummary>, Fault> {
    let mut runs = tables.prepare_cached("SELECT id, agent_name, status, started_at FROM runs")?;
    Ok(runs.query_map([], summary)?.collect::<Result<_, _>>()?)
}

pub(super) fn delete(tables: &Connection, id: &str) -> Result<(), Fault> {
    let hold = find(tables, id)?;
    execute(
        tables,
        "DELETE FROM bundles WHERE key = (SELECT bundle FROM runs WHERE key = ?1)
         AND NOT EXISTS (SELECT 1 FROM runs WHERE bundle = bundles.key AND runs.key != ?1)",
        [hold.run],
    )?;
    execute(tables, "DELETE FROM records WHERE key BETWEEN ? AND ?", hold.keys())?;
    execute(tables, "DELETE FROM runs WHERE key = ?", [hold.run])?;
    Ok(())
}

/// Adds the runs and the memory that `into` lacks, and the records that it lacks of a run.
pub(super) fn copy_missing(from: &Connection, into: &Connection) -> Result<(), Fault> {
    for RunSummary { id, .. } in list(from)? {
        let (run, fence) = (read(from, &id)?, find(from, &id)?.fence);
        match read(into, &id) {
            Ok(there) if there.records.len() >= run.records.len() => continue,
            Ok(there) if !run.records.starts_with(&there.records) => continue,
            Ok(_) => delete(into, &id)?,
            Err(_) => {}
        }
        let hold = create(into, &run, &alc_ir::sha256_hex(&*run.bundle))?;
        execute(into, "UPDATE runs SET fence = ? WHERE key = ?", (fence, hold.run))?;
    }
    let mut memory =
        from.prepare("SELECT space, key, value, expires_at FROM memory ORDER BY written")?;
    for entry in memory.query_map([], |row| row.try_into())? {
        let entry: (String, String, String, Option<i64>) = entry?;
        let insert =
            "INSERT OR IGNORE INTO memory (space, key, value, expires_at) VALUES (?, ?, ?, ?)";
        execute(into, insert, entry)?;
    }
    Ok(())
}

/// Also clears out what has expired, because only a reader says what time it is.
pub(super) fn recall(
    tables: &Connection,
    space: &str,
    key: &str,
    now: u64,
) -> Result<Option<Value>, Fault> {
    let expired = "DELETE FROM memory WHERE space = ? AND expires_at <= ?";
    execute(tables, expired, (space, signed(now)))?;
    let value =
        |row: &Row| Ok(Value::from_json(row.get_ref(0)?.as_str()?).map_err(FromSqlError::other)?);
    Ok(first(tables, "SELECT value FROM memory WHERE space = ? AND key = ?", (space, key), value)?)
}

pub(super) fn remember(
    tables: &Connection,
    space: &str,
    key: &str,
    json: &str,
    limits: MemoryLimits,
) -> Result<(), Fault> {
    execute(
        tables,
        "INSERT OR REPLACE INTO memory (space, key, value, expires_at) VALUES (?, ?, ?, ?)",
        (space, key, json, limits.expires_at.map(signed)),
    )?;
    if let Some(capacity) = limits.capacity {
        execute(
            tables,
            "DELETE FROM memory WHERE written IN
             (SELECT written FROM memory WHERE space = ? ORDER BY written DESC LIMIT -1 OFFSET ?)",
            (space, signed(capacity)),
        )?;
    }
    Ok(())
}
