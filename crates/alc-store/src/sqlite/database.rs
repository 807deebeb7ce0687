//! Runs transactions off the async threads, waits out other writers, and codes what goes wrong.

use std::sync::Arc;
use std::time::{Duration, Instant};

use alc_ports::Durability;
use alc_ports::Failure;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use tokio::sync::Mutex;

use super::rescue::Home;
use crate::location::Local;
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
    fn is_busy(&self) -> bool {
        let Fault::Sqlite(error) = self else { return false };
        matches!(
            error.sqlite_error_code(),
            Some(ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed)
        )
    }

    fn coded(self, store: &str) -> Failure {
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

#[derive(Clone)]
pub(super) struct Database {
    name: Arc<str>,
    session: Arc<Mutex<Session>>,
}

struct Session {
    connection: Connection,
    home: Home,
    /// Whether each commit is synced, once that has been set.
    syncs: Option<bool>,
    /// Shared by all who queue, so that they give up together and not one after another.
    locked_since: Option<Instant>,
}

impl Database {
    pub(super) fn new(name: Arc<str>, connection: Connection, local: Local) -> Database {
        let session =
            Session { connection, home: Home::of(local), syncs: None, locked_since: None };
        Database { name, session: Arc::new(Mutex::new(session)) }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) async fn read<T: Send + 'static>(
        &self,
        work: impl Fn(&Connection) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Failure> {
        self.transact(None, work).await
    }

    pub(super) async fn write<T: Send + 'static>(
        &self,
        durability: Durability,
        work: impl Fn(&Connection) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Failure> {
        self.transact(Some(durability), work).await
    }

    async fn transact<T: Send + 'static>(
        &self,
        writes: Option<Durability>,
        work: impl Fn(&Connection) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Failure> {
        let queued = Instant::now();
        let mut session = Arc::clone(&self.session).lock_owned().await;
        blocking(self.name.clone(), move |_| {
            let since = session.locked_since.unwrap_or_else(Instant::now);
            let result = patiently(since.max(queued), || session.transact(writes, &work));
            if writes.is_some() {
                session.locked_since = result.as_ref().is_err_and(Fault::is_busy).then_some(since);
            }
            result
        })
        .await
    }
}

impl Session {
    fn transact<T>(
        &mut self,
        writes: Option<Durability>,
        work: impl Fn(&Connection) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        if writes.is_some() && self.home.keep(&mut self.connection)? {
            self.syncs = None;
        }
        let syncs = writes.map(|durability| durability != Durability::Written);
        if syncs.is_some() && syncs != self.syncs {
            // In WAL mode, FULL syncs the log once at each commit, and NORMAL does not.
            let level = if syncs == Some(true) { "FULL" } else { "NORMAL" };
            self.connection.pragma_update(None, "synchronous", level)?;
            self.syncs = syncs;
        }
        let transaction = self.connection.transaction_with_behavior(match writes {
            Some(_) => TransactionBehavior::Immediate,
            None => TransactionBehavior::Deferred,
        })?;
        let value = work(&transaction)?;
        transaction.commit()?;
        Ok(value)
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

pub(super) async fn blocking<T: Send + 'static>(
    store: Arc<str>,
    work: impl FnOnce(&Arc<str>) -> Result<T, Fault> + Send + 'static,
) -> Result<T, Failure> {
    let name = store.clone();
    match tokio::task::spawn_blocking(move || work(&name)).await {
        Ok(result) => result.map_err(|fault| fault.coded(&store)),
        Err(error) => Err(refusal::unavailable(store, error)),
    }
}
