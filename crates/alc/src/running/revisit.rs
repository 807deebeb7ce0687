//! `alc rollback`, `alc fork` and `alc replay`: the commands that go back over a run.

use std::path::PathBuf;

use alc_engine::{Code, Engine, Error, ForkPoint, Options};

use super::driver::Driver;
use super::flags::{Continue, StoreFlag};
use super::tree::call_line;
use crate::compiler::load;
use crate::console::{Ended, count, inert, note, print, print_json, usage};

#[derive(clap::Args, Debug)]
pub(crate) struct ForkArgs {
    #[command(flatten)]
    run: Continue,
    /// Start again just before this turn, as `alc trace` numbers them
    #[arg(long, value_name = "N")]
    turn: Option<usize>,
    /// Start again just before the answer to this question [default: the last answer]
    #[arg(long, conflicts_with = "turn")]
    id: Option<String>,
    /// The new run's id [default: made from the time]
    #[arg(long = "run-id", value_name = "ID")]
    new_id: Option<String>,
    /// Go ahead, although side effects may be repeated
    #[arg(short, long)]
    yes: bool,
}

#[derive(clap::Args, Debug)]
pub(crate) struct ReplayArgs {
    /// The run
    run_id: String,
    /// An edited program to replay the run with [default: the one that ran]
    file: Option<PathBuf>,
    #[command(flatten)]
    store: StoreFlag,
    /// Print the trace as JSON, in place of the answer
    #[arg(long)]
    json: bool,
}

pub(crate) async fn rollback(args: Continue) -> Ended {
    let driver = args.driver();
    driver.drive(&args.run_id, driver.engine.rollback(&args.run_id)).await
}

pub(crate) async fn fork(args: ForkArgs) -> Ended {
    let flags = &args.run.flags;
    let options = args.new_id.iter().fold(flags.options(), Options::run_id);
    let driver = Driver::new(options, &flags.store, flags.output);
    let point = args.turn.map_or(ForkPoint::Answer(args.id.clone()), ForkPoint::Turn);
    let later = driver.engine.effects_after(&args.run.run_id, &point).await?;
    if !later.is_empty() {
        note("after that point the run had these side effects, which the fork may repeat:");
        later
            .iter()
            .for_each(|effect| note(format!("  {}", call_line(&effect.tool, &effect.args))));
        if !args.yes {
            return Err(usage("no fork was made: add `--yes` to go ahead").into());
        }
    }
    let id = driver.engine.fork(&args.run.run_id, &point).await?.id;
    driver.drive(&id, driver.engine.resume(&id)).await
}

pub(crate) async fn replay(args: ReplayArgs) -> Ended {
    let edited = args
        .file
        .as_deref()
        .map(|file| load(file, false))
        .transpose()?
        .map(|loaded| loaded.program.to_bundle());
    let engine = Engine::new(args.store.options());
    let replay = engine.replay(&args.run_id, edited.as_deref()).await?;
    if let Some(difference) = replay.difference {
        let (before, after) = (
            difference.recorded.trim_end().to_owned() + "\n",
            difference.replayed.trim_end().to_owned() + "\n",
        );
        let patch = diffy::DiffOptions::new()
            .set_context_len(1)
            .set_original_filename("recorded")
            .set_modified_filename("now")
            .create_patch(&before, &after);
        let message = format!(
            "the first difference is at {}\n{}",
            difference.at,
            patch.to_string().trim_end()
        );
        return Err(Error::new(Code::Diverged, message).into());
    }
    note(format!("replayed {}, with no difference", count(replay.effects as u64, "effect")));
    match replay.result {
        _ if args.json => print_json(&engine.trace(&args.run_id).await?),
        Some(Ok(answer)) => print(answer.to_text()),
        Some(Err(error)) => print(inert(&format!("it fails as it did: {error}"))),
        None => print("the run is not finished; it was replayed as far as its journal goes"),
    }
}
