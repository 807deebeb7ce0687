//! Which construct contributes what to a bound.

use std::collections::HashSet;

use super::{Bound, Bounds, repeats};
use crate::{AgentId, Expr, ExprId, FnId, Location, ModelScope, ToolBody};

/// A row of an outline. Its bound holds the rows under it, and every repetition around it.
#[derive(Clone, Debug)]
pub struct Contribution {
    pub depth: usize,
    pub label: String,
    pub at: Location,
    pub bound: Bound,
}

struct Step {
    id: ExprId,
    scope: ModelScope,
    depth: usize,
    times: u64,
}

impl Bounds<'_> {
    /// The first `limit` rows, in source order.
    pub fn breakdown(&mut self, function: FnId, limit: usize) -> Vec<Contribution> {
        let program = self.program;
        let scope = ModelScope::outermost(program);
        let (mut rows, mut later_tests) = (Vec::new(), HashSet::new());
        let mut stack = vec![Step { id: program[function].body, scope, depth: 0, times: 1 }];
        while let Some(Step { id, scope, depth, times }) =
            stack.pop().filter(|_| rows.len() < limit)
        {
            let expr = &program[id].expr;
            let whole = self.of_node(id, scope);
            if whole * times == Bound::NOTHING {
                continue;
            }
            let own = match expr {
                Expr::Agent { agent, .. } => self.agent(*agent, scope).bound,
                Expr::Tool { tool, .. } => self.tool(*tool, scope).bound,
                _ => whole,
            };
            // The tests of a `cond` are nested, and are one choice.
            let label = self.label(expr, scope).filter(|_| !later_tests.remove(&id));
            if let Expr::If { otherwise, .. } = expr
                && matches!(program[*otherwise].expr, Expr::If { .. })
            {
                later_tests.insert(*otherwise);
            }
            let below = depth + usize::from(label.is_some());
            rows.extend(label.map(|label| Contribution {
                depth,
                label,
                at: program[id].at,
                bound: own * times,
            }));
            let is_call = matches!(expr, Expr::Agent { .. } | Expr::Tool { .. });
            let inner = match expr {
                Expr::Agent { agent, .. } => scope.within(program, program[*agent].model),
                Expr::Scoped { model, .. } => scope.within(program, *model),
                Expr::WithModel { model, .. } => scope.forcing(program, *model),
                _ => scope,
            };
            let children = expr.children().into_iter().map(|child| Step {
                id: child,
                scope: if is_call { scope } else { inner },
                depth: if is_call { depth } else { below },
                times: times.saturating_mul(self.runs(expr, child, scope)),
            });
            let children: Vec<Step> = children.collect();
            let callees = match expr {
                Expr::Agent { agent, .. } => self.delegates(*agent, inner),
                _ => program.callees(expr).into_iter().map(|callee| (callee, 1)).collect(),
            };
            let callees = callees.into_iter().map(|(callee, runs)| Step {
                id: program[callee].body,
                scope: inner,
                depth: below,
                times: times.saturating_mul(runs),
            });
            // An agent's workers belong right under its row, ahead of what computes its input.
            let ordered: Vec<Step> = if is_call {
                callees.chain(children).collect()
            } else {
                children.into_iter().chain(callees).collect()
            };
            stack.extend(ordered.into_iter().rev());
        }
        rows
    }

    fn of_node(&mut self, id: ExprId, scope: ModelScope) -> Bound {
        if let Some(bound) = self.known.nodes.get(&(id, scope)) {
            return *bound;
        }
        let bound = self.expr(id, scope).bound;
        self.known.nodes.insert((id, scope), bound);
        bound
    }

    fn runs(&mut self, expr: &Expr, child: ExprId, scope: ModelScope) -> u64 {
        match expr {
            Expr::WithHooks { hooks, body } => match hooks.iter().find(|hook| hook.body == child) {
                Some(hook) => self.expr(*body, scope).sites(hook.point),
                None => 1,
            },
            _ => repeats(expr, child),
        }
    }

    /// An agent's workers and its reviewer, with how often each can run.
    fn delegates(&self, id: AgentId, scope: ModelScope) -> Vec<(FnId, u64)> {
        let harness = &self.program[self.program[id].harness];
        let turns = self.turns(id, scope);
        let calls = (turns.all - 1) * u64::from(harness.max_tool_calls);
        let workers =
            self.tools_of(id).into_iter().filter_map(|tool| match self.program[tool].body {
                ToolBody::Function(function) => Some((function, calls)),
                _ => None,
            });
        workers.chain(harness.verify.reviewer.map(|reviewer| (reviewer, turns.answers))).collect()
    }

    fn label(&self, expr: &Expr, scope: ModelScope) -> Option<String> {
        let program = self.program;
        let items =
            |name: &str, max: Option<u64>| format!("{name}, up to {} items", max.unwrap_or(0));
        Some(match expr {
            Expr::Agent { agent, .. } => {
                let scope = scope.within(program, program[*agent].model);
                let models: Vec<String> =
                    scope.endpoints(program).iter().map(|model| model.label()).collect();
                let models = if models.is_empty() {
                    "no model named".to_owned()
                } else {
                    models.join(", then ")
                };
                match self.turns(*agent, scope).all {
                    1 => format!("{}, 1 turn, {models}", program[*agent].name),
                    turns => format!("{}, {turns} turns, {models}", program[*agent].name),
                }
            }
            Expr::Tool { tool, .. } => format!("tool {}", program[*tool].name),
            Expr::Scoped { name, .. } => name.clone(),
            Expr::Loop { max, .. } => format!("loop, up to {max} rounds"),
            Expr::Map(each) => items("map", each.max),
            Expr::Filter(each) => items("filter", each.max),
            Expr::Fold { each, .. } => items("foldl", each.max),
            Expr::Guard { retries, .. } => {
                format!("guard, up to {} attempts", u64::from(*retries) + 1)
            }
            Expr::If { .. } | Expr::Route { .. } => "choice, at its dearest branch".to_owned(),
            Expr::Parallel(_) => "parallel".to_owned(),
            Expr::Race(_) => "race".to_owned(),
            Expr::Try { .. } => "try".to_owned(),
            Expr::WithHooks { .. } => "with hooks".to_owned(),
            _ => return None,
        })
    }
}
