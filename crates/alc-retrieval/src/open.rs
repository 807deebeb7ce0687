//! The indexes that this process has searched, each with what it has learned of them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use alc_ports::{Failure, FileId};
use rusqlite::Connection;

use crate::database::{Database, file_of};
use crate::meaning::Sketches;
use crate::words::WordScores;

const MOST_OPEN: usize = 8;

/// More than a name, since an index may be deleted and made anew.
type File = (PathBuf, Option<FileId>);

/// The last was used last.
static OPEN: Mutex<Vec<(File, Arc<Mutex<OpenIndex>>)>> = Mutex::new(Vec::new());

pub(crate) struct OpenIndex {
    pub(crate) database: Database,
    learned: Learned,
}

#[derive(Default)]
pub(crate) struct Learned {
    /// SQLite's `data_version`, which changes when anyone else commits.
    version: Option<i64>,
    pub(crate) words: WordScores,
    pub(crate) sketches: Sketches,
}

impl OpenIndex {
    pub(crate) fn shared(index: &Path) -> Result<Arc<Mutex<OpenIndex>>, Failure> {
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        let path = file_of(index);
        let id = FileId::at(&path);
        let file = (path, id);
        let shared = match open.iter().position(|it| it.0 == file) {
            Some(place) => open.remove(place).1,
            None => {
                let database = Database::open(index)?;
                Arc::new(Mutex::new(OpenIndex { database, learned: Learned::default() }))
            }
        };
        if open.len() == MOST_OPEN {
            open.remove(0);
        }
        open.push((file, shared.clone()));
        Ok(shared)
    }

    /// `read` sees the index as of one moment, and only what was learned of that.
    pub(crate) fn read<T>(
        &mut self,
        read: impl FnOnce(&Connection, &mut Learned) -> rusqlite::Result<T>,
    ) -> Result<T, Failure> {
        self.database.with(|connection| {
            let snapshot = connection.unchecked_transaction()?;
            let version =
                Some(snapshot.pragma_query_value(None, "data_version", |row| row.get(0))?);
            if self.learned.version != version {
                self.learned = Learned { version, ..Learned::default() };
            }
            read(&snapshot, &mut self.learned)
        })
    }
}
