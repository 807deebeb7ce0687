//! `alc retry`.

use std::time::Duration;

use alc_engine::{Code, Engine, Error, Options, Outcome, Status, Trace, Value};
use alc_ports::{Clock, SystemClock};

use super::driver::Driver;
use super::flags::ContinueFlags;
use super::inspect::age;
use crate::console::{Ended, Exit, count, inert, interruptible, note, print, print_json};

#[derive(clap::Args, Debug)]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub(crate) struct RetryArgs {
    #[arg(group = "which")]
    run_id: Option<String>,
    /// Every failed run that could end otherwise, the oldest first
    #[arg(long, group = "which")]
    failed: bool,
    /// Only those that began this long ago at most, such as 2h
    #[arg(long, value_name = "AGE", value_parser = age, conflicts_with = "run_id")]
    since: Option<Duration>,
    /// The model for every call from here on
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<String>,
    /// That model's server
    #[arg(long, value_name = "URL", requires = "model")]
    base_url: Option<String>,
    #[command(flatten)]
    flags: ContinueFlags,
}

fn bound_in_words(trace: &Trace) -> String {
    let Some(bound) = trace.bound else { return "unknown".to_owned() };
    let dollars = bound.usd.map(|usd| format!(", ${usd:.4}")).unwrap_or_default();
    format!(
        "{}, {}{dollars}",
        count(bound.model_calls, "model call"),
        count(bound.tool_calls, "tool call")
    )
}

pub(crate) async fn retry(args: RetryArgs) -> Ended {
    let options = args.model.iter().fold(args.flags.options(), Options::model);
    let options = args.base_url.iter().fold(options, Options::base_url);
    let Some(id) = &args.run_id else { return retry_all(&args, &Engine::new(options)).await };
    let driver = Driver::new(options, &args.flags.store, args.flags.output);
    let retried = async {
        let run = driver.engine.retry(id).await?;
        if !args.flags.output.quiet {
            note(format!("the run's bound is now {}", bound_in_words(&run.trace)));
        }
        Ok(run)
    };
    driver.drive(id, retried).await
}

async fn retry_all(args: &RetryArgs, engine: &Engine) -> Ended {
    let earliest =
        args.since.map_or(0, |age| SystemClock.now().saturating_sub(age.as_millis() as u64));
    let mut runs = engine.runs(Some(Status::Failed)).await?;
    runs.retain(|run| run.started_at >= earliest);
    let mut traces = Vec::new();
    let mut has_error = false;
    for run in runs.iter().rev() {
        let trace = match interruptible(engine, engine.retry::<Value>(&run.id)).await? {
            Ok(run) if matches!(run.outcome, Outcome::Interrupted) => {
                return Err(Exit::interrupted());
            }
            Ok(run) => run.trace,
            Err(error @ Error { code: Code::Store, .. }) => return Err(error.into()),
            Err(error) => {
                has_error |= error.code != Code::NotRetryable;
                note(format!("{}: left as it is: {error}", run.id));
                continue;
            }
        };
        if !args.flags.output.json {
            print(inert(&format!(
                "{}  {}  bound: {}",
                run.id,
                trace.status.name(),
                bound_in_words(&trace)
            )))?;
        }
        traces.push(trace);
    }
    if args.flags.output.json {
        print_json(&traces)?;
    }
    note(format!("tried {} again", count(traces.len() as u64, "run")));
    let has = |status| traces.iter().any(|trace| trace.status == status);
    match (has_error || has(Status::Failed), has(Status::HumanRequired)) {
        (true, _) => Err(Exit::failed()),
        (_, true) => Err(Exit::paused()),
        _ => Ok(()),
    }
}
