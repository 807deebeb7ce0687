//! A connection that knows which file it has open.
//!
//! A store can be deleted while it is open, as `git clean` does to `.alc`. The system keeps a
//! deleted file for whoever has it open, so nothing is lost until we let go.

use std::path::PathBuf;
use std::time::Instant;

use alc_ports::FileId;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, TransactionBehavior};

use super::fault::{Fault, patiently};
use super::{counts, layout, setup, tables};
use crate::FORMAT_VERSION;
use crate::location::Local;

pub(super) struct Link {
    pub(super) connection: Connection,
    pub(super) file: Option<FileId>,
    path: PathBuf,
    /// Whether each commit is synced, once that has been set.
    syncs: Option<bool>,
}

impl Link {
    pub(super) fn new(connection: Connection, local: &Local) -> Link {
        Link {
            connection,
            file: FileId::at(&local.database),
            path: local.database.clone(),
            syncs: None,
        }
    }

    pub(super) fn set_syncing(&mut self, syncs: bool) -> rusqlite::Result<()> {
        if self.syncs != Some(syncs) {
            // In WAL mode, FULL syncs the log once at each commit, and NORMAL does not.
            self.connection.pragma_update(
                None,
                "synchronous",
                if syncs { "FULL" } else { "NORMAL" },
            )?;
            self.syncs = Some(syncs);
        }
        Ok(())
    }

    /// To a database of today's version, which it makes or migrates.
    pub(super) fn for_writing(local: &Local) -> Result<Link, Fault> {
        setup::create_if_missing(local)?;
        let (mut connection, version) = setup::connect(local)?;
        patiently(Instant::now(), || match version {
            FORMAT_VERSION => Ok(connection.execute_batch("PRAGMA journal_mode = WAL")?),
            _ => layout::bring_up_to_date(&mut connection),
        })?;
        Ok(Link::new(connection, local))
    }

    pub(super) fn is_deleted(&self) -> bool {
        FileId::at(&self.path) != self.file
    }

    /// Writes all that it holds back to a file that has a name.
    pub(super) fn rescue(&self, local: &Local) -> Result<Link, Fault> {
        if !local.database.try_exists()? {
            // They would be taken for the new file's.
            for suffix in ["-wal", "-shm"] {
                std::fs::remove_file(local.beside(suffix)).ok();
            }
        }
        let mut fresh = Link::for_writing(local)?;
        fresh.set_syncing(true)?;
        patiently(Instant::now(), || {
            // Another process may have begun a store there, or be writing this one back too.
            let into =
                fresh.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            tables::copy_missing(&self.connection, &into)?;
            counts::copy_missing(&self.connection, &into)?;
            Ok(into.commit()?)
        })?;
        Ok(fresh)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // Closing would otherwise remove the log by its name, which may now be another file's.
        if self.is_deleted() {
            self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).ok();
        }
    }
}
