//! A batch's output: appended to as rows finish, and put in the input's order at the end.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};

use alc_agent::{Code, Error, Status, Trace, Usd, Value};
use alc_ir::sha256_hex;
use alc_runtime::ports::{Clock, SystemClock};
use serde::{Deserialize, Serialize};

use super::rows::Row;
use crate::console::{io_error, usage};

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
    file: File,
}

/// Two copies of a batch would each spend its whole budget. On Windows a lock keeps readers out too.
fn claim(file: &File) -> bool {
    cfg!(windows) || !matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}

impl Results {
    /// However the path is spelled, it names the same batch.
    pub(super) fn locate(path: &Path) -> Result<Results, Error> {
        let file = File::options().create(true).append(true).open(path);
        let file = file.map_err(io_error("write", path))?;
        let path = path.canonicalize().map_err(io_error("write", path))?;
        if !path.is_file() {
            return Err(usage(
                "`--out` must be a regular file, as a batch reads it to see what is left",
            ));
        }
        if !claim(&file) {
            let message = format!("another batch is writing {}", path.display());
            return Err(Error::new(Code::RunBusy, message));
        }
        Ok(Results { path, lines: HashMap::new(), file })
    }

    /// How the ids of the runs that it holds begin: `batch-`, a hash of the program, and a hash of
    /// the path at which the output began.
    pub(super) fn earlier_prefix(&self) -> Option<String> {
        let first = BufReader::new(File::open(&self.path).ok()?).lines().next()?.ok()?;
        let line: Line = serde_json::from_str(first.trim_start_matches('\u{feff}')).ok()?;
        Some(line.run_id.split_inclusive('-').take(3).collect())
    }

    /// The last part of that, for an output that begins now.
    pub(super) fn place(&self) -> String {
        sha256_hex(self.path.as_os_str().as_encoded_bytes())[..8].to_owned()
    }

    /// Keeps the finished rows that an earlier start of this batch wrote.
    pub(super) fn take_over(&mut self, prefix: &str, rows: &[Row]) -> Result<(), Error> {
        let bytes = match std::fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            other => other.map_err(io_error("read", &self.path))?,
        };
        let numbers: HashMap<&str, usize> =
            rows.iter().map(|row| (row.run_id.as_str(), row.line)).collect();
        for text in String::from_utf8_lossy(&bytes)
            .trim_start_matches('\u{feff}')
            .split_inclusive('\n')
            .filter(|text| !text.trim().is_empty())
        {
            let start = format!("{{\"version\":{VERSION},");
            let was_cut =
                !text.ends_with('\n') && (text.starts_with(&start) || start.starts_with(text));
            match serde_json::from_str::<Line>(text) {
                Ok(line) if line.version == VERSION && line.run_id.starts_with(prefix) => {
                    if let Some(number) =
                        numbers.get(line.run_id.as_str()).filter(|_| line.status.is_finished())
                    {
                        self.lines.insert(line.run_id.clone(), Line { line: *number, ..line });
                    }
                }
                Err(_) if was_cut => {}
                _ if is_newer(text) => {
                    let message = format!("a newer alc wrote {}: upgrade alc", self.path.display());
                    return Err(Error::new(Code::NewerFormat, message));
                }
                _ => {
                    let path = self.path.display();
                    return Err(usage(format!(
                        "{path} holds something else than this program's batch, so it is left alone: choose another `--out`"
                    )));
                }
            }
        }
        self.rewrite()
    }

    pub(super) fn rewrite(&mut self) -> Result<(), Error> {
        let mut lines: Vec<&Line> = self.lines.values().collect();
        lines.sort_by_key(|line| line.line);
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

    pub(super) fn has(&self, run_id: &str) -> bool {
        self.lines.contains_key(run_id)
    }

    pub(super) fn len(&self) -> usize {
        self.lines.len()
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &Line> {
        self.lines.values()
    }
}
