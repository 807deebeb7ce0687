//! Key-value memory: the run's own, a shared one, or a named one in the store.

use alc_ir::evaluator::Frame;
use alc_ir::{ExprId, Slot, Value};
use alc_journal::{Event, Owner, Scope, Step};
use alc_ports::{MemoryLimits, Replacement};

use crate::context::{Context, Space};
use crate::machine::{Flow, Machine, Request, Stop, caught};
use crate::{Code, Failure, Ports};

/// How often an `update` may find that another run got there first.
const MOST_ROUNDS: usize = 10_000;

pub(super) fn shared_memory(append_only: bool, at: &mut Scope) -> Value {
    Value::record([
        ("memory", at.enter(Step::SharedMemory).path().to_string().into()),
        ("append_only", append_only.into()),
    ])
}

pub(super) fn space(
    store: &Value,
    owner: &Owner,
    ttl_millis: Option<u64>,
    capacity: Option<u64>,
) -> Space {
    match (store.get("memory"), store.get("append_only")) {
        (Some(address), Some(Value::Bool(append_only))) => {
            Space::Shared { address: address.to_text(), append_only: *append_only }
        }
        _ => Space::Stored { name: owner.space(&store.to_text()), ttl_millis, capacity },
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

fn limits(cx: &Context, now: u64) -> MemoryLimits {
    let Some(Space::Stored { ttl_millis, capacity, .. }) = cx.memory else {
        return Default::default();
    };
    MemoryLimits { expires_at: ttl_millis.map(|ttl| now.saturating_add(ttl)), capacity }
}

fn is_append_only(cx: &Context) -> bool {
    matches!(cx.memory, Some(Space::Shared { append_only: true, .. }))
}

fn taken(name: &str) -> Stop {
    let message = format!("this memory is append-only, and `{name}` already has another value");
    Failure::new(Code::Refused, message).into()
}

/// A write gives the value written. One that was refused gives the value that was there.
type Written = Result<Value, Value>;

fn written(event: &Event) -> Option<Written> {
    match event {
        Event::Wrote { value, .. } => Some(Ok(value.clone())),
        _ => super::value_read(event).map(Err),
    }
}

fn recorded(written: Written, space: &Option<String>, key: &str) -> (Written, Event) {
    let wrote = |value| Event::Wrote { space: space.clone(), key: key.to_owned(), value };
    (written.clone(), written.map_or_else(Event::Read, wrote))
}

/// The function of an `update`.
#[derive(Clone, Copy)]
pub(super) struct Change<'f> {
    pub(super) frame: &'f Frame,
    pub(super) old: Slot,
    pub(super) body: ExprId,
}

impl Machine<'_> {
    async fn changed(&self, change: Change<'_>, held: Value, cx: &Context) -> Flow {
        let mut frame = change.frame.with(change.old, held);
        self.eval(change.body, &mut frame, &mut Scope::default(), cx).await
    }

    pub(super) async fn remember(
        &self,
        name: String,
        value: Value,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        self.write(&name, Some(value), &at.enter(Step::Remember), cx).await
    }

    pub(super) async fn forget(&self, name: String, at: &mut Scope, cx: &Context) -> Flow {
        self.write(&name, None, &at.enter(Step::Forget), cx).await
    }

    async fn write(&self, name: &str, value: Option<Value>, at: &Scope, cx: &Context) -> Flow {
        let (space, key) = &locate(cx, name);
        let (value, new) = (&value, &value.clone().unwrap_or_default());
        let describe = || format!("remember {space:?} {key} {}", new.to_json());
        let request = Request::new(at.path(), &describe);
        let writing = |ports| async move {
            let Ports { memory, clock, .. }: &Ports = ports;
            let stored = match (space, value) {
                (Some(space), Some(_)) => {
                    memory.remember(space, key, new, limits(cx, clock.now())).await
                }
                (Some(space), None) => memory.forget(space, key).await,
                (None, _) => Ok(()),
            };
            stored.map_err(|why| self.abort(why))?;
            let held = is_append_only(cx).then(|| self.journal.history().recall(key));
            let held = held.flatten().filter(|it| it != new);
            Ok(recorded(held.map_or(Ok(new.clone()), Err), space, key))
        };
        let _turn = self.stalls.turn.lock().await;
        self.effect(&request, cx, written, writing).await?.map_err(|_| taken(name))?;
        Ok(new.clone())
    }

    /// If `change` fails, the value that it failed on is the record, so it fails so again.
    pub(super) async fn update(
        &self,
        name: String,
        change: Change<'_>,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let at = at.enter(Step::Update);
        // An erasure finds by the seed any receipt that a crash has left.
        let receipt = &format!("{}/{}", self.start.seed, self.key(at.path()));
        let (space, key) = &locate(cx, &name);
        let describe = || format!("update {space:?} {key}");
        let request = Request::new(at.path(), &describe);
        let updating = |ports| async move {
            let Ports { memory, clock, .. }: &Ports = ports;
            let abort = |why| self.abort(why);
            for _ in 0..MOST_ROUNDS {
                let held = match space {
                    None => self.journal.history().recall(key),
                    Some(space) => match memory
                        .recall(Replacement::RECEIPTS, receipt, 0)
                        .await
                        .map_err(abort)?
                    {
                        Some(made) => return Ok(recorded(Ok(made), &Some(space.clone()), key)),
                        None => memory.recall(space, key, clock.now()).await.map_err(abort)?,
                    },
                };
                let is_allowed =
                    |new: &Value| !is_append_only(cx) || held.iter().all(|it| it == new);
                let new = caught(self.changed(change, held.clone().into(), cx).await)?
                    .ok()
                    .filter(is_allowed);
                if let (Some(space), Some(value)) = (space, &new) {
                    let (expected, limits) = (held.as_ref(), limits(cx, clock.now()));
                    let replacement =
                        Replacement { space, key, expected, value, limits, receipt: Some(receipt) };
                    if !memory.replace(replacement).await.map_err(abort)? {
                        continue;
                    }
                }
                return Ok(recorded(new.ok_or(held.into()), space, key));
            }
            let message =
                format!("other runs changed `{key}` {MOST_ROUNDS} times while this one tried to");
            Err(abort(Failure::new(Code::RunBusy, message)))
        };
        let turn = self.stalls.turn.lock().await;
        let is_new = self.recorded(&request, written)?.is_none();
        let written = self.effect(&request, cx, written, updating).await?;
        drop(turn);
        if let Some(ports) = self.ports().filter(|_| is_new && space.is_some()) {
            ports
                .memory
                .forget(Replacement::RECEIPTS, receipt)
                .await
                .map_err(|it| self.abort(it))?;
        }
        match written {
            Ok(value) => Ok(value),
            Err(held) => self.changed(change, held, cx).await.and(Err(taken(&name))),
        }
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
