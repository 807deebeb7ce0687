//! `alc resume`, `alc approve` and `alc reject`.

use alc_engine::{Answer, Budget, Code, Error, Pending, Question, Usd};

use super::asking::{confirm, edited};
use super::driver::{Driver, can_ask};
use super::flags::Continue;
use super::input::{from_json, from_text};
use crate::console::{Ended, Exit, usage};

#[derive(clap::Args, Debug)]
pub(crate) struct ResumeArgs {
    #[command(flatten)]
    run: Continue,
    /// A larger budget in dollars: the new total, not the amount to add
    #[arg(long, value_name = "N")]
    budget_usd: Option<f64>,
    /// A larger budget in tokens
    #[arg(long, value_name = "N")]
    budget_tokens: Option<u64>,
    /// A larger budget in model calls
    #[arg(long, value_name = "N")]
    budget_calls: Option<u64>,
}

#[derive(clap::Args, Debug)]
pub(crate) struct ApproveArgs {
    #[command(flatten)]
    run: Continue,
    /// Which question; needed once the run has had more than one
    #[arg(long)]
    id: Option<String>,
    /// Change these arguments of the call
    #[arg(long, value_name = "JSON", group = "how")]
    args: Option<String>,
    /// The answer to an `ask-human`, or advice for an agent that is out of retries
    #[arg(long, value_name = "VALUE", group = "how", allow_hyphen_values = true)]
    answer: Option<String>,
    /// The call whose outcome is unknown did take effect
    #[arg(long, group = "how")]
    happened: bool,
    /// The result of the call that happened
    #[arg(long, value_name = "JSON", requires = "happened")]
    result: Option<String>,
    /// The call whose outcome is unknown did not take effect: run it again
    #[arg(long, group = "how")]
    run_again: bool,
}

#[derive(clap::Args, Debug)]
pub(crate) struct RejectArgs {
    #[command(flatten)]
    run: Continue,
    /// Which question; needed once the run has had more than one
    #[arg(long)]
    id: Option<String>,
    /// Why not; the model sees it
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    reason: String,
}

impl Continue {
    pub(super) fn driver(&self) -> Driver<'_> {
        Driver::new(self.flags.options(), &self.flags.store, self.flags.output)
    }
}

/// Every process that a tool starts has this variable, so a model cannot answer its own gate.
pub(super) fn refuse_a_tool() -> Result<(), Error> {
    let message = "only a person may say yes to a run or move one, and a tool started this command";
    std::env::var_os("ALC_CALL_KEY").map_or(Ok(()), |_| Err(Error::new(Code::Forbidden, message)))
}

/// The question that an answer is for. Where that is in doubt, a person at a terminal decides.
async fn meant(driver: &Driver<'_>, run: &str, id: Option<&str>, verb: &str) -> Ended<Pending> {
    let history = driver.engine.history(run).await?;
    match history.awaited(id) {
        Err(error) if error.code == Code::Usage && can_ask() => {
            for pending in history.pending() {
                if confirm(&pending, verb).await {
                    return Ok(pending);
                }
            }
            Err(Exit::paused())
        }
        Err(error) if error.code == Code::Usage => {
            Err(usage(format!("{} (`--id`)", error.message)).into())
        }
        awaited => Ok(awaited?),
    }
}

pub(crate) async fn resume(args: ResumeArgs) -> Ended {
    let (driver, id) = (args.run.driver(), &args.run.run_id);
    let usd = args
        .budget_usd
        .map(|usd| Usd::from_dollars(usd).ok_or_else(|| usage("a budget cannot be negative")));
    match (Budget { usd: usd.transpose()?, tokens: args.budget_tokens, calls: args.budget_calls }) {
        none if none == Budget::default() => driver.drive(id, driver.engine.resume(id)).await,
        limits => {
            refuse_a_tool()?;
            driver.drive(id, driver.engine.grant(id, limits)).await
        }
    }
}

impl ApproveArgs {
    fn answer(&self, question: &Question) -> Result<Answer, Error> {
        Ok(match (question, &self.args, &self.answer) {
            _ if self.run_again => Answer::RunAgain,
            _ if self.happened => Answer::Happened(
                self.result.as_deref().map(|json| from_json(json, "`--result`")).transpose()?,
            ),
            (Question::Approval { args, .. }, Some(changes), _) => edited(args, changes)?,
            (_, Some(_), _) => {
                return Err(usage(
                    "`--args` edits a call that waits for approval, and this is another question",
                ));
            }
            (Question::Input { output, .. }, _, Some(text)) => {
                Answer::Reply(from_text(text, output))
            }
            (_, _, Some(text)) => Answer::Reply(text.as_str().into()),
            (Question::Outcome { .. }, ..) => {
                return Err(usage(
                    "the outcome of a call is unknown: add `--happened` or `--run-again`",
                ));
            }
            (Question::Budget { .. }, ..) => {
                return Err(usage(
                    "the run needs a larger budget: use `alc resume --budget-usd N`",
                ));
            }
            (Question::Input { output, .. }, ..) if *output.bare() != alc_ir::Type::Bool => {
                return Err(usage("the run asks for a value: add `--answer VALUE`"));
            }
            _ => Answer::Approve,
        })
    }
}

pub(crate) async fn approve(args: ApproveArgs) -> Ended {
    refuse_a_tool()?;
    let (driver, id) = (args.run.driver(), &args.run.run_id);
    driver.note_other_source(id).await;
    let pending = meant(&driver, id, args.id.as_deref(), "Approve").await?;
    driver
        .drive(id, driver.engine.answer(id, Some(&pending.id), args.answer(&pending.question)?))
        .await
}

pub(crate) async fn reject(args: RejectArgs) -> Ended {
    let (driver, id) = (args.run.driver(), &args.run.run_id);
    driver.note_other_source(id).await;
    let pending = meant(&driver, id, args.id.as_deref(), "Reject").await?;
    let answer = Answer::Reject(args.reason.clone());
    driver.drive(id, driver.engine.answer(id, Some(&pending.id), answer)).await
}
