//! `loop`, `map`, `filter`, `foldl` and `guard`.

use alc_ir::{Each, ExprId, MAX_VALUE_BYTES, Slot, Value};

use super::{Frame, too_large, truth, wrong_type};
use crate::context::Context;
use crate::journal::Scope;
use crate::machine::{Flow, Machine, Stop};
use crate::{Code, Failure};

/// Gives each round an address of its own, unless nothing in it has an effect.
struct Rounds(Option<Scope>);

impl Rounds {
    fn next(&mut self, name: &str) -> Scope {
        self.0.as_mut().map(|scope| scope.enter(name)).unwrap_or_default()
    }
}

impl Machine<'_> {
    fn rounds(&self, name: &str, bodies: &[ExprId], at: &mut Scope) -> Rounds {
        Rounds(bodies.iter().any(|body| self.loaded.has_effects(*body)).then(|| at.enter(name)))
    }

    #[expect(clippy::too_many_arguments, reason = "the parts of a loop, and where it runs")]
    pub(super) async fn repeat(
        &self,
        vars: &[(Slot, ExprId)],
        max: u64,
        body: ExprId,
        otherwise: Option<ExprId>,
        frame: &mut Frame,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        for (slot, init) in vars {
            frame[slot.index()] = self.eval(*init, frame, at, cx).await?;
        }
        let mut rounds = self.rounds("loop", &[body], at);
        for _ in 0..max {
            match self.eval(body, frame, &mut rounds.next("round"), cx).await {
                Err(Stop::Recur(values)) => {
                    vars.iter().zip(values).for_each(|(var, value)| frame[var.0.index()] = value)
                }
                done => return done,
            }
        }
        let exhausted = || {
            Failure::new(Code::LoopExhausted, format!("the loop was not done after {max} rounds"))
        };
        self.eval(otherwise.ok_or_else(exhausted)?, frame, at, cx).await
    }

    async fn items(
        &self,
        each: &Each,
        frame: &mut Frame,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow<Vec<Value>> {
        let list = self.eval(each.list, frame, at, cx).await?;
        let items = list.as_list().ok_or_else(|| wrong_type("a list", &list))?;
        if let Some(max) = each.max.filter(|max| items.len() as u64 > *max) {
            let message = format!("the list has {} items, and `:max` is {max}", items.len());
            return Err(Failure::new(Code::ListTooLong, message).into());
        }
        self.step(items.len() as u64, cx).await?;
        Ok(items.to_vec())
    }

    /// The items, and the result for each.
    pub(super) async fn map(
        &self,
        each: &Each,
        frame: &mut Frame,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow<(Vec<Value>, Vec<Value>)> {
        let items = self.items(each, frame, at, cx).await?;
        let mut rounds = self.rounds("map", &[each.body], at);
        if let Some(scope) = rounds.0.as_ref().filter(|_| each.concurrency > 1) {
            let branch = |index: usize| {
                let mut frame = frame.clone();
                frame[each.item.index()] = items[index].clone();
                (each.body, frame)
            };
            let results =
                self.together(items.len(), each.concurrency as usize, &branch, scope, cx).await?;
            return Ok((items, results));
        }
        let (mut results, mut bytes) = (Vec::with_capacity(items.len()), 0);
        for item in &items {
            frame[each.item.index()] = item.clone();
            let result = self.eval(each.body, frame, &mut rounds.next("branch"), cx).await?;
            bytes += result.bytes();
            if bytes > MAX_VALUE_BYTES {
                return Err(too_large().into());
            }
            results.push(result);
        }
        Ok((items, results))
    }

    pub(super) async fn filter(
        &self,
        each: &Each,
        frame: &mut Frame,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let (items, verdicts) = self.map(each, frame, at, cx).await?;
        let verdicts = verdicts.iter().map(truth).collect::<Result<Vec<_>, _>>()?;
        Ok(Value::list(
            items.into_iter().zip(verdicts).filter_map(|(item, keep)| keep.then_some(item)),
        ))
    }

    pub(super) async fn fold(
        &self,
        each: &Each,
        acc: Slot,
        init: ExprId,
        frame: &mut Frame,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let mut value = self.eval(init, frame, at, cx).await?;
        let items = self.items(each, frame, at, cx).await?;
        let mut rounds = self.rounds("foldl", &[each.body], at);
        for item in items {
            frame[acc.index()] = value;
            frame[each.item.index()] = item;
            value = self.eval(each.body, frame, &mut rounds.next("round"), cx).await?;
        }
        Ok(value)
    }

    pub(super) async fn guard(
        &self,
        (body, slot, check): (ExprId, Slot, ExprId),
        retries: u32,
        otherwise: Option<ExprId>,
        frame: &mut Frame,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let mut rounds = self.rounds("guard", &[body, check], at);
        let judging = cx.judging();
        for _ in 0..=retries {
            self.step(1, cx).await?;
            let mut at = rounds.next("attempt");
            let value = self.eval(body, frame, &mut at, cx).await?;
            frame[slot.index()] = value.clone();
            if truth(&self.eval(check, frame, &mut at, &judging).await?)? {
                return Ok(value);
            }
        }
        let last = frame[slot.index()].preview();
        let message = format!(
            "none of {} attempts passed the check; the last gave {last}",
            u64::from(retries) + 1
        );
        self.eval(otherwise.ok_or(Failure::new(Code::GuardFailed, message))?, frame, at, cx).await
    }
}
