//! The statements of key-value memory.

use alc_ir::Value;
use alc_ports::MemoryLimits;
use rusqlite::types::FromSqlError;
use rusqlite::{Connection, Row};

use super::fault::Fault;
use super::tables::{execute, first, signed};

/// Also clears out what has expired, because only a reader says what time it is.
pub(super) fn recall(
    tables: &Connection,
    space: &str,
    key: &str,
    now: u64,
) -> Result<Option<Value>, Fault> {
    let expired = "DELETE FROM memory WHERE space = ? AND expires_at <= ?";
    execute(tables, expired, (space, signed(now)))?;
    let value = |row: &Row| {
        Ok(alc_ir::from_stored_json(row.get_ref(0)?.as_str()?).map_err(FromSqlError::other)?)
    };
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
