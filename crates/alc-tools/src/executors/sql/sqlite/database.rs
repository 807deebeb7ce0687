//! Opens a database, hashes it, and keeps a statement within its steps and its time.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use alc_ir::Status;
use alc_ports::{Code, Failure, FileId};
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::Config;
use crate::executors::digest::Digest;
use crate::executors::sql::WAIT_FOR_LOCK;
use crate::executors::{Fault, fault};

const MAX_CELL_BYTES: i32 = 1 << 20;
const STEPS_BETWEEN_LOOKS: u64 = 100;

pub(super) struct Database {
    pub connection: Connection,
    path: PathBuf,
    /// As the program wrote it.
    name: String,
}

/// SQLite's own words, without the statement that they are about.
pub(super) fn message(error: &rusqlite::Error) -> String {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
        other => other.to_string(),
    }
}

impl Database {
    /// It never creates one.
    pub(super) fn open(name: &str, config: &Config, writable: bool) -> Result<Database, Failure> {
        let unusable = |why: String| Failure::new(Code::Io, format!("the database {name}: {why}"));
        let path = config.program_dir.join(name).canonicalize();
        let path = path.map_err(|error| unusable(error.to_string()))?;
        let flags = match writable {
            true => OpenFlags::SQLITE_OPEN_READ_WRITE,
            false => OpenFlags::SQLITE_OPEN_READ_ONLY,
        };
        let opened = Connection::open_with_flags(&path, flags).and_then(|connection| {
            connection.busy_timeout(WAIT_FOR_LOCK)?;
            connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
            connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
            Ok(connection)
        });
        let connection = opened.map_err(|error| unusable(message(&error)))?;
        Ok(Database { connection, path, name: name.to_owned() })
    }

    pub(super) fn unusable(&self, why: impl std::fmt::Display) -> Failure {
        Failure::new(Code::Io, format!("the database {}: {why}", self.name))
    }

    /// Holds the data as it is now for the queries that follow, and gives its SHA-256: that of the
    /// file, followed by its write-ahead log if it has one.
    pub(super) fn begin_snapshot(&self) -> Result<String, Failure> {
        let begun = self.connection.execute_batch("BEGIN").and_then(|()| {
            self.connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_CELL_BYTES)?;
            self.connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))
        });
        begun.map_err(|error| self.unusable(message(&error)))?;
        hash(&self.path).map_err(|error| self.unusable(error))
    }

    pub(super) fn plan(&self, query: &str) -> String {
        let plan = self.connection.prepare(&format!("EXPLAIN QUERY PLAN {query}"));
        let steps: rusqlite::Result<Vec<String>> =
            plan.and_then(|mut plan| plan.query_map([], |row| row.get("detail"))?.collect());
        steps.unwrap_or_default().join("\n")
    }
}

fn hash(path: &Path) -> io::Result<String> {
    // Closing any descriptor of a file drops this process's locks on it, which another branch's
    // connection may hold. So a database's stays open until another file takes its path.
    static OPEN: Mutex<BTreeMap<PathBuf, File>> = Mutex::new(BTreeMap::new());
    let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    let handle = match open.remove(path).filter(|handle| is_at(handle, path)) {
        Some(handle) => handle,
        None => File::open(path)?,
    };
    let mut file: &File = open.entry(path.to_owned()).or_insert(handle);
    file.rewind()?;
    let mut digest = Digest::default();
    digest.feed(file)?;
    let mut log = path.to_owned();
    log.as_mut_os_string().push("-wal");
    if let Ok(log) = File::open(log) {
        digest.feed(&log)?;
    }
    Ok(digest.hex())
}

fn is_at(file: &File, path: &Path) -> bool {
    let own = file.metadata().ok().and_then(|found| FileId::of(&found));
    own.is_some() && own == FileId::at(path)
}

/// A thread cannot be cancelled, so SQLite asks this whether to go on.
#[derive(Clone)]
pub(super) struct Meter {
    time: Duration,
    max_steps: u64,
    steps: Arc<AtomicU64>,
    is_dropped: Arc<AtomicBool>,
}

pub(super) struct Stop(Arc<AtomicBool>);

impl Drop for Stop {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

impl Meter {
    pub(super) fn new(time: Duration, max_steps: u64) -> Meter {
        Meter { time, max_steps, steps: Arc::default(), is_dropped: Arc::default() }
    }

    pub(super) fn stop_on_drop(&self) -> Stop {
        Stop(self.is_dropped.clone())
    }

    pub(super) fn steps(&self) -> u64 {
        self.steps.load(Relaxed)
    }

    /// The time counts from here.
    pub(super) fn watch(&self, database: &mut Database) -> Result<(), Failure> {
        let (meter, began) = (self.clone(), Instant::now());
        let must_stop = move || {
            meter.steps.fetch_add(STEPS_BETWEEN_LOOKS, Relaxed);
            meter.steps() > meter.max_steps
                || began.elapsed() > meter.time
                || meter.is_dropped.load(Relaxed)
        };
        let set = database.connection.progress_handler(STEPS_BETWEEN_LOOKS as i32, Some(must_stop));
        set.map_err(|error| database.unusable(error))
    }

    /// The fault for an error of a running statement.
    pub(super) fn explain(&self, error: &rusqlite::Error) -> Fault {
        match error.sqlite_error_code() {
            Some(ErrorCode::OperationInterrupted) if self.steps() > self.max_steps => {
                fault(Status::Timeout, format!("the query took over {} steps", self.max_steps))
            }
            Some(ErrorCode::OperationInterrupted) => {
                fault(Status::Timeout, format!("the query took over {:?}", self.time))
            }
            Some(ErrorCode::TooBig) => fault(Status::PolicyViolation, message(error)),
            _ => fault(Status::RuntimeError, message(error)),
        }
    }
}
