//! Which gate a tool has in a harness. The checker and the runtime share this rule.

use crate::{Builtin, Constraints, Effect, FnId, Harness, Rule, Tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// It has no side effect.
    NotNeeded,
    Approval,
    /// It runs unattended if they all hold.
    Rules,
    Sandbox,
    ForbiddenCommands,
    WorkspaceRoot,
    Allowed,
    /// It can be undone, and a check follows it.
    Verified,
    /// None of its own, so every call asks for approval.
    LastResort,
}

impl Gate {
    pub fn describe(self) -> &'static str {
        match self {
            Gate::NotNeeded => "no side effect",
            Gate::Approval => "approval",
            Gate::Rules => "rules",
            Gate::Sandbox => "sandbox",
            Gate::ForbiddenCommands => "forbidden commands",
            Gate::WorkspaceRoot => "workspace root",
            Gate::Allowed => "allowed to run unattended",
            Gate::Verified => "checked afterwards",
            Gate::LastResort => "approval, for lack of another gate",
        }
    }
}

impl Harness {
    pub fn gate(&self, tool: &Tool) -> Gate {
        let constrain = &self.constrain;
        let builtin = tool.builtin();
        if constrain.approvals.iter().any(|approval| tool.answers_to(&approval.tool)) {
            Gate::Approval
        } else if constrain.rules.iter().any(|rule| tool.answers_to(&rule.tool)) {
            Gate::Rules
        } else if !tool.effect.is_side_effect() {
            Gate::NotNeeded
        } else if constrain.sandbox.is_some()
            && builtin.is_some_and(|builtin| builtin == Builtin::Bash || builtin.is_file_tool())
        {
            Gate::Sandbox
        } else if builtin == Some(Builtin::Bash) && !constrain.forbidden_commands.is_empty() {
            Gate::ForbiddenCommands
        } else if builtin.is_some_and(Builtin::is_file_tool) && constrain.workspace_root.is_some() {
            Gate::WorkspaceRoot
        } else if constrain.allow.iter().any(|name| tool.answers_to(name)) {
            Gate::Allowed
        } else if tool.effect == Effect::Revertible && self.verifies() {
            Gate::Verified
        } else {
            Gate::LastResort
        }
    }

    /// Whether an answer must pass anything beyond its type.
    pub fn verifies(&self) -> bool {
        let verify = &self.verify;
        verify.linter.is_some() || verify.test_runner.is_some() || verify.reviewer.is_some()
    }

    /// Whether it has no constraint or check at all.
    pub fn is_bare(&self) -> bool {
        self.constrain == Constraints::default() && !self.verifies()
    }

    /// The pure functions of its approvals and its rules, each of which takes a call's arguments.
    pub fn tests(&self) -> impl Iterator<Item = FnId> {
        let of_approvals = self.constrain.approvals.iter().filter_map(|approval| approval.when);
        of_approvals.chain(self.constrain.rules.iter().flat_map(Rule::functions))
    }

    /// All the functions that it runs.
    pub fn functions(&self) -> impl Iterator<Item = FnId> {
        self.tests().chain(self.verify.reviewer)
    }
}
