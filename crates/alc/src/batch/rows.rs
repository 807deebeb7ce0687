//! The rows of a batch's input.

use std::collections::HashMap;

use alc_agent::{Code, Error, Value};
use alc_ir::{Type, sha256_hex};

use crate::running::from_text;

pub(super) struct Row {
    /// From 1.
    pub(super) line: usize,
    /// It depends on what the row says, so moving rows or adding some repeats no run.
    pub(super) run_id: String,
    pub(super) input: Result<Value, Error>,
}

pub(super) fn read(text: &str, prefix: &str, wanted: &Type) -> Vec<Row> {
    let mut copies = HashMap::<String, usize>::new();
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
    let rows = lines.filter(|(text, _)| !text.is_empty()).map(|(text, line)| {
        let input = Value::from_json(text).map_err(|error| {
            Error::new(Code::InvalidInput, format!("line {line} is not JSON: {error}"))
        });
        let hash =
            sha256_hex(input.as_ref().map_or(text.to_owned(), Value::to_json))[..16].to_owned();
        let copy = copies.entry(hash.clone()).and_modify(|copy| *copy += 1).or_default();
        let input =
            input.map(|value| value.as_str().map_or(value.clone(), |text| from_text(text, wanted)));
        Row { line, run_id: format!("{prefix}{hash}-{copy}"), input }
    });
    rows.collect()
}
