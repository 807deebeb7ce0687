//! What of a program its callers may reach, and what of a run they may see.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use crate::{AgentId, Constraint, Entry, Expr, ExprId, FnId, Program, Type};

/// The parts of a run that no guard, hook, check or caller stands between and the run's client.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exposure {
    /// The agents whose answer is the run's, each with whether any text will do as that answer.
    pub agents: BTreeMap<String, bool>,
    /// The messages of `fail` and `ask-human` that the program spells out whole.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub messages: BTreeSet<String>,
    /// Those of `agents` whose answer a type's own test may turn down.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub tested: BTreeSet<String>,
    /// The tools with `:show #t`. A record has only a tool's name, so its namesakes must have it too.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub shown: BTreeSet<String>,
    /// By tool, the arguments that the program fixes, which no user sees.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fixed: BTreeMap<String, BTreeSet<String>>,
}

/// An agent or a workflow, as its calls name it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Callee {
    Agent(AgentId),
    Workflow(ExprId),
}

fn has_test(ty: &Type) -> bool {
    let is_test = |it: &Constraint| matches!(it, Constraint::Test { .. } | Constraint::Schema(_));
    matches!(ty, Type::Refined(refined) if refined.constraints.iter().any(is_test))
}

impl Program {
    /// Visits what the functions run, each node with a mark that `passes` hands down to a part.
    fn descend(
        &self,
        roots: impl IntoIterator<Item = FnId>,
        passes: impl Fn(&Expr, ExprId) -> bool,
        mut visit: impl FnMut(ExprId, &Expr, bool),
    ) {
        let mut stack = Vec::from_iter(roots.into_iter().map(|root| (self[root].body, true)));
        let mut seen = HashSet::new();
        while let Some((id, is_marked)) = stack.pop() {
            let expr = &self[id].expr;
            visit(id, expr, is_marked);
            let marked = |part| (part, is_marked && passes(expr, part));
            stack.extend(expr.children().into_iter().map(marked));
            let bodies = self.callees(expr).into_iter().map(|callee| marked(self[callee].body));
            stack.extend(bodies.filter(|body| seen.insert(*body)));
        }
    }

    /// Whether the value of `part` is that of `expr`, with nothing to turn it down.
    fn hands_on(&self, expr: &Expr, part: ExprId) -> bool {
        match expr {
            Expr::Seq(items) => items.last() == Some(&part),
            Expr::If { test, .. } | Expr::Route { value: test, .. } => part != *test,
            Expr::Call { function, .. } => part == self[*function].body,
            Expr::Scoped { harness: Some(harness), .. } if self[*harness].verifies() => false,
            Expr::Scoped { body, .. }
            | Expr::Let { body, .. }
            | Expr::WithModel { body, .. }
            | Expr::WithMemory { body, .. }
            | Expr::Timeout { body, .. } => part == *body,
            _ => false,
        }
    }

    pub fn exposure(&self, entry: FnId) -> Exposure {
        let (mut exposure, mut screened) = (Exposure::default(), HashSet::new());
        let visit = |_, expr: &Expr, is_last: bool| match expr {
            Expr::Agent { agent, .. } if is_last && !self[self[*agent].harness].verifies() => {
                let takes_any_text = matches!(self[*agent].output, Type::String | Type::Any);
                *exposure.agents.entry(self[*agent].name.clone()).or_insert(true) &= takes_any_text;
                if self[*agent].output.has(&mut has_test) {
                    exposure.tested.insert(self[*agent].name.clone());
                }
            }
            Expr::Agent { agent, .. } => drop(screened.insert(&self[*agent].name)),
            Expr::Fail(message) | Expr::AskHuman { question: message, .. } => {
                if let Expr::Const(message) = &self[*message].expr {
                    exposure.messages.insert(message.to_text());
                }
            }
            _ => {}
        };
        self.descend([entry], |expr, part| self.hands_on(expr, part), visit);
        exposure.agents.retain(|name, _| !screened.contains(name));
        let tools = Vec::from_iter(self.reach(entry).tools.into_iter().map(|tool| &self[tool]));
        exposure.shown.extend(tools.iter().filter(|it| it.show).map(|it| it.name.clone()));
        for tool in tools {
            if !tool.show {
                exposure.shown.remove(&tool.name);
            }
            for fixed in &tool.fixed {
                exposure.fixed.entry(tool.name.clone()).or_default().insert(fixed.name.clone());
            }
        }
        exposure
    }

    /// The main file's entry points that no other calls. To offer one that is called would open a
    /// way round whatever its caller checks.
    pub fn front_doors(&self) -> Vec<&Entry> {
        let callee = |id, expr: &Expr| match expr {
            Expr::Agent { agent, .. } => Some(Callee::Agent(*agent)),
            Expr::Scoped { .. } => Some(Callee::Workflow(id)),
            _ => None,
        };
        let is_outside = |expr: &Expr, _| !matches!(expr, Expr::Agent { .. } | Expr::Scoped { .. });
        let mut doors = Vec::from_iter(self.entries.iter().filter(|entry| !entry.imported));
        let mut called = HashSet::new();
        self.descend(doors.iter().map(|entry| entry.function), is_outside, |id, expr, is_top| {
            called.extend(callee(id, expr).filter(|_| !is_top));
        });
        doors.retain(|entry| {
            let mut parts = vec![self[entry.function].body];
            let own = std::iter::from_fn(|| {
                let id = parts.pop()?;
                parts.extend(self[id].expr.children());
                Some(callee(id, &self[id].expr))
            });
            own.flatten().next().is_none_or(|own| !called.contains(&own))
        });
        doors
    }
}
