//! A run as the evaluator's world: the nodes that need the journal, a model, a tool or a clock.

mod branches;
mod channels;
mod effects;
mod memory;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use alc_ir::evaluator::{self, Deep, Frame, Pending, Repetition, RoundsDone, World, truth};
use alc_ir::{Each, Expr, ExprId, FnId, List, Program, Slot, Texts, Value};
pub(crate) use branches::merge_stops;
pub(crate) use effects::{rejection, value_read};

use crate::context::{Closure, Context};
use crate::harness::Caller;
use crate::machine::{Flow, Machine, Stop};
use crate::{Code, Failure};
use alc_journal::Scope;
use alc_journal::Step;

pub(crate) const MAX_STEPS: u64 = 100_000_000;
/// Pure work gives way this often, so that a timeout or Ctrl-C can end it.
const STEPS_BETWEEN_YIELDS: u64 = 1 << 14;

impl World for Machine<'_> {
    type Stop = Stop;
    type Scope = Scope;
    type Context = Context;

    fn program(&self) -> &Program {
        self.program
    }

    fn texts(&self) -> &Texts {
        &self.texts
    }

    fn failure(stop: &mut Stop) -> Option<&mut Failure> {
        if let Stop::Failed(failure) = stop { Some(failure) } else { None }
    }

    fn place_of_failure(&self, id: ExprId) -> String {
        self.program.place(self.program[id].at)
    }

    async fn spend(&self, _: ExprId, steps: u64, cx: &Context) -> Flow<()> {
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

    fn perform<'e>(
        &'e self,
        id: ExprId,
        frame: &'e mut Frame,
        at: &'e mut Scope,
        cx: &'e Context,
    ) -> Pending<'e, Value, Stop> {
        Box::pin(self.node(id, frame, at, cx))
    }

    fn enter(&self, kind: Repetition, body: ExprId, at: &mut Scope) -> Option<Scope> {
        self.loaded.has_effects(body).then(|| {
            at.enter(match kind {
                Repetition::Loop => Step::Loop,
                Repetition::Map => Step::Map,
                Repetition::Fold => Step::Foldl,
            })
        })
    }

    fn round(kind: Repetition, number: u64, at: &Scope) -> Scope {
        at.child(if let Repetition::Map = kind { Step::Branch } else { Step::Round }, number)
    }

    fn set_aside(&self, at: &Scope, stop: Option<&Stop>, done: &mut RoundsDone) {
        let done = match stop {
            Some(Stop::Paused(_)) => std::mem::take(done),
            None if self.has_paused => done.clone(),
            _ => return,
        };
        self.bookmarks().repetitions.insert(at.path().clone(), done);
    }

    fn take_up(&self, at: &Scope) -> Option<RoundsDone> {
        self.bookmarks().repetitions.remove(at.path())
    }

    fn concurrently<'e>(
        &'e self,
        each: &'e Each,
        items: &'e List,
        frame: &'e Frame,
        at: &'e Scope,
        cx: &'e Context,
    ) -> Option<Pending<'e, Vec<Value>, Stop>> {
        let branch = move |index: usize| {
            (each.body, frame.with(each.item, items.get(index).cloned().unwrap_or_default()))
        };
        let width = each.concurrency as usize;
        let all = async move { self.together(items.len(), width, &branch, at, cx).await };
        (width > 1).then(|| Box::pin(all) as _)
    }
}

impl Machine<'_> {
    pub(crate) fn eval<'e>(
        &'e self,
        id: ExprId,
        frame: &'e mut Frame,
        at: &'e mut Scope,
        cx: &'e Context,
    ) -> Deep<'e, Stop> {
        evaluator::evaluate(self, id, frame, at, cx)
    }

    pub(crate) async fn call(
        &self,
        id: FnId,
        args: Vec<Value>,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        evaluator::call(self, id, args, at, cx).await
    }

    /// Runs a hook where it was written, though it can be cancelled from where it is called.
    pub(crate) async fn run_hook(
        &self,
        closure: &Closure,
        argument: Value,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let mut frame = closure.frame.with(closure.hook.param, argument);
        let cx =
            Context { cancel: cx.cancel.clone(), deadline: cx.deadline, ..closure.context.clone() };
        self.eval(closure.hook.body, &mut frame, &mut at.enter(Step::Hook), &cx).await
    }

    /// The larger futures are boxed, so that the state of the others stays small.
    async fn node(&self, id: ExprId, frame: &mut Frame, at: &mut Scope, cx: &Context) -> Flow {
        match &self.program[id].expr {
            Expr::Deps => Ok(self.start.deps.clone()),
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
                self.sleep(self.eval(*millis, frame, at, cx).await?, at, cx).await
            }
            Expr::Now => Ok(Value::Int(self.now(at.enter(Step::Now).path(), cx).await? as i64)),
            Expr::Emit { kind, value } => {
                self.emit(kind, self.eval(*value, frame, at, cx).await?, at, cx).await
            }
            Expr::AskHuman { question, output, by } => {
                let text = self.eval(*question, frame, at, cx).await?.to_text();
                let question = alc_journal::Question::input_by(text, output.clone(), *by);
                Box::pin(self.ask_human(question, at, cx)).await
            }
            Expr::WithMemory { store, ttl_millis, capacity, per_session, per_user, body } => {
                let store = self.eval(*store, frame, at, cx).await?;
                let owner = self.start.owner(*per_user, *per_session);
                let memory = Some(memory::space(&store, &owner, *ttl_millis, *capacity));
                self.eval(*body, frame, at, &Box::new(Context { memory, ..cx.clone() })).await
            }
            Expr::Remember { key, value } => {
                let key = self.eval(*key, frame, at, cx).await?.to_text();
                Box::pin(self.remember(key, self.eval(*value, frame, at, cx).await?, at, cx)).await
            }
            Expr::Recall(key) => {
                Box::pin(self.recall(self.eval(*key, frame, at, cx).await?.to_text(), at, cx)).await
            }
            Expr::Update { key, old, body } => {
                let key = self.eval(*key, frame, at, cx).await?.to_text();
                let change = memory::Change { frame, old: *old, body: *body };
                Box::pin(self.update(key, change, at, cx)).await
            }
            Expr::Forget(key) => {
                Box::pin(self.forget(self.eval(*key, frame, at, cx).await?.to_text(), at, cx)).await
            }
            Expr::SharedMemory { append_only } => Ok(memory::shared_memory(*append_only, at)),
            Expr::Channel { capacity } => Ok(channels::channel(*capacity, at)),
            Expr::Send { channel, value } => {
                let channel = self.eval(*channel, frame, at, cx).await?;
                let value = self.eval(*value, frame, at, cx).await?;
                Box::pin(self.exchange(channel, Some(value), at, cx)).await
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
                let at = at.enter(Step::Named(&self.program[*tool].name));
                Box::pin(self.call_tool(*tool, args, Caller::Program, at, cx)).await
            }
            Expr::Scoped { name, model, harness, body } => {
                let mut at = at.enter(Step::Named(name));
                let cx = Box::new(cx.within(self, at.path(), *model, *harness));
                let task = frame.get(Slot(0)).cloned().unwrap_or_default();
                let result = self.eval(*body, frame, &mut at, &cx).await?;
                if let Some(harness) = harness {
                    let checks = &self.program[*harness].verify;
                    Box::pin(self.verify(checks, &task, &result, &mut at, &cx)).await?;
                }
                Ok(result)
            }
            Expr::WithModel { model, body } => {
                let model = cx.model.forcing(self.program, *model);
                self.eval(*body, frame, at, &Box::new(Context { model, ..cx.clone() })).await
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
            // A variable that nothing has bound.
            _ => Ok(Value::Null),
        }
    }

    async fn guard(
        &self,
        (body, slot, check): (ExprId, Slot, ExprId),
        retries: u32,
        otherwise: Option<ExprId>,
        frame: &mut Frame,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let has_effects = self.loaded.has_effects(body) || self.loaded.has_effects(check);
        let (mut attempts, judging) = (has_effects.then(|| at.enter(Step::Guard)), cx.judging());
        let mut last = Value::Null;
        for _ in 0..=retries {
            self.spend(body, 1, cx).await?;
            let mut at = attempts.as_mut().map(|it| it.enter(Step::Attempt)).unwrap_or_default();
            last = self.eval(body, frame, &mut at, cx).await?;
            frame.set(slot, last.clone());
            if truth(&self.eval(check, frame, &mut at, &judging).await?)? {
                return Ok(last);
            }
        }
        let (attempts, last) = (u64::from(retries) + 1, last.preview());
        let message = format!("none of {attempts} attempts passed the check; the last gave {last}");
        self.eval(otherwise.ok_or(Failure::new(Code::GuardFailed, message))?, frame, at, cx).await
    }
}
