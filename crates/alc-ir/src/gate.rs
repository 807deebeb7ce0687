//! Which gate a tool has in a harness. The checker and the runtime share this rule.

use crate::{Builtin, Constraints, Effect, Harness, Tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// It has no side effect.
    NotNeeded,
    Approval,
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

    /// The functions that it runs: the reviewer, and the tests of its approvals.
    pub fn functions(&self) -> impl Iterator<Item = crate::FnId> {
        self.constrain
            .approvals
            .iter()
            .filter_map(|approval| approval.when)
            .chain(self.verify.reviewer)
    }
}
