//! A tool's own questions for a person, in the middle of a call.
//!
//! A side effect's intent stays open while it asks, and its question stands where the one about its
//! outcome would. The answer may be what makes the tool act, so a new intent is synced before it
//! is handed over.

use alc_ir::Value;
use alc_journal::{Address, Answer, Event, History, Intent, Question, Step};
use alc_ports::{Durability, Inquiry, Reached, Response, ToolError};

use crate::context::Context;
use crate::machine::{Flow, Machine, Stop};
use crate::{Failure, Ports};

pub(super) enum Attempt {
    First,
    /// From the start. A question that has been answered is not put to a person again.
    Again,
    Continued(Response),
}

fn state_path(asking: &Address) -> Address {
    asking.child(Step::Start, 0)
}

/// Those that the call at `path`, which only reads, has asked.
fn inquiries(history: &History, path: &Address) -> Vec<Address> {
    let all = (0..).take_while(|_| history.has_asked()).map(|it| path.child(Step::Inquiry, it));
    all.take_while(|asking| history.is_asked(asking)).collect()
}

/// The tool's question at `asking`, if it is one and has been answered.
pub(super) fn exchange(history: &History, asking: &Address) -> Option<(Question, Response)> {
    let question = history.question(asking)?.question;
    let Question::Input { .. } = question else { return None };
    let state = history.at(&state_path(asking)).iter().rev().find_map(|it| match &it.event {
        Event::Read(state) => state.as_str().map(str::to_owned),
        _ => None,
    })?;
    let answer = match history.answer(asking)?.0 {
        Answer::Reply(value) => Some(value.clone()),
        _ => None,
    };
    Some((question, Response { state, answer }))
}

fn exchanges(history: &History, path: &Address) -> Vec<(Question, Response)> {
    let intents = history.outcome_path(path).last().map_or(0, |last| last.1);
    let of_intents = (1..=intents).map(|number| path.child(Step::Outcome, number));
    of_intents.chain(inquiries(history, path)).filter_map(|it| exchange(history, &it)).collect()
}

impl Machine<'_> {
    /// Takes the call at `path` to its result, or else to a question that is new.
    pub(super) async fn attempt(
        &self,
        path: &Address,
        call: &Intent,
        attempt: Attempt,
        ports: &Ports,
    ) -> Result<Result<Value, Inquiry>, ToolError> {
        let answered = || exchanges(&self.journal.history(), path);
        let (mut response, mut earlier) = match attempt {
            Attempt::First => (None, Vec::new()),
            Attempt::Again => (None, answered()),
            Attempt::Continued(response) => (Some(response), Vec::new()),
        };
        let mut may_lapse = response.is_some();
        loop {
            let inquiry = match self.perform(call, response.take().as_ref(), ports).await? {
                Reached::Result(value) => return Ok(Ok(value)),
                Reached::Inquiry(inquiry) => inquiry,
                Reached::Lapsed(_) if may_lapse => {
                    (may_lapse, earlier) = (false, answered());
                    continue;
                }
                Reached::Lapsed(failure) => return Err(failure.into()),
            };
            let asked = Question::input(inquiry.question.clone(), inquiry.output.clone());
            let Some(index) = earlier.iter().position(|it| it.0 == asked) else {
                return Ok(Err(inquiry));
            };
            response = Some(Response { state: inquiry.state, ..earlier.remove(index).1 });
        }
    }

    /// Puts the question on record, and gives the pause.
    pub(super) async fn inquire(&self, asking: &Address, inquiry: Inquiry, cx: &Context) -> Stop {
        let Inquiry { question, output, state } = inquiry;
        let asking = async {
            let state = Event::Read(state.into());
            self.append_at(&state_path(asking), "", state, Durability::Written).await?;
            self.ask(asking, Question::input(question, output), cx).await
        };
        asking.await.err().unwrap_or(Stop::Cancelled)
    }

    /// Runs a call with no side effect, which may begin again if its tool has lost it.
    pub(super) async fn read(
        &self,
        path: &Address,
        call: &Intent,
        ports: &Ports,
        cx: &Context,
    ) -> Flow<Result<Value, Failure>> {
        let asked = inquiries(&self.journal.history(), path);
        let response = asked.last().map(|last| {
            exchange(&self.journal.history(), last).ok_or_else(|| Stop::Paused(vec![last.clone()]))
        });
        let response = response.transpose()?.map(|exchange| exchange.1);
        self.notice(crate::Progress::ToolStarted { tool: &call.name, args: &call.args });
        let reading = async {
            let mut attempt = response.map_or(Attempt::First, Attempt::Continued);
            loop {
                let is_continued = matches!(attempt, Attempt::Continued(_));
                match self.attempt(path, call, attempt, ports).await {
                    Err(ToolError::Unknown(_)) if is_continued => attempt = Attempt::Again,
                    reached => return reached,
                }
            }
        };
        match cx.cancel.run_until_cancelled(reading).await.ok_or(Stop::Cancelled)? {
            Ok(Ok(value)) => Ok(Ok(value)),
            Ok(Err(inquiry)) => {
                let asking = path.child(Step::Inquiry, asked.len() as u64);
                Err(Box::pin(self.inquire(&asking, inquiry, cx)).await)
            }
            Err(error) => Ok(Err(error.into())),
        }
    }
}
