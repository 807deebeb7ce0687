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

pub(super) fn read(bytes: &[u8], prefix: &str, wanted: &Type) -> Vec<Row> {
    let mut copies = HashMap::<String, usize>::new();
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let lines = bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).zip(1..);
    let rows = lines.filter(|(bytes, _)| !bytes.is_empty()).map(|(bytes, line)| {
        let invalid = |problem| Error::new(Code::InvalidInput, format!("line {line} is {problem}"));
        let input =
            str::from_utf8(bytes).map_err(|_| invalid("not UTF-8".to_owned())).and_then(|text| {
                Value::from_json(text).map_err(|error| invalid(format!("not JSON: {error}")))
            });
        let hash =
            input.as_ref().map_or_else(|_| sha256_hex(bytes), |value| sha256_hex(value.to_json()));
        let hash = hash[..16].to_owned();
        let copy = copies.entry(hash.clone()).and_modify(|copy| *copy += 1).or_default();
        let input =
            input.map(|value| value.as_str().map_or(value.clone(), |text| from_text(text, wanted)));
        Row { line, run_id: format!("{prefix}{hash}-{copy}"), input }
    });
    rows.collect()
}
