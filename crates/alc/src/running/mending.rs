//! `alc retry` and `alc migrate`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use alc_engine::trace::Limit;
use alc_engine::{Engine, Error, Mended, Move, Options, Run, Selection, Status, Value};

use super::answering::refuse_a_tool;
use super::driver::Driver;
use super::flags::{ContinueFlags, OutputFlags};
use crate::compiler::load;
use crate::console::{
    Ended, Exit, count, dollars, inert, interruptible, note, print, print_json, usage,
};

// For many runs.
#[derive(clap::Args, Debug)]
struct SweepFlags {
    /// Only the runs that failed or paused within this time, such as 2h
    #[arg(long, value_name = "AGE", value_parser = alc_engine::listing::age, requires = "many")]
    since: Option<u64>,
    /// Only the runs of this agent or workflow
    #[arg(long, value_name = "NAME", requires = "many")]
    agent: Option<String>,
    /// How many runs to execute at a time [default: 1]
    #[arg(long, value_name = "N", requires = "many")]
    concurrency: Option<NonZeroUsize>,
}

impl SweepFlags {
    fn selection(&self, dry_run: bool) -> Selection {
        let mut selection = Selection::default();
        (selection.since, selection.agent) =
            (self.since.map(Duration::from_millis), self.agent.clone());
        (selection.concurrency, selection.dry_run) = (self.concurrency, dry_run);
        selection
    }
}

#[derive(clap::Args, Debug)]
pub(crate) struct RetryArgs {
    /// The run
    #[arg(required_unless_present = "many", conflicts_with_all = ["many", "since", "agent", "concurrency", "dry_run"])]
    run_id: Option<String>,
    /// Every failed run that can be retried, the oldest first
    #[arg(id = "many", long = "failed")]
    failed: bool,
    #[command(flatten)]
    sweep: SweepFlags,
    /// List the runs, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// The model for every call from here on
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<String>,
    /// That model's server
    #[arg(long, value_name = "URL", requires = "model")]
    base_url: Option<String>,
    #[command(flatten)]
    flags: ContinueFlags,
}

#[derive(clap::Args, Debug)]
#[command(
    override_usage = "alc migrate [OPTIONS] <RUN_ID> <FILE>\n       alc migrate [OPTIONS] --all [RUN_ID] <FILE>"
)]
#[command(allow_missing_positional = true)]
pub(crate) struct MigrateArgs {
    /// The run
    #[arg(required_unless_present = "many")]
    run_id: Option<String>,
    /// The fixed program: an .al source or an .alb bundle
    file: PathBuf,
    /// Every paused or failed run of the file's agents, or of that run's agent
    #[arg(id = "many", long = "all")]
    all: bool,
    #[command(flatten)]
    sweep: SweepFlags,
    /// Only the runs that are failed, or human_required
    #[arg(long, value_parser = ["failed", "human_required"], requires = "many")]
    status: Option<String>,
    /// Say what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    flags: ContinueFlags,
}

fn in_words(bound: Option<Limit>) -> String {
    let Some(bound) = bound else { return "unknown".to_owned() };
    let (calls, tools) =
        (count(bound.model_calls, "model call"), count(bound.tool_calls, "tool call"));
    format!("{calls}, {tools}, {}", dollars(bound.usd))
}

/// Drives one run, and says what its bound has become.
async fn go_on(
    driver: &Driver<'_>,
    id: &str,
    output: OutputFlags,
    step: impl Future<Output = Result<Run<Value>, Error>>,
) -> Ended {
    let told = async {
        let run = step.await?;
        if !output.quiet {
            note(format!("the run's bound is now {}", in_words(run.trace.bound)));
        }
        Ok(run)
    };
    driver.drive(id, told).await
}

fn show(run: &Mended, output: OutputFlags) {
    let (id, status) = (&run.run_id, run.status.name());
    match &run.error {
        _ if output.json => {}
        Some(error) => note(format!("{id}  {status}  left as it is: {error}")),
        // Runs are under way, so a reader that has gone must not end the command.
        None => drop(print(inert(&format!("{id}  {status}  bound: {}", in_words(run.bound))))),
    }
}

/// `done` says what was done, with `{}` for how many runs.
async fn sweep(
    engine: &Engine,
    (done, dry_run): (&str, bool),
    output: OutputFlags,
    work: impl Future<Output = Result<Vec<Mended>, Error>>,
) -> Ended {
    let runs = interruptible(engine, work).await??;
    engine.close_servers().await;
    if output.json {
        print_json(&runs)?;
    }
    let left = runs.iter().filter(|run| run.error.is_some()).count();
    let done = done.replace("{}", &count((runs.len() - left) as u64, "run"));
    note(if left == 0 { done } else { format!("{done}, and left {left}") });
    let has = |status| !dry_run && runs.iter().any(|run| run.status == status);
    match () {
        () if engine.is_interrupted() => {
            note("interrupted; the same command goes on from here");
            Err(Exit::interrupted())
        }
        () if left > 0 || has(Status::Failed) => Err(Exit::failed()),
        () if has(Status::HumanRequired) => Err(Exit::paused()),
        () => Ok(()),
    }
}

pub(crate) async fn retry(args: RetryArgs) -> Ended {
    let options = args.model.iter().fold(args.flags.options(), Options::model);
    let (options, output) =
        (args.base_url.iter().fold(options, Options::base_url), args.flags.output);
    let Some(id) = &args.run_id else {
        let (engine, selection) = (Engine::new(options), args.sweep.selection(args.dry_run));
        let done = if args.dry_run { "would try {} again" } else { "tried {} again" };
        let work = engine.retry_failed(&selection, |run| show(run, output));
        return sweep(&engine, (done, args.dry_run), output, work).await;
    };
    let driver = Driver::new(options, &args.flags.store, output);
    driver.note_other_source(id).await;
    go_on(&driver, id, output, driver.engine.retry(id)).await
}

fn describe(planned: &Move, file: &Path) -> String {
    if !planned.is_needed {
        return format!("the run has the program of {} already", file.display());
    }
    let again = match planned.asked_again {
        0 => String::new(),
        some => format!(", and withdraws {}", count(some as u64, "question")),
    };
    let (kept, set_aside) = (count(planned.kept as u64, "finished step"), planned.set_aside);
    format!("the move to {} keeps {kept}, sets {set_aside} aside{again}", file.display())
}

pub(crate) async fn migrate(args: MigrateArgs) -> Ended {
    refuse_a_tool()?;
    let (loaded, output) = (load(&args.file, true)?, args.flags.output);
    let options = args.file.parent().into_iter().fold(args.flags.options(), Options::program_dir);
    let (options, program) =
        (loaded.files.iter().fold(options, Options::protect), Arc::new(loaded.program));
    let Some(id) = args.run_id.as_ref().filter(|_| !args.all) else {
        let (engine, mut selection) = (Engine::new(options), args.sweep.selection(args.dry_run));
        selection.status = args.status.as_deref().and_then(Status::named);
        if let (Some(id), None) = (&args.run_id, &selection.agent) {
            selection.agent = Some(engine.history(id).await?.start().entry.clone());
        }
        if let Some(name) = selection.agent.as_ref().filter(|name| program.entry(name).is_none()) {
            return Err(usage(format!("{} has no `{name}`", args.file.display())).into());
        }
        let done = if args.dry_run { "would move {}" } else { "moved {}" };
        let work = engine.migrate_all(&program, &selection, |run| show(run, output));
        return sweep(&engine, (done, args.dry_run), output, work).await;
    };
    let driver = Driver::new(options, &args.flags.store, output);
    let planned = driver.engine.migration(id, &program).await?;
    let said = describe(&planned, &args.file);
    match (args.dry_run, output.json) {
        (true, true) => return print_json(&planned),
        (true, false) => {
            return print(inert(&format!("{said}\nbound: {}", in_words(Some(planned.bound)))));
        }
        _ if output.quiet => {}
        _ => note(said),
    }
    go_on(&driver, id, output, driver.engine.migrate(id, &program)).await
}
