//! Walks over a program's call graph, without recursion.

use std::collections::{BTreeSet, HashSet};

use crate::{AgentId, Expr, ExprId, FnId, HarnessId, ModelScope, Program, ToolId};

/// All that a function can call.
#[derive(Debug, Default)]
pub struct Reach {
    /// Each agent, with every model scope in which it can run, and whether a budget in dollars
    /// covers it there.
    pub agents: Vec<(AgentId, ModelScope, bool)>,
    pub tools: BTreeSet<ToolId>,
}

impl Program {
    /// The functions that a node runs: by a call, or through an agent, a tool or a harness.
    pub fn callees(&self, expr: &Expr) -> Vec<FnId> {
        match expr {
            Expr::Call { function, .. } => vec![*function],
            Expr::Tool { tool, .. } => self[*tool].function().into_iter().collect(),
            Expr::Scoped { harness: Some(harness), .. } => self[*harness].functions().collect(),
            Expr::Agent { agent, .. } => {
                let tools = self[*agent].tools.iter().filter_map(|tool| self[*tool].function());
                tools.chain(self[self[*agent].harness].functions()).collect()
            }
            _ => vec![],
        }
    }

    /// The harness that a node puts in force.
    pub fn harness_of(&self, expr: &Expr) -> Option<HarnessId> {
        match expr {
            Expr::Agent { agent, .. } => Some(self[*agent].harness),
            Expr::Scoped { harness, .. } => *harness,
            _ => None,
        }
    }

    /// A summary of each node, made once, from those of its children and then its callees' bodies.
    pub fn summarise<T: Clone + Default>(
        &self,
        mut combine: impl FnMut(&Expr, &[T]) -> T,
    ) -> Vec<T> {
        let mut summaries: Vec<Option<T>> = vec![None; self.nodes.len()];
        let mut stack: Vec<(ExprId, bool)> = Vec::new();
        let (mut below, mut known) = (Vec::new(), Vec::new());
        for root in 0..self.nodes.len() as u32 {
            stack.push((ExprId(root), false));
            while let Some((id, ready)) = stack.pop() {
                if summaries[id.index()].is_some() {
                    continue;
                }
                let expr = &self[id].expr;
                below.clear();
                expr.for_each_child(|child| below.push(child));
                below.extend(self.callees(expr).into_iter().map(|callee| self[callee].body));
                if ready || below.iter().all(|id| summaries[id.index()].is_some()) {
                    known.clear();
                    known.extend(below.iter().filter_map(|id| summaries[id.index()].clone()));
                    summaries[id.index()] = Some(combine(expr, &known));
                } else {
                    stack.push((id, true));
                    stack.extend(below.iter().map(|id| (*id, false)));
                }
            }
        }
        summaries.into_iter().map(Option::unwrap_or_default).collect()
    }

    /// For each node, whether evaluating it can go through the journal.
    pub fn effects(&self) -> Vec<bool> {
        self.summarise(|expr, below| expr.is_effect() || below.contains(&true))
    }

    pub fn reach(&self, from: FnId) -> Reach {
        let mut reach = Reach::default();
        let mut seen = HashSet::new();
        let has_dollars = |id: HarnessId| self[id].budget.usd.is_some();
        let mut stack = vec![(self[from].body, (ModelScope::outermost(self), false))];
        while let Some((id, outer @ (scope, budgeted))) = stack.pop() {
            let expr = &self[id].expr;
            let inner = match expr {
                Expr::Agent { agent: id, .. } => {
                    let agent = &self[*id];
                    let inner =
                        (scope.within(self, agent.model), budgeted || has_dollars(agent.harness));
                    reach.agents.push((*id, inner.0, inner.1));
                    reach.tools.extend(&agent.tools);
                    inner
                }
                Expr::Tool { tool, .. } => {
                    reach.tools.insert(*tool);
                    outer
                }
                Expr::Scoped { model, harness, .. } => {
                    (scope.within(self, *model), budgeted || harness.is_some_and(has_dollars))
                }
                Expr::WithModel { model, .. } => (scope.forcing(self, *model), budgeted),
                _ => outer,
            };
            let of_children = if let Expr::Agent { .. } = expr { outer } else { inner };
            stack.extend(expr.children().into_iter().rev().map(|child| (child, of_children)));
            let callees =
                self.callees(expr).into_iter().filter(|callee| seen.insert((*callee, inner)));
            stack.extend(callees.map(|callee| (self[callee].body, inner)));
        }
        reach
    }
}
