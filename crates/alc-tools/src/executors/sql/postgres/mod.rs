//! Postgres. Each call has a connection and a transaction of its own, so a call that ends in any
//! way but a commit changes nothing.

mod address;
mod capped;
mod cells;
mod session;
mod vet;

use alc_ir::{Status, Template, Value};
use alc_ports::{Failure, ToolError, ToolRequest};
use tokio_postgres::Row;

use super::rows::Table;
use super::statement::{failure, parameterised, result, value_of};
use crate::Config;
use crate::executors::{Job, Outcome, fault};
use crate::request;
use crate::room::Room;
use address::Address;
use cells::Text;
use session::{Session, Stop};

/// One that is not set is reported with the run's other secrets.
pub(super) fn check_url(secret: &str, config: &Config) -> Result<(), Failure> {
    config.secret(secret).map_or(Ok(()), |_| Address::of(secret, config).map(drop))
}

pub(super) async fn call(
    secret: &str,
    query: &Template,
    request: &ToolRequest<'_>,
    config: &Config,
) -> Result<Value, ToolError> {
    let (writes, cap) = (request.tool.effect.is_side_effect(), Room::of(request).bytes);
    let address = Address::of(secret, config)?;
    let session = Session::begin(&address, writes, request::timeout(request), cap).await?;
    let (sql, holes) = parameterised(query, '$');
    let parameters = Vec::from_iter(holes.into_iter().map(|hole| Text(value_of(hole, request))));
    let read = session.in_time(async {
        let statement = session.client.prepare(&sql).await?;
        cells::read(&session.client, &statement, &parameters, usize::MAX, cap).await
    });
    let outcome = async {
        let (table, changed) = read.await?.map_err(failure)?;
        let value = result(table, changed, &request.tool.output, &config.redactor)?;
        if writes {
            session.commit().await?;
        }
        Ok(value)
    };
    let outcome = outcome.await;
    session.close().await;
    outcome
}

pub(super) async fn run(
    job: &Job<'_>,
    secret: &str,
    tables: &[String],
    max_rows: u32,
) -> Result<Outcome, Failure> {
    let (address, cap) = (Address::of(secret, job.config)?, Room::of(job.request).bytes);
    let session = Session::begin(&address, false, request::timeout(job.request), cap).await?;
    let mut trace = String::new();
    let read = session.in_time(async {
        let statement = vet::vetted(&session, job.artifact, tables).await?;
        let plan = session.client.query(&format!("EXPLAIN {}", job.artifact), &[]).await?;
        let lines = plan.iter().map(|line: &Row| line.try_get::<_, &str>(0));
        trace = lines.collect::<Result<Vec<_>, _>>()?.join("\n");
        let read = cells::read(&session.client, &statement, &[], max_rows as usize, cap).await;
        read.map(|read| read.0)
    });
    let table = read.await?;
    let executor = format!("PostgreSQL {}", session.version);
    session.close().await;
    let counts = vec![("rows", table.as_ref().map_or(0, Table::len) as u64)];
    let value = table.and_then(|table| table.shaped(job.output));
    Ok(Outcome { trace, counts, ..Outcome::new(executor, value) })
}

fn unreadable(why: impl std::fmt::Display) -> Stop {
    fault(Status::RuntimeError, format!("a value in the result cannot be read: {why}")).into()
}
