//! What goes wrong with a database, and how long another process is waited for.

use std::time::{Duration, Instant};

use alc_ports::Failure;
use rusqlite::ErrorCode;

use crate::refusal;

/// How long another process may keep the database locked.
const PATIENCE: Duration = Duration::from_secs(10);

/// SQLite's own wait backs off to 100 ms, which lets busy writers starve a patient one.
const POLL: Duration = Duration::from_millis(2);

pub(super) enum Fault {
    Sqlite(rusqlite::Error),
    Io(std::io::Error),
    Foreign,
    Newer(i64),
    /// The run with this id lacks records.
    Incomplete(String),
    Refused(Failure),
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Fault {
        Fault::Sqlite(error)
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Fault {
        Fault::Io(error)
    }
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Fault {
        Fault::Refused(failure)
    }
}

impl Fault {
    /// The disk may be full, or may not be ours to write.
    pub(super) fn is_of_the_disk(&self) -> bool {
        use ErrorCode::{CannotOpen, DiskFull, ReadOnly, SystemIoFailure};
        match self {
            Fault::Sqlite(error) => {
                matches!(
                    error.sqlite_error_code(),
                    Some(DiskFull | SystemIoFailure | CannotOpen | ReadOnly)
                )
            }
            other => matches!(other, Fault::Io(_)),
        }
    }

    pub(super) fn is_busy(&self) -> bool {
        let Fault::Sqlite(error) = self else { return false };
        matches!(
            error.sqlite_error_code(),
            Some(ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed)
        )
    }

    pub(super) fn coded(self, store: &str) -> Failure {
        match self {
            Fault::Sqlite(error) => match error.sqlite_error_code() {
                // Our statements are fixed, so one that makes no sense has met the wrong tables.
                None
                | Some(
                    ErrorCode::DatabaseCorrupt
                    | ErrorCode::NotADatabase
                    | ErrorCode::ConstraintViolation
                    | ErrorCode::Unknown,
                ) => refusal::damaged(store, error),
                Some(_) => refusal::unavailable(store, error),
            },
            Fault::Io(error) => refusal::unavailable(store, error),
            Fault::Foreign => refusal::damaged(store, "it is another program's file"),
            Fault::Newer(version) => refusal::newer(store, version),
            Fault::Incomplete(id) => refusal::incomplete(store, &id),
            Fault::Refused(failure) => failure,
        }
    }
}

pub(super) fn patiently<T>(
    since: Instant,
    mut attempt: impl FnMut() -> Result<T, Fault>,
) -> Result<T, Fault> {
    loop {
        match attempt() {
            Err(fault) if fault.is_busy() && since.elapsed() < PATIENCE => std::thread::sleep(POLL),
            result => return result,
        }
    }
}
