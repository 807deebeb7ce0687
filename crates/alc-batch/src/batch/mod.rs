//! One run for each row, and one line of output for each run.

mod prefix;
mod results;

use std::path::Path;
use std::sync::Arc;

use alc_engine::{Code, Engine, Error, Status, Value};
use alc_engine::{Prepared, from_text};
use alc_ir::{Field, Program, Type};
use results::{Line, Results};

use crate::rows::{self, Attachments, Keys};
use crate::scheduler::{Scheduler, Step, run_is_gone};
use crate::{Left, Pace};

/// The column of an input that has no fields.
const INPUT: &str = "input";

#[derive(Clone, Copy, Debug)]
pub struct Files<'a> {
    pub inputs: &'a Path,
    pub out: &'a Path,
    /// The deps as they were typed, by which version 1 named an output's runs.
    pub deps_text: &'a str,
}

impl<'a> Files<'a> {
    pub fn new(
        inputs: &'a (impl AsRef<Path> + ?Sized),
        out: &'a (impl AsRef<Path> + ?Sized),
    ) -> Self {
        Files { inputs: inputs.as_ref(), out: out.as_ref(), deps_text: "" }
    }
}

/// Where the input's rows stand.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tally {
    pub succeeded: usize,
    pub failed: usize,
    pub paused: usize,
    pub open: usize,
    /// `None` where a price is unknown.
    pub usd: Option<f64>,
    pub left: Left,
}

struct Row {
    line: usize,
    run_id: String,
    input: Result<Value, Error>,
}

pub struct Batch {
    scheduler: Scheduler,
    prepared: Prepared,
    attachments: Attachments,
    rows: Vec<Row>,
    results: Results,
}

/// A table's row is the input if that has fields, and else its column `input` is.
fn inputs(path: &Path, wanted: &Type) -> Result<Vec<rows::Row>, Error> {
    let ty = match wanted.bare() {
        _ if !rows::is_table(path) || rows::has_columns(wanted) => return rows::read(path, wanted),
        Type::Any => Type::optional(Type::String),
        _ => wanted.clone(),
    };
    let rows = rows::read(path, &Type::record([Field::new(INPUT, ty, "")]))?;
    let input = |row: Value| row.get(INPUT).cloned().unwrap_or(row);
    Ok(rows.into_iter().map(|(line, row)| (line, row.map(input))).collect())
}

impl Batch {
    /// Reads the rows, and takes over what earlier starts have done. Nothing runs yet.
    pub async fn open(
        engine: impl Into<Engine>,
        program: Program,
        entry: Option<&str>,
        files: Files<'_>,
        pace: Pace,
    ) -> Result<Batch, Error> {
        let engine = engine.into().adjusted(|it| it.protect(files.inputs).protect(files.out));
        let mut scheduler = Scheduler::new(engine, pace);
        let engine = scheduler.engine.clone();
        let prepared = engine.prepare(program, entry)?;
        engine.check(&prepared, pace.budget.is_some())?;
        let wanted = &prepared.entry.input;
        let inputs = inputs(files.inputs, wanted)?;

        engine.open_store().await?;
        let mut results = Results::locate(files.out)?;
        let runs = engine.runs(None).await?;
        let prefix = prefix::prefix(&engine, &prepared, files.deps_text, &results, &runs).await?;
        let (attachments, mut keys) = (Attachments::beside(files.inputs, wanted), Keys::default());
        let row = |(line, value): rows::Row| {
            let read = value.and_then(|value| {
                let input = value.as_str().map_or(value.clone(), |text| from_text(text, wanted));
                let files = attachments.fingerprint(&input).map_err(|error| error.message)?;
                Ok((value.to_json() + &files, input))
            });
            let key = keys.next(read.as_ref().map_or_else(|problem| problem, |read| &read.0));
            let invalid =
                |problem| Error::new(Code::InvalidInput, format!("line {line}: {problem}"));
            Row {
                line,
                run_id: format!("{prefix}{key}"),
                input: read.map(|read| read.1).map_err(invalid),
            }
        };
        let rows = Vec::from_iter(inputs.into_iter().map(row));
        results.take_over(&prefix, &rows)?;

        let is_finished = |id: &str| results.get(id).is_some_and(|line| line.status.is_finished());
        scheduler.adopt(runs, &prefix, is_finished).await?;
        for (id, line) in results.lines_mut() {
            if !line.status.is_finished() && scheduler.status(id).is_none() {
                line.lose_run(run_is_gone());
            }
            if line.status.is_finished() {
                scheduler.limits.count_earlier(line.spent(), line.finished_at);
            }
        }
        Ok(Batch { scheduler, prepared, attachments, rows, results })
    }

    /// [`Engine::interrupt`] stops the batch.
    pub fn engine(&self) -> Arc<Engine> {
        self.scheduler.engine.clone()
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// `progress` hears how many rows have been dealt with.
    pub async fn run(self, mut progress: impl FnMut(usize)) -> Result<Tally, Error> {
        let Batch { scheduler, prepared, attachments, rows, mut results } = self;
        let is_due = |row: &&Row| match (results.get(&row.run_id), scheduler.status(&row.run_id)) {
            (Some(line), _) if line.status == Status::Success => false,
            // `alc retry` may have taken it further.
            (Some(line), Some(Status::Failed)) if line.status == Status::Failed => {
                scheduler.pace.retry_failed
            }
            (Some(_), now) => now.is_some(),
            (None, _) => true,
        };
        let due = Vec::from_iter(rows.iter().filter(is_due));
        let mut done = rows.len() - due.len();
        let work = async |row: &Row| {
            let input = || attachments.attach(row.input.as_ref().map_err(Error::clone)?);
            Ok(match scheduler.step(&prepared, &row.run_id, input).await {
                Ok(Step::Finished(trace)) => Some(Line::of(row, &trace)),
                // A row that did nothing leaves the output free for a mended program.
                Ok(Step::Open(trace)) => trace
                    .filter(|trace| {
                        trace.status == Status::HumanRequired || trace.usage.tool_calls > 0
                    })
                    .map(|trace| Line::open(row, &trace)),
                Err(error) if error.code == Code::InvalidInput => Some(Line::refused(row, &error)),
                Err(error) => return Err(error),
            })
        };
        let add = |line: Option<Line>| {
            line.map_or(Ok(()), |line| {
                done += 1;
                progress(done);
                results.add(line)
            })
        };
        scheduler.run_all(due, |row| &row.run_id, &work, add).await?;
        results.rewrite()?;

        let lines = || rows.iter().filter_map(|row| results.get(&row.run_id));
        let with = |status| lines().filter(|line| line.status == status).count();
        let [succeeded, failed, paused] =
            [Status::Success, Status::Failed, Status::HumanRequired].map(with);
        let (open, usd) =
            (rows.len() - succeeded - failed - paused, lines().map(|line| line.usage.usd).sum());
        Ok(Tally { succeeded, failed, paused, open, usd, left: scheduler.left() })
    }
}
