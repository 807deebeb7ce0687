//! One connection with its transaction, and what each of its errors means.

use std::future::poll_fn;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use alc_ir::Status;
use alc_net::postgres::in_full;
use alc_ports::{Failure, ToolError};
use tokio::time::timeout;
use tokio_postgres::error::{DbError, Severity, SqlState};
use tokio_postgres::{AsyncMessage, Client};

use super::address::Address;
use super::capped::Capped;
use crate::executors::sql::statement::WRITES_AFTER_ALL;
use crate::executors::sql::{WAIT_FOR_LOCK, rows};
use crate::executors::{Fault, fault};
use crate::request::failed;

const WAIT_TO_CONNECT: Duration = Duration::from_secs(10);
/// The server ends a statement on time. This is for one that does not answer at all.
const GRACE: Duration = Duration::from_secs(2);
/// For all that a server sends besides the result.
const OTHER_BYTES: usize = 16 << 20;

pub(super) enum Stop {
    Client(tokio_postgres::Error),
    Fault(Fault),
    Failure(Failure),
}

impl From<tokio_postgres::Error> for Stop {
    fn from(error: tokio_postgres::Error) -> Stop {
        Stop::Client(error)
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Fault(fault)
    }
}

/// Dropping it closes the connection, and the server then rolls back.
pub(super) struct Session<'a> {
    pub client: Client,
    pub address: &'a Address,
    pub version: String,
    time: Duration,
    max_bytes: usize,
    bytes_left: Arc<AtomicUsize>,
    parse_trees: Arc<Mutex<Vec<String>>>,
    reader: Reader,
}

/// The task that owns the connection.
struct Reader(tokio::task::JoinHandle<()>);

impl Drop for Reader {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// The server's refusal of a statement, as opposed to the end of the connection.
fn refusal(error: &tokio_postgres::Error) -> Option<&DbError> {
    error.as_db_error().filter(|it| it.parsed_severity() == Some(Severity::Error))
}

impl<'a> Session<'a> {
    /// `time` is for each piece of work, and `max_bytes` for its result.
    pub(super) async fn begin(
        address: &'a Address,
        writes: bool,
        time: Duration,
        max_bytes: usize,
    ) -> Result<Session<'a>, Failure> {
        let begin = async {
            let session = Session::connect(address, time, max_bytes).await?;
            let begin = format!(
                "BEGIN{}; SET LOCAL statement_timeout = {}; SET LOCAL lock_timeout = {}",
                if writes { "" } else { " READ ONLY" },
                time.as_millis().min(i32::MAX as u128),
                WAIT_FOR_LOCK.as_millis()
            );
            session
                .client
                .batch_execute(&begin)
                .await
                .map_err(|it| address.unusable(in_full(&it)))?;
            Ok(session)
        };
        let wait =
            address.server.settings.get_connect_timeout().copied().unwrap_or(WAIT_TO_CONNECT);
        let silent = |_| address.unusable(format!("it did not answer in {wait:?}"));
        timeout(wait, begin).await.map_err(silent)?
    }

    async fn connect(
        address: &'a Address,
        time: Duration,
        max_bytes: usize,
    ) -> Result<Self, Failure> {
        // A cell may arrive twice, and in binary it may be longer than as text.
        let bytes_left = Arc::new(AtomicUsize::new(8 * max_bytes + OTHER_BYTES));
        let connected =
            address.server.connect(|socket| Capped { socket, left: bytes_left.clone() });
        let (client, mut connection) = connected.await.map_err(|why| address.unusable(why))?;
        let version = connection.parameter("server_version").and_then(|it| it.split(' ').next());
        let version = version.unwrap_or_default().to_owned();
        let parse_trees = Arc::<Mutex<Vec<String>>>::default();
        let found = parse_trees.clone();
        let reader = tokio::spawn(async move {
            while let Some(Ok(message)) = poll_fn(|cx| connection.poll_message(cx)).await {
                if let AsyncMessage::Notice(notice) = message
                    && notice.message() == "parse tree:"
                {
                    let mut found = found.lock().unwrap_or_else(PoisonError::into_inner);
                    found.extend(notice.detail().map(str::to_owned));
                }
            }
        });
        let reader = Reader(reader);
        Ok(Session { client, address, version, time, max_bytes, bytes_left, parse_trees, reader })
    }

    /// Those that the server has sent since this was last asked.
    pub(super) fn take_parse_trees(&self) -> Vec<String> {
        std::mem::take(&mut self.parse_trees.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The outer error is the machine's or the program's, and the inner one the statement's.
    pub(super) async fn in_time<T>(
        &self,
        work: impl Future<Output = Result<T, Stop>>,
    ) -> Result<Result<T, Fault>, Failure> {
        match timeout(self.time.saturating_add(GRACE), work).await {
            Ok(Ok(done)) => Ok(Ok(done)),
            Err(_) => Ok(Err(self.too_slow())),
            Ok(Err(Stop::Failure(failure))) => Err(failure),
            Ok(Err(Stop::Fault(fault))) => Ok(Err(fault)),
            Ok(Err(Stop::Client(error))) => match refusal(&error) {
                Some(refusal) => Ok(Err(self.explain(refusal))),
                None if self.bytes_left.load(Relaxed) == 0 => {
                    Ok(Err(rows::over(self.max_bytes, "bytes")))
                }
                None => Err(self.address.unusable(in_full(&error))),
            },
        }
    }

    fn too_slow(&self) -> Fault {
        fault(Status::Timeout, format!("the query took over {:?}", self.time))
    }

    fn explain(&self, refusal: &DbError) -> Fault {
        let status = match refusal.code() {
            &SqlState::QUERY_CANCELED => return self.too_slow(),
            &SqlState::READ_ONLY_SQL_TRANSACTION => {
                return fault(
                    Status::PolicyViolation,
                    format!("{WRITES_AFTER_ALL}: {}", refusal.message()),
                );
            }
            &SqlState::SYNTAX_ERROR => Status::ParseError,
            &SqlState::INSUFFICIENT_PRIVILEGE => Status::PolicyViolation,
            code if code.code().starts_with("42") => Status::TypeError,
            _ => Status::RuntimeError,
        };
        let hint = match refusal.code() {
            &SqlState::INDETERMINATE_DATATYPE | &SqlState::AMBIGUOUS_PARAMETER => {
                Some("Give the hole a type, as in `{name}::text`.")
            }
            _ => refusal.hint(),
        };
        let hint = hint.map(|hint| format!(". {hint}")).unwrap_or_default();
        fault(status, format!("{}{hint}", refusal.message()))
    }

    /// Takes leave of the server, which would otherwise log a lost connection. It does not wait for
    /// the end of an answer that was left unread.
    pub(super) async fn close(self) {
        let Session { client, mut reader, .. } = self;
        drop(client);
        drop(timeout(Duration::from_millis(100), &mut reader.0).await);
    }

    /// If the answer is lost, the commit may have happened.
    pub(super) async fn commit(&self) -> Result<(), ToolError> {
        let unknown = |why: String| {
            ToolError::Unknown(self.address.unusable(format!("the commit got no answer: {why}")))
        };
        match timeout(self.time.saturating_add(GRACE), self.client.batch_execute("COMMIT")).await {
            Ok(Ok(())) => Ok(()),
            Ok(Err(error)) => Err(match refusal(&error) {
                Some(refusal) => failed(self.explain(refusal).message).into(),
                None => unknown(in_full(&error)),
            }),
            Err(elapsed) => Err(unknown(elapsed.to_string())),
        }
    }
}
