//! Reads a statement's rows.

use alc_ir::{Status, Value};
use rusqlite::Statement;
use rusqlite::types::ValueRef;

use super::database::Meter;
use crate::executors::sql::rows::{Table, blob};
use crate::executors::{Fault, fault};

pub(super) fn read(
    statement: &mut Statement<'_>,
    max_rows: usize,
    max_bytes: usize,
    meter: &Meter,
) -> Result<Table, Fault> {
    let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
    let (width, mut cursor) = (columns.len(), statement.raw_query());
    let mut table = Table::new(columns, max_rows, max_bytes);
    while let Some(row) = cursor.next().map_err(|error| meter.explain(&error))? {
        let index = table.add_row()?;
        for column in 0..width {
            let value = cell(row.get_ref(column).map_err(|error| meter.explain(&error))?)?;
            table.set(index, column, value)?;
        }
    }
    Ok(table)
}

fn cell(cell: ValueRef<'_>) -> Result<Value, Fault> {
    Ok(match cell {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(int) => Value::Int(int),
        ValueRef::Real(real) => Value::number(real)
            .ok_or_else(|| fault(Status::RuntimeError, "a number in the result is infinite"))?,
        ValueRef::Text(text) => String::from_utf8_lossy(text).as_ref().into(),
        ValueRef::Blob(bytes) => blob(bytes),
    })
}
