//! What a reply proposes as the agent's answer.

use alc_ir::{Type, Value};
use alc_reader::{Reading, Unreadable};

use super::agent_run::AgentRun;
use crate::machine::Flow;
use crate::{Code, Failure};
use alc_conversation::cut;
use alc_journal::{Event, Scope};
use alc_ports::{Finish, Reply};

/// The most of a refusal that its failure quotes.
const REFUSAL_BYTES: usize = 1000;
const ANSWER_UNFIT: &str = "the answer does not fit its type";

/// `what` cannot be read; `unfit` says that it does not fit.
pub(super) fn unreadable(why: Unreadable, what: &str, unfit: &str) -> Failure {
    match why {
        Unreadable::Malformed(problem) => {
            Failure::new(Code::MalformedReply, format!("{what} cannot be read: {problem}"))
        }
        Unreadable::Unfit(faults) => Failure::new(Code::TypeMismatch, format!("{unfit}: {faults}")),
        Unreadable::TooLarge => Failure::new(
            Code::ValueTooLarge,
            format!("{what} cannot be read: the value is too large, or nests too deep"),
        ),
    }
}

pub(super) fn fit(value: &Value, output: &Type) -> Result<Value, Failure> {
    let fitted = match value.within_limits() {
        true => output.conform(value).map_err(|mismatch| Unreadable::Unfit(mismatch.to_string())),
        false => Err(Unreadable::TooLarge),
    };
    fitted.map_err(|why| unreadable(why, "the answer", ANSWER_UNFIT))
}

impl AgentRun<'_> {
    /// `reply` makes no call but, perhaps, one of `terminate`.
    pub(super) async fn proposal(&self, reply: &Reply, at: &Scope) -> Flow<Result<Value, Failure>> {
        let reading = self.read_answer(reply);
        if !self.state.may_repair
            && let Some(verdict) = self.verdict_on_record(at)
        {
            let was_unread =
                |failure: &Failure| !matches!(failure.code, Code::VerifyFailed | Code::LintFailed);
            let is_plain = reading.as_ref().is_ok_and(|reading| reading.repairs.is_empty());
            // The verdict on record is on what the hooks made of the answer, so they must run.
            let is_hooked =
                is_plain && !self.cx.hooks_at(alc_ir::HookPoint::BeforeAnswer).is_empty();
            match verdict {
                Ok(answer) if !is_hooked => return Ok(fit(&answer, &self.agent.output)),
                Err(failure) if was_unread(&failure) && !is_hooked => return Ok(Err(failure)),
                _ => {}
            }
        }
        match reading {
            Ok(reading) => self.note_repairs("answer", reading, at).await.map(Ok),
            Err(failure) => Ok(Err(failure)),
        }
    }

    pub(super) fn verdict_on_record(&self, at: &Scope) -> Option<Result<Value, Failure>> {
        self.machine.journal.history().at(at.path()).iter().find_map(|record| match &record.event {
            Event::Judged(verdict) => Some(verdict.clone()),
            _ => None,
        })
    }

    /// `of` is `answer`, or a tool's name.
    pub(super) async fn note_repairs(&self, of: &str, reading: Reading, at: &Scope) -> Flow {
        if !reading.repairs.is_empty() {
            let repairs = Value::list(reading.repairs.into_iter().map(Value::from));
            let event = Value::record([("of", of.into()), ("repairs", repairs)]);
            self.machine.note(at.path(), "repaired", event).await?;
        }
        if !reading.dropped.is_empty() {
            let fields = Value::list(reading.dropped.into_iter().map(Value::from));
            let event = Value::record([("of", of.into()), ("fields", fields)]);
            self.machine.note(at.path(), "dropped", event).await?;
        }
        Ok(reading.value)
    }

    fn read_answer(&self, reply: &Reply) -> Result<Reading, Failure> {
        let cap = self.output_cap();
        let (code, message) = match (reply.finish, reply.text.trim()) {
            (Finish::Complete, _) => {
                let read =
                    |text: &str| alc_reader::answer(text, &self.agent.output, self.cx.caution);
                let reading = match reply.calls.first() {
                    Some(call) => answer_in(&call.arguments, &self.agent.output)
                        .and_then(|given| read(given.as_deref().unwrap_or(&reply.text))),
                    None => read(&reply.text),
                };
                return reading.map_err(|why| unreadable(why, "the answer", ANSWER_UNFIT));
            }
            (Finish::CutOff, _) => (
                Code::CutOff,
                format!("the reply was cut off at {cap} tokens, so none of it was used"),
            ),
            (Finish::CutOffReasoning, _) => (
                Code::CutOff,
                format!(
                    "the model was still reasoning at its cap of {cap} tokens: raise `:max-tokens`, or lower `:reasoning`"
                ),
            ),
            (Finish::LeakedCall, _) => (
                Code::MalformedReply,
                "it is a tool call written as text, so nothing ran; to use a tool, call it"
                    .to_owned(),
            ),
            (Finish::Declined, "") => (
                Code::ModelRejected,
                "the model declined, or a filter stopped its reply".to_owned(),
            ),
            (Finish::Declined, said) => {
                (Code::ModelRejected, format!("the model declined: {}", cut(said, REFUSAL_BYTES)))
            }
        };
        Err(Failure::new(code, message))
    }
}

/// The text of the answer in the arguments of `terminate`. `None` if they are empty.
fn answer_in(arguments: &str, output: &Type) -> Result<Option<String>, Unreadable> {
    let args = alc_reader::arguments(arguments, &Type::Dict)?.value;
    let is_own =
        |name| output.field(name).is_some() && alc_reader::arguments(arguments, output).is_ok();
    let wrapped =
        ["answer", "summary"].into_iter().find_map(|name| args.get(name).filter(|_| !is_own(name)));
    Ok(wrapped
        .map(Value::to_text)
        .or_else(|| (args != Value::empty_record()).then(|| arguments.to_owned())))
}
