//! Values going to the server and coming back. The server does the converting, so every type that
//! it has works, and a number keeps its digits.

use std::error::Error;

use alc_ir::Value;
use bytes::BytesMut;
use futures_util::TryStreamExt;
use tokio_postgres::types::{Format, FromSql, IsNull, Kind, ToSql, Type, to_sql_checked};
use tokio_postgres::{Client, Statement};

use super::session::Stop;
use super::unreadable;
use crate::executors::sql::rows::{Table, blob, over};

const CELLS_AT_ONCE: usize = 1000;

type Encoded<T> = Result<T, Box<dyn Error + Sync + Send>>;

/// A parameter as text, which the server reads as the type that its place has.
#[derive(Debug)]
pub(super) struct Text(pub Value);

fn array(value: &Value) -> String {
    match value {
        Value::Null => "NULL".to_owned(),
        Value::List(_) => format!("{{{}}}", Vec::from_iter(value.items().map(array)).join(",")),
        _ => format!("\"{}\"", value.to_text().replace('\\', "\\\\").replace('"', "\\\"")),
    }
}

impl ToSql for Text {
    fn to_sql(&self, ty: &Type, out: &mut BytesMut) -> Encoded<IsNull> {
        let text = match (&self.0, ty.kind()) {
            (Value::Null, _) => return Ok(IsNull::Yes),
            (list @ Value::List(_), Kind::Array(_)) => array(list),
            (other, _) => other.to_text(),
        };
        out.extend_from_slice(text.as_bytes());
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

/// A cell of any type, as the server sent it.
#[derive(Debug)]
struct Binary(Vec<u8>);

impl FromSql<'_> for Binary {
    fn from_sql(_: &Type, bytes: &[u8]) -> Encoded<Binary> {
        Ok(Binary(bytes.to_vec()))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl ToSql for Binary {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Encoded<IsNull> {
        out.extend_from_slice(&self.0);
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

/// `None` for a type that the server must convert.
fn plain(ty: &Type, bytes: &[u8]) -> Encoded<Option<Value>> {
    Ok(Some(match *ty {
        Type::VOID => Value::Null,
        Type::BOOL => bool::from_sql(ty, bytes)?.into(),
        Type::INT2 => Value::Int(i16::from_sql(ty, bytes)?.into()),
        Type::INT4 => Value::Int(i32::from_sql(ty, bytes)?.into()),
        Type::INT8 => Value::Int(i64::from_sql(ty, bytes)?),
        Type::BYTEA => blob(bytes),
        Type::TEXT | Type::VARCHAR | Type::BPCHAR | Type::NAME => {
            <&str>::from_sql(ty, bytes)?.into()
        }
        Type::RECORD | Type::RECORD_ARRAY => return Err("put a nested row in `to_json(…)`".into()),
        _ => return Ok(None),
    }))
}

/// The rows, and how many the statement changed.
pub(super) async fn read(
    client: &Client,
    statement: &Statement,
    parameters: &[Text],
    max_rows: usize,
    max_bytes: usize,
) -> Result<(Table, u64), Stop> {
    let columns = statement.columns();
    let names = columns.iter().map(|it| it.name().to_owned());
    let mut table = Table::new(names.collect(), max_rows, max_bytes);
    let mut rows = std::pin::pin!(client.query_raw(statement, parameters).await?);
    let mut waiting = Vec::new();
    while let Some(row) = rows.try_next().await? {
        let index = table.add_row()?;
        for (column, ty) in columns.iter().map(|it| it.type_()).enumerate() {
            let Some(cell) = row.try_get::<_, Option<Binary>>(column)? else { continue };
            match plain(ty, &cell.0).map_err(unreadable)? {
                Some(value) => table.set(index, column, value)?,
                // Each will count for some bytes, and has its column's name.
                None if waiting.len() > max_bytes / 8 => {
                    return Err(over(max_bytes, "bytes").into());
                }
                None => waiting.push((index, column, cell)),
            }
        }
    }
    for cells in waiting.chunks(CELLS_AT_ONCE) {
        let each = Vec::from_iter((1..=cells.len()).map(|n| format!("pg_catalog.to_json(${n})")));
        let convert = format!("SELECT pg_catalog.to_json(ARRAY[{}])::text", each.join(","));
        let typed = cells.iter().map(|it| (&it.2 as _, columns[it.1].type_().clone()));
        let converted = client.query_typed(&convert, &Vec::from_iter(typed)).await?;
        let json = converted.first().ok_or_else(|| unreadable("no answer"))?.try_get(0)?;
        let values = Value::from_json(json).map_err(unreadable)?;
        for ((row, column, _), value) in cells.iter().zip(values.items()) {
            table.set(*row, *column, value.clone())?;
        }
    }
    Ok((table, rows.rows_affected().unwrap_or_default()))
}
