//! Finds the sandboxes that a run can enter, and refuses the run if one cannot be enforced.

use std::collections::{BTreeMap, HashSet};

use alc_ir::{AgentId, Expr, FnId, HarnessId, Program, Sandbox, Tool, ToolBody};
use alc_ports::Confinement;
use alc_ports::Policy;

use crate::Error;
use crate::backends::Backends;

#[derive(Default)]
pub(crate) struct Sandboxes {
    all: Vec<Sandbox>,
    /// For each agent that can run in a sandbox, the first in which it can.
    of_agents: BTreeMap<AgentId, Confinement>,
}

fn own_sandbox(tool: &Tool) -> Option<&Sandbox> {
    if let ToolBody::Executor(executor) = &tool.body { executor.sandbox.as_ref() } else { None }
}

impl Sandboxes {
    pub(crate) fn of(program: &Program, function: FnId, policy: &Policy) -> Sandboxes {
        let mut found = Sandboxes::default();
        let is_bare = |harness: &alc_ir::Harness| harness.constrain.sandbox.is_none();
        if policy.sandbox.is_none()
            && program.harnesses.iter().all(is_bare)
            && program.tools.iter().all(|tool| own_sandbox(tool).is_none())
        {
            return found;
        }
        let mut places = vec![Confinement::of(policy)];
        let mut seen = HashSet::new();
        let mut stack = vec![(program[function].body, 0)];
        while let Some((id, outer)) = stack.pop() {
            let expr = &program[id].expr;
            let mut enter = |harness: HarnessId| {
                let mut inner = places[outer].within(&program[harness].constrain);
                // Paths that differ only in these are walked once.
                inner.forbidden_commands.clear();
                let mut roots = HashSet::new();
                inner.roots.retain(|root| roots.insert(root.clone()));
                places.iter().position(|place| *place == inner).unwrap_or_else(|| {
                    places.push(inner);
                    places.len() - 1
                })
            };
            let (inner, of_children) = match expr {
                Expr::Agent { agent, .. } => {
                    let inner = enter(program[*agent].harness);
                    if places[inner].sandbox.is_some() {
                        found.of_agents.entry(*agent).or_insert_with(|| places[inner].clone());
                    }
                    (inner, outer)
                }
                Expr::Scoped { harness: Some(harness), .. } => [enter(*harness); 2].into(),
                _ => (outer, outer),
            };
            let tools = match expr {
                Expr::Agent { agent, .. } => &program[*agent].tools[..],
                Expr::Tool { tool, .. } => std::slice::from_ref(tool),
                _ => &[],
            };
            for own in tools.iter().filter_map(|tool| own_sandbox(&program[*tool])) {
                found.add(Sandbox::nested(places[inner].sandbox.as_ref(), Some(own)));
            }
            stack.extend(expr.children().into_iter().rev().map(|child| (child, of_children)));
            let callees = program.callees(expr).into_iter().filter(|f| seen.insert((*f, inner)));
            stack.extend(callees.map(|callee| (program[callee].body, inner)));
        }
        places.into_iter().for_each(|place| found.add(place.sandbox));
        found
    }

    fn add(&mut self, sandbox: Option<Sandbox>) {
        let new = sandbox.filter(|sandbox| !self.all.contains(sandbox));
        self.all.extend(new);
    }

    /// Where the agent's servers start, in order to list their tools.
    pub(crate) fn around(&self, agent: AgentId) -> Confinement {
        self.of_agents.get(&agent).cloned().unwrap_or_default()
    }

    pub(crate) async fn check(&self, backends: &Backends) -> Result<(), Error> {
        for sandbox in &self.all {
            backends.check_sandbox(sandbox).await?;
        }
        Ok(())
    }
}
