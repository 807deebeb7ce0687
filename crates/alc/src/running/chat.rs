//! `alc chat`: one run for each line, all in one session.

use std::io::IsTerminal;

use alc_engine::Options;
use alc_engine::fresh_run_id;

use super::asking::line;
use super::driver::Driver;
use super::flags::{OutputFlags, ProgramFlags};
use super::input::from_text;
use crate::console::{Ended, note, quoted};

#[derive(clap::Args, Debug)]
pub(crate) struct ChatArgs {
    #[command(flatten)]
    program: ProgramFlags,
    /// The session to continue [default: a new one]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// The most that each reply may spend
    #[arg(long, value_name = "N")]
    budget_usd: Option<f64>,
    /// Show the progress of each run
    #[arg(short, long)]
    verbose: bool,
}

pub(crate) async fn chat(args: ChatArgs) -> Ended {
    let (program, options) = args.program.load()?;
    let session = args.session.unwrap_or_else(fresh_run_id);
    let options = args.budget_usd.into_iter().fold(options.session(&session), Options::budget_usd);
    let driver = Driver::new(
        options,
        &args.program.store,
        OutputFlags { json: false, quiet: !args.verbose },
    );
    let prepared = driver.engine.prepare(program, args.program.entry.as_deref())?;
    driver.engine.check(&prepared, false)?;
    let is_terminal = std::io::stdin().is_terminal();
    note(format!(
        "talking to {}; Ctrl-D ends it, and `--session {}` goes on with it",
        prepared.entry.name,
        quoted(&session)
    ));
    while let Some(said) = line(if is_terminal { "> " } else { "" }).await {
        let (said, id) = (said.trim_start_matches('\u{feff}'), fresh_run_id());
        if said.is_empty() {
            continue;
        }
        let ended = driver
            .drive_one_of_many(
                &id,
                driver.engine.start(
                    &prepared,
                    from_text(said, &prepared.entry.input),
                    Some(id.clone()),
                ),
            )
            .await;
        // A person can put it another way. A script cannot, and its next line may rest on this one.
        if !is_terminal || driver.engine.is_interrupted() {
            ended?;
        }
    }
    driver.engine.close_servers().await;
    Ok(())
}
