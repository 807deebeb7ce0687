//! A side effect under a harness that has no constraint or check at all.

use alc_ir::{Expr, Gate, Harness, Tool, ToolBody};
use alc_syntax::{Diagnostic, Span};

use super::summary::{Few, bottom_up};
use super::weak_gate;
use crate::checker::Checker;

#[derive(Clone, Copy)]
pub(crate) struct GateFacts {
    /// The `:constrain`, or else the `:harness`.
    pub block: Option<Span>,
    pub is_bare: bool,
    /// `:taint strict`.
    pub is_strict: bool,
    /// The harness has errors, so what it lacks proves nothing.
    pub damaged: bool,
}

/// An agent or a workflow, whose harness decides what may run within it.
#[derive(Clone)]
pub(crate) struct Gated<'a> {
    pub owner: &'a str,
    pub at: Span,
    pub facts: GateFacts,
    /// Where an agent lists each of its tools.
    pub tool_spans: Vec<Span>,
}

impl<'a> Gated<'a> {
    pub(crate) fn new(owner: &'a str, at: Span, facts: &GateFacts) -> Self {
        Gated { owner, at, facts: *facts, tool_spans: Vec::new() }
    }
}

pub(super) fn check(checker: &Checker) {
    let program = &checker.program;
    if !program.tools.iter().any(|tool| tool.effect.is_side_effect()) {
        return;
    }
    let no_harness = Harness::default();
    // The summary is the side effects that no harness below has answered for.
    bottom_up(program, |id, expr, below| {
        let (harness, listed) = match expr {
            Expr::Tool { tool, .. } => {
                return Few::union(below)
                    .with(program[*tool].effect.is_side_effect().then_some(*tool), id);
            }
            Expr::Agent { agent, .. } => {
                (&program[program[*agent].harness], &program[*agent].tools[..])
            }
            Expr::Scoped { harness, .. } => {
                (harness.map_or(&no_harness, |id| &program[id]), &[][..])
            }
            _ => return Few::union(below),
        };
        let Some(gated) = checker.notes.gated.get(&id) else { return Few::union(below) };
        // An agent's message is made before its harness is in force.
        let (outside, inside) = below.split_at(usize::from(matches!(expr, Expr::Agent { .. })));
        let inside = Few::union(inside);
        if inside.is_full() {
            checker.report_at(id, super::limit_exceeded::too_many_effects(gated.at));
        }
        let called = inside.entries().iter().map(|(tool, at)| (*tool, checker.span(*at)));
        for (tool, at) in listed.iter().copied().zip(gated.tool_spans.iter().copied()).chain(called)
        {
            if harness.gate(&program[tool]) == Gate::LastResort && !gated.facts.damaged {
                checker.report(ungated(gated, &program[tool], at));
            }
        }
        Few::union(outside)
    });
}

fn ungated(gated: &Gated, tool: &Tool, at: Span) -> Diagnostic {
    let (owner, name) = (gated.owner, &tool.name);
    let diagnostic =
        if gated.facts.is_bare && !matches!(tool.body, ToolBody::External | ToolBody::Mcp(_)) {
            let message = format!("`{owner}` can run `{name}`, and nothing checks it");
            Diagnostic::new("ERR_UNGUARDED_TOOL_EXECUTION", at, message)
        } else {
            weak_gate::asks(owner, name, at)
        };
    let is_revertible = tool.effect == alc_ir::Effect::Revertible;
    let mut diagnostic = diagnostic.label(if is_revertible {
        "this has a side effect"
    } else {
        "this cannot be undone"
    });
    diagnostic.agent = Some(owner.to_owned());
    let gate = weak_gate::fitting_gate(tool);
    let ask = format!("`:require-human-approval ({name})`");
    match gated.facts.block {
        Some(block) => diagnostic
            .related(block, "no gate for it here")
            .hint(format!("in `:constrain`, add {ask} to be asked each time, or {gate}")),
        None => diagnostic.related(gated.at, "this has no harness").hint(format!(
            "add `(:harness (:constrain …))` with {ask} to be asked each time, or {gate}"
        )),
    }
}
