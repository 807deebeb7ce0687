//! A side effect under a harness that has no constraint or check at all.

use alc_ir::{Expr, Gate, Harness, Tool, ToolBody};
use alc_syntax::{Code, Diagnostic, Span};

use super::weak_gate;
use crate::checked::summary::{Few, bottom_up};
use crate::checked::{Checked, HarnessSite};
use crate::diagnostics::limit_exceeded;

pub(super) fn check(checked: &Checked, found: &mut Vec<Diagnostic>) {
    let program = &checked.program;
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
        let Some(site) = checked.harness_sites.get(&id) else { return Few::union(below) };
        // An agent's message is made before its harness is in force.
        let (outside, inside) = below.split_at(usize::from(matches!(expr, Expr::Agent { .. })));
        let inside = Few::union(inside);
        if inside.is_full() {
            found.push(checked.in_owner_of(id, limit_exceeded::too_many_effects(site.at)));
        }
        let called = inside.entries().iter().map(|(tool, at)| (*tool, checked.span(*at)));
        for (tool, at) in listed.iter().copied().zip(site.tool_spans.iter().copied()).chain(called)
        {
            if harness.gate(&program[tool]) == Gate::LastResort && !site.damaged {
                found.push(ungated(site, &program[tool], at));
            }
        }
        Few::union(outside)
    });
}

fn ungated(site: &HarnessSite, tool: &Tool, at: Span) -> Diagnostic {
    let (owner, name) = (&*site.owner, &tool.name);
    let is_imported = matches!(&tool.body, ToolBody::Mcp(remote) if remote.is_stand_in());
    let diagnostic = if site.is_bare && tool.body != ToolBody::External && !is_imported {
        let message = format!("`{owner}` can run `{name}`, and nothing checks it");
        Diagnostic::new(Code::UnguardedToolExecution, at, message)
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
    match site.block {
        Some(block) => diagnostic
            .related(block, "no gate for it here")
            .hint(format!("in `:constrain`, add {ask} to be asked each time, or {gate}")),
        None => diagnostic.related(site.at, "this has no harness").hint(format!(
            "add `(:harness (:constrain …))` with {ask} to be asked each time, or {gate}"
        )),
    }
}
