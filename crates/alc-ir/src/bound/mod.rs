//! The most that a run can use: a pure function of the program and the prices in it.
//!
//! The rule for an agent mirrors the harness in `alc-runtime`; a property test holds them together.

mod breakdown;
mod cost;
mod side_effects;
mod thresholds;
mod unattended;

use std::collections::{BTreeSet, HashMap};

pub use breakdown::Contribution;
pub use cost::Bound;
use cost::Cost;
use side_effects::SideEffects;
pub use unattended::{OpenThreshold, Unattended, unattended, unattended_of_each};

use crate::{
    AgentId, Builtin, Expr, ExprId, FnId, HarnessId, HookPoint, ModelScope, NETWORK_RETRIES,
    OnFailure, Program, ToolBody, ToolId,
};

/// Computes bounds, each function's once.
pub struct Bounds<'a> {
    program: &'a Program,
    attempts: u64,
    budgets: bool,
    /// If side effects are counted, the names of the tools that some gate always asks about.
    always_asked: Option<BTreeSet<String>>,
    known: Known,
}

#[derive(Default)]
struct Known {
    functions: HashMap<(FnId, ModelScope), Cost>,
    /// Those that a breakdown has asked about.
    nodes: HashMap<(ExprId, ModelScope), Bound>,
}

/// How many turns of each kind an agent can take.
struct Turns {
    all: u64,
    answers: u64,
    model_calls: u64,
}

impl<'a> Bounds<'a> {
    pub fn new(program: &'a Program) -> Bounds<'a> {
        Bounds { program, attempts: 1, budgets: true, always_asked: None, known: Known::default() }
    }

    /// For [`Bounds::unattended`], under a policy with these approvals.
    pub fn with_side_effects(self, approvals: &[String]) -> Bounds<'a> {
        let own = self.program.harnesses.iter().flat_map(|harness| &harness.constrain.approvals);
        let own = own.filter(|approval| approval.when.is_none()).map(|approval| &approval.tool);
        let always_asked = Some(own.chain(approvals).cloned().collect());
        Bounds { always_asked, known: Known::default(), ..self }
    }

    /// With every network retry spent.
    pub fn with_retries(self) -> Bounds<'a> {
        Bounds { attempts: u64::from(NETWORK_RETRIES) + 1, known: Known::default(), ..self }
    }

    /// As if no harness had a `:budget`, for a run in which a person has raised one.
    pub fn without_budgets(self) -> Bounds<'a> {
        Bounds { budgets: false, known: Known::default(), ..self }
    }

    pub fn of(&mut self, function: FnId) -> Bound {
        self.function(function, ModelScope::outermost(self.program)).bound
    }

    /// How many turns an agent can take. `scope` is its own.
    pub fn most_turns(&self, agent: AgentId, scope: ModelScope) -> u64 {
        self.turns(agent, scope).all
    }

    fn function(&mut self, id: FnId, scope: ModelScope) -> Cost {
        if let Some(cost) = self.known.functions.get(&(id, scope)) {
            return cost.clone();
        }
        let cost = self.expr(self.program[id].body, scope);
        self.known.functions.insert((id, scope), cost.clone());
        cost
    }

    fn expr(&mut self, id: ExprId, scope: ModelScope) -> Cost {
        stacker::maybe_grow(128 << 10, 4 << 20, || self.node(&self.program[id].expr, scope))
    }

    fn sum(&mut self, ids: impl IntoIterator<Item = ExprId>, scope: ModelScope) -> Cost {
        ids.into_iter().fold(Cost::NOTHING, |sum, id| sum + self.expr(id, scope))
    }

    fn dearest(&mut self, ids: impl IntoIterator<Item = ExprId>, scope: ModelScope) -> Cost {
        ids.into_iter().fold(Cost::NOTHING, |most, id| most.max(self.expr(id, scope)))
    }

    fn node(&mut self, expr: &Expr, scope: ModelScope) -> Cost {
        let program = self.program;
        match expr {
            Expr::If { test: first, .. }
            | Expr::Route { value: first, .. }
            | Expr::Try { body: first, .. } => {
                self.expr(*first, scope) + self.dearest(expr.children().into_iter().skip(1), scope)
            }
            Expr::Call { function, args } => {
                self.sum(args.iter().copied(), scope) + self.function(*function, scope)
            }
            Expr::Agent { agent, message } => {
                self.expr(*message, scope) + self.agent(*agent, scope)
            }
            Expr::Tool { tool, args } => self.expr(*args, scope) + self.tool(*tool, scope),
            Expr::Scoped { model, harness, body, .. } => {
                let scope = scope.within(program, *model);
                let review = self.review(harness.and_then(|id| program[id].verify.reviewer), scope);
                let cost = self.expr(*body, scope) + review;
                harness.iter().fold(cost, |cost, id| self.within(cost, *id))
            }
            Expr::WithModel { model, body } => self.expr(*body, scope.forcing(program, *model)),
            Expr::WithHooks { hooks, body } => {
                let body = self.expr(*body, scope);
                hooks.iter().fold(body.clone(), |sum, hook| {
                    sum + self.expr(hook.body, scope) * body.sites(hook.point)
                })
            }
            _ => expr.children().into_iter().fold(Cost::NOTHING, |sum, child| {
                sum + self.expr(child, scope) * repeats(expr, child)
            }),
        }
    }

    fn tool(&mut self, id: ToolId, scope: ModelScope) -> Cost {
        let (tool, mut call) = (&self.program[id], Cost::tool_call());
        if let ToolBody::Function(function) = tool.body {
            call = call + self.function(function, scope).delegated();
            if self.always_asked.as_ref().is_some_and(|names| tool.is_among(names)) {
                call.side_effects = call.side_effects.in_body_of(self.program, id);
            }
        } else if self.always_asked.is_some() && tool.effect.is_side_effect() {
            call.side_effects = SideEffects::one(self.program, id);
        }
        call
    }

    fn review(&mut self, reviewer: Option<FnId>, scope: ModelScope) -> Cost {
        reviewer.map_or(Cost::NOTHING, |reviewer| self.function(reviewer, scope).delegated())
    }

    fn tools_of(&self, id: AgentId) -> Vec<ToolId> {
        let tools = self.program[id].tools.iter().copied();
        tools.filter(|tool| self.program[*tool].builtin() != Some(Builtin::Terminate)).collect()
    }

    fn can_act(&self, id: AgentId) -> bool {
        !self.tools_of(id).is_empty() || !self.program[id].servers.is_empty()
    }

    /// `scope` is the agent's own.
    fn turns(&self, id: AgentId, scope: ModelScope) -> Turns {
        let harness = &self.program[self.program[id].harness];
        let models = scope.endpoints(self.program).len().max(1) as u64;
        let (most, breaker) =
            (u64::from(harness.max_turns), u64::from(harness.correct.circuit_breaker));
        // A model that gives out costs a call and a point, and no turn. Only a tool's success
        // takes a point back, so with none to run, the breaker bounds the calls.
        let (all, model_calls) = if !self.can_act(id) || most == 1 {
            (most.min(breaker), (most + models - 1).min(breaker))
        } else {
            (most, if breaker > 1 { most + models - 1 } else { most })
        };
        let rounds =
            if harness.correct.on_failure == OnFailure::FallbackModel { models } else { 1 };
        let answers = (u64::from(harness.correct.max_retries) + 1).saturating_mul(rounds).min(all);
        Turns {
            all,
            answers,
            model_calls: model_calls + self.program[id].context.most_summaries(harness.max_turns),
        }
    }

    fn agent(&mut self, id: AgentId, scope: ModelScope) -> Cost {
        let program = self.program;
        let scope = scope.within(program, program[id].model);
        let harness = &program[program[id].harness];
        let turns = self.turns(id, scope);
        let least = if self.can_act(id) { Cost::tool_call() } else { Cost::NOTHING };
        let dearest_tool = self
            .tools_of(id)
            .into_iter()
            .fold(least, |most, tool| most.max(self.tool(tool, scope)));
        let acting = dearest_tool * harness.max_tool_calls.into();
        let answering =
            self.review(harness.verify.reviewer, scope) + Cost::site(HookPoint::BeforeAnswer);
        // A turn acts or answers, and the last one cannot act. The cost is linear in the number
        // of answers, so it is greatest at one end.
        let with_answers =
            |answers: u64| answering.clone() * answers + acting.clone() * (turns.all - answers);
        let cost = with_answers(1).max(with_answers(turns.answers))
            + Cost::site(HookPoint::BeforeTurn) * turns.all
            + Cost::model_call(program, scope, turns.all > 1)
                * turns.model_calls.saturating_mul(self.attempts);
        self.within(cost, program[id].harness)
    }

    fn within(&self, mut cost: Cost, harness: HarnessId) -> Cost {
        if self.budgets {
            cost.bound = cost.bound.within(self.program[harness].budget);
        }
        cost.side_effects = cost.side_effects.within(self.program, harness);
        cost
    }
}

/// How often `expr` can evaluate `child`.
fn repeats(expr: &Expr, child: ExprId) -> u64 {
    match expr {
        Expr::Loop { body, max, .. } if *body == child => *max,
        Expr::Map(each) | Expr::Filter(each) | Expr::Fold { each, .. } if each.body == child => {
            each.max.unwrap_or(u64::MAX)
        }
        Expr::Guard { body, check, retries, .. } if [*body, *check].contains(&child) => {
            u64::from(*retries) + 1
        }
        _ => 1,
    }
}
