//! The calls with a side effect that a part of a program can make, and what stands in their way.
//!
//! A loop multiplies the calls, and not the rules' limits, since a count is the whole run's.

use std::collections::{BTreeMap, BTreeSet};

use super::thresholds::{self, Ceilings, both};
use crate::{
    Cap, Condition, Constraint, Constraints, FnId, Formula, Gate, Harness, Program, Quantity, Rule,
    ToolId, Type,
};

/// Past this many kinds of call, what holds each back is forgotten, which only loosens the bound.
const MOST_KINDS: usize = 20_000;

/// Calls of one tool that pass the same gates.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Kind {
    pub(super) tool: ToolId,
    /// Whether their innermost harness has been met.
    pub(super) is_gated: bool,
    /// The tools in whose bodies they are made, among those that some harness always asks about.
    within: BTreeSet<ToolId>,
    /// Of one unattended call. `None` if there can be none.
    pub(super) ceilings: Ceilings,
    /// The approval whose test sets an argument's ceiling.
    pub(super) thresholds: BTreeMap<String, FnId>,
    pub(super) rules: BTreeSet<RuleId>,
}

/// A harness, or `None` for the policy, and an index into its rules.
pub(super) type RuleId = (Option<crate::HarnessId>, usize);

impl Kind {
    fn of(program: &Program, tool: ToolId) -> Kind {
        let fields = program[tool].input.fields().iter();
        let ceilings = fields.filter_map(|field| Some((field.name.clone(), ceiling(&field.ty)?)));
        let (is_gated, within, thresholds, rules) = Default::default();
        Kind { tool, is_gated, within, ceilings: Some(ceilings.collect()), thresholds, rules }
    }

    fn restrict(&mut self, program: &Program, id: Option<crate::HarnessId>, by: &Constraints) {
        let tool = &program[self.tool];
        for approval in &by.approvals {
            let covers = |id: &ToolId| program[*id].answers_to(&approval.tool);
            match approval.when {
                None if covers(&self.tool) || self.within.iter().any(covers) => {
                    self.ceilings = None
                }
                Some(when) if covers(&self.tool) => {
                    let [unasked, _] = thresholds::of_test(program, when, &tool.input);
                    self.thresholds.extend(unasked.iter().flatten().map(|it| (it.0.clone(), when)));
                    self.ceilings = both(&self.ceilings, &unasked);
                }
                _ => {}
            }
        }
        for (index, rule) in by.rules.iter().enumerate().filter(|it| tool.answers_to(&it.1.tool)) {
            self.rules.insert((id, index));
            self.ceilings = both(&self.ceilings, &ceilings_of(program, rule, &tool.input));
        }
    }
}

fn ceiling(ty: &Type) -> Option<Quantity> {
    match ty {
        Type::Optional(inner) => ceiling(inner),
        Type::Refined(refined) => {
            let own = refined.constraints.iter().filter_map(|constraint| match constraint {
                Constraint::Max(most) if most.as_number().is_some() => {
                    Some(Quantity::at_least(most).unwrap_or_default())
                }
                _ => None,
            });
            own.chain(ceiling(&refined.base)).min()
        }
        _ => None,
    }
}

fn ceilings_of(program: &Program, rule: &Rule, input: &Type) -> Ceilings {
    match &rule.condition {
        Condition::Require(Formula::Function { function, .. }) => {
            let [_, holds] = thresholds::of_test(program, *function, input);
            holds
        }
        Condition::Count { cap: Cap::Calls(0), .. } => None,
        Condition::Count { cap: Cap::Total(Formula::Argument(name), most), .. } => {
            Some([(name.clone(), *most)].into())
        }
        _ => Some(BTreeMap::new()),
    }
}

/// How many calls there can be of each kind.
#[derive(Clone, Default)]
pub(super) struct SideEffects(pub(super) BTreeMap<Kind, u64>);

impl SideEffects {
    pub(super) fn one(program: &Program, tool: ToolId) -> SideEffects {
        SideEffects([(Kind::of(program, tool), 1)].into())
    }

    pub(super) fn zip(self, other: SideEffects, f: fn(u64, u64) -> u64) -> SideEffects {
        let (mut all, few) =
            if self.0.len() < other.0.len() { (other, self) } else { (self, other) };
        for (kind, calls) in few.0 {
            all.0.entry(kind).and_modify(|own| *own = f(*own, calls)).or_insert(calls);
        }
        all
    }

    pub(super) fn times(mut self, times: u64) -> SideEffects {
        self.0.values_mut().for_each(|calls| *calls = calls.saturating_mul(times));
        self
    }

    fn map(self, program: &Program, change: impl Fn(&mut Kind)) -> SideEffects {
        let (is_crowded, mut all) = (self.0.len() > MOST_KINDS, BTreeMap::<Kind, u64>::new());
        for (mut kind, calls) in self.0 {
            if is_crowded {
                kind = Kind { is_gated: kind.is_gated, ..Kind::of(program, kind.tool) };
            }
            change(&mut kind);
            let own = all.entry(kind).or_default();
            *own = own.saturating_add(calls);
        }
        SideEffects(all)
    }

    /// As the calls in the body of `tool`.
    pub(super) fn in_body_of(self, program: &Program, tool: ToolId) -> SideEffects {
        self.map(program, |kind| kind.within.extend([tool]))
    }

    pub(super) fn within(self, program: &Program, id: crate::HarnessId) -> SideEffects {
        let harness: &Harness = &program[id];
        self.map(program, |kind| {
            let is_innermost = !std::mem::replace(&mut kind.is_gated, true);
            if is_innermost && harness.gate(&program[kind.tool]) == Gate::LastResort {
                kind.ceilings = None;
            }
            kind.restrict(program, Some(id), &harness.constrain);
        })
    }

    /// As those of a whole run, in which a call that no harness has gated asks.
    pub(super) fn under_policy(self, program: &Program, policy: &Constraints) -> SideEffects {
        self.map(program, |kind| {
            kind.ceilings = kind.ceilings.take().filter(|_| kind.is_gated);
            kind.restrict(program, None, policy);
        })
    }
}
