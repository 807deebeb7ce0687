//! A gate for a tool that is never in reach.

use alc_ir::Tool;
use alc_syntax::Diagnostic;

use super::reach::{own_tools, reachable_tools};
use crate::checked::{Checked, UNNAMED};
use crate::diagnostics::{unknown_name, unused};
use crate::suggest::nearest;

pub(super) fn check(checked: &Checked, found: &mut Vec<Diagnostic>) {
    let program = &checked.program;
    let mut sites: Vec<_> =
        checked.harness_sites.iter().filter(|site| !site.1.named_tools.is_empty()).collect();
    sites.sort_by_key(|site| site.0);
    // A gate mostly names one of its agent's own tools, and then nothing has to be searched.
    let mut reach = None;
    for (node, site) in sites {
        for (name, at) in &site.named_tools {
            let answers = |tool: &Tool| tool.answers_to(name) || tool.name == UNNAMED;
            if name == "*"
                || own_tools(program, &program[*node].expr)
                    .iter()
                    .any(|tool| answers(&program[*tool]))
            {
                continue;
            }
            let reach =
                &reach.get_or_insert_with(|| reachable_tools(program, |_| true))[node.index()];
            let tools = || reach.keys().map(|tool| &program[tool]);
            if !reach.is_full() && !tools().any(answers) {
                let meant = nearest(name, tools().map(|tool| &*tool.name));
                let harness = program.harness_of(&program[*node].expr);
                let mut rules = harness.iter().flat_map(|id| &program[*id].constrain.rules);
                let is_ruled = rules.any(|rule| rule.tool == *name);
                let report = if is_ruled { unknown_name::ruled_tool } else { unused::gate };
                found.push(report(&site.owner, name, *at, meant));
            }
        }
    }
}
