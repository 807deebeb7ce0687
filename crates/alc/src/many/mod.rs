//! The commands that make many runs: `alc batch` and `alc eval`.

mod batch;

mod eval;

mod table;

use std::num::{NonZeroU32, NonZeroU64};

use alc_batch::{Left, Pace};
use alc_engine::{Code, Error, Usd};
pub(crate) use batch::{BatchArgs, batch};
pub(crate) use eval::{EvalArgs, eval};
use indicatif::{ProgressBar, ProgressStyle};

use crate::console::{Exit, count, note, usage};

#[derive(clap::Args, Debug)]
struct PaceFlags {
    /// How many runs at a time [default: 8]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroU32>,
    /// The most model requests in a minute
    #[arg(long, value_name = "N")]
    rpm: Option<NonZeroU32>,
    /// The most tokens in a minute
    #[arg(long, value_name = "N")]
    tpm: Option<NonZeroU64>,
    /// The most that all the runs together may spend, across restarts
    #[arg(long, value_name = "N")]
    budget_usd: Option<f64>,
    /// Retry the runs that failed last time, each from the step that failed
    #[arg(long)]
    retry_failed: bool,
}

impl PaceFlags {
    fn pace(&self) -> Result<Pace, Error> {
        crate::serving::allow_many_files();
        let dollars =
            |usd| Usd::from_dollars(usd).ok_or_else(|| usage("a budget cannot be negative"));
        let PaceFlags { concurrency, rpm, tpm, retry_failed, .. } = *self;
        Ok(Pace {
            concurrency,
            rpm,
            tpm,
            retry_failed,
            budget: self.budget_usd.map(dollars).transpose()?,
        })
    }
}

/// A bar on a terminal, and elsewhere a line for each thousand. The bar goes with the function.
fn progress(all: usize, nouns: &'static str) -> impl FnMut(usize) {
    let style = ProgressStyle::with_template(&format!(
        "{{wide_bar}} {{pos}}/{{len}} {nouns}, {{eta}} left"
    ));
    let bar = ProgressBar::new(all as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    move |done| {
        if bar.is_hidden() && done.is_multiple_of(1000) && done as u64 != bar.position() {
            note(format!("{done} of {all} {nouns}"));
        }
        bar.set_position(done as u64);
    }
}

/// Says why `open` of them have no result yet.
fn unfinished(open: usize, noun: &str, left: &Left) -> Exit {
    let open = count(open as u64, noun);
    if left.is_out_of_budget {
        note(format!(
            "the budget ran out with {open} left; the same command with a larger `--budget-usd` goes on"
        ));
    } else if left.was_interrupted {
        note(format!("interrupted with {open} left; the same command goes on"));
        return Exit::interrupted();
    } else if let Some((id, fault)) = &left.setup_fault {
        note(format!(
            "run {id}: {fault}\nthat is a fault of the set-up; once it is mended, the same command does the {open} left"
        ));
    } else if left.busy > 0 {
        let held = count(left.busy as u64, noun);
        return Error::new(
            Code::RunBusy,
            format!("another process holds {held}; later, the same command goes on"),
        )
        .into();
    } else if let Some(id) = &left.paused {
        note(format!(
            "{open} left; `alc resume {id}` shows what one waits for, and then the same command goes on"
        ));
    }
    Exit::paused()
}
