//! The statements of key-value memory.

use alc_ir::Value;
use alc_ports::{MemoryEntry, MemoryLimits, Span};
use rusqlite::types::FromSqlError;
use rusqlite::{Connection, Row};

use super::fault::Fault;
use super::tables::{distinct, execute, first, signed};

/// A [`Span`], as a thread can take it.
pub(super) struct Names {
    first: String,
    end: Vec<u8>,
    limit: usize,
}

impl From<Span<'_>> for Names {
    fn from(span: Span<'_>) -> Names {
        Names { first: span.first(), end: span.end(), limit: span.limit }
    }
}

const WITHIN: &str = "space = ? AND key >= ? AND key < CAST(? AS TEXT)";

fn value(row: &Row) -> rusqlite::Result<Value> {
    Ok(alc_ir::from_stored_json(row.get_ref(0)?.as_str()?).map_err(FromSqlError::other)?)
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

pub(super) fn forget(tables: &Connection, space: &str, key: &str) -> Result<(), Fault> {
    execute(tables, "DELETE FROM memory WHERE space = ? AND key = ?", (space, key))?;
    Ok(())
}

pub(super) fn forget_all(tables: &Connection, space: &str, keys: &Names) -> Result<u64, Fault> {
    let delete = format!("DELETE FROM memory WHERE {WITHIN}");
    Ok(execute(tables, &delete, (space, &keys.first, &keys.end))? as u64)
}

pub(super) fn spaces(tables: &Connection, names: &Names) -> Result<Vec<String>, Fault> {
    let next = "SELECT space FROM memory WHERE space >= ? ORDER BY space LIMIT 1";
    let is_within = |name: &str| name.as_bytes() < &names.end[..];
    Ok(distinct(tables, next, names.first.clone(), is_within, names.limit)?)
}

pub(super) fn entries(
    tables: &Connection,
    space: &str,
    keys: &Names,
    now: u64,
) -> Result<Vec<MemoryEntry>, Fault> {
    // SQLite compiles a statement again each time that a bare `LIMIT ?` is bound.
    let mut entries = tables.prepare_cached(&format!(
        "SELECT value, key, expires_at FROM memory
         WHERE {WITHIN} AND coalesce(expires_at > ?, 1) ORDER BY key LIMIT ? + 0"
    ))?;
    let entry = |row: &Row| {
        let expires_at = row.get::<_, Option<i64>>(2)?.map(|time| time as u64);
        Ok(MemoryEntry { value: value(row)?, key: row.get(1)?, expires_at })
    };
    let asked = (space, &keys.first, &keys.end, signed(now), signed(keys.limit as u64));
    Ok(entries.query_map(asked, entry)?.collect::<Result<_, _>>()?)
}
