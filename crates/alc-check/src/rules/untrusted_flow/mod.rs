//! Untrusted text that can steer a tool that cannot be undone, with no approval on the way.

mod flow;
mod taint;

use alc_ir::Effect;
use alc_syntax::{Code, Diagnostic, Severity};
use taint::{Call, Trail};

use crate::checked::Checked;
use crate::types::Ty;

/// The middle of a longer path is left out.
const MOST_STEPS: usize = 8;

pub(super) fn check(checked: &Checked, found: &mut Vec<Diagnostic>) {
    let program = &checked.program;
    let types = checked
        .nodes
        .iter()
        .map(|node| &node.ty)
        .chain(checked.tools.iter().map(|tool| &tool.output))
        .chain(checked.inputs.values().map(|input| &input.0));
    let has_source = program.tools.iter().any(|tool| tool.untrusted)
        || checked.deps.iter().any(|dep| dep.0.has_mark())
        || { types }.any(Ty::has_mark);
    if has_source && program.tools.iter().any(|tool| tool.effect == Effect::NonRevertible) {
        for (call, trail) in flow::steered_calls(checked) {
            found.push(checked.in_owner_of(call.node, steered(checked, &call, &trail)));
        }
    }
}

fn steered(checked: &Checked, call: &Call, trail: &Trail) -> Diagnostic {
    let name = &checked.program[call.tool].name;
    let message = format!(
        "untrusted text can steer {}, and nobody approves the call",
        super::weak_gate::shown(name)
    );
    let mut diagnostic = Diagnostic::new(Code::UntrustedFlow, call.at, message)
        .label("this cannot be undone")
        .hint(format!("in `:constrain`, add `:require-human-approval ({name})`"))
        .hint("or let a worker with no dangerous tools read the text, and answer with an enum or a bool");
    if call.is_strict {
        diagnostic.severity = Severity::Error;
    }
    let steps = trail.steps();
    let shown =
        (1..).zip(&steps).filter(|(n, _)| *n <= MOST_STEPS / 2 || n + MOST_STEPS / 2 > steps.len());
    shown.fold(diagnostic, |diagnostic, (n, (at, what))| {
        diagnostic.related(*at, format!("{n}. {what}"))
    })
}
