//! SQL: a query that a model wrote, and a statement that is a tool's body.

#[cfg(feature = "postgres")]
mod postgres;
mod rows;
mod sqlite;
mod statement;

use std::time::Duration;

use alc_ir::{Database, Status, Template, Value};
use alc_ports::{Failure, ToolError, ToolRequest};

use super::{Fault, Job, Outcome, fault};
use crate::Config;

const WAIT_FOR_LOCK: Duration = Duration::from_secs(5);

#[cfg(not(feature = "postgres"))]
fn no_postgres<T>() -> Result<T, Failure> {
    Err(alc_ir::Feature::Postgres.missing("a database on Postgres"))
}

fn outside(table: &str, tables: &[String]) -> Fault {
    let why = format!("`{table}` is not one of the tables: {}", tables.join(", "));
    fault(Status::PolicyViolation, why)
}

fn not_a_query() -> Fault {
    fault(Status::PolicyViolation, "only one SELECT statement may run")
}

fn has_parameter() -> Fault {
    fault(Status::ParseError, "the query has a parameter; write the value out")
}

/// A server is not asked: this runs each time that a run goes on.
fn check(
    database: &Database,
    #[cfg_attr(not(feature = "postgres"), allow(unused_variables))] config: &Config,
    file: impl FnOnce(&str) -> Result<(), Failure>,
) -> Result<(), Failure> {
    match database {
        Database::Sqlite(path) => file(path),
        #[cfg(feature = "postgres")]
        Database::Postgres { secret } => postgres::check_url(secret, config),
        #[cfg(not(feature = "postgres"))]
        Database::Postgres { .. } => no_postgres(),
    }
}

pub(super) fn check_tables(
    database: &Database,
    tables: &[String],
    config: &Config,
) -> Result<(), Failure> {
    check(database, config, |path| sqlite::check_tables(path, tables, config))
}

pub(super) fn check_query(
    database: &Database,
    query: &Template,
    config: &Config,
) -> Result<(), Failure> {
    check(database, config, |path| sqlite::check_query(path, query, config))
}

pub(super) async fn run(
    job: &Job<'_>,
    database: &Database,
    tables: &[String],
    max_rows: u32,
    max_steps: u64,
) -> Result<Outcome, Failure> {
    match database {
        Database::Sqlite(path) => sqlite::run(job, path, tables, max_rows, max_steps).await,
        #[cfg(feature = "postgres")]
        Database::Postgres { secret } => postgres::run(job, secret, tables, max_rows).await,
        #[cfg(not(feature = "postgres"))]
        Database::Postgres { .. } => no_postgres(),
    }
}

pub(crate) async fn call(
    database: &Database,
    query: &Template,
    request: &ToolRequest<'_>,
    config: &Config,
) -> Result<Value, ToolError> {
    match database {
        Database::Sqlite(path) => Ok(sqlite::call(path, query, request, config).await?),
        #[cfg(feature = "postgres")]
        Database::Postgres { secret } => postgres::call(secret, query, request, config).await,
        #[cfg(not(feature = "postgres"))]
        Database::Postgres { .. } => Ok(no_postgres()?),
    }
}
