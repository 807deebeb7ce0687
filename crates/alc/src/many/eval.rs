//! `alc eval`.

use std::path::PathBuf;

use alc_batch::{Contest, Evaluation, Report, Rival};
use alc_engine::Engine;

use super::{PaceFlags, progress, table, unfinished};
use crate::compiler::load;
use crate::console::{Ended, Exit, inert, interruptible, note, print, print_json, write_whole};
use crate::running::ProgramFlags;

#[derive(clap::Args, Debug)]
#[command(mut_arg("entry", |arg| arg.help("The `define-eval` to run [default: the only one]")))]
pub(crate) struct EvalArgs {
    #[command(flatten)]
    program: ProgramFlags,
    /// Take the cases from this file, in place of `:dataset`
    #[arg(long, value_name = "FILE")]
    dataset: Option<PathBuf>,
    /// Compare with this program, on the same cases and by the same score
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Compare with this model: in the same program, or in that of `--against`
    #[arg(long, value_name = "PROVIDER/NAME")]
    against_model: Option<String>,
    /// Replace the scorer's model, which `--model` leaves alone
    #[arg(long, value_name = "PROVIDER/NAME")]
    judge_model: Option<String>,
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
    let (mut contest, file) = (Contest::new(program), args.program.file());
    (contest.label, contest.folder) = (file.display().to_string(), file.with_file_name(""));
    (contest.eval, contest.dataset) = (args.program.entry.clone(), args.dataset.clone());
    (contest.against_model, contest.judge_model) =
        (args.against_model.clone(), args.judge_model.clone());
    contest.threshold = args.threshold;
    if let Some(path) = args.against.clone() {
        contest.against = Some(Rival { program: load(&path, true)?.program, path });
    }
    let evaluation = Evaluation::open(Engine::new(options), &contest, args.pace.pace()?).await?;
    let (done, all) = evaluation.progress();
    if done > 0 {
        note(format!("going on with an unfinished evaluation: {done} of {all} are done"));
    }
    let engine = evaluation.engine();
    let ended = interruptible(&engine, evaluation.run(progress(all, "cases"))).await?;
    engine.close_servers().await;
    match ended? {
        Ok(report) => args.publish(&report),
        Err((open, left)) => Err(unfinished(open, "case", &left)),
    }
}

impl EvalArgs {
    fn publish(&self, report: &Report) -> Ended {
        if self.json { print_json(report) } else { print(inert(&table::table(report))) }?;
        if let Some(path) = &self.html {
            write_whole(path, &alc_batch::html(report))?;
        }
        if report.ok { Ok(()) } else { Err(Exit::failed()) }
    }
}
