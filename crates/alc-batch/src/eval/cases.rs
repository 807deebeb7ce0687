//! The cases of a data set. Every bad row is named, and with any, no case runs.

use std::collections::BTreeMap;
use std::path::Path;

use alc_engine::Error;
use alc_ir::{Type, Value};

use crate::rows::{self, Attachments, Keys, refusal, with_names};

const MOST_PROBLEMS: usize = 20;

pub(super) struct Case {
    pub(super) line: usize,
    pub(super) key: String,
    /// Its files are still names.
    pub(super) value: Value,
}

fn conform(row: &Value, columns: &Type) -> Result<Value, String> {
    row.as_record().ok_or("it is not a JSON object")?;
    let typed = columns.conform(row).map_err(|mismatch| mismatch.to_string())?;
    let fields = [row, &typed].into_iter().flat_map(Value::fields);
    let fields: BTreeMap<_, _> = fields.map(|(name, value)| (name, value.clone())).collect();
    Ok(Value::record(fields))
}

pub(super) fn read(
    path: &Path,
    columns: &Type,
    attachments: &Attachments,
) -> Result<Vec<Case>, Error> {
    let (named, mut keys) = (with_names(columns), Keys::default());
    let mut case = |line, row: Value| {
        let value = conform(&row, &named)?;
        let files = attachments.fingerprint(&value).map_err(|error| error.message)?;
        Ok(Case { line, key: keys.next(&(value.to_json() + &files)), value })
    };
    let (mut cases, mut problems) = (Vec::new(), Vec::new());
    for (line, row) in rows::read(path, columns)? {
        match row.and_then(|row| case(line, row)) {
            Ok(case) => cases.push(case),
            Err(problem) => problems.push(format!("\n  line {line}: {problem}")),
        }
    }
    let shown = problems[..problems.len().min(MOST_PROBLEMS)].concat();
    match problems.len() {
        0 if cases.is_empty() => Err(refusal(path, "has no cases")),
        0 => Ok(cases),
        1 => Err(refusal(path, &format!("has a bad row:{shown}"))),
        all => Err(refusal(path, &format!("has {all} bad rows:{shown}"))),
    }
}
