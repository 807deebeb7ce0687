//! Writes a store back that was deleted while it was open, as `git clean` does to `.alc`. The
//! system keeps a deleted file for whoever has it open, so nothing is lost until we let go.

use std::path::Path;
use std::time::Instant;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, TransactionBehavior};

use super::database::{Fault, patiently};
use super::{setup, tables};
use crate::location::Local;

/// Where a database should be, and which file was there when we opened it.
pub(super) struct Home {
    local: Local,
    file: Option<(u64, u64)>,
}

/// To open the file would be to drop SQLite's locks on it.
#[cfg(unix)]
fn identity(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|found| (found.dev(), found.ino()))
}

/// Elsewhere an open file cannot be deleted.
#[cfg(not(unix))]
fn identity(_: &Path) -> Option<(u64, u64)> {
    None
}

impl Home {
    pub(super) fn of(local: Local) -> Home {
        Home { file: identity(&local.database), local }
    }

    /// Moves `connection` to a file that has a name, if its own has none. Gives whether it did.
    pub(super) fn keep(&mut self, connection: &mut Connection) -> Result<bool, Fault> {
        if identity(&self.local.database) == self.file {
            return Ok(false);
        }
        if !self.local.database.try_exists()? {
            // They would be taken for the new file's.
            for suffix in ["-wal", "-shm"] {
                std::fs::remove_file(self.local.beside(suffix)).ok();
            }
        }
        let mut fresh = setup::connect(&self.local, true)?.ok_or(Fault::Foreign)?;
        fresh.pragma_update(None, "synchronous", "FULL")?;
        patiently(Instant::now(), || {
            // Another process may have begun a store there, or be writing this one back too.
            let into = fresh.transaction_with_behavior(TransactionBehavior::Immediate)?;
            tables::copy_missing(connection, &into)?;
            Ok(into.commit()?)
        })?;
        // Closing would otherwise remove the log by its name, which is now the new file's.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        (*connection, self.file) = (fresh, identity(&self.local.database));
        Ok(true)
    }
}
