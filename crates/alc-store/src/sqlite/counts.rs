//! The tables and statements of the counts that rules keep. [`crate::counts`] explains the layout.

use alc_ir::Quantity;
use alc_ports::{CountLimit, Counted, Counting};
use rusqlite::{Connection, Params, Result, Row};

use super::tables::{execute, first};
use crate::counts::{
    FEW, Hash, LEVELS, additions, fresh_secret, keyed_hash, most_swept, stamp, window_start,
};

/// A quantity is too large for an integer, so it is 16 bytes.
pub(crate) const TABLES: &str = "
CREATE TABLE count_secret (secret TEXT NOT NULL);
CREATE TABLE counted_calls (
    count BLOB, is_summed INTEGER, call BLOB,
    stamp INTEGER NOT NULL, amount BLOB NOT NULL, expires INTEGER,
    PRIMARY KEY (count, is_summed, call)
) WITHOUT ROWID;
CREATE INDEX counted_calls_by_expiry ON counted_calls (expires) WHERE expires IS NOT NULL;
CREATE TABLE count_sums (
    count BLOB, level INTEGER, slot INTEGER, total BLOB NOT NULL,
    PRIMARY KEY (count, level, slot)
) WITHOUT ROWID;";

/// A [`Counting`], as a thread can take it.
pub(crate) enum Change {
    Add { call: String, limits: Vec<CountLimit>, now_millis: u64 },
    GiveBack { call: String, keys: Vec<String> },
}

impl From<Counting<'_>> for Change {
    fn from(counting: Counting<'_>) -> Change {
        match counting {
            Counting::Add { call, limits, now_millis } => {
                Change::Add { call: call.into(), limits: limits.to_vec(), now_millis }
            }
            Counting::GiveBack { call, keys } => {
                Change::GiveBack { call: call.into(), keys: keys.to_vec() }
            }
        }
    }
}

struct CountedCall {
    count: Hash,
    call: Hash,
    stamp: i64,
    amount: Quantity,
    expires: Option<i64>,
}

fn quantity(row: &Row, column: usize) -> Result<Quantity> {
    Ok(Quantity(u128::from_be_bytes(row.get(column)?)))
}

/// From a whole row of `counted_calls`.
fn counted_call(row: &Row) -> Result<CountedCall> {
    Ok(CountedCall {
        count: row.get(0)?,
        call: row.get(2)?,
        stamp: row.get(3)?,
        amount: quantity(row, 4)?,
        expires: row.get(5)?,
    })
}

fn secret(tables: &Connection) -> Result<Option<String>> {
    first(tables, "SELECT secret FROM count_secret", [], |row| row.get(0))
}

/// The store's secret, which becomes this one if it has none.
fn secret_or(tables: &Connection, fresh: impl FnOnce() -> String) -> Result<String> {
    secret(tables)?.map(Ok).unwrap_or_else(|| {
        let secret = fresh();
        execute(tables, "INSERT INTO count_secret VALUES (?)", [&secret]).map(|_| secret)
    })
}

fn sum(tables: &Connection, sql: &str, params: impl Params) -> Result<Quantity> {
    let mut statement = tables.prepare_cached(sql)?;
    let mut terms = statement.query_map(params, |row| quantity(row, 0))?;
    terms.try_fold(Quantity::ZERO, |sum, term| Ok(sum + term?))
}

fn sum_after(tables: &Connection, count: Hash, start: i64) -> Result<Quantity> {
    let few = "SELECT amount FROM counted_calls WHERE count = ? AND is_summed = 0 AND stamp > ?";
    let slots =
        "SELECT total FROM count_sums WHERE count = ? AND level = ? AND slot > ? AND slot <= ?";
    (0..LEVELS).try_fold(sum(tables, few, (count, start))?, |so_far, level| {
        let slot = start >> (4 * level);
        Ok(so_far + sum(tables, slots, (count, level, slot, slot | 15))?)
    })
}

fn change_sums(
    tables: &Connection,
    call: &CountedCall,
    change: fn(Quantity, Quantity) -> Quantity,
) -> Result<()> {
    let read = "SELECT total FROM count_sums WHERE count = ? AND level = ? AND slot = ?";
    let clear = "DELETE FROM count_sums WHERE count = ? AND level = ? AND slot = ?";
    let write = "INSERT OR REPLACE INTO count_sums VALUES (?, ?, ?, ?)";
    for level in 0..LEVELS {
        let (count, slot) = (call.count, call.stamp >> (4 * level));
        match change(sum(tables, read, (count, level, slot))?, call.amount) {
            Quantity::ZERO => execute(tables, clear, (count, level, slot))?,
            Quantity(total) => execute(tables, write, (count, level, slot, total.to_be_bytes()))?,
        };
    }
    Ok(())
}

/// The call, if the count holds it, and whether it is in the sums.
fn find(tables: &Connection, count: Hash, call: Hash) -> Result<Option<(CountedCall, bool)>> {
    let find = "SELECT * FROM counted_calls WHERE count = ? AND is_summed IN (0, 1) AND call = ?";
    first(tables, find, (count, call), |row| Ok((counted_call(row)?, row.get(1)?)))
}

fn insert(tables: &Connection, new: &CountedCall) -> Result<()> {
    if find(tables, new.count, new.call)?.is_some() {
        return Ok(());
    }
    let is_full = "SELECT count(*) >= ? FROM counted_calls WHERE count = ? AND is_summed = 0";
    let is_summed = first(tables, is_full, (FEW as i64, new.count), |it| it.get(0))? == Some(true);
    let row = (new.count, is_summed, new.call, new.stamp, new.amount.0.to_be_bytes(), new.expires);
    execute(tables, "INSERT INTO counted_calls VALUES (?, ?, ?, ?, ?, ?)", row)?;
    if is_summed { change_sums(tables, new, std::ops::Add::add) } else { Ok(()) }
}

fn remove(tables: &Connection, count: Hash, call: Hash) -> Result<()> {
    let Some((found, is_summed)) = find(tables, count, call)? else { return Ok(()) };
    let delete = "DELETE FROM counted_calls WHERE count = ? AND is_summed = ? AND call = ?";
    execute(tables, delete, (count, is_summed, call))?;
    if is_summed { change_sums(tables, &found, std::ops::Sub::sub) } else { Ok(()) }
}

fn sweep(tables: &Connection, now: i64, most: usize) -> Result<()> {
    let mut due = tables.prepare_cached(
        "SELECT count, call FROM counted_calls WHERE expires <= ? ORDER BY expires",
    )?;
    let due = due.query_map([now], |row| row.try_into())?.take(most).collect::<Result<Vec<_>>>()?;
    due.into_iter().try_for_each(|(count, call)| remove(tables, count, call))
}

pub(crate) fn used(tables: &Connection, limits: &[CountLimit], now: u64) -> Result<Vec<Quantity>> {
    // A store that has no secret has no counts, under any.
    let secret = secret(tables)?.unwrap_or_default();
    let used =
        |it: &CountLimit| sum_after(tables, keyed_hash(&secret, &it.key), window_start(it, now));
    limits.iter().map(used).collect()
}

fn add(tables: &Connection, call: &str, limits: &[CountLimit], now: u64) -> Result<Counted> {
    let secret = secret_or(tables, fresh_secret)?;
    let (call, used) = (keyed_hash(&secret, call), used(tables, limits, now)?);
    for (limit, held) in limits.iter().zip(&used) {
        if !limit.admits(*held) && find(tables, keyed_hash(&secret, &limit.key), call)?.is_none() {
            return Ok(Counted::Refused(used));
        }
    }
    let (additions, stamp) = (additions(limits, now), stamp(now));
    for addition in &additions {
        let (count, amount) = (keyed_hash(&secret, addition.key), addition.amount);
        insert(tables, &CountedCall { count, call, stamp, amount, expires: addition.expires })?;
    }
    sweep(tables, stamp, most_swept(&additions)).map(|()| Counted::Appended)
}

/// Unless it is refused, the caller appends its record in the same transaction.
pub(crate) fn apply(tables: &Connection, change: &Change) -> Result<Counted> {
    match change {
        Change::Add { call, limits, now_millis } => add(tables, call, limits, *now_millis),
        Change::GiveBack { call, keys } => {
            let secret = secret(tables)?.unwrap_or_default();
            for key in keys {
                remove(tables, keyed_hash(&secret, key), keyed_hash(&secret, call))?;
            }
            Ok(Counted::Appended)
        }
    }
}

/// Adds the calls that `into` lacks. If it has begun to count under another secret, none can be.
pub(super) fn copy_missing(from: &Connection, into: &Connection) -> Result<()> {
    let Some(secret) = secret(from)? else { return Ok(()) };
    if secret_or(into, || secret.clone())? != secret {
        return Ok(());
    }
    let mut calls = from.prepare("SELECT * FROM counted_calls")?;
    calls.query_map([], counted_call)?.try_for_each(|call| insert(into, &call?))
}
