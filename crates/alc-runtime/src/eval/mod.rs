//! The evaluator.

mod branches;
mod channels;
mod deep;
mod effects;
mod repetition;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use alc_ir::{Catch, Expr, ExprId, FnId, Prim, PrimError, Type, Value};
pub(crate) use branches::{EXPIRED, merge_stops};
use deep::Deep;
pub(crate) use effects::{reading, rejection};

use crate::context::{Closure, Context};
use crate::harness::Caller;
use crate::journal::Scope;
use crate::machine::{Flow, Machine, Stop, caught};
use crate::{Code, Failure};

const MAX_STEPS: u64 = 100_000_000;
/// Pure work gives way this often, so that a timeout or Ctrl-C can end it.
const STEPS_BETWEEN_YIELDS: u64 = 1 << 14;
/// A function on large values counts a step for each so many bytes that it is given.
const BYTES_PER_STEP: usize = 256;

/// The variables of one call of a function.
pub(crate) type Frame = Vec<Value>;

impl Machine<'_> {
    pub(crate) async fn call(
        &self,
        id: FnId,
        args: Vec<Value>,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let function = &self.program[id];
        let mut frame = args;
        frame.resize(function.slots as usize, Value::Null);
        self.eval(function.body, &mut frame, at, cx).await
    }

    /// Runs a hook where it was written, though it can be cancelled from where it is called.
    pub(crate) async fn run_hook(
        &self,
        closure: &Closure,
        argument: Value,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let mut frame = closure.frame.clone();
        frame[closure.hook.param.index()] = argument;
        let cx =
            Context { cancel: cx.cancel.clone(), deadline: cx.deadline, ..closure.context.clone() };
        self.eval(closure.hook.body, &mut frame, &mut at.enter("hook"), &cx).await
    }

    pub(crate) fn eval<'e>(
        &'e self,
        id: ExprId,
        frame: &'e mut Frame,
        at: &'e mut Scope,
        cx: &'e Context,
    ) -> Deep<'e> {
        match &self.program[id].expr {
            Expr::Const(value) => Deep::ready(value.clone()),
            Expr::Local(slot) => Deep::ready(frame[slot.index()].clone()),
            _ => Deep::new(async move {
                let result = match self.step(1, cx).await {
                    Ok(()) => self.node(id, frame, at, cx).await,
                    Err(stop) => Err(stop),
                };
                result.map_err(|mut stop| {
                    if let Stop::Failed(Failure { at: place @ None, .. }) = &mut stop {
                        *place = Some(self.program.place(self.program[id].at));
                    }
                    stop
                })
            }),
        }
    }

    pub(crate) async fn step(&self, steps: u64, cx: &Context) -> Flow<()> {
        let before = self.steps.fetch_add(steps, Ordering::Relaxed);
        if before + steps > MAX_STEPS {
            return Err(Failure::new(Code::StepLimit, "the run passed 100 million steps").into());
        }
        if before / STEPS_BETWEEN_YIELDS != (before + steps) / STEPS_BETWEEN_YIELDS {
            tokio::task::yield_now().await;
            if cx.cancel.is_cancelled() {
                return Err(Stop::Cancelled);
            }
        }
        Ok(())
    }

    async fn all(
        &self,
        ids: &[ExprId],
        frame: &mut Frame,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow<Vec<Value>> {
        let mut values = Vec::with_capacity(ids.len());
        for id in ids {
            values.push(self.eval(*id, frame, at, cx).await?);
        }
        Ok(values)
    }

    async fn node(&self, id: ExprId, frame: &mut Frame, at: &mut Scope, cx: &Context) -> Flow {
        match &self.program[id].expr {
            Expr::Const(_) | Expr::Local(_) => self.eval(id, frame, at, cx).await,
            Expr::Deps => Ok(self.start.deps.clone()),
            Expr::Let { bindings, body } => {
                for (slot, value) in bindings {
                    frame[slot.index()] = self.eval(*value, frame, at, cx).await?;
                }
                self.eval(*body, frame, at, cx).await
            }
            Expr::Seq(items) => Ok(self.all(items, frame, at, cx).await?.pop().unwrap_or_default()),
            Expr::If { test, then, otherwise } => {
                let holds = truth(&self.eval(*test, frame, at, cx).await?)?;
                self.eval(if holds { *then } else { *otherwise }, frame, at, cx).await
            }
            Expr::Route { value, cases, otherwise } => {
                let value = self.eval(*value, frame, at, cx).await?;
                let case =
                    cases.iter().find(|case| case.0 == value).map(|case| case.1).or(*otherwise);
                let case = case.ok_or_else(|| wrong_type("a value that has a route", &value))?;
                self.eval(case, frame, at, cx).await
            }
            Expr::List(items) => capped(Value::list(self.all(items, frame, at, cx).await?)),
            Expr::Record(fields) => {
                let mut values = Vec::with_capacity(fields.len());
                for (name, value) in fields {
                    values.push((name.as_str(), self.eval(*value, frame, at, cx).await?));
                }
                capped(Value::record(values))
            }
            Expr::Get { record, field } => {
                let record = self.eval(*record, frame, at, cx).await?;
                let missing = || {
                    Failure::new(
                        Code::MissingField,
                        format!("there is no field `{field}` in {}", record.preview()),
                    )
                };
                Ok(record.get(field).cloned().ok_or_else(missing)?)
            }
            Expr::Prim { op, args, of_numbers } => {
                let args = self.all(args, frame, at, cx).await?;
                let result = op
                    .apply_to(&args, *of_numbers)
                    .map_err(|error| prim_failure(op.name(), &error))?;
                let counts_characters =
                    matches!((op, &*args), (Prim::Length | Prim::IsEmpty, [Value::Str(_)]));
                let bytes = if op.reads_all() || counts_characters {
                    args.iter().map(Value::bytes).sum::<usize>() + result.bytes()
                } else {
                    0
                };
                self.step((bytes / BYTES_PER_STEP) as u64, cx).await?;
                Ok(result)
            }
            Expr::Cast { value, to } => {
                let value = self.eval(*value, frame, at, cx).await?;
                if !matches!(to, Type::Any | Type::String) {
                    self.step((value.bytes() / BYTES_PER_STEP) as u64, cx).await?;
                }
                Ok(to
                    .conform(&value)
                    .map_err(|mismatch| Failure::new(Code::TypeMismatch, mismatch.to_string()))?)
            }
            Expr::Call { function, args } => {
                let args = self.all(args, frame, at, cx).await?;
                self.call(*function, args, at, cx).await
            }
            Expr::Recur(args) => Err(Stop::Recur(self.all(args, frame, at, cx).await?)),
            Expr::Fail(message) => {
                Err(Failure::new(Code::Failed, self.eval(*message, frame, at, cx).await?.to_text())
                    .into())
            }
            // The rest are boxed, so that the state of the common nodes above stays small.
            Expr::Try { body, catches } => {
                Box::pin(self.attempt(*body, catches, frame, at, cx)).await
            }
            Expr::Loop { vars, max, body, otherwise } => {
                Box::pin(self.repeat(vars, *max, *body, *otherwise, frame, at, cx)).await
            }
            Expr::Map(each) => {
                capped(Value::list(Box::pin(self.map(each, frame, at, cx)).await?.1))
            }
            Expr::Filter(each) => Box::pin(self.filter(each, frame, at, cx)).await,
            Expr::Fold { each, acc, init } => {
                Box::pin(self.fold(each, *acc, *init, frame, at, cx)).await
            }
            Expr::Guard { body, value, check, retries, otherwise } => {
                Box::pin(self.guard((*body, *value, *check), *retries, *otherwise, frame, at, cx))
                    .await
            }
            Expr::Parallel(branches) => Box::pin(self.parallel(branches, frame, at, cx)).await,
            Expr::Race(branches) => Box::pin(self.race(branches, frame, at, cx)).await,
            Expr::Timeout { millis, body } => {
                Box::pin(self.timeout(*millis, *body, frame, at, cx)).await
            }
            Expr::Sleep(millis) => {
                Box::pin(self.sleep(self.eval(*millis, frame, at, cx).await?, at, cx)).await
            }
            Expr::Now => {
                Ok(Value::Int(Box::pin(self.now(at.enter("now").path(), cx)).await? as i64))
            }
            Expr::Emit { kind, value } => {
                Box::pin(self.emit(kind, self.eval(*value, frame, at, cx).await?, at, cx)).await
            }
            Expr::AskHuman { question, output } => {
                Box::pin(self.ask_human(self.eval(*question, frame, at, cx).await?, output, at, cx))
                    .await
            }
            Expr::WithMemory { store, ttl_millis, capacity, per_session, body } => {
                let session = || Some(self.journal.history().start().thread.as_ref()?.id.clone());
                let memory = Some(effects::space(
                    &self.eval(*store, frame, at, cx).await?,
                    per_session.then(session).flatten(),
                    *ttl_millis,
                    *capacity,
                ));
                self.eval(*body, frame, at, &Box::new(Context { memory, ..cx.clone() })).await
            }
            Expr::Remember { key, value } => {
                let key = self.eval(*key, frame, at, cx).await?.to_text();
                Box::pin(self.remember(key, self.eval(*value, frame, at, cx).await?, at, cx)).await
            }
            Expr::Recall(key) => {
                Box::pin(self.recall(self.eval(*key, frame, at, cx).await?.to_text(), at, cx)).await
            }
            Expr::SharedMemory { append_only } => Ok(effects::shared_memory(*append_only, at)),
            Expr::Channel { capacity } => Ok(channels::channel(*capacity, at)),
            Expr::Send { channel, value } => {
                let channel = self.eval(*channel, frame, at, cx).await?;
                Box::pin(self.exchange(
                    channel,
                    Some(self.eval(*value, frame, at, cx).await?),
                    at,
                    cx,
                ))
                .await
            }
            Expr::Receive(channel) => {
                Box::pin(self.exchange(self.eval(*channel, frame, at, cx).await?, None, at, cx))
                    .await
            }
            Expr::Agent { agent, message } => {
                Box::pin(self.run_agent(*agent, self.eval(*message, frame, at, cx).await?, at, cx))
                    .await
            }
            Expr::Tool { tool, args } => {
                let args = self.eval(*args, frame, at, cx).await?;
                Box::pin(self.call_tool(
                    *tool,
                    args,
                    Caller::Program,
                    at.enter(&self.program[*tool].name),
                    cx,
                ))
                .await
            }
            Expr::Scoped { name, model, harness, body } => {
                Box::pin(async move {
                    let mut at = at.enter(name);
                    let cx = cx.within(self, at.path(), *model, *harness);
                    let task = frame.first().cloned();
                    let result = self.eval(*body, frame, &mut at, &cx).await?;
                    if let Some(harness) = harness {
                        self.verify(
                            &self.program[*harness].verify,
                            &task.unwrap_or_default(),
                            &result,
                            &mut at,
                            &cx,
                        )
                        .await?;
                    }
                    Ok(result)
                })
                .await
            }
            Expr::WithModel { model, body } => {
                let cx = Box::new(Context {
                    model: cx.model.forcing(self.program, *model),
                    ..cx.clone()
                });
                self.eval(*body, frame, at, &cx).await
            }
            Expr::WithHooks { hooks, body } => {
                let mut inner = Box::new(cx.clone());
                let close = |hook: &alc_ir::Hook| {
                    Arc::new(Closure {
                        hook: hook.clone(),
                        frame: frame.clone(),
                        context: cx.clone(),
                    })
                };
                inner.hooks.extend(hooks.iter().map(close));
                self.eval(*body, frame, at, &inner).await
            }
        }
    }

    async fn attempt(
        &self,
        body: ExprId,
        catches: &[Catch],
        frame: &mut Frame,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let failure = match caught(self.eval(body, frame, at, cx).await)? {
            Ok(value) => return Ok(value),
            Err(failure) => failure,
        };
        let Some(catch) =
            catches.iter().find(|catch| catch.class.is_none_or(|class| class == failure.class()))
        else {
            return Err(failure.into());
        };
        frame[catch.error.index()] = Value::record([
            ("class", failure.class().name().into()),
            ("code", failure.code.name().into()),
            ("message", failure.message.into()),
        ]);
        self.eval(catch.body, frame, at, cx).await
    }
}

fn wrong_type(wanted: &str, value: &Value) -> Failure {
    Failure::new(Code::TypeMismatch, format!("expected {wanted}, got {}", value.preview()))
}

fn truth(value: &Value) -> Result<bool, Failure> {
    value.as_bool().ok_or_else(|| wrong_type("a bool", value))
}

fn too_large() -> Failure {
    Failure::new(
        Code::ValueTooLarge,
        "a value passed the limit of 64 MiB, or of 100 levels of nesting",
    )
}

pub(crate) fn capped(value: Value) -> Flow {
    if value.within_limits() { Ok(value) } else { Err(too_large().into()) }
}

fn prim_failure(name: &str, error: &PrimError) -> Failure {
    let code = match error {
        PrimError::Overflow | PrimError::DivisionByZero => Code::Arithmetic,
        PrimError::OutOfRange { .. } => Code::MissingField,
        PrimError::TooLarge => Code::ValueTooLarge,
        PrimError::NotJson(_) => Code::NotJson,
        PrimError::WrongType { .. } => Code::TypeMismatch,
    };
    Failure::new(code, format!("`{name}`: {error}"))
}
