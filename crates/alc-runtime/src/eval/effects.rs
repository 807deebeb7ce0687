//! The small effects: time, events and questions.

use std::future::ready;

use alc_ir::Value;

use crate::Progress;
use crate::context::Context;
use crate::machine::{Flow, Machine, Request, Stop};
use crate::{Code, Failure, Ports};
use alc_ir::evaluator::wrong_type;
use alc_journal::Address;
use alc_journal::Step;
use alc_journal::{Answer, Event, Question, Scope};
use alc_ports::Durability;

pub(crate) fn value_read(event: &Event) -> Option<Value> {
    if let Event::Read(value) = event { Some(value.clone()) } else { None }
}

impl Machine<'_> {
    pub(crate) async fn now(&self, path: &Address, cx: &Context) -> Flow<u64> {
        let request = Request::new(path, &|| "the time".to_owned());
        let now =
            self.reading(&request, cx, |ports| ready(Ok(Value::Int(ports.clock.now() as i64))));
        Ok(now.await?.as_int().unwrap_or(0) as u64)
    }

    /// The time must follow from the journal: the run may be parked here, and begun again then.
    pub(crate) async fn sleep_until(&self, time: u64, ports: &Ports, cx: &Context) -> Flow<()> {
        let (now, wake) = (ports.clock.now(), cx.deadline.map_or(time, |it| it.min(time)));
        let sleep = cx.cancel.run_until_cancelled(ports.clock.sleep(time.saturating_sub(now)));
        // Beginning again goes over every record, so a longer run needs a longer wait to gain.
        let records = self.journal.history().records().len() as u64;
        let is_long = self.parks_after.is_some_and(|it| wake.saturating_sub(now) >= it + records);
        let slept = if is_long { self.stalls.asleep(wake, cx, sleep).await } else { sleep.await };
        slept.ok_or(Stop::Cancelled)
    }

    /// A resume sleeps only for what is left.
    pub(super) async fn sleep(&self, millis: Value, at: &mut Scope, cx: &Context) -> Flow {
        let millis = millis.as_number().ok_or_else(|| wrong_type("a duration", &millis))? as u64;
        let at = at.enter(Step::Sleep);
        let until = self.now(at.path(), cx).await?.saturating_add(millis);
        let woke = self
            .journal
            .history()
            .at(at.path())
            .iter()
            .any(|record| matches!(record.event, Event::Chose(_)));
        if let (Some(ports), false) = (self.ports(), woke) {
            self.sleep_until(until, ports, cx).await?;
            self.append_at(at.path(), "", Event::Chose(0), Durability::Written).await?;
        }
        Ok(Value::Null)
    }

    pub(super) async fn emit(
        &self,
        kind: &str,
        value: Value,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let at = at.enter(Step::Emit);
        let describe = || format!("emit {kind} {}", value.to_json());
        let request = Request::new(at.path(), &describe);
        let emitting = |_| {
            self.notice(Progress::Event { kind, value: &value });
            ready(Ok((Value::Null, Event::Emitted { kind: kind.to_owned(), value: value.clone() })))
        };
        self.effect(&request, cx, |_| Some(Value::Null), emitting).await
    }

    pub(super) async fn ask_human(&self, question: Question, at: &mut Scope, cx: &Context) -> Flow {
        match self.ask(at.enter(Step::AskHuman).path(), question, cx).await? {
            Answer::Reply(value) => Ok(value),
            other => Err(rejection("the question", &other).into()),
        }
    }
}

/// The failure for an answer that gave no leave.
pub(crate) fn rejection(what: &str, answer: &Answer) -> Failure {
    match answer {
        Answer::Reject(reason) if !reason.is_empty() => {
            Failure::new(Code::Rejected, format!("a person rejected {what}: {reason}"))
        }
        _ => Failure::new(Code::Rejected, format!("a person rejected {what}")),
    }
}
