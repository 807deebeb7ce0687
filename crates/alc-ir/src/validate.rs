//! Holds a program to the rules that the evaluator and the bound rely on, wherever it came from.

use crate::{Expr, ExprId, FnId, HarnessId, ModelId, Program, ToolBody, ToolId};

/// The deepest that evaluation may nest, through calls.
const MAX_DEPTH: u32 = 20_000;
const MAX_SLOTS: u32 = 1 << 20;

type Checked<T = ()> = Result<T, String>;

fn ensure(holds: bool, problem: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(problem()) }
}

/// What a node needs of the function around it.
#[derive(Clone, Copy, Default)]
struct Needs {
    /// How many slots.
    slots: u32,
    /// How many functions must come before it.
    functions: u32,
    /// The number of values that a `Recur` in its tail passes.
    recurs: Option<usize>,
}

impl Program {
    /// Checks every index, that nothing is recursive, and that every repeated effect is bounded.
    pub fn validate(&self) -> Result<(), String> {
        let needs = self.needs_of_nodes()?;
        for (index, function) in self.functions.iter().enumerate() {
            let problem = |what: &str| format!("function `{}` {what}", function.name);
            let body = needs.get(function.body.index()).ok_or_else(|| problem("has no body"))?;
            let slots = body.slots.max(function.params);
            ensure(slots <= function.slots && function.slots <= MAX_SLOTS, || {
                problem("has a wrong frame")
            })?;
            ensure(body.functions as usize <= index, || problem("is recursive"))?;
            ensure(body.recurs.is_none(), || problem("has `recur` outside a loop"))?;
        }
        // Whether it has an effect, and how deep it nests.
        let summaries = self.summarise(|expr, below: &[(bool, u32)]| {
            below.iter().fold((expr.is_effect(), 1), |own, it| (own.0 || it.0, own.1.max(it.1 + 1)))
        });
        for (index, node) in self.nodes.iter().enumerate() {
            if let Expr::Map(each) | Expr::Filter(each) | Expr::Fold { each, .. } = &node.expr {
                let bounded = each.max.is_some() || !summaries[each.body.index()].0;
                ensure(bounded && each.concurrency > 0, || format!("node {index} has no bound"))?;
            }
            if let Expr::Update { body, .. } = &node.expr {
                ensure(!summaries[body.index()].0, || format!("node {index} must be pure"))?;
            }
        }
        let pure = |id: FnId, params| {
            self.takes(id, params)?;
            ensure(!summaries[self[id].body.index()].0, || {
                format!("function `{}` must be pure", self[id].name)
            })
        };
        for (index, tool) in self.tools.iter().enumerate() {
            self.tool_needs(ToolId(index as u32))?;
            if let (ToolBody::Http(_), Some(body)) = (&tool.body, tool.function()) {
                pure(body, 1)?;
            }
        }
        for (index, harness) in self.harnesses.iter().enumerate() {
            self.harness_needs(HarnessId(index as u32))?;
            harness.tests().try_for_each(|test| pure(test, 1))?;
        }
        for index in 0..self.agents.len() {
            self.agent_needs(index)?;
        }
        let of_evals = self.evals.iter().flat_map(|eval| [&eval.run, &eval.score]);
        for entry in self.entries.iter().chain(of_evals) {
            self.takes(entry.function, 1)?;
            entry.harness.map(|id| self.harness_needs(id)).transpose()?;
        }
        for test in &self.tests {
            self.takes(test.run, 0)?;
            test.stubs.iter().try_for_each(|stub| pure(stub.1, 1))?;
            test.expect.map(|expect| pure(expect, 2)).transpose()?;
        }
        self.has_model(self.default_model)?;
        ensure(summaries.iter().all(|(_, depth)| *depth <= MAX_DEPTH), || {
            format!("its calls nest deeper than {MAX_DEPTH} levels")
        })
    }

    fn needs_of_nodes(&self) -> Checked<Vec<Needs>> {
        let mut all: Vec<Needs> = Vec::with_capacity(self.nodes.len());
        let mut children = Vec::new();
        let mut used = vec![false; self.nodes.len()];
        let agents = (0..self.agents.len())
            .map(|index| self.agent_needs(index))
            .collect::<Checked<Vec<_>>>()?;
        for (index, node) in self.nodes.iter().enumerate() {
            let problem = |what: &str| format!("node {index} {what}");
            let mut needs = Needs {
                slots: node.expr.last_slot().map_or(0, |slot| slot.saturating_add(1)),
                functions: self.own_needs(&node.expr, &agents).map_err(|what| problem(&what))?,
                recurs: if let Expr::Recur(args) = &node.expr { Some(args.len()) } else { None },
            };
            node.expr.for_each_child(|child| children.push(child));
            for child in children.drain(..) {
                let below =
                    all.get(child.index()).ok_or_else(|| problem("comes before its child"))?;
                ensure(!std::mem::replace(&mut used[child.index()], true), || {
                    problem("shares a child")
                })?;
                needs.slots = needs.slots.max(below.slots);
                needs.functions = needs.functions.max(below.functions);
                match (below.recurs, &node.expr) {
                    (None, _) => {}
                    (Some(count), Expr::Loop { vars, body, .. })
                        if *body == child && vars.len() == count => {}
                    (Some(count), expr)
                        if is_tail(expr, child) && needs.recurs.is_none_or(|n| n == count) =>
                    {
                        needs.recurs = Some(count);
                    }
                    _ => return Err(problem("has a misplaced `recur`")),
                }
            }
            all.push(needs);
        }
        Ok(all)
    }

    /// How many functions must come before one that holds this node.
    fn own_needs(&self, expr: &Expr, agents: &[u32]) -> Checked<u32> {
        match expr {
            Expr::Call { function, args } => self.takes(*function, args.len()),
            Expr::Agent { agent, .. } => {
                agents.get(agent.index()).copied().ok_or("names no agent".to_owned())
            }
            Expr::Tool { tool, .. } => self.tool_needs(*tool),
            Expr::Scoped { model, harness, .. } => {
                self.has_model(*model)?;
                harness.map_or(Ok(0), |id| self.harness_needs(id))
            }
            Expr::WithModel { model, .. } => self.has_model(Some(*model)).map(|()| 0),
            Expr::Prim { op, args, .. } if !op.arity().contains(&args.len()) => {
                Err("has the wrong arity".to_owned())
            }
            Expr::Race(branches) if branches.is_empty() => Err("races nothing".to_owned()),
            Expr::Channel { capacity: 0 } => Err("has no capacity".to_owned()),
            Expr::Loop { max: 0, .. } => Err("loops no times".to_owned()),
            _ => Ok(0),
        }
    }

    fn takes(&self, id: FnId, params: usize) -> Checked<u32> {
        let function = self
            .functions
            .get(id.index())
            .ok_or_else(|| format!("function {} is missing", id.0))?;
        ensure(function.params as usize == params, || {
            format!("`{}` must take {params} arguments", function.name)
        })?;
        Ok(id.0 + 1)
    }

    fn has_model(&self, id: Option<ModelId>) -> Checked {
        ensure(id.is_none_or(|id| id.index() < self.models.len()), || {
            "a model is missing".to_owned()
        })
    }

    fn tool_needs(&self, id: ToolId) -> Checked<u32> {
        let tool = self.tools.get(id.index()).ok_or_else(|| format!("tool {} is missing", id.0))?;
        let problem = |what: &str| format!("tool `{}` {what}", tool.name);
        ensure(tool.compensate.is_none_or(|id| id.index() < self.tools.len()), || {
            problem("has no compensation")
        })?;
        match &tool.body {
            ToolBody::Command { argv, .. } => {
                ensure(!argv.is_empty(), || problem("has no command"))?
            }
            ToolBody::Builtin(builtin) => {
                ensure(tool.effect == builtin.tool("").effect, || problem("misstates its effect"))?;
            }
            ToolBody::Function(_) => {
                ensure(!tool.effect.is_side_effect(), || problem("misstates its effect"))?
            }
            ToolBody::Executor(executor) => {
                ensure(tool.effect == executor.effect(), || problem("misstates its effect"))?
            }
            ToolBody::Context(_)
            | ToolBody::Sql { .. }
            | ToolBody::Http(_)
            | ToolBody::External
            | ToolBody::Mcp(_)
            | ToolBody::A2a { .. } => {}
        }
        tool.function().map_or(Ok(0), |function| self.takes(function, 1))
    }

    fn harness_needs(&self, id: HarnessId) -> Checked<u32> {
        let harness =
            self.harnesses.get(id.index()).ok_or_else(|| format!("harness {} is missing", id.0))?;
        let limits = [harness.max_turns, harness.max_tool_calls, harness.correct.circuit_breaker];
        ensure(!limits.contains(&0), || format!("harness {} has a limit of 0", id.0))?;
        (harness.tests().map(|test| (test, 1)))
            .chain(harness.verify.reviewer.map(|reviewer| (reviewer, 2)))
            .try_fold(0, |most, (function, params)| Ok(most.max(self.takes(function, params)?)))
    }

    fn agent_needs(&self, index: usize) -> Checked<u32> {
        let agent = &self.agents[index];
        self.has_model(agent.model)?;
        ensure(agent.context.summary_window != Some(0), || {
            format!("`{}` has a window of 0", agent.name)
        })?;
        let own = self.harness_needs(agent.harness)?;
        agent.tools.iter().try_fold(own, |most, tool| Ok(most.max(self.tool_needs(*tool)?)))
    }
}

/// Whether the value of `child` is the value of `expr`.
fn is_tail(expr: &Expr, child: ExprId) -> bool {
    match expr {
        Expr::Let { body, .. } => *body == child,
        Expr::Seq(items) => items.last() == Some(&child),
        Expr::If { test: first, .. }
        | Expr::Route { value: first, .. }
        | Expr::Try { body: first, .. } => *first != child,
        _ => false,
    }
}
