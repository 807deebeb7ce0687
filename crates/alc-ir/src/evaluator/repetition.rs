//! `loop`, `map`, `filter` and `foldl`.

use std::sync::Arc;

use super::{Evaluation, World, capped, evaluate, too_large, truth, wrong_type};
use crate::{Code, Each, ExprId, Failure, List, MAX_VALUE_BYTES, Slot, Value};

#[derive(Clone, Copy)]
pub enum Repetition {
    Loop,
    Map,
    Fold,
}

/// How far a repetition has come.
#[derive(Clone, Default)]
pub struct RoundsDone {
    count: u64,
    /// A loop's variables, a fold's accumulator, or a map's results and their size.
    values: Vec<Value>,
    bytes: usize,
}

struct Rounds<W: World> {
    kind: Repetition,
    body: ExprId,
    scope: Option<W::Scope>,
    done: RoundsDone,
}

impl<W: World> Evaluation<'_, W> {
    fn rounds(&mut self, kind: Repetition, body: ExprId, values: Vec<Value>) -> Rounds<W> {
        let scope = self.world.enter(kind, body, self.at);
        let earlier = scope.as_ref().and_then(|scope| self.world.take_up(scope));
        let done = earlier.unwrap_or(RoundsDone { values, ..RoundsDone::default() });
        Rounds { kind, body, scope, done }
    }

    async fn round(&mut self, rounds: &mut Rounds<W>) -> Result<Value, W::Stop> {
        let Rounds { kind, body, scope, done } = rounds;
        let mut at = scope.as_ref().map(|it| W::round(*kind, done.count, it)).unwrap_or_default();
        let result = evaluate(self.world, *body, self.frame, &mut at, self.cx).await;
        match (&result, scope) {
            (Err(stop), Some(scope)) => self.world.set_aside(scope, Some(stop), done),
            _ => done.count += 1,
        }
        result
    }

    fn end(&self, mut rounds: Rounds<W>) -> Vec<Value> {
        rounds.scope.iter().for_each(|scope| self.world.set_aside(scope, None, &mut rounds.done));
        rounds.done.values
    }

    pub(super) async fn repeat(
        &mut self,
        vars: &[(Slot, ExprId)],
        max: u64,
        body: ExprId,
        otherwise: Option<ExprId>,
    ) -> Result<Value, W::Stop> {
        let mut first = Vec::with_capacity(vars.len());
        for (slot, init) in vars {
            let value = self.value(*init).await?;
            self.frame.set(*slot, value.clone());
            first.push(value);
        }
        let mut rounds = self.rounds(Repetition::Loop, body, first);
        loop {
            for ((slot, _), value) in vars.iter().zip(&rounds.done.values) {
                self.frame.set(*slot, value.clone());
            }
            if rounds.done.count == max {
                self.end(rounds);
                let message = format!("the loop was not done after {max} rounds");
                return self
                    .value(otherwise.ok_or(Failure::new(Code::LoopExhausted, message))?)
                    .await;
            }
            let value = self.round(&mut rounds).await?;
            match self.frame.next_round.take() {
                Some(values) => rounds.done.values = values,
                None => {
                    // The last round gives the value, so it is not one to pass over.
                    rounds.done.count -= 1;
                    self.end(rounds);
                    return Ok(value);
                }
            }
        }
    }

    async fn items(&mut self, id: ExprId, each: &Each) -> Result<Arc<List>, W::Stop> {
        let items = match self.value(each.list).await? {
            Value::List(items) => items,
            other => return Err(wrong_type("a list", &other).into()),
        };
        if let Some(max) = each.max.filter(|max| items.len() as u64 > *max) {
            let message = format!("the list has {} items, and `:max` is {max}", items.len());
            return Err(Failure::new(Code::ListTooLong, message).into());
        }
        self.world.spend(id, items.len() as u64, self.cx).await?;
        Ok(items)
    }

    /// The result for each item.
    async fn results(&mut self, each: &Each, items: &List) -> Result<Vec<Value>, W::Stop> {
        let mut rounds = self.rounds(Repetition::Map, each.body, Vec::new());
        if let Some(scope) = &rounds.scope
            && let Some(all) = self.world.concurrently(each, items, self.frame, scope, self.cx)
        {
            return all.await;
        }
        while let Some(item) = items.get(rounds.done.count as usize) {
            self.frame.set(each.item, item.clone());
            let result = self.round(&mut rounds).await?;
            rounds.done.bytes += result.bytes();
            if rounds.done.bytes > MAX_VALUE_BYTES {
                return Err(too_large().into());
            }
            rounds.done.values.push(result);
        }
        Ok(self.end(rounds))
    }

    pub(super) async fn map(&mut self, id: ExprId, each: &Each) -> Result<Value, W::Stop> {
        let items = self.items(id, each).await?;
        Ok(capped(Value::list(self.results(each, &items).await?))?)
    }

    pub(super) async fn filter(&mut self, id: ExprId, each: &Each) -> Result<Value, W::Stop> {
        let items = self.items(id, each).await?;
        if each.only_last {
            for item in items.iter().rev() {
                self.frame.set(each.item, item.clone());
                if truth(&self.value(each.body).await?)? {
                    return Ok(Value::list([item.clone()]));
                }
            }
            return Ok(Value::list([]));
        }
        let verdicts = self.results(each, &items).await?;
        let verdicts = verdicts.iter().map(truth).collect::<Result<Vec<_>, _>>()?;
        Ok(Value::list(items.iter().zip(verdicts).filter(|it| it.1).map(|it| it.0.clone())))
    }

    pub(super) async fn fold(
        &mut self,
        id: ExprId,
        each: &Each,
        acc: Slot,
        init: ExprId,
    ) -> Result<Value, W::Stop> {
        let first = self.value(init).await?;
        let items = self.items(id, each).await?;
        let mut rounds = self.rounds(Repetition::Fold, each.body, vec![first]);
        while let Some(item) = items.get(rounds.done.count as usize) {
            self.frame.set(acc, rounds.done.values[0].clone());
            self.frame.set(each.item, item.clone());
            rounds.done.values[0] = self.round(&mut rounds).await?;
        }
        Ok(self.end(rounds).swap_remove(0))
    }
}
