//! Undoes a run's side effects, the last first, and lists those that cannot be undone.

use alc_ir::Value;
use alc_journal::{Address, Committed, Event, Rollback, Scope, Step};
use alc_ports::Durability;

use crate::context::Context;
use crate::harness::Caller;
use crate::machine::{Flow, Machine, caught};
use crate::{Failure, Ports};

impl Machine<'_> {
    /// A later rollback tries again what an earlier one could not undo.
    pub(crate) async fn undo_all(&self, number: u64, ports: &Ports) -> Flow<Rollback> {
        self.wait_for_outcomes(Address::root())?;
        let committed = self.journal.history().committed();
        // It comes after all of the run in the trace's order.
        let scope = Scope::default().child(Step::Rollback, u64::from(u32::MAX) + number);
        let mut report = Rollback::default();
        for done in committed.into_iter().rev() {
            if !self.journal.history().is_undone(&done.effect.path) {
                let at = scope.child(Step::Undo, u64::from(u32::MAX) - done.position as u64);
                if let Err(reason) = self.undo(&done, at, ports).await? {
                    report.remaining.push((done.effect, reason));
                    continue;
                }
                self.append_at(
                    Address::root(),
                    "",
                    Event::Undone(done.effect.path.clone()),
                    Durability::Synced,
                )
                .await?;
            }
            report.undone.push(done.effect);
        }
        Ok(report)
    }

    async fn undo(
        &self,
        done: &Committed,
        mut at: Scope,
        ports: &Ports,
    ) -> Flow<Result<(), String>> {
        if let Some((parent, _)) =
            self.start.forked_from.as_ref().filter(|fork| done.position < fork.1)
        {
            return Ok(Err(format!("it belongs to the run {parent}")));
        }
        let undone = match (self.program[done.call.tool].compensate, &done.call.snapshot) {
            (Some(tool), _) => {
                let fields = done.result.fields().chain(done.call.args.fields());
                let whole = [("result", &done.result)];
                let args = Value::record(
                    whole.into_iter().chain(fields).map(|(name, value)| (name, value.clone())),
                );
                let cx = Context {
                    confinement: done.call.confinement.clone(),
                    ..Context::outermost(self)
                };
                let at = at.enter(Step::Named(&self.program[tool].name));
                let path = at.path().clone();
                let result = caught(self.call_tool(tool, args, Caller::Rollback, at, &cx).await)?;
                // Nothing uses its result, and to report a failure would have it run again.
                let history = self.journal.history();
                let ran = history.outcome(&path).is_some_and(|outcome| outcome.unfit.is_some());
                if ran { Ok(()) } else { result.map(drop) }
            }
            (None, Some(snapshot)) => {
                ports.tools.restore(&self.tool_request(&done.call), snapshot).await
            }
            (None, None) => return Ok(Err("it has no compensation".to_owned())),
        };
        Ok(undone.map_err(|failure: Failure| format!("undoing it failed: {}", failure.message)))
    }
}
