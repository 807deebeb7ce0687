//! `alc trace` and `alc runs`.

use std::path::PathBuf;
use std::time::Duration;

use alc_engine::Engine;
use alc_ports::{Clock, SystemClock};

use super::flags::StoreFlag;
use super::listing::{ListArgs, list};
use super::tree;
use crate::console::{Ended, count, inert, io_error, print, print_json, usage, write_whole};

#[derive(clap::Args, Debug)]
pub(crate) struct TraceArgs {
    /// The run
    run_id: String,
    #[command(flatten)]
    store: StoreFlag,
    /// Print only the body of this turn's request to its model, as it was sent
    #[arg(long, value_name = "N")]
    request: Option<usize>,
    /// Print the whole trace, or the whole request, as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args, Debug)]
pub(crate) struct RunsArgs {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    store: StoreFlag,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(clap::Subcommand, Debug)]
enum Action {
    /// Delete finished runs, or the runs that are named, finished or not
    #[command(group = clap::ArgGroup::new("which").required(true))]
    Prune {
        /// These runs
        #[arg(group = "which")]
        run_ids: Vec<String>,
        /// The finished runs that began longer ago than this, such as 30d or 12h
        #[arg(long, value_name = "AGE", value_parser = age, group = "which")]
        older_than: Option<Duration>,
        /// Every finished run
        #[arg(long, group = "which")]
        all: bool,
    },
    /// Write a run and its program to one file
    Export {
        /// The run
        run_id: String,
        /// [default: stdout]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Add an exported run to the store
    Import {
        /// What `alc runs export` wrote
        file: PathBuf,
    },
}

pub(super) fn age(text: &str) -> Result<Duration, &'static str> {
    alc_engine::listing::age(text).map(Duration::from_millis)
}

pub(crate) async fn trace(args: TraceArgs) -> Ended {
    let engine = Engine::new(args.store.options());
    if let Some(turn) = args.request {
        let sent = engine.request(&args.run_id, turn).await?;
        return match &sent.request.body {
            _ if args.json => print_json(&sent),
            body if std::io::IsTerminal::is_terminal(&std::io::stdout()) => print(inert(body)),
            body => print(body),
        };
    }
    let trace = engine.trace(&args.run_id).await?;
    if args.json { print_json(&trace) } else { print(tree(&trace)) }
}

pub(crate) async fn runs(args: RunsArgs) -> Ended {
    let engine = Engine::new(args.store.options());
    match args.action {
        None => list(&engine, &args.list).await,
        // To ignore them would be to prune more than was meant.
        Some(_) if args.list != ListArgs::default() => {
            Err(usage("the filters of `alc runs` are for its list, and not for a subcommand")
                .into())
        }
        Some(Action::Prune { run_ids, older_than, .. }) => {
            prune(&engine, run_ids, older_than.unwrap_or_default()).await
        }
        Some(Action::Export { run_id, output: None }) => print(engine.export(&run_id).await?),
        Some(Action::Export { run_id, output: Some(path) }) => {
            let exported = engine.export(&run_id).await?;
            if std::fs::read_to_string(&path)
                .map_or(path.is_file(), |old| !old.is_empty() && !old.contains("\"alc-run\""))
            {
                return Err(usage(format!(
                    "{} exists and is not an exported run, so it is left alone",
                    path.display()
                ))
                .into());
            }
            Ok(write_whole(&path, &exported)?)
        }
        Some(Action::Import { file }) => print(
            engine
                .import(&std::fs::read_to_string(&file).map_err(io_error("read", &file))?)
                .await?,
        ),
    }
}

async fn prune(engine: &Engine, named: Vec<String>, age: Duration) -> Ended {
    let latest = SystemClock.now().saturating_sub(age.as_millis() as u64);
    let mut deleted = if named.is_empty() { engine.prune(latest).await? } else { 0 };
    for id in &named {
        engine.delete(id).await?;
        deleted += 1;
    }
    print(format!("deleted {}", count(deleted, "run")))
}
