//! `alc batch`.

use std::path::PathBuf;

use alc_batch::{Batch, Files, Tally};

use super::{PaceFlags, progress, unfinished};
use crate::console::{Ended, Exit, count, dollars, interruptible, note};
use crate::running::ProgramFlags;

#[derive(clap::Args, Debug)]
pub(crate) struct BatchArgs {
    #[command(flatten)]
    program: ProgramFlags,
    /// The rows: a .csv or .tsv table, a JSON array, or one JSON value a line
    #[arg(long, value_name = "FILE")]
    inputs: PathBuf,
    /// One JSON object a line, each the result of a row
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    pace: PaceFlags,
}

pub(crate) async fn batch(args: BatchArgs) -> Ended {
    let (program, options) = args.program.load()?;
    let files = Files { inputs: &args.inputs, out: &args.out, deps_text: args.program.deps_text() };
    let batch = Batch::open(
        alc_engine::Engine::new(options),
        program,
        args.program.entry.as_deref(),
        files,
        args.pace.pace()?,
    )
    .await?;
    let (engine, rows) = (batch.engine(), batch.rows());
    let tally = interruptible(&engine, batch.run(progress(rows, "rows"))).await?;
    engine.close_servers().await;
    let Tally { succeeded, failed, paused, open, usd, left, .. } = tally?;
    let (all, usd) = (count(rows as u64, "row"), dollars(usd));
    note(format!(
        "{all}: {succeeded} succeeded, {failed} failed, {paused} paused, {open} left; {usd}"
    ));
    match (open + paused, failed) {
        (0, 0) => Ok(()),
        (0, _) => Err(Exit::failed()),
        (open, _) => Err(unfinished(open, "row", &left)),
    }
}
