//! `alc batch`: one run for each row.
//!
//! A row's run id is made from the program, the output's path and the row, so the same command
//! finds the same runs. The store is the truth; the output file only saves looking each one up.

mod limits;
mod results;
mod rows;

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::sync::Arc;

use alc_agent::internal::Prepared;
use alc_agent::{Amount, Code, Engine, Error, Outcome, RunSummary, Status, Usd, Value};
use alc_ir::sha256_hex;
use futures_util::StreamExt;
use indicatif::{ProgressBar, ProgressStyle};
pub(crate) use limits::Limits;
use results::{Line, Results};
use rows::Row;

use crate::console::{Ended, Exit, count, dollars, interruptible, io_error, note, usage};
use crate::running::ProgramFlags;

#[derive(clap::Args, Debug)]
pub(crate) struct Args {
    #[command(flatten)]
    program: ProgramFlags,
    /// One JSON value a line, each the input of a run
    #[arg(long, value_name = "FILE")]
    inputs: PathBuf,
    /// One JSON object a line, each the result of a row
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// How many runs at a time
    #[arg(long, value_name = "N", default_value = "8")]
    concurrency: NonZeroU32,
    /// The most model requests in a minute
    #[arg(long, value_name = "N")]
    rpm: Option<NonZeroU32>,
    /// The most tokens in a minute
    #[arg(long, value_name = "N")]
    tpm: Option<NonZeroU64>,
    /// The most that all the rows together may spend, over every start of this batch
    #[arg(long, value_name = "N")]
    budget_usd: Option<f64>,
}

struct Batch<'a> {
    engine: &'a Engine,
    prepared: &'a Prepared,
    limits: &'a Limits,
    /// The runs of this batch that the store had at the start.
    begun: &'a HashMap<String, Status>,
    busy: Cell<usize>,
}

impl Batch<'_> {
    /// `None` for a row that is left for the next start.
    async fn run(&self, row: &Row) -> Result<Option<Line>, Error> {
        let run = match &row.input {
            Err(error) => return Ok(Some(Line::refused(row, error))),
            Ok(_) if self.begun.contains_key(&row.run_id) => {
                self.engine.resume::<Value>(&row.run_id).await
            }
            Ok(_) if self.limits.is_closed() => return Ok(None),
            Ok(input) => {
                self.engine.start(self.prepared, input.clone(), Some(row.run_id.clone())).await
            }
        };
        match run {
            Ok(run) if matches!(run.outcome, Outcome::Interrupted) => {
                self.limits.close();
                Ok(None)
            }
            Ok(run) => Ok(Some(Line::of(row, &run.trace))),
            Err(error) if error.code == Code::InvalidInput => Ok(Some(Line::refused(row, &error))),
            // Someone is answering it, or a killed batch's lease has yet to run out.
            Err(error) if error.code == Code::RunBusy => {
                self.busy.set(self.busy.get() + 1);
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    async fn run_all(
        &self,
        rows: &[&Row],
        width: usize,
        results: &mut Results,
        bar: &ProgressBar,
    ) -> Result<(), Error> {
        let mut running =
            futures_util::stream::iter(rows).map(|row| self.run(row)).buffer_unordered(width);
        let mut first_error = None;
        while let Some(line) = running.next().await {
            if let Err(error) = line.and_then(|line| line.map_or(Ok(()), |line| results.add(line)))
            {
                // The runs in flight stop at a safe point, and no more begin.
                self.engine.interrupt();
                self.limits.close();
                first_error.get_or_insert(error);
            }
            bar.set_position(results.len() as u64);
            if bar.is_hidden() && results.len().is_multiple_of(1000) && !self.limits.is_closed() {
                note(format!("{} of {} rows", results.len(), bar.length().unwrap_or(0)));
            }
        }
        first_error.map_or(Ok(()), Err)
    }
}

/// How this batch's run ids begin: as those of its earlier starts did, if there were any.
async fn prefix(
    engine: &Engine,
    prepared: &Prepared,
    deps: &str,
    results: &Results,
    runs: &[RunSummary],
) -> Result<String, Error> {
    let of = |identity: &str| format!("batch-{}-", &identity[..8]);
    let (own, place) = (of(&engine.identity(prepared)), format!("{}-", results.place()));
    let stem = |run: &RunSummary| run.id.split_inclusive('-').take(3).collect::<String>();
    let earlier: BTreeSet<String> = match results.earlier_prefix() {
        Some(prefix) => [prefix].into(),
        // It may have been killed before any row ended.
        None => runs
            .iter()
            .map(stem)
            .filter(|it| it.starts_with("batch-") && it.ends_with(&place))
            .collect(),
    };
    for prefix in earlier {
        let is_own = prefix.starts_with(&own)
            || match runs.iter().find(|run| run.id.starts_with(&prefix)) {
                Some(run) => engine.is_run_of(&run.id, prepared).await?,
                None => {
                    let bundle = prepared.loaded.program().bundle_of_version_1();
                    prefix.starts_with(&of(&sha256_hex(format!(
                        "{bundle}\n{}\n{deps}",
                        prepared.entry.name
                    ))))
                }
            };
        if is_own {
            return Ok(prefix);
        }
    }
    Ok(own + &place)
}

pub(crate) async fn run(args: Args) -> Ended {
    let (program, options) = args.program.load()?;
    let budget = args
        .budget_usd
        .map(|usd| Usd::from_dollars(usd).ok_or_else(|| usage("a budget cannot be negative")))
        .transpose()?;
    let limits = Arc::new(Limits::new(budget, args.rpm, args.tpm));
    let engine =
        Engine::new(options.protect(&args.inputs).protect(&args.out)).with_throttle(limits.clone());
    let prepared = engine.prepare(program, args.program.entry.as_deref())?;
    engine.check(&prepared, budget.is_some())?;

    let mut results = Results::locate(&args.out)?;
    let runs = engine.runs().await?;
    let prefix = prefix(&engine, &prepared, args.program.deps_text(), &results, &runs).await?;
    let bytes = std::fs::read(&args.inputs).map_err(io_error("read", &args.inputs))?;
    let rows = rows::read(&bytes, &prefix, &prepared.entry.input);
    results.take_over(&prefix, &rows)?;

    let runs = runs.into_iter().filter(|run| run.id.starts_with(&prefix));
    let begun: HashMap<String, Status> = runs.map(|run| (run.id, run.status)).collect();
    results.lines().for_each(|line| limits.count_earlier(line.spent(), line.finished_at));
    for id in begun.keys().filter(|id| !results.has(id)) {
        let spent: Amount = engine.read(id).await?.1.spent();
        limits.count_earlier((spent.usd, spent.tokens()), None);
    }

    let left: Vec<&Row> = rows.iter().filter(|row| !results.has(&row.run_id)).collect();
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} rows, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar =
        ProgressBar::new(rows.len() as u64).with_style(style).with_position(results.len() as u64);
    let batch = Batch {
        engine: &engine,
        prepared: &prepared,
        limits: &limits,
        begun: &begun,
        busy: Cell::new(0),
    };
    let ran = interruptible(
        &engine,
        batch.run_all(&left, args.concurrency.get() as usize, &mut results, &bar),
    )
    .await;
    bar.finish_and_clear();
    ran??;
    results.rewrite()?;
    summarise(&results, rows.len(), batch.busy.get(), &limits)
}

fn summarise(results: &Results, rows: usize, busy: usize, limits: &Limits) -> Ended {
    let with = |status| results.lines().filter(|line| line.status == status).count();
    let (failed, paused, left) =
        (with(Status::Failed), with(Status::HumanRequired), rows - results.len());
    let usd = results.lines().map(|line| line.usage.usd).sum::<Option<f64>>();
    let (all, succeeded) = (count(rows as u64, "row"), with(Status::Success));
    note(format!(
        "{all}: {succeeded} succeeded, {failed} failed, {paused} paused, {left} left; {}",
        dollars(usd)
    ));
    if limits.ran_out() {
        note("the budget ran out; the same command with a larger `--budget-usd` does what is left");
        Err(Exit::paused())
    } else if left > busy {
        note("interrupted; the same command does what is left");
        Err(Exit::interrupted())
    } else if busy > 0 {
        let rows = count(busy as u64, "row");
        let message =
            format!("another process holds {rows}; later, the same command does what is left");
        Err(Error::new(Code::RunBusy, message).into())
    } else if paused > 0 {
        note(
            "`alc resume RUN_ID` shows what a paused row waits for; once it is answered, run the same command again",
        );
        Err(Exit::paused())
    } else if failed > 0 {
        Err(Exit::failed())
    } else {
        Ok(())
    }
}
