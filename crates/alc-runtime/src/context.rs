//! What surrounds a point of a run: its model, gates, accounts, hooks and cancellation.

use std::sync::Arc;

use alc_ir::{Approval, Budget, HarnessId, Hook, HookPoint, ModelId, ModelScope, Rule, ToolId};
use alc_journal::Address;
use alc_reader::Caution;
use tokio_util::sync::CancellationToken;

use crate::machine::Machine;
use alc_ports::Confinement;

#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) model: ModelScope,
    /// The innermost, which alone says whether a tool may run unattended.
    pub(crate) harness: Option<HarnessId>,
    pub(crate) approvals: Vec<Approval>,
    pub(crate) rules: Arc<[Rule]>,
    pub(crate) approval_timeout_millis: Option<u64>,
    /// The `:timeout` of the tool whose `:body` this is.
    pub(crate) tool_timeout_millis: Option<u64>,
    /// That tool, unless an agent is nearer.
    pub(crate) body_of: Option<ToolId>,
    pub(crate) confinement: Confinement,
    pub(crate) accounts: Vec<Address>,
    /// Outermost first.
    pub(crate) hooks: Vec<Arc<Closure>>,
    pub(crate) memory: Option<Space>,
    pub(crate) cancel: CancellationToken,
    pub(crate) deadline: Option<u64>,
    /// How warily the answers of models are read.
    pub(crate) caution: Caution,
}

/// A hook, with the variables and the context of the place where it was written.
pub(crate) struct Closure {
    pub(crate) hook: Hook,
    pub(crate) frame: alc_ir::evaluator::Frame,
    pub(crate) context: Context,
}

#[derive(Clone)]
pub(crate) enum Space {
    /// It outlives the run.
    Stored {
        name: String,
        ttl_millis: Option<u64>,
        capacity: Option<u64>,
    },
    Shared {
        address: String,
        append_only: bool,
    },
}

impl Context {
    pub(crate) fn outermost(machine: &Machine<'_>) -> Context {
        let policy = &machine.start.policy;
        let gates = machine.program.under_policy(&policy.approvals, &policy.rules);
        Context {
            model: ModelScope::outermost(machine.program),
            harness: None,
            approvals: gates.approvals,
            rules: gates.rules.into(),
            approval_timeout_millis: None,
            tool_timeout_millis: None,
            body_of: None,
            confinement: Confinement::of(policy),
            accounts: vec![Address::root().clone()],
            hooks: Vec::new(),
            memory: None,
            cancel: machine.halt.clone(),
            deadline: None,
            caution: Caution::Usual,
        }
    }

    /// Inside the agent or workflow at `path`.
    pub(crate) fn within(
        &self,
        machine: &Machine<'_>,
        path: &Address,
        model: Option<ModelId>,
        harness: Option<HarnessId>,
    ) -> Context {
        let mut inner = self.clone();
        inner.model = self.model.within(machine.program, model);
        if let Some(id) = harness {
            let harness = &machine.program[id];
            inner.harness = Some(id);
            inner.approvals.extend(harness.constrain.approvals.iter().cloned());
            if !harness.constrain.rules.is_empty() {
                inner.rules = [&self.rules, &harness.constrain.rules[..]].concat().into();
            }
            let timeouts =
                [self.approval_timeout_millis, harness.constrain.approval_timeout_millis];
            inner.approval_timeout_millis = timeouts.into_iter().flatten().min();
            inner.confinement = self.confinement.within(&harness.constrain);
            if harness.budget != Budget::default() {
                machine.ledger.open(path, harness.budget, &machine.journal.history());
                inner.accounts.push(path.to_owned());
            }
        }
        inner
    }

    /// For a worker or a reviewer, which only the tool hooks reach.
    pub(crate) fn delegated(&self) -> Context {
        let mut inner = self.clone();
        inner.hooks.retain(|closure| {
            matches!(closure.hook.point, HookPoint::BeforeTool | HookPoint::AfterResult)
        });
        inner
    }

    /// For a reviewer or a guard's check.
    pub(crate) fn judging(&self) -> Context {
        Context { caution: Caution::Verdict, ..self.clone() }
    }

    /// One that can be cancelled by itself, as well as with this one.
    pub(crate) fn cancellable(&self) -> Context {
        Context { cancel: self.cancel.child_token(), ..self.clone() }
    }

    pub(crate) fn hooks_at(&self, point: HookPoint) -> Vec<Arc<Closure>> {
        let mut hooks: Vec<_> =
            self.hooks.iter().filter(|closure| closure.hook.point == point).cloned().collect();
        if matches!(point, HookPoint::AfterResult | HookPoint::BeforeAnswer) {
            hooks.reverse();
        }
        hooks
    }
}
