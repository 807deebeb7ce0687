//! SQLite: a query that a model wrote, and a statement that is a tool's body.

mod cells;
mod database;
mod statement;
mod vet;

use alc_ir::Status;
use alc_ports::Failure;
use database::{Database, Meter};
pub(super) use statement::{call, check_query};
use vet::StandIn;

use super::rows::Table;
use crate::Config;
use crate::executors::{Job, Outcome, fault};
use crate::request::{self, blocking};
use crate::room::Room;

pub(super) fn check_tables(path: &str, tables: &[String], config: &Config) -> Result<(), Failure> {
    StandIn::of(&Database::open(path, config, false)?, tables).map(drop)
}

pub(super) async fn run(
    job: &Job<'_>,
    path: &str,
    tables: &[String],
    max_rows: u32,
    max_steps: u64,
) -> Result<Outcome, Failure> {
    let (path, tables, config) = (path.to_owned(), tables.to_vec(), job.config.clone());
    let (query, output, cap) =
        (job.artifact.to_owned(), job.output.clone(), Room::of(job.request).bytes);
    let meter = Meter::new(request::timeout(job.request), max_steps);
    let _stop = meter.stop_on_drop();
    blocking(move || {
        let mut database = Database::open(&path, &config, false)?;
        let executor = format!("SQLite {}", rusqlite::version());
        let data_sha256 = Some(database.begin_snapshot()?);
        if let Err(fault) = StandIn::of(&database, &tables)?.vet(&query) {
            return Ok(Outcome { data_sha256, ..Outcome::new(executor, Err(fault)) });
        }
        let trace = database.plan(&query);
        meter.watch(&mut database)?;
        let table = database
            .connection
            .prepare(&query)
            .map_err(|error| fault(Status::RuntimeError, database::message(&error)))
            .and_then(|mut statement| cells::read(&mut statement, max_rows as usize, cap, &meter));
        let rows = table.as_ref().map_or(0, Table::len) as u64;
        let counts = vec![("rows", rows), ("steps", meter.steps())];
        let value = table.and_then(|table| table.shaped(&output));
        Ok(Outcome { value, executor, trace, counts, data_sha256 })
    })
    .await
}
