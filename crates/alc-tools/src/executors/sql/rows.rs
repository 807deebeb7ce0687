//! A statement's rows, as a value of the type that the program wants.

use alc_ir::{Status, Type, Value};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::executors::{Fault, fault};

/// A result past a cap is a fault, since a part of the rows would pass for all of them.
pub(super) struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<Value>>,
    bytes: usize,
    max_rows: usize,
    max_bytes: usize,
}

pub(super) fn over(cap: usize, unit: &str) -> Fault {
    fault(Status::PolicyViolation, format!("the query gives over {cap} {unit}"))
}

pub(super) fn blob(bytes: &[u8]) -> Value {
    STANDARD.encode(bytes).into()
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
    pub(super) fn new(columns: Vec<String>, max_rows: usize, max_bytes: usize) -> Table {
        Table { columns, rows: Vec::new(), bytes: 0, max_rows, max_bytes }
    }

    /// Adds a row of nulls, and gives its index.
    pub(super) fn add_row(&mut self) -> Result<usize, Fault> {
        if self.rows.len() == self.max_rows {
            return Err(over(self.max_rows, "rows"));
        }
        self.count(self.columns.iter().map(String::len).sum::<usize>().max(1))?;
        self.rows.push(vec![Value::Null; self.columns.len()]);
        Ok(self.rows.len() - 1)
    }

    pub(super) fn set(&mut self, row: usize, column: usize, value: Value) -> Result<(), Fault> {
        self.count(value.bytes())?;
        self.rows[row][column] = value;
        Ok(())
    }

    fn count(&mut self, bytes: usize) -> Result<(), Fault> {
        self.bytes += bytes;
        if self.bytes > self.max_bytes { Err(over(self.max_bytes, "bytes")) } else { Ok(()) }
    }

    pub(super) fn has_columns(&self) -> bool {
        !self.columns.is_empty()
    }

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
