//! A tool whose body is `:sql`. Its holes are bound parameters, and a call is one transaction.

use alc_ir::{Piece, Status, Template, Type, Value};
use alc_ports::ToolRequest;
use alc_ports::{Code, Failure};
use rusqlite::Statement;
use rusqlite::types::Value as Cell;

use super::database::{Database, Meter, message};
use super::rows;
use crate::Config;
use crate::executors::Fault;
use crate::request::{self, blocking, failed};
use crate::room::Room;

/// The statement with a numbered parameter for each hole, and the holes.
fn parameterised(query: &Template) -> (String, Vec<&Piece>) {
    let (mut sql, mut holes) = (String::new(), Vec::new());
    for piece in &query.0 {
        if let Piece::Text(text) = piece {
            sql.push_str(text);
        } else {
            holes.push(piece);
            sql.push_str(&format!("?{} ", holes.len()));
        }
    }
    (sql, holes)
}

fn prepare<'a>(database: &'a Database, sql: &str) -> Result<Statement<'a>, Failure> {
    database.connection.prepare(sql).map_err(|error| failed(message(&error)))
}

pub(crate) fn check_query(path: &str, query: &Template, config: &Config) -> Result<(), Failure> {
    prepare(&Database::open(path, config, false)?, &parameterised(query).0).map(drop)
}

fn parameter(hole: &Piece, request: &ToolRequest<'_>) -> Cell {
    let value = match hole {
        Piece::Arg(name) => request.args.get(name),
        Piece::Dep(name) => request.deps.get(name),
        Piece::CallKey => return Cell::Text(request.key.to_owned()),
        Piece::Text(_) | Piece::Secret(_) => None,
    };
    let is_decimal = matches!(hole, Piece::Arg(name)
        if request.tool.input.field(name).is_some_and(|it| *it.ty.present() == Type::Decimal));
    match value {
        None | Some(Value::Null) => Cell::Null,
        Some(exact @ Value::Decimal(_)) => decimal(exact),
        Some(exact @ Value::Number(_)) if is_decimal => decimal(exact),
        Some(Value::Bool(flag)) => Cell::Integer((*flag).into()),
        Some(Value::Int(int)) => Cell::Integer(*int),
        Some(Value::Number(number)) => Cell::Real(*number),
        Some(other) => Cell::Text(other.to_text()),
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

fn failure(fault: Fault) -> Failure {
    let code = match fault.status {
        Status::Timeout => Code::ToolTimeout,
        Status::TypeError => Code::TypeMismatch,
        _ => Code::ToolFailed,
    };
    Failure::new(code, fault.message)
}

/// A failure rolls the transaction back, so no outcome is unknown.
pub(crate) async fn call(
    path: &str,
    query: &Template,
    request: &ToolRequest<'_>,
    config: &Config,
) -> Result<Value, Failure> {
    let (sql, holes) = parameterised(query);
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
            return Err(failed("the statement writes, and the tool's `:effect` says it does not"));
        }
        for (index, value) in parameters.iter().enumerate() {
            statement.raw_bind_parameter(index + 1, value).map_err(broken)?;
        }
        let connection = &database.connection;
        connection
            .execute_batch(if writes { "BEGIN IMMEDIATE" } else { "BEGIN" })
            .map_err(broken)?;
        let table = rows::read(&mut statement, usize::MAX, cap, &meter).map_err(failure)?;
        let changed = Value::Int(connection.changes() as i64);
        let value = match output.present() {
            _ if statement.column_count() > 0 => table.shaped(&output).map_err(failure)?,
            Type::Int | Type::Number | Type::Decimal => changed,
            _ => Value::record([("changed", changed)]),
        };
        let unfit =
            |why| Failure::new(Code::TypeMismatch, format!("the result does not fit: {why}"));
        let value = output.conform(&config.redactor.value(&value)).map_err(unfit)?;
        connection.execute_batch("COMMIT").map_err(broken)?;
        Ok(value)
    })
    .await
}
