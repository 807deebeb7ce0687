//! What a run has changed, and what of that has been undone.

use alc_ir::Value;
use serde::{Deserialize, Serialize};

use crate::{Address, Event, History, Intent, ToolOutcome};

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

pub struct Committed {
    pub effect: SideEffect,
    pub position: usize,
    pub call: Intent,
    pub result: Value,
}

/// What a call gave, unless it is known to have done nothing.
fn result_if_committed(outcome: Option<&ToolOutcome>) -> Option<Value> {
    let Some(outcome) = outcome else { return Some(Value::Null) };
    let given = outcome.result.as_ref().ok().or(outcome.unfit.as_ref());
    outcome.may_have_acted().then(|| given.cloned().unwrap_or_default())
}

impl History {
    pub fn outcome(&self, path: &Address) -> Option<&ToolOutcome> {
        self.at(path).iter().find_map(|record| match &record.event {
            Event::Tool(outcome) => Some(outcome),
            _ => None,
        })
    }

    pub fn committed(&self) -> Vec<Committed> {
        let mut seen = std::collections::HashSet::new();
        let mut undoing = false;
        let mut all = Vec::new();
        for (position, record) in self.records.iter().enumerate() {
            undoing |= matches!(record.event, Event::RollbackBegan);
            let Event::Intent(call) = &record.event else { continue };
            let outcome = self.outcome(&record.path);
            // A retry or a move takes back only calls that did nothing.
            let is_taken_back = outcome.is_none() && !self.open.contains_key(&record.path);
            if is_taken_back || self.voided.contains(&position) {
                continue;
            }
            if let Some(result) =
                result_if_committed(outcome).filter(|_| !undoing && seen.insert(&record.path))
            {
                let effect = SideEffect {
                    path: record.path.to_string(),
                    tool: call.name.clone(),
                    args: call.args.clone(),
                };
                let call = Intent { tool: self.tool_of(position, call), ..(**call).clone() };
                all.push(Committed { effect, position, call, result });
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

    pub fn is_undone(&self, path: &str) -> bool {
        self.at(Address::root())
            .iter()
            .any(|record| matches!(&record.event, Event::Undone(undone) if undone == path))
    }
}
