//! Channels. A channel's content is what the journal holds of it: the values sent, less those taken.

use alc_ir::Value;

use crate::context::Context;
use crate::machine::{Flow, Machine, Request, Stop};
use crate::stalls::Wake;
use crate::{Code, Failure};
use alc_ir::evaluator::wrong_type;
use alc_journal::Step;
use alc_journal::{Event, Scope};
use alc_ports::Durability;

pub(super) fn channel(capacity: u32, at: &mut Scope) -> Value {
    Value::record([
        ("channel", at.enter(Step::Channel).path().to_string().into()),
        ("capacity", Value::Int(capacity.into())),
    ])
}

fn ending(event: &Event) -> Option<Option<Value>> {
    match event {
        Event::Sent { .. } => Some(Some(Value::Null)),
        Event::Received { value, .. } => Some(Some(value.clone())),
        Event::Deadlocked => Some(None),
        _ => None,
    }
}

impl Machine<'_> {
    /// Sends `value`, or receives if there is none.
    pub(super) async fn exchange(
        &self,
        handle: Value,
        value: Option<Value>,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let parts = handle
            .get("channel")
            .and_then(Value::as_str)
            .zip(handle.get("capacity").and_then(Value::as_int));
        let (channel, capacity) = parts.ok_or_else(|| wrong_type("a channel", &handle))?;
        let at = at.enter(if value.is_some() { Step::Send } else { Step::Receive });
        let describe = || match &value {
            Some(value) => format!("send on {channel}: {}", value.to_json()),
            None => format!("receive on {channel}"),
        };
        let request = Request::new(at.path(), &describe);
        let stuck = if value.is_some() {
            "this `send` waits for room"
        } else {
            "this `receive` waits for a value"
        };
        loop {
            if let Some(ended) = self.recorded(&request, ending)? {
                return Ok(ended.ok_or_else(|| {
                    Failure::new(
                        Code::Deadlock,
                        format!("{stuck}, and every other branch has ended or waits too"),
                    )
                })?);
            }
            self.live(&request, cx)?;
            let turn = self.stalls.turn.lock().await;
            let (held, first) = self.journal.history().queue(channel);
            let event = match (&value, first) {
                (Some(value), _) if (held as i64) < capacity => {
                    Event::Sent { channel: channel.to_owned(), value: value.clone() }
                }
                (None, Some(value)) => Event::Received { channel: channel.to_owned(), value },
                _ => {
                    let wait = self.stalls.wait(at.path(), cx);
                    drop(turn);
                    match wait.await {
                        Wake::Retry => {}
                        Wake::Pause => return Err(Stop::Paused(Vec::new())),
                        Wake::Cancelled => return Err(Stop::Cancelled),
                        Wake::Deadlock => {
                            self.append(&request, Event::Deadlocked, Durability::Written).await?
                        }
                    }
                    continue;
                }
            };
            self.live(&request, cx)?;
            self.append(&request, event, Durability::Written).await?;
            self.stalls.changed();
        }
    }
}
