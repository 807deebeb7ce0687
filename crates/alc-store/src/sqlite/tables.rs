//! The statements of each transaction on runs.

use std::sync::Arc;

use alc_ports::{
    Counted, NewRun, RunQuery, RunSummary, SharedText, Standing, Status, StoredRecord, StoredRun,
};
use rusqlite::types::FromSqlError;
use rusqlite::{Connection, OptionalExtension, Params, Row};

use super::counts::{self, Change};
use super::fault::Fault;
use super::{index, listing};
use crate::index::Indexed;
use crate::refusal;
pub(super) use crate::signed;

/// A new run, as a thread can take it.
pub(super) struct Created {
    run: StoredRun,
    indexed: Indexed,
    /// That of the bundle, and then of each text.
    hashes: Vec<String>,
}

impl From<NewRun<'_>> for Created {
    fn from(new: NewRun<'_>) -> Created {
        let NewRun { summary, digest, labels, costs, due, bundle, texts, records } = new;
        let run = StoredRun {
            summary: summary.clone(),
            bundle: bundle.text.into(),
            texts: texts.iter().map(|it| it.text.into()).collect(),
            records: records.to_vec(),
        };
        let hashes = [&bundle].into_iter().chain(texts).map(|it| it.hash.to_owned()).collect();
        let (summary, digest, labels) = (summary.clone(), digest.cloned(), labels.to_vec());
        Created {
            run,
            indexed: Indexed { summary, digest, labels, costs: costs.clone(), due },
            hashes,
        }
    }
}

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

pub(super) fn execute(
    tables: &Connection,
    sql: &str,
    params: impl Params,
) -> rusqlite::Result<usize> {
    tables.prepare_cached(sql)?.execute(params)
}

pub(super) fn first<T>(
    tables: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnOnce(&Row) -> rusqlite::Result<T>,
) -> rusqlite::Result<Option<T>> {
    tables.prepare_cached(sql)?.query_row(params, read).optional()
}

/// The names from `least` on, while `is_wanted`. `next` gives the first that is no less than its
/// parameter, so each costs one look into an index, however many rows have it.
pub(super) fn distinct(
    tables: &Connection,
    next: &str,
    mut least: String,
    is_wanted: impl Fn(&str) -> bool,
    limit: usize,
) -> rusqlite::Result<Vec<String>> {
    let mut names = Vec::new();
    while names.len() < limit
        && let Some(name) = first(tables, next, [&least], |row| row.get::<_, String>(0))?
        && is_wanted(&name)
    {
        least = format!("{name}\0");
        names.push(name);
    }
    Ok(names)
}

/// The rows that [`summary`] reads.
pub(super) const SUMMARIES: &str = "SELECT id, agent_name, status, started_at, user, session FROM runs LEFT JOIN owners ON run = key";

pub(super) fn summary(row: &Row) -> rusqlite::Result<RunSummary> {
    let status = Status::named(row.get_ref(2)?.as_str()?).ok_or(FromSqlError::InvalidType)?;
    let summary = RunSummary::new(row.get(0)?, row.get(1)?, status, row.get::<_, i64>(3)? as u64);
    Ok(summary.owned(row.get(4)?, row.get(5)?))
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

/// The key of the text, which is stored if it is new.
fn share(tables: &Connection, SharedText { hash, text }: SharedText<'_>) -> rusqlite::Result<i64> {
    if let Some(key) =
        first(tables, "SELECT key FROM bundles WHERE hash = ?", [hash], |it| it.get(0))?
    {
        return Ok(key);
    }
    execute(tables, "INSERT INTO bundles (hash, body) VALUES (?, ?)", (hash, text))?;
    Ok(tables.last_insert_rowid())
}

pub(super) fn create(
    tables: &Connection,
    Created { run, indexed, hashes }: &Created,
) -> Result<Hold, Fault> {
    let RunSummary { id, agent_name, status, started_at, .. } = &run.summary;
    let texts = [&run.bundle].into_iter().chain(&run.texts).zip(hashes);
    let keys = texts.map(|(text, hash)| share(tables, SharedText { hash, text }));
    let keys = keys.collect::<Result<Vec<_>, _>>()?;
    let added = execute(
        tables,
        "INSERT OR IGNORE INTO runs (id, agent_name, status, started_at, fence, bundle, usd)
         VALUES (?, ?, ?, ?, 1, ?, ?)",
        (id, agent_name, status.name(), *started_at as i64, keys[0], index::usd(&indexed.costs)),
    )?;
    if added == 0 {
        return Err(refusal::exists(id).into());
    }
    let hold = Hold { run: tables.last_insert_rowid(), fence: 1 };
    for (place, text) in (0_i64..).zip(&keys[1..]) {
        execute(tables, "INSERT INTO uses VALUES (?, ?, ?)", (hold.run, place, text))?;
    }
    for record in &run.records {
        put(tables, hold, record)?;
    }
    index::add(tables, hold.run, indexed)?;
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
    standing: Option<&Standing>,
    change: Option<&Change>,
) -> Result<Counted, Fault> {
    // The lock keeps others out, unless someone removes its file.
    let mine = match find(tables, id) {
        Err(Fault::Refused(_)) => None,
        found => Some(found?).filter(|found| found.fence == hold.fence),
    };
    let hold = mine.ok_or_else(|| refusal::lost(id))?;
    let last = "SELECT key FROM records WHERE key BETWEEN ? AND ? ORDER BY key DESC LIMIT 1";
    let length = first(tables, last, hold.keys(), |row| Ok(row.get::<_, i64>(0)? as u32 + 1))?;
    let is_new = next.seq == u64::from(length.unwrap_or(0));
    if !is_new && from(tables, hold, next.seq)? != std::slice::from_ref(next) {
        return Err(refusal::out_of_order(id, next.seq).into());
    }
    // A repeat was counted when it first came.
    if let Some(change) = change.filter(|_| is_new)
        && let refused @ Counted::Refused(_) = counts::apply(tables, change)?
    {
        return Ok(refused);
    }
    put(tables, hold, next)?;
    if let Some(standing) = standing {
        index::stand(tables, hold.run, standing)?;
    }
    Ok(Counted::Appended)
}

fn from(tables: &Connection, hold: Hold, seq: u64) -> rusqlite::Result<Vec<StoredRecord>> {
    let (first, last) = hold.keys();
    let mut records =
        tables.prepare_cached("SELECT * FROM records WHERE key BETWEEN ? AND ? ORDER BY key")?;
    records.query_map((first.saturating_add(signed(seq)), last), record)?.collect()
}

pub(super) fn records(
    tables: &Connection,
    id: &str,
    first: u64,
) -> Result<Vec<StoredRecord>, Fault> {
    let records = from(tables, find(tables, id)?, first)?;
    let is_whole = (first..).zip(&records).all(|(seq, record)| record.seq == seq);
    if is_whole { Ok(records) } else { Err(Fault::Incomplete(id.into())) }
}

pub(super) fn summary_of(tables: &Connection, id: &str) -> Result<RunSummary, Fault> {
    let run = format!("{SUMMARIES} WHERE id = ?");
    Ok(first(tables, &run, [id], summary)?.ok_or_else(|| refusal::unknown(id))?)
}

pub(super) fn read(tables: &Connection, id: &str) -> Result<StoredRun, Fault> {
    let (run, records) = (find(tables, id)?.run, records(tables, id, 0)?);
    let text = |row: &Row| row.get::<_, Option<Arc<str>>>(0);
    let bundle = "SELECT body FROM runs JOIN bundles ON bundles.key = bundle WHERE runs.key = ?";
    let texts =
        "SELECT body FROM uses LEFT JOIN bundles ON key = text WHERE run = ? ORDER BY place";
    let texts = tables.prepare_cached(texts)?.query_map([run], text)?.collect::<Result<_, _>>()?;
    match (first(tables, bundle, [run], text)?.flatten(), texts) {
        (Some(bundle), Some(texts)) => {
            Ok(StoredRun { summary: summary_of(tables, id)?, bundle, texts, records })
        }
        _ => Err(Fault::Incomplete(id.into())),
    }
}

/// Gives how many went. They are the first, so that what is left can never pass for a journal.
pub(super) fn delete_records(tables: &Connection, id: &str, most: i64) -> Result<usize, Fault> {
    let (first, last) = find(tables, id)?.keys();
    let some = "SELECT key FROM records WHERE key BETWEEN ? AND ? ORDER BY key LIMIT ?";
    Ok(execute(tables, &format!("DELETE FROM records WHERE key IN ({some})"), (first, last, most))?)
}

pub(super) fn delete(tables: &Connection, id: &str) -> Result<(), Fault> {
    let hold = find(tables, id)?;
    let mut texts = tables.prepare_cached(
        "SELECT bundle FROM runs WHERE key = ?1 UNION SELECT text FROM uses WHERE run = ?1",
    )?;
    let texts: Vec<i64> =
        texts.query_map([hold.run], |row| row.get(0))?.collect::<Result<_, _>>()?;
    execute(tables, "DELETE FROM records WHERE key BETWEEN ? AND ?", hold.keys())?;
    execute(tables, "DELETE FROM uses WHERE run = ?", [hold.run])?;
    index::remove(tables, hold.run)?;
    execute(tables, "DELETE FROM runs WHERE key = ?", [hold.run])?;
    for text in texts {
        execute(
            tables,
            "DELETE FROM bundles WHERE key = ?1 AND NOT EXISTS (SELECT 1 FROM runs WHERE bundle = ?1)
                AND NOT EXISTS (SELECT 1 FROM uses WHERE text = ?1)",
            [text],
        )?;
    }
    Ok(())
}

/// Adds the runs and the memory that `into` lacks, and the records that it lacks of a run.
pub(super) fn copy_missing(from: &Connection, into: &Connection) -> Result<(), Fault> {
    for id in listing::list(from, &RunQuery::default())?.into_iter().map(|run| run.summary.id) {
        let (run, fence) = (read(from, &id)?, find(from, &id)?.fence);
        match read(into, &id) {
            Ok(there) if there.records.len() >= run.records.len() => continue,
            Ok(there) if !run.records.starts_with(&there.records) => continue,
            Ok(_) => delete(into, &id)?,
            Err(_) => {}
        }
        let hashes = [&run.bundle]
            .into_iter()
            .chain(&run.texts)
            .map(|it| alc_ir::sha256_hex(&**it))
            .collect();
        let hold = create(into, &Created { indexed: Indexed::of(&run), hashes, run })?;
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
