//! What a `:sql` tool is on any database: its holes are bound parameters, and its result is its rows.

use alc_ir::{Piece, Status, Template, Type, Value};
use alc_ports::{Code, Failure, Redactor, ToolRequest};

use super::rows::Table;
use crate::executors::Fault;

pub(super) const WRITES_AFTER_ALL: &str =
    "the statement writes, and the tool's `:effect` says it does not";

/// The statement with `mark` and a number for each hole, and the holes.
pub(super) fn parameterised(query: &Template, mark: char) -> (String, Vec<&Piece>) {
    let (mut sql, mut holes) = (String::new(), Vec::new());
    for piece in &query.0 {
        if let Piece::Text(text) = piece {
            sql.push_str(text);
        } else {
            holes.push(piece);
            sql.push_str(&format!("{mark}{} ", holes.len()));
        }
    }
    (sql, holes)
}

pub(super) fn value_of(hole: &Piece, request: &ToolRequest<'_>) -> Value {
    match hole {
        Piece::Arg(name) => request.args.get(name).cloned().unwrap_or_default(),
        Piece::Dep(name) => request.deps.get(name).cloned().unwrap_or_default(),
        Piece::CallKey => request.key.into(),
        Piece::Text(_) | Piece::Secret(_) => Value::Null,
    }
}

pub(super) fn failure(fault: Fault) -> Failure {
    let code = match fault.status {
        Status::Timeout => Code::ToolTimeout,
        Status::TypeError => Code::TypeMismatch,
        _ => Code::ToolFailed,
    };
    Failure::new(code, fault.message)
}

/// It is made before the commit, so that a result that does not fit changes nothing.
pub(super) fn result(
    table: Table,
    changed: u64,
    output: &Type,
    redactor: &Redactor,
) -> Result<Value, Failure> {
    let changed = Value::Int(changed as i64);
    let value = match output.present() {
        _ if table.has_columns() => table.shaped(output).map_err(failure)?,
        Type::Int | Type::Number | Type::Decimal => changed,
        _ => Value::record([("changed", changed)]),
    };
    let unfit = |why| Failure::new(Code::TypeMismatch, format!("the result does not fit: {why}"));
    output.conform(&redactor.value(&value)).map_err(unfit)
}
