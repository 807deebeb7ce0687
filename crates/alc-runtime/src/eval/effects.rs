//! The small effects: time, events, memory and questions.

use alc_ir::{Type, Value};

use crate::Progress;
use crate::context::{Context, Space};
use crate::journal::{Answer, Event, Question, Scope};
use crate::machine::{Flow, Machine, Mode, Request, Stop};
use crate::{Code, Failure};
use alc_ir::evaluator::wrong_type;
use alc_ports::{Durability, MemoryLimits};

pub(crate) fn reading(event: &Event) -> Option<Value> {
    if let Event::Read(value) = event { Some(value.clone()) } else { None }
}

pub(super) fn shared_memory(append_only: bool, at: &mut Scope) -> Value {
    Value::record([
        ("memory", at.enter("shared-memory").path().into()),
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
    pub(crate) async fn now(&self, path: &str, cx: &Context) -> Flow<u64> {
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
        name: String,
        value: Value,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let at = at.enter("remember");
        let (space, key) = locate(cx, &name);
        let describe = || format!("remember {space:?} {key} {}", value.to_json());
        let request = Request::new(at.path(), &describe);
        let written = |event: &Event| Some(matches!(event, Event::Wrote { .. }));
        let is_written = match self.recorded(&request, written)? {
            Some(is_written) => is_written,
            None => {
                let ports = self.live(&request, cx)?;
                let _turn = self.post.turn.lock().await;
                let mut event =
                    Event::Wrote { space: space.clone(), key: key.clone(), value: value.clone() };
                match &cx.memory {
                    Some(Space::Stored { name, ttl_millis, capacity }) => {
                        let limits = MemoryLimits {
                            expires_at: ttl_millis.map(|ttl| ports.clock.now().saturating_add(ttl)),
                            capacity: *capacity,
                        };
                        ports
                            .memory
                            .remember(name, &key, &value, limits)
                            .await
                            .map_err(|failure| self.abort(failure))?;
                    }
                    Some(Space::Shared { append_only: true, .. }) => {
                        event = self
                            .journal
                            .history()
                            .recall(&key)
                            .filter(|held| *held != value)
                            .map_or(event, Event::Read);
                    }
                    _ => {}
                }
                let is_written = written(&event) == Some(true);
                self.append(&request, event, Durability::Written).await?;
                is_written
            }
        };
        let taken = || {
            Failure::new(
                Code::Refused,
                format!("this memory is append-only, and `{name}` already has another value"),
            )
        };
        if is_written { Ok(value) } else { Err(taken().into()) }
    }

    pub(super) async fn recall(&self, name: String, at: &mut Scope, cx: &Context) -> Flow {
        let at = at.enter("recall");
        let (space, key) = locate(cx, &name);
        let describe = || format!("recall {space:?} {key}");
        let request = Request::new(at.path(), &describe);
        if let Some(value) = self.recorded(&request, reading)? {
            return Ok(value);
        }
        let ports = self.live(&request, cx)?;
        let value = match &space {
            Some(space) => ports
                .memory
                .recall(space, &key, ports.clock.now())
                .await
                .map_err(|failure| self.abort(failure))?,
            None => self.journal.history().recall(&key),
        };
        self.append(&request, Event::Read(value.clone().into()), Durability::Written).await?;
        Ok(value.into())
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
