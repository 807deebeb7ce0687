//! The small effects: time, events, memory and questions.

use std::future::ready;

use alc_ir::{Type, Value};

use crate::Progress;
use crate::context::{Context, Space};
use crate::machine::{Flow, Machine, Request, Stop};
use crate::{Code, Failure, Ports};
use alc_ir::evaluator::wrong_type;
use alc_journal::Address;
use alc_journal::Step;
use alc_journal::{Answer, Event, Question, Scope};
use alc_ports::{Durability, MemoryLimits};

pub(crate) fn value_read(event: &Event) -> Option<Value> {
    if let Event::Read(value) = event { Some(value.clone()) } else { None }
}

pub(super) fn shared_memory(append_only: bool, at: &mut Scope) -> Value {
    Value::record([
        ("memory", at.enter(Step::SharedMemory).path().to_string().into()),
        ("append_only", append_only.into()),
    ])
}

pub(super) fn space(
    store: &Value,
    session: Option<String>,
    ttl_millis: Option<u64>,
    capacity: Option<u64>,
) -> Space {
    match (store.get("memory"), store.get("append_only")) {
        (Some(address), Some(Value::Bool(append_only))) => {
            Space::Shared { address: address.to_text(), append_only: *append_only }
        }
        _ => Space::Stored {
            name: match session {
                Some(session) => format!(
                    "\u{1}in-session {}",
                    Value::list([session.into(), store.clone()]).to_json()
                ),
                None => store.to_text().replace('\u{1}', "\u{1}\u{1}"),
            },
            ttl_millis,
            capacity,
        },
    }
}

/// The stored space that a key is in, if any, and the key there or in the run's own memory.
fn locate(cx: &Context, key: &str) -> (Option<String>, String) {
    match &cx.memory {
        Some(Space::Stored { name, .. }) => (Some(name.clone()), key.to_owned()),
        Some(Space::Shared { address, .. }) => (None, format!("{address}:{key}")),
        None => (None, format!(":{key}")),
    }
}

impl Machine<'_> {
    pub(crate) async fn now(&self, path: &Address, cx: &Context) -> Flow<u64> {
        let request = Request::new(path, &|| "the time".to_owned());
        let now =
            self.reading(&request, cx, |ports| ready(Ok(Value::Int(ports.clock.now() as i64))));
        Ok(now.await?.as_int().unwrap_or(0) as u64)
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
        let at = at.enter(Step::Emit);
        let describe = || format!("emit {kind} {}", value.to_json());
        let request = Request::new(at.path(), &describe);
        let emitting = |_| {
            self.notice(Progress::Event { kind, value: &value });
            ready(Ok((Value::Null, Event::Emitted { kind: kind.to_owned(), value: value.clone() })))
        };
        self.effect(&request, cx, |_| Some(Value::Null), emitting).await
    }

    pub(super) async fn ask_human(
        &self,
        question: Value,
        output: &Type,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let question = Question::input(question.to_text(), output.clone());
        match self.ask(at.enter(Step::AskHuman).path(), question, cx).await? {
            Answer::Reply(value) => Ok(value),
            other => Err(rejection("the question", &other).into()),
        }
    }

    pub(super) async fn remember(
        &self,
        name: String,
        value: Value,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let at = at.enter(Step::Remember);
        let (space, key) = locate(cx, &name);
        let describe = || format!("remember {space:?} {key} {}", value.to_json());
        let request = Request::new(at.path(), &describe);
        let written = |event: &Event| Some(matches!(event, Event::Wrote { .. }));
        let (space, key, new) = (&space, &key, &value);
        let writing = |ports| async move {
            let Ports { memory, clock, .. }: &Ports = ports;
            match &cx.memory {
                Some(Space::Stored { name, ttl_millis, capacity }) => {
                    let expires_at = ttl_millis.map(|ttl| clock.now().saturating_add(ttl));
                    let limits = MemoryLimits { expires_at, capacity: *capacity };
                    memory.remember(name, key, new, limits).await.map_err(|why| self.abort(why))?;
                }
                Some(Space::Shared { append_only: true, .. }) => {
                    if let Some(held) = self.journal.history().recall(key).filter(|it| it != new) {
                        return Ok((false, Event::Read(held)));
                    }
                }
                _ => {}
            }
            Ok((true, Event::Wrote { space: space.clone(), key: key.clone(), value: new.clone() }))
        };
        let _turn = self.stalls.turn.lock().await;
        let is_written = self.effect(&request, cx, written, writing).await?;
        let taken = || {
            Failure::new(
                Code::Refused,
                format!("this memory is append-only, and `{name}` already has another value"),
            )
        };
        if is_written { Ok(value) } else { Err(taken().into()) }
    }

    pub(super) async fn recall(&self, name: String, at: &mut Scope, cx: &Context) -> Flow {
        let at = at.enter(Step::Recall);
        let (space, key) = locate(cx, &name);
        let describe = || format!("recall {space:?} {key}");
        let request = Request::new(at.path(), &describe);
        let (space, key) = (&space, &key);
        let recalling = |ports| async move {
            let Ports { memory, clock, .. }: &Ports = ports;
            let Some(space) = space else { return Ok(self.journal.history().recall(key).into()) };
            memory
                .recall(space, key, clock.now())
                .await
                .map(Value::from)
                .map_err(|it| self.abort(it))
        };
        self.reading(&request, cx, recalling).await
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
