//! Reads rows from a table, a JSON array, or lines of JSON.

mod attachments;
mod cells;
mod dates;
mod table;

use std::collections::HashMap;
use std::path::Path;

use alc_engine::{Code, Error};
use alc_ir::{Type, Value, sha256_hex};
pub(crate) use attachments::{Attachments, with_names};
use serde_json::value::RawValue;

use crate::io_error;

const LARGEST: u64 = 4 << 30;
const NOT_UTF_8: &str = "is not UTF-8: save it as UTF-8, which a spreadsheet calls \"CSV UTF-8\"";

/// Its first line, from 1, and its value or what is wrong with it.
pub(crate) type Row = (usize, Result<Value, String>);

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

pub(crate) fn is_table(path: &Path) -> bool {
    has_extension(path, "csv") || has_extension(path, "tsv")
}

/// Whether a whole row is a value of this type.
pub(crate) fn has_columns(ty: &Type) -> bool {
    matches!(ty.bare(), Type::Record { .. } | Type::Dict | Type::Map(_) | Type::Union(_))
}

pub(crate) fn refusal(path: &Path, problem: &str) -> Error {
    Error::new(Code::InvalidInput, format!("{} {problem}", path.display()))
}

/// Less the fence of a block that was copied from Markdown. Its lines keep their numbers.
fn unfenced(text: &str) -> &str {
    let inner = || text.strip_prefix("```")?.trim_end().strip_suffix("```");
    inner().and_then(|inner| inner.get(inner.find('\n')?..)).unwrap_or(text)
}

/// A table's cells get the types of the fields of `wanted`.
pub(crate) fn read(path: &Path, wanted: &Type) -> Result<Vec<Row>, Error> {
    if path.metadata().map_err(io_error("read", path))?.len() > LARGEST {
        return Err(refusal(path, "is larger than 4 GiB: split it"));
    }
    let bytes = std::fs::read(path).map_err(io_error("read", path))?;
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    if text.contains('\0') {
        return Err(refusal(path, &format!("holds a NUL, so it {NOT_UTF_8}")));
    }
    if is_damaged && is_table(path) {
        return Err(refusal(path, NOT_UTF_8));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let text = unfenced(&text);
    if is_table(path) {
        return table::rows(text, wanted, has_extension(path, "tsv"))
            .map_err(|why| refusal(path, &why));
    }
    let value = |json: &str| match is_damaged && json.contains(char::REPLACEMENT_CHARACTER) {
        true => Err(format!("it {NOT_UTF_8}")),
        false => Value::from_json(json).map_err(|error| format!("it is not JSON: {error}")),
    };
    // One line of JSON may be one row that is a list.
    let is_one_row = || {
        !has_extension(path, "json")
            && !text.trim().contains('\n')
            && value(text).is_ok_and(|list| wanted.conform(&list).is_ok())
    };
    match serde_json::from_str::<Vec<&RawValue>>(text) {
        Ok(items) if !is_one_row() => {
            let (mut line, mut seen) = (1, 0);
            let row = |item: &RawValue| {
                let start = item.get().as_ptr().addr() - text.as_ptr().addr();
                line += text[std::mem::replace(&mut seen, start)..start].matches('\n').count();
                (line, value(item.get()))
            };
            return Ok(items.into_iter().map(row).collect());
        }
        // Some lines of an array that is cut short would pass for rows.
        Err(error) if text.lines().any(|line| matches!(line, "[" | "]")) => {
            return Err(refusal(path, &format!("is not JSON: {error}")));
        }
        _ => {}
    }
    let lines = (1..).zip(text.lines().map(str::trim)).filter(|line| !line.1.is_empty());
    Ok(lines.map(|(line, text)| (line, value(text))).collect())
}

/// Names rows by what they say, so that moving some or adding others repeats no run.
#[derive(Default)]
pub(crate) struct Keys(HashMap<String, usize>);

impl Keys {
    pub(crate) fn next(&mut self, content: &str) -> String {
        let hash = &sha256_hex(content)[..16];
        let copy = self.0.entry(hash.to_owned()).and_modify(|copy| *copy += 1).or_default();
        format!("{hash}-{copy}")
    }
}
