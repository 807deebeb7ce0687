//! `parallel`, `race` and `with-timeout`: the places where timing makes a choice.
//!
//! The choice is journaled, and a resume follows it. A branch is never dropped: it is asked to
//! stop, and awaited, so that a side effect in flight ends on record.

use std::sync::OnceLock;

use alc_ir::{ExprId, MAX_VALUE_BYTES, Value};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use crate::context::Context;
use crate::machine::{Flow, Machine, Mode, Stop};
use crate::{Code, Failure};
use alc_ir::evaluator::{Frame, capped, too_large};
use alc_journal::Address;
use alc_journal::Step;
use alc_journal::{EXPIRED, Event, FINISHED, Scope};
use alc_ports::Durability;

/// Makes the body and the frame of the branch with this index.
type Branch<'a> = &'a (dyn Fn(usize) -> (ExprId, Frame) + Sync);

/// The values, or the reason that goes first: an abort, a cancellation, the pauses, a failure.
pub(crate) fn merge_stops<T>(results: Vec<Flow<T>>) -> Flow<Vec<T>> {
    let rank = |stop: &Stop| match stop {
        Stop::Aborted(_) => 3,
        Stop::Cancelled => 2,
        Stop::Paused(_) => 1,
        Stop::Failed(_) => 0,
    };
    let mut merged = Ok(Vec::new());
    for result in results {
        merged = match (merged, result) {
            (Ok(mut values), Ok(value)) => {
                values.push(value);
                Ok(values)
            }
            (Err(Stop::Paused(mut all)), Err(Stop::Paused(more))) => {
                all.extend(more);
                Err(Stop::Paused(all))
            }
            (Err(first), Err(second)) => {
                Err(if rank(&second) > rank(&first) { second } else { first })
            }
            (Err(stop), Ok(_)) | (Ok(_), Err(stop)) => Err(stop),
        };
    }
    merged
}

/// How a set of branches ended.
enum Ending {
    /// One branch decided it, and the others were cancelled.
    Decided(Flow),
    All(Vec<Flow>),
}

impl Machine<'_> {
    fn choice(&self, path: &Address) -> Option<u64> {
        self.meet(path, || crate::Met::Choice);
        self.journal.history().find(path, |event| match *event {
            Event::Chose(branch) => Some(branch),
            _ => None,
        })
    }

    async fn branch(&self, branch: Branch<'_>, index: usize, at: &Scope, cx: &Context) -> Flow {
        let (body, mut frame) = branch(index);
        self.eval(body, &mut frame, &mut at.child(Step::Branch, index as u64), cx).await
    }

    /// How a branch ended in an earlier pass, if it would end the same way now.
    fn unchanged(&self, earlier: &Result<Value, Vec<Address>>, cx: &Context) -> Option<Flow> {
        let questions = match earlier {
            Ok(value) => return Some(Ok(value.clone())),
            Err(questions) => questions,
        };
        let history = self.journal.history();
        let still_waits = questions.iter().all(|path| history.needs_only_its_answer(path))
            && !self.loaded.has_channels()
            && !cx.cancel.is_cancelled();
        still_waits.then(|| Err(Stop::Paused(questions.clone())))
    }

    fn bookmark_branches(&self, at: &Scope, results: &[Flow]) {
        let ended = results.iter().map_while(|result| match result {
            Ok(value) => Some(Ok(value.clone())),
            Err(Stop::Paused(questions)) => Some(Err(questions.clone())),
            Err(_) => None,
        });
        if self.has_paused {
            self.bookmarks().branches.insert(at.path().clone(), ended.collect());
        }
    }

    /// Runs branches, `width` at a time, until one gives a result that `decides`.
    async fn branches(
        &self,
        (count, width): (usize, usize),
        branch: Branch<'_>,
        decides: fn(&Flow) -> bool,
        at: &Scope,
        cx: &Context,
    ) -> Flow<Ending> {
        if let Some(chosen) = self.choice(at.path()).filter(|chosen| *chosen < count as u64) {
            self.wait_for_outcomes(at.path())?;
            return Ok(Ending::Decided(self.branch(branch, chosen as usize, at, cx).await));
        }
        let inner = &cx.cancellable();
        let chosen = &OnceLock::new();
        let earlier = &self.bookmarks().branches.remove(at.path()).unwrap_or_default();
        // The branch records the choice itself: were the loop below to wait for the journal, it
        // would not be polling a sibling that holds the journal's lock.
        let run = |index: usize| async move {
            let result = match earlier.get(index).and_then(|it| self.unchanged(it, inner)) {
                Some(result) => result,
                None => self.branch(branch, index, at, inner).await,
            };
            if decides(&result) && !inner.cancel.is_cancelled() && chosen.set(index).is_ok() {
                inner.cancel.cancel();
                let choice = Event::Chose(index as u64);
                if let Err(stop) =
                    Box::pin(self.append_at(at.path(), "", choice, Durability::Written)).await
                {
                    return (index, Err(stop));
                }
            }
            (index, result)
        };
        let mut waiting = 0..count;
        let mut running: FuturesUnordered<_> = waiting.by_ref().take(width).map(run).collect();
        let mut results = Vec::with_capacity(count);
        let mut siblings = self.stalls.siblings(running.len());
        let mut bytes = 0usize;
        while let Some((index, mut result)) = running.next().await {
            // Values that can no longer fit in one list are let go at once.
            bytes = bytes.saturating_add(result.as_ref().map_or(0, Value::bytes));
            if bytes > MAX_VALUE_BYTES && chosen.get().is_none() {
                result = result.and(Err(too_large().into()));
            }
            // A branch that pauses keeps its place, so that no more than `width` are ever begun
            // and unfinished.
            let is_paused = matches!(result, Err(Stop::Paused(_)));
            match (!is_paused && !inner.cancel.is_cancelled()).then(|| waiting.next()).flatten() {
                Some(next) => running.push(run(next)),
                None => siblings.ended(is_paused),
            }
            results.push((index, result));
        }
        drop(siblings);
        results.sort_by_key(|result| result.0);
        let aborted = results.iter().any(|result| matches!(result.1, Err(Stop::Aborted(_))));
        match results.iter().position(|result| Some(&result.0) == chosen.get()) {
            Some(position) if !aborted => {
                self.wait_for_outcomes(at.path())?;
                Ok(Ending::Decided(results.swap_remove(position).1))
            }
            _ => {
                let unstarted = (results.len() < count && inner.cancel.is_cancelled())
                    .then_some(Err(Stop::Cancelled));
                let results = Vec::from_iter(results.into_iter().map(|it| it.1).chain(unstarted));
                self.bookmark_branches(at, &results);
                Ok(Ending::All(results))
            }
        }
    }

    /// Every branch's value, in order. The first to fail cancels the rest.
    pub(super) async fn together(
        &self,
        count: usize,
        width: usize,
        branch: Branch<'_>,
        at: &Scope,
        cx: &Context,
    ) -> Flow<Vec<Value>> {
        match self
            .branches(
                (count, width),
                branch,
                |result| matches!(result, Err(Stop::Failed(_))),
                at,
                cx,
            )
            .await?
        {
            Ending::All(results) => merge_stops(results),
            Ending::Decided(Err(stop)) => Err(stop),
            Ending::Decided(Ok(_)) if let Mode::Replay(replaying) = self.mode => {
                Err(replaying.differs(at.path(), "the branch that failed now succeeds".to_owned()))
            }
            Ending::Decided(Ok(_)) => {
                let message =
                    format!("at {}, the journal has a branch failing that now succeeds", at.path());
                Err(self.abort(Failure::new(Code::Diverged, message)))
            }
        }
    }

    pub(super) async fn parallel(
        &self,
        bodies: &[ExprId],
        frame: &Frame,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let branch = |index: usize| (bodies[index], frame.clone());
        Ok(capped(Value::list(
            self.together(bodies.len(), bodies.len(), &branch, &at.enter(Step::Parallel), cx)
                .await?,
        ))?)
    }

    pub(super) async fn race(
        &self,
        bodies: &[ExprId],
        frame: &Frame,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let branch = |index: usize| (bodies[index], frame.clone());
        let decides = |result: &Flow| match result {
            Err(Stop::Failed(failure)) => failure.class() == alc_ir::ErrorClass::Irrecoverable,
            other => other.is_ok(),
        };
        match self
            .branches((bodies.len(), bodies.len()), &branch, decides, &at.enter(Step::Race), cx)
            .await?
        {
            Ending::Decided(result) => result,
            // Only a race that was itself cancelled has a success that won nothing.
            Ending::All(results)
                if results.iter().any(Result::is_ok) && !self.halt.is_cancelled() =>
            {
                Err(Stop::Cancelled)
            }
            Ending::All(results) => merge_stops(results).and(Err(Stop::Cancelled)),
        }
    }

    /// The deadline is on record, so the time that a run spends paused or crashed counts.
    pub(super) async fn timeout(
        &self,
        millis: u64,
        body: ExprId,
        frame: &mut Frame,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let mut at = at.enter(Step::Timeout);
        let deadline = self.now(at.enter(Step::Start).path(), cx).await?.saturating_add(millis);
        let mut within = at.enter(Step::Body);
        let expired = || Failure::new(Code::Timeout, format!("not finished within {millis} ms"));
        let ports = match (self.choice(at.path()), self.ports()) {
            (Some(EXPIRED), _) => return Err(expired().into()),
            (None, Some(ports)) => ports,
            _ => return self.eval(body, frame, &mut within, cx).await,
        };
        let inner = Context {
            deadline: Some(cx.deadline.map_or(deadline, |outer| outer.min(deadline))),
            ..cx.cancellable()
        };
        let left = || deadline.saturating_sub(ports.clock.now());

        let is_pure = !self.loaded.has_effects(body);
        if left() == 0 {
            inner.cancel.cancel();
        }
        let mut running = self.eval(body, frame, &mut within, &inner);
        let result = tokio::select! {
            biased;
            result = &mut running => result,
            // The body may work for long before it first gives way.
            () = async { ports.clock.sleep(left()).await } => {
                inner.cancel.cancel();
                running.await
            }
        };
        let (choice, result) = match result {
            Err(Stop::Cancelled) if !cx.cancel.is_cancelled() => (EXPIRED, Err(expired().into())),
            Ok(_) if is_pure && left() == 0 => (EXPIRED, Err(expired().into())),
            Ok(_) | Err(Stop::Failed(_)) => (FINISHED, result),
            Err(stop) => return Err(stop),
        };
        self.wait_for_outcomes(at.path())?;
        self.append_at(at.path(), "", Event::Chose(choice), Durability::Written).await?;
        result
    }
}
