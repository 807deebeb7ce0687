//! A few connections, which every run shares. Each is taken for one statement.
//!
//! No statement is prepared, and no transaction or lock outlasts its statement. So each costs one
//! round trip, and none depends on the connection that it gets.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use alc_net::postgres::in_full;
use alc_ports::Failure;
use tokio::sync::Semaphore;
use tokio::task::AbortHandle;
use tokio_postgres::error::{Severity, SqlState};
use tokio_postgres::{Client, Error, Row};

use super::settings::Settings;
use super::statement::{Cells, Statement, Unreadable};
use crate::{refusal, remote};

/// How many times the timeout a long statement is given.
const LONGER: u32 = 60;

pub(super) struct Pool {
    pub(super) settings: Settings,
    idle: Mutex<Vec<Connection>>,
    /// One fewer than the connections, so that there is always one to renew leases on.
    turns: Semaphore,
}

pub(super) struct Connection {
    pub(super) client: Client,
    _socket: Task,
}

/// It ends when this is dropped.
pub(super) struct Task(pub(super) AbortHandle);

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// The server refused one statement, and the connection is as good as before.
fn is_refusal(error: &Error) -> bool {
    error.as_db_error().is_some_and(|it| it.parsed_severity() == Some(Severity::Error))
}

impl Pool {
    pub(super) fn new(settings: Settings) -> Pool {
        Pool { turns: Semaphore::new(settings.connections - 1), settings, idle: Mutex::default() }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn in_schema(&self, sql: &str) -> String {
        sql.replace("alc.", &format!("\"{}\".", self.settings.schema))
    }

    pub(super) async fn within<T>(
        &self,
        wait: Duration,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let silent = |_| remote::silent(&self.settings.name, wait);
        tokio::time::timeout(wait, work).await.map_err(silent)?
    }

    async fn connect(&self) -> Result<Connection, Failure> {
        let Settings { address, name, options, .. } = &self.settings;
        let connected = address.connect(|socket| socket).await;
        let (client, socket) = connected.map_err(|why| refusal::unavailable(name, why))?;
        let connection = Connection { client, _socket: Task(tokio::spawn(socket).abort_handle()) };
        // A statement that we have given up on must not wait for a lock for ever.
        let setup = format!(
            "SET default_transaction_isolation = 'read committed'; SET lock_timeout = {}",
            options.timeout.as_millis().min(i32::MAX as u128)
        );
        connection.client.batch_execute(&setup).await.map_err(|error| self.coded(&error))?;
        Ok(connection)
    }

    pub(super) async fn take(&self) -> Result<Connection, Failure> {
        let open = std::iter::from_fn(|| self.idle().pop()).find(|it| !it.client.is_closed());
        match open {
            Some(connection) => Ok(connection),
            None => self.within(self.settings.options.timeout, self.connect()).await,
        }
    }

    pub(super) fn give_back(&self, connection: Connection) {
        self.idle().push(connection);
    }

    async fn send(&self, statement: &Statement) -> Result<Result<Vec<Row>, Error>, Failure> {
        let (connection, sql) = (self.take().await?, self.in_schema(&statement.sql));
        let reply = connection.client.query_typed(&sql, &statement.parameters()).await;
        // After a failover, the old connections lead to a replica.
        let is_sound = |error: &Error| {
            is_refusal(error) && error.code() != Some(&SqlState::READ_ONLY_SQL_TRANSACTION)
        };
        if reply.as_ref().err().is_none_or(is_sound) {
            self.give_back(connection);
        } else {
            self.idle().clear();
        }
        Ok(reply)
    }

    pub(super) async fn rows<T>(
        &self,
        statement: &Statement,
        read: impl Fn(&mut Cells<'_>) -> Result<T, Unreadable>,
    ) -> Result<Vec<T>, Failure> {
        let sent_at_most_twice = async {
            let _turn = if statement.is_urgent { None } else { self.turns.acquire().await.ok() };
            let reply = match self.send(statement).await? {
                // The connection may have died long ago, with a server that is back by now.
                Err(error) if !is_refusal(&error) && !statement.is_sent_once => {
                    self.send(statement).await?
                }
                reply => reply,
            };
            reply.map_err(|error| self.coded(&error))
        };
        let wait = self.settings.options.timeout * if statement.is_long { LONGER } else { 1 };
        let rows = self.within(wait, sent_at_most_twice).await?;
        let read = rows.iter().map(|row| read(&mut Cells::of(row))).collect::<Result<_, _>>();
        read.map_err(|Unreadable(why)| refusal::damaged(&self.settings.name, why))
    }

    /// Of a statement that always gives one row.
    pub(super) async fn row<T>(
        &self,
        statement: &Statement,
        read: impl Fn(&mut Cells<'_>) -> Result<T, Unreadable>,
    ) -> Result<T, Failure> {
        let row = self.rows(statement, read).await?.pop();
        row.ok_or_else(|| refusal::damaged(&self.settings.name, "a reply is empty"))
    }

    pub(super) async fn execute(&self, statement: &Statement) -> Result<(), Failure> {
        self.rows(statement, |_| Ok(())).await.map(drop)
    }

    /// An error's detail may quote a row, so only its message is told.
    pub(super) fn coded(&self, error: &Error) -> Failure {
        const FOREIGN: [SqlState; 9] = [
            SqlState::INVALID_SCHEMA_NAME,
            SqlState::UNDEFINED_TABLE,
            SqlState::UNDEFINED_COLUMN,
            SqlState::UNDEFINED_FUNCTION,
            SqlState::DUPLICATE_TABLE,
            SqlState::DUPLICATE_FUNCTION,
            SqlState::DUPLICATE_OBJECT,
            SqlState::DATA_CORRUPTED,
            SqlState::INDEX_CORRUPTED,
        ];
        let name = &self.settings.name;
        match error.as_db_error() {
            Some(it) if FOREIGN.contains(it.code()) => refusal::damaged(name, it.message()),
            Some(it) => refusal::unavailable(name, it.message()),
            None => refusal::unavailable(name, in_full(error)),
        }
    }
}
