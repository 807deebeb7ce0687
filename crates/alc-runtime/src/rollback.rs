//! Undoes a run's side effects, the last first, and lists those that cannot be undone.

use alc_ir::Value;
use serde::{Deserialize, Serialize};

use crate::Ports;
use crate::context::Context;
use crate::harness::Caller;
use crate::journal::{Event, History, Intent, Scope, ToolOutcome};
use crate::machine::{Flow, Machine, caught};
use crate::{Code, Failure};
use alc_ports::Durability;

const SCOPE: &str = "rollback";

/// A call that may have changed something.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SideEffect {
    pub path: String,
    pub tool: String,
    pub args: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rollback {
    pub undone: Vec<SideEffect>,
    /// What still stands, and why.
    pub remaining: Vec<(SideEffect, String)>,
}

struct Committed {
    effect: SideEffect,
    position: usize,
    call: Intent,
    result: Value,
}

/// What a call gave, unless it is known to have done nothing.
fn result_if_committed(outcome: Option<&ToolOutcome>) -> Option<Value> {
    match outcome {
        None => Some(Value::Null),
        Some(ToolOutcome { result: Ok(value), .. } | ToolOutcome { unfit: Some(value), .. }) => {
            Some(value.clone())
        }
        Some(ToolOutcome { result: Err(failure), .. }) => {
            matches!(failure.code, Code::ToolTimeout | Code::TypeMismatch | Code::ValueTooLarge)
                .then_some(Value::Null)
        }
    }
}

impl History {
    fn outcome(&self, path: &str) -> Option<&ToolOutcome> {
        self.at(path).iter().find_map(|record| match &record.event {
            Event::Tool(outcome) => Some(outcome),
            _ => None,
        })
    }

    fn committed(&self) -> Vec<Committed> {
        let mut seen = std::collections::HashSet::new();
        let mut undoing = false;
        let mut all = Vec::new();
        for (position, record) in self.records.iter().enumerate() {
            undoing |= matches!(record.event, Event::RollbackBegan);
            let Event::Intent(call) = &record.event else { continue };
            let outcome = self.outcome(&record.path);
            if let Some(result) =
                result_if_committed(outcome).filter(|_| !undoing && seen.insert(&record.path))
            {
                let effect = SideEffect {
                    path: record.path.clone(),
                    tool: call.name.clone(),
                    args: call.args.clone(),
                };
                all.push(Committed { effect, position, call: (**call).clone(), result });
            }
        }
        all
    }

    /// In order, from the record at `position` on.
    pub fn side_effects(&self, position: usize) -> Vec<SideEffect> {
        self.committed()
            .into_iter()
            .filter(|done| done.position >= position)
            .map(|done| done.effect)
            .collect()
    }

    fn is_undone(&self, path: &str) -> bool {
        self.at("")
            .iter()
            .any(|record| matches!(&record.event, Event::Undone(undone) if undone == path))
    }
}

impl Machine<'_> {
    /// A later rollback tries again what an earlier one could not undo.
    pub(crate) async fn roll_back(&self, number: u64, ports: &Ports) -> Flow<Rollback> {
        self.wait_for_outcomes("")?;
        let committed = self.journal.history().committed();
        // It comes after all of the run in the trace's order.
        let scope = Scope::default().child(SCOPE, u64::from(u32::MAX) + number);
        let mut report = Rollback::default();
        for done in committed.into_iter().rev() {
            if !self.journal.history().is_undone(&done.effect.path) {
                let at = scope.child("undo", u64::from(u32::MAX) - done.position as u64);
                if let Err(reason) = self.undo(&done, at, ports).await? {
                    report.remaining.push((done.effect, reason));
                    continue;
                }
                self.append_at("", "", Event::Undone(done.effect.path.clone()), Durability::Synced)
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
                let at = at.enter(&self.program[tool].name);
                let path = at.path().to_owned();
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
