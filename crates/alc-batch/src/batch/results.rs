//! A batch's output: appended to as rows finish, and put in the input's order at the end.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};

use alc_engine::{Code, Error, Status, Trace, Usd, Value};
use alc_ir::sha256_hex;
use alc_ports::{Clock, SystemClock};
use serde::{Deserialize, Serialize};

use super::Row;
use crate::io_error;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Line {
    version: u32,
    line: usize,
    run_id: String,
    pub(super) status: Status,
    input: Value,
    final_answer: Value,
    unverified: bool,
    error: Option<Error>,
    pub(super) usage: Used,
    /// Milliseconds since 1970.
    #[serde(rename = "finished_at_ms")]
    pub(super) finished_at: Option<u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Used {
    model_calls: u64,
    input_tokens: u64,
    output_tokens: u64,
    pub(super) usd: Option<f64>,
}

impl Line {
    pub(super) fn refused(row: &Row, error: &Error) -> Line {
        Line {
            version: VERSION,
            line: row.line,
            run_id: row.run_id.clone(),
            status: Status::Failed,
            input: row.input.clone().unwrap_or_default(),
            final_answer: Value::Null,
            unverified: false,
            error: Some(error.clone()),
            usage: Used { usd: Some(0.0), ..Used::default() },
            finished_at: Some(0),
        }
    }

    /// Whether the row was turned down before any run began.
    fn is_a_refusal(&self) -> bool {
        self.finished_at == Some(0)
    }

    /// Its run is no longer in the store.
    pub(super) fn lose_run(&mut self, error: Error) {
        (self.status, self.error, self.finished_at) =
            (Status::Failed, Some(error), Some(SystemClock.now()));
    }

    /// A record that the row has begun, for one that the next start takes further.
    pub(super) fn open(row: &Row, trace: &Trace) -> Line {
        let status = if trace.status.is_finished() { Status::Pending } else { trace.status };
        Line { status, finished_at: None, ..Line::of(row, trace) }
    }

    pub(super) fn of(row: &Row, trace: &Trace) -> Line {
        let usage = trace.usage;
        Line {
            version: VERSION,
            line: row.line,
            run_id: row.run_id.clone(),
            status: trace.status,
            input: row.input.clone().unwrap_or_default(),
            final_answer: trace.final_answer.clone(),
            unverified: trace.unverified,
            error: trace.error.clone(),
            usage: Used {
                model_calls: usage.model_calls,
                input_tokens: usage.input_tokens,
                output_tokens: usage.output_tokens,
                usd: usage.usd,
            },
            finished_at: trace.status.is_finished().then(|| SystemClock.now()),
        }
    }

    /// Dollars and tokens.
    pub(super) fn spent(&self) -> (Usd, u64) {
        (
            self.usage.usd.and_then(Usd::from_dollars).unwrap_or_default(),
            self.usage.input_tokens.saturating_add(self.usage.output_tokens),
        )
    }

    fn text(&self) -> String {
        serde_json::to_string(self).unwrap_or_default() + "\n"
    }
}

fn is_newer(text: &str) -> bool {
    let line = Value::from_json(text).unwrap_or_default();
    line.get("run_id").is_some()
        && line.get("version").and_then(Value::as_int) > Some(VERSION.into())
}

pub(super) struct Results {
    path: PathBuf,
    lines: HashMap<String, Line>,
    /// Where each run's line goes: those of earlier inputs first, then this input's.
    order: HashMap<String, (bool, usize)>,
    file: File,
    is_new: bool,
}

/// Two copies of a batch would each spend its whole budget. On Windows a lock keeps readers out too.
fn claim(file: &File) -> bool {
    cfg!(windows) || !matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}

impl Results {
    /// However the path is spelled, it names the same batch.
    pub(super) fn locate(path: &Path) -> Result<Results, Error> {
        let is_new = !path.exists();
        let file = File::options().create(true).append(true).open(path);
        let file = file.map_err(io_error("write", path))?;
        let path = path.canonicalize().map_err(io_error("write", path))?;
        if !path.is_file() {
            let message =
                "the output must be a regular file, as a batch reads it to see what is left";
            return Err(Error::new(Code::Usage, message));
        }
        if !claim(&file) {
            let message = format!("another batch is writing {}", path.display());
            return Err(Error::new(Code::RunBusy, message));
        }
        Ok(Results { path, lines: HashMap::new(), order: HashMap::new(), file, is_new })
    }

    /// How the ids of the runs that it holds begin: `batch-`, a hash of the program, and a name
    /// for the output.
    pub(super) fn earlier_prefix(&self) -> Option<String> {
        let first = BufReader::new(File::open(&self.path).ok()?).split(b'\n').next()?.ok()?;
        let line: Line = alc_ir::from_stored_json(&alc_ir::decode_text_lossy(&first)).ok()?;
        Some(line.run_id.split_inclusive('-').take(3).collect())
    }

    pub(super) fn hash_of_path(&self) -> String {
        sha256_hex(self.path.as_os_str().as_encoded_bytes())
    }

    pub(super) fn is_new(&self) -> bool {
        self.is_new
    }

    /// Keeps the line of every run that an earlier start of this batch began.
    pub(super) fn take_over(&mut self, prefix: &str, rows: &[Row]) -> Result<(), Error> {
        let bytes = match std::fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            other => other.map_err(io_error("read", &self.path))?,
        };
        let numbers: HashMap<&str, usize> =
            rows.iter().map(|row| (row.run_id.as_str(), row.line)).collect();
        self.order = (0..).zip(rows).map(|(at, row)| (row.run_id.clone(), (true, at))).collect();
        for text in alc_ir::decode_text_lossy(&bytes)
            .split_inclusive('\n')
            .filter(|text| !text.trim().is_empty())
        {
            let start = format!("{{\"version\":{VERSION},");
            let was_cut =
                !text.ends_with('\n') && (text.starts_with(&start) || start.starts_with(text));
            match alc_ir::from_stored_json::<Line>(text) {
                Ok(line) if line.version == VERSION && line.run_id.starts_with(prefix) => {
                    if !line.is_a_refusal() {
                        let number =
                            numbers.get(line.run_id.as_str()).copied().unwrap_or(line.line);
                        self.order.entry(line.run_id.clone()).or_insert((false, self.lines.len()));
                        self.lines.insert(line.run_id.clone(), Line { line: number, ..line });
                    }
                }
                Err(_) if was_cut => {}
                _ if is_newer(text) => {
                    let message = format!("a newer alc wrote {}: upgrade alc", self.path.display());
                    return Err(Error::new(Code::NewerFormat, message));
                }
                _ => {
                    let path = self.path.display();
                    let message = format!(
                        "{path} holds something else than this program's batch, so it is left alone: choose another output"
                    );
                    return Err(Error::new(Code::Usage, message));
                }
            }
        }
        self.rewrite()
    }

    pub(super) fn rewrite(&mut self) -> Result<(), Error> {
        let mut lines: Vec<&Line> = self.lines.values().collect();
        lines.sort_by_cached_key(|line| self.order.get(&line.run_id));
        let write = || {
            let mut fresh =
                tempfile::NamedTempFile::new_in(self.path.parent().unwrap_or(Path::new(".")))?;
            fresh.write_all(lines.iter().map(|line| line.text()).collect::<String>().as_bytes())?;
            fresh.as_file().set_permissions(self.path.metadata()?.permissions())?;
            fresh.as_file().sync_all()?;
            claim(fresh.as_file());
            Ok(fresh.persist(&self.path)?)
        };
        self.file = write().map_err(io_error("write", &self.path))?;
        Ok(())
    }

    pub(super) fn add(&mut self, line: Line) -> Result<(), Error> {
        self.file.write_all(line.text().as_bytes()).map_err(io_error("write", &self.path))?;
        self.lines.insert(line.run_id.clone(), line);
        Ok(())
    }

    pub(super) fn get(&self, run_id: &str) -> Option<&Line> {
        self.lines.get(run_id)
    }

    pub(super) fn lines_mut(&mut self) -> impl Iterator<Item = (&String, &mut Line)> {
        self.lines.iter_mut()
    }
}
