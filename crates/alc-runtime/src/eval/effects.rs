//! The small effects: time, events, memory and questions.

use alc_ir::{Type, Value};

use super::wrong_type;
use crate::context::Context;
use crate::journal::{Answer, Event, Question, Scope};
use crate::machine::{Flow, Machine, Mode, Request, Stop};
use crate::ports::{Durability, MemoryLimits, Progress};
use crate::{Code, Failure};

fn reading(event: &Event) -> Option<Value> {
    if let Event::Read(value) = event { Some(value.clone()) } else { None }
}

impl Machine<'_> {
    pub(super) async fn now(&self, path: &str, cx: &Context) -> Flow<u64> {
        let request = Request::new(path, &|| "the time".to_owned());
        if let Some(time) = self.recorded(&request, reading)? {
            return Ok(time.as_int().unwrap_or(0) as u64);
        }
        let now = self.live(&request, cx)?.clock.now();
        self.append(&request, Event::Read(Value::Int(now as i64)), Durability::Written).await?;
        Ok(now)
    }

    /// A resume sleeps only for what is left.
    pub(super) async fn sleep(&self, millis: Value, at: &mut Scope, cx: &Context) -> Flow {
        let millis = millis.as_number().ok_or_else(|| wrong_type("a duration", &millis))? as u64;
        let at = at.enter("sleep");
        let until = self.now(at.path(), cx).await?.saturating_add(millis);
        let woke = self
            .journal
            .history()
            .at(at.path())
            .iter()
            .any(|record| matches!(record.event, Event::Chose(_)));
        if let (Mode::Live(ports), false) = (&self.mode, woke) {
            let sleep = ports.clock.sleep(until.saturating_sub(ports.clock.now()));
            cx.cancel.run_until_cancelled(sleep).await.ok_or(Stop::Cancelled)?;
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
        let at = at.enter("emit");
        let describe = || format!("emit {kind} {}", value.to_json());
        let request = Request::new(at.path(), &describe);
        if self.recorded(&request, |_| Some(()))?.is_none() {
            self.live(&request, cx)?;
            self.notice(Progress::Event { kind, value: &value });
            self.append(
                &request,
                Event::Emitted { kind: kind.to_owned(), value: value.clone() },
                Durability::Written,
            )
            .await?;
        }
        Ok(Value::Null)
    }

    pub(super) async fn ask_human(
        &self,
        question: Value,
        output: &Type,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let question = Question::Input { question: question.to_text(), output: output.clone() };
        match self.ask(at.enter("ask-human").path(), question, cx).await? {
            Answer::Reply(value) => Ok(value),
            other => Err(rejection("the question", &other).into()),
        }
    }

    pub(super) async fn remember(
        &self,
        key: String,
        value: Value,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let at = at.enter("remember");
        let space = cx.memory.as_ref().map(|space| space.name.clone());
        let describe = || format!("remember {space:?} {key} {}", value.to_json());
        let request = Request::new(at.path(), &describe);
        if self.recorded(&request, |_| Some(()))?.is_none() {
            let ports = self.live(&request, cx)?;
            if let Some(space) = &cx.memory {
                let expires_at = space.ttl_millis.map(|ttl| ports.clock.now().saturating_add(ttl));
                let limits = MemoryLimits { expires_at, capacity: space.capacity };
                ports
                    .memory
                    .remember(&space.name, &key, &value, limits)
                    .await
                    .map_err(|failure| self.abort(failure))?;
            }
            let event =
                Event::Wrote { space: space.clone(), key: key.clone(), value: value.clone() };
            self.append(&request, event, Durability::Written).await?;
        }
        Ok(value)
    }

    pub(super) async fn recall(&self, key: String, at: &mut Scope, cx: &Context) -> Flow {
        let at = at.enter("recall");
        let describe = || format!("recall {:?} {key}", cx.memory.as_ref().map(|space| &space.name));
        let request = Request::new(at.path(), &describe);
        if let Some(value) = self.recorded(&request, reading)? {
            return Ok(value);
        }
        let ports = self.live(&request, cx)?;
        let value = match &cx.memory {
            Some(space) => ports
                .memory
                .recall(&space.name, &key, ports.clock.now())
                .await
                .map_err(|f| self.abort(f))?
                .into(),
            None => self.journal.history().recall(&key),
        };
        self.append(&request, Event::Read(value.clone()), Durability::Written).await?;
        Ok(value)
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
