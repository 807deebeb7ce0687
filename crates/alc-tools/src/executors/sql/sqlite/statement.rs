//! A tool whose body is `:sql`. Its holes are bound parameters, and a call is one transaction.

use alc_ir::{Piece, Template, Type, Value};
use alc_ports::{Failure, ToolRequest};
use rusqlite::Statement;
use rusqlite::types::Value as Cell;

use super::cells;
use super::database::{Database, Meter, message};
use crate::Config;
use crate::executors::sql::statement::{
    WRITES_AFTER_ALL, failure, parameterised, result, value_of,
};
use crate::request::{self, blocking, failed};
use crate::room::Room;

fn prepare<'a>(database: &'a Database, sql: &str) -> Result<Statement<'a>, Failure> {
    database.connection.prepare(sql).map_err(|error| failed(message(&error)))
}

pub(crate) fn check_query(path: &str, query: &Template, config: &Config) -> Result<(), Failure> {
    prepare(&Database::open(path, config, false)?, &parameterised(query, '?').0).map(drop)
}

fn parameter(hole: &Piece, request: &ToolRequest<'_>) -> Cell {
    let is_decimal = matches!(hole, Piece::Arg(name)
        if request.tool.input.field(name).is_some_and(|it| *it.ty.present() == Type::Decimal));
    match value_of(hole, request) {
        Value::Null => Cell::Null,
        exact @ Value::Decimal(_) => decimal(&exact),
        exact @ Value::Number(_) if is_decimal => decimal(&exact),
        Value::Bool(flag) => Cell::Integer(flag.into()),
        Value::Int(int) => Cell::Integer(int),
        Value::Number(number) => Cell::Real(number),
        other => Cell::Text(other.to_text()),
    }
}

/// A real where SQLite keeps all of its digits, since text is greater than any number in a query.
fn decimal(exact: &Value) -> Cell {
    let is_short = exact.digits().is_some_and(|it| it.precision() <= f64::DIGITS as usize);
    match exact.with_doubles() {
        Value::Number(real) if is_short => Cell::Real(real),
        _ => Cell::Text(exact.to_text()),
    }
}

/// A failure rolls the transaction back, so no outcome is unknown.
pub(crate) async fn call(
    path: &str,
    query: &Template,
    request: &ToolRequest<'_>,
    config: &Config,
) -> Result<Value, Failure> {
    let (sql, holes) = parameterised(query, '?');
    let parameters: Vec<Cell> = holes.into_iter().map(|hole| parameter(hole, request)).collect();
    let (path, config, cap) = (path.to_owned(), config.clone(), Room::of(request).bytes);
    let (output, writes) = (request.tool.output.clone(), request.tool.effect.is_side_effect());
    let meter = Meter::new(request::timeout(request), u64::MAX);
    let _stop = meter.stop_on_drop();
    blocking(move || {
        let mut database = Database::open(&path, &config, writes)?;
        meter.watch(&mut database)?;
        let broken = |error| failed(message(&error));
        let mut statement = prepare(&database, &sql)?;
        if !writes && !statement.readonly() {
            return Err(failed(WRITES_AFTER_ALL));
        }
        for (index, value) in parameters.iter().enumerate() {
            statement.raw_bind_parameter(index + 1, value).map_err(broken)?;
        }
        let connection = &database.connection;
        connection
            .execute_batch(if writes { "BEGIN IMMEDIATE" } else { "BEGIN" })
            .map_err(broken)?;
        let table = cells::read(&mut statement, usize::MAX, cap, &meter).map_err(failure)?;
        let value = result(table, connection.changes(), &output, &config.redactor)?;
        connection.execute_batch("COMMIT").map_err(broken)?;
        Ok(value)
    })
    .await
}
