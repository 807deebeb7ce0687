//! Untrusted text that can steer a tool that cannot be undone, with no approval on the way.

mod flow;
mod taint;

use alc_ir::Effect;
use alc_syntax::{Diagnostic, Severity};

use crate::checker::Checker;
use taint::{Call, Trail};

/// The middle of a longer path is left out.
const MOST_STEPS: usize = 8;

pub(super) fn check(checker: &Checker) {
    let program = &checker.program;
    let has_source = checker.notes.has_marks || program.tools.iter().any(|tool| tool.untrusted);
    if has_source && program.tools.iter().any(|tool| tool.effect == Effect::NonRevertible) {
        for (call, trail) in flow::steered_calls(checker) {
            checker.report_at(call.node, steered(checker, &call, &trail));
        }
    }
}

fn steered(checker: &Checker, call: &Call, trail: &Trail) -> Diagnostic {
    let name = &checker.program[call.tool].name;
    let message = format!(
        "untrusted text can steer {}, and nobody approves the call",
        super::weak_gate::shown(name)
    );
    let mut diagnostic = Diagnostic::new("WARN_UNTRUSTED_FLOW", call.at, message)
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
