//! Follows what is marked as untrusted, or as private, to the calls that it must not reach.

mod taint;
mod walk;

use alc_ir::{Effect, Tool};
pub(super) use taint::{Call, Trail};

use crate::checked::Checked;
use crate::types::Label;

impl Label {
    fn word(self) -> &'static str {
        if self == Label::Untrusted { "untrusted" } else { "private" }
    }

    fn is_on(self, tool: &Tool) -> bool {
        if self == Label::Untrusted { tool.untrusted } else { tool.private == Some(true) }
    }

    fn must_not_reach(self, tool: &Tool) -> bool {
        if self == Label::Untrusted {
            tool.effect == Effect::NonRevertible
        } else {
            tool.sends_out()
        }
    }
}

/// Those that nobody approves, each with the way to it.
pub(super) fn reached_calls(checked: &Checked, label: Label) -> Vec<(Call, Trail)> {
    let tools = &checked.program.tools;
    let mut types = (checked.nodes.iter().map(|node| &node.ty))
        .chain(checked.tools.iter().map(|tool| &tool.output))
        .chain(checked.inputs.values().map(|input| &input.0));
    let is_possible = tools.iter().any(|tool| label.must_not_reach(tool))
        && (tools.iter().any(|tool| label.is_on(tool))
            || checked.deps.iter().any(|dep| dep.0.has_label(label))
            || types.any(|ty| ty.has_label(label)));
    if is_possible { walk::reached_calls(checked, label) } else { Vec::new() }
}
