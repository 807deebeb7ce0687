//! A statement's rows, as a value of the type that the program wants.

use alc_ir::{Status, Type, Value};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rusqlite::Statement;
use rusqlite::types::ValueRef;

use super::database::Meter;
use crate::executors::{Fault, fault};

pub(super) struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<Value>>,
}

/// A result past a cap is a fault, since a part of the rows would pass for all of them.
pub(super) fn read(
    statement: &mut Statement<'_>,
    max_rows: usize,
    max_bytes: usize,
    meter: &Meter,
) -> Result<Table, Fault> {
    let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
    let over = |cap: String| fault(Status::PolicyViolation, format!("the query gives over {cap}"));
    let (mut cursor, mut rows, mut bytes) = (statement.raw_query(), Vec::new(), 0);
    while let Some(row) = cursor.next().map_err(|error| meter.explain(&error))? {
        if rows.len() == max_rows {
            return Err(over(format!("{max_rows} rows")));
        }
        let mut cells = Vec::with_capacity(columns.len());
        for (index, name) in columns.iter().enumerate() {
            let value = cell(row.get_ref(index).map_err(|error| meter.explain(&error))?)?;
            bytes += name.len() + value.bytes();
            if bytes > max_bytes {
                return Err(over(format!("{max_bytes} bytes")));
            }
            cells.push(value);
        }
        rows.push(cells);
    }
    Ok(Table { columns, rows })
}

fn cell(cell: ValueRef<'_>) -> Result<Value, Fault> {
    Ok(match cell {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(int) => Value::Int(int),
        ValueRef::Real(real) => Value::number(real)
            .ok_or_else(|| fault(Status::RuntimeError, "a number in the result is infinite"))?,
        ValueRef::Text(text) => String::from_utf8_lossy(text).as_ref().into(),
        ValueRef::Blob(bytes) => STANDARD.encode(bytes).into(),
    })
}

fn is_record(ty: &Type) -> bool {
    matches!(ty, Type::Dict | Type::Map(_) | Type::Record { .. } | Type::Union(_))
}

/// SQLite has no bools, and keeps lists and records as JSON text.
fn as_type(value: Value, ty: &Type) -> Value {
    match (&value, ty.present()) {
        (Value::Int(flag @ (0 | 1)), Type::Bool) => (*flag == 1).into(),
        (Value::Str(json), ty) if is_record(ty) || matches!(ty, Type::List(_)) => {
            Value::from_json(json).unwrap_or(value)
        }
        _ => value,
    }
}

impl Table {
    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    /// A list is the rows, and any other type is the one row.
    pub(super) fn shaped(mut self, ty: &Type) -> Result<Value, Fault> {
        let mut rows = std::mem::take(&mut self.rows);
        let item = match ty.present() {
            Type::List(item) => item,
            Type::Any => ty,
            _ if rows.len() == 1 => return self.row(rows.remove(0), ty),
            _ if rows.is_empty() && ty.is_optional() => return Ok(Value::Null),
            _ => {
                let why = format!("the query must give one row, and gives {}", rows.len());
                return Err(fault(Status::TypeError, why));
            }
        };
        let rows = rows.into_iter().map(|cells| self.row(cells, item));
        rows.collect::<Result<Vec<_>, _>>().map(Value::list)
    }

    /// The case of a union that the row's tag names.
    fn case<'t>(&self, cells: &[Value], ty: &'t Type) -> Option<&'t Type> {
        let Type::Union(union) = ty else { return None };
        let tag = cells.get(self.columns.iter().position(|it| *it == union.tag)?)?.as_str()?;
        union.cases.iter().find(|case| case.name == tag).map(|case| &case.ty)
    }

    /// A record is the row, and any other type is its one column.
    fn row(&self, mut cells: Vec<Value>, ty: &Type) -> Result<Value, Fault> {
        let (ty, width) = (ty.present(), cells.len());
        if *ty != Type::Any && !is_record(ty) {
            let why = || format!("the query must give one column, and gives {width}");
            let only = cells.pop().filter(|_| width == 1);
            return only
                .map(|only| as_type(only, ty))
                .ok_or_else(|| fault(Status::TypeError, why()));
        }
        let ty = self.case(&cells, ty).unwrap_or(ty);
        let record = Value::record(self.columns.iter().zip(cells).map(|(column, value)| {
            let plain = |name: &str| name.to_lowercase().replace('-', "_");
            let alike = || ty.fields().iter().find(|field| plain(&field.name) == plain(column));
            match ty.field(column).or_else(alike) {
                Some(field) => (field.name.clone(), as_type(value, &field.ty)),
                None if let Type::Map(item) = ty => (column.clone(), as_type(value, item)),
                None => (column.clone(), value),
            }
        }));
        if record.as_record().is_some_and(|fields| fields.len() < width) {
            return Err(fault(Status::TypeError, "two columns have one name; rename one with AS"));
        }
        Ok(record)
    }
}
