//! `alc eval`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use alc_batch::{Evaluation, Report};
use alc_engine::Options;

use super::contest::{ContestFlags, choose};
use super::{PaceFlags, page, progress, table, unfinished};
use crate::console::{
    Ended, Exit, inert, interruptible, io_error, note, print, print_json, write_whole,
};
use crate::running::ProgramFlags;

#[derive(clap::Args, Debug)]
#[command(mut_arg("entry", |arg| arg.help("The `define-eval` to run [default: the only one]")))]
pub(crate) struct EvalArgs {
    #[command(flatten)]
    program: ProgramFlags,
    /// Take the cases from this file, in place of `:dataset`
    #[arg(long, value_name = "FILE")]
    dataset: Option<PathBuf>,
    #[command(flatten)]
    contest: ContestFlags,
    /// Exit with 1 unless this share of the cases, from 0 to 1, passes
    #[arg(long, value_name = "SHARE", value_parser = share)]
    threshold: Option<f64>,
    #[command(flatten)]
    pace: PaceFlags,
    /// Print the report as JSON, in place of the table
    #[arg(long)]
    json: bool,
    /// Also write the report as one page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a number from 0 to 1")
}

pub(crate) async fn eval(args: EvalArgs) -> Ended {
    let (program, options) = args.program.load()?;
    let mut eval = choose(&program, args.program.entry.as_deref())?;
    eval.threshold = args.threshold.or(eval.threshold);
    let beside = || args.program.file().with_file_name("").join(&eval.dataset);
    let dataset = args.dataset.clone().unwrap_or_else(beside);
    let mut pace = args.pace.pace()?;
    pace.budget = pace.budget.or(eval.budget);
    pace.concurrency = pace.concurrency.or(eval.concurrency.and_then(NonZeroU32::new));

    let options = args.contest.against.iter().fold(options.protect(&dataset), Options::protect);
    let contest = args.contest.contest(&args.program, &program, eval, &options)?;
    let evaluation =
        Evaluation::open(contest, options.without_program_dir(), &dataset, pace).await?;
    let (done, all) = evaluation.progress();
    if done > 0 {
        note(format!("going on with an unfinished evaluation: {done} of {all} are done"));
    }
    match interruptible(&evaluation.engine(), evaluation.run(progress(all, "cases"))).await?? {
        Ok(report) => args.publish(&report),
        Err((open, left)) => Err(unfinished(open, "case", &left)),
    }
}

impl EvalArgs {
    fn publish(&self, report: &Report) -> Ended {
        if self.json { print_json(report) } else { print(inert(&table::table(report))) }?;
        if let Some(path) = &self.html {
            let page = page::html(report).map_err(std::io::Error::other);
            write_whole(path, &page.map_err(io_error("write", path))?)?;
        }
        if report.ok { Ok(()) } else { Err(Exit::failed()) }
    }
}
