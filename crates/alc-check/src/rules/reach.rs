//! The tools that a node can reach.

use alc_ir::{Expr, ExprId, HookPoint, Program, Tool, ToolId};
use alc_syntax::{Diagnostic, Span};

use super::weak_gate::shown;
use crate::checked::Checked;
use crate::checked::summary::{Few, bottom_up};
use crate::diagnostics::limit_exceeded;
use crate::hash::HashSet;

/// The tools that a node itself can call.
pub(super) fn own_tools<'p>(program: &'p Program, expr: &'p Expr) -> &'p [ToolId] {
    match expr {
        Expr::Tool { tool, .. } => std::slice::from_ref(tool),
        Expr::Agent { agent, .. } => &program[*agent].tools,
        _ => &[],
    }
}

/// For each node, the tools of some kind that it can call, through agents and functions too.
pub(super) fn reachable_tools(
    program: &Program,
    is_of_kind: impl Fn(&Tool) -> bool,
) -> Vec<Few<ToolId>> {
    bottom_up(program, |id, expr, below| {
        let own = own_tools(program, expr).iter().filter(|tool| is_of_kind(&program[**tool]));
        Few::union(below).with(own.copied(), id)
    })
}

/// For each of `sites`, the hooks that can fire within its parts.
fn hooks_around(program: &Program, sites: &[(ExprId, Vec<ExprId>)]) -> Vec<(ExprId, ExprId)> {
    let hooked = || {
        program.nodes.iter().filter_map(|node| match &node.expr {
            Expr::WithHooks { hooks, body } => Some((hooks, *body)),
            _ => None,
        })
    };
    if hooked().next().is_none() {
        return Vec::new();
    }
    // Whether it runs an agent, and whether it calls a tool.
    let meets: Vec<[bool; 2]> = bottom_up(program, |_, expr, below: &[[bool; 2]]| {
        let own = [matches!(expr, Expr::Agent { .. }), !own_tools(program, expr).is_empty()];
        [0, 1].map(|kind| own[kind] || below.iter().any(|it| it[kind]))
    });
    let parts_of = |id| sites.binary_search_by_key(&id, |site| site.0).ok().map(|at| &sites[at].1);
    let below: Vec<Few<ExprId>> =
        bottom_up(program, |id, _, below| Few::union(below).with(parts_of(id).map(|_| id), id));
    let mut found = Vec::new();
    for (hooks, body) in hooked() {
        for (site, hook) in
            below[body.index()].keys().flat_map(|site| hooks.iter().map(move |it| (site, it)))
        {
            let kind = matches!(hook.point, HookPoint::BeforeTool | HookPoint::AfterResult);
            let fires = |part: &ExprId| meets[part.index()][usize::from(kind)];
            found.extend(
                parts_of(site).into_iter().flatten().any(fires).then_some((site, hook.body)),
            );
        }
    }
    found
}

/// Reports what `describe` says of each node that `inside` picks parts of, and each tool of some kind in those
/// parts or in a hook that they set off: its name in a message, and where it is called or listed.
pub(super) fn tools_inside(
    checked: &Checked,
    found: &mut Vec<Diagnostic>,
    inside: impl Fn(ExprId, &Expr) -> Option<Vec<ExprId>>,
    is_of_kind: impl Fn(&Tool) -> bool,
    describe: impl Fn(ExprId, &str, Span) -> Diagnostic,
) {
    let program = &checked.program;
    let nodes = (0..).map(ExprId).zip(&program.nodes);
    let sites: Vec<_> =
        nodes.filter_map(|(id, node)| Some((id, inside(id, &node.expr)?))).collect();
    if sites.is_empty() {
        return;
    }
    let reach = reachable_tools(program, is_of_kind);
    let own = sites.iter().flat_map(|(site, parts)| parts.iter().map(|part| (*site, *part)));
    let mut reported = HashSet::default();
    for (site, part) in own.chain(hooks_around(program, &sites)) {
        if reach[part.index()].is_full() {
            found.push(
                checked.in_owner_of(site, limit_exceeded::too_many_effects(checked.span(site))),
            );
        }
        for (tool, user) in reach[part.index()].entries() {
            if !reported.insert((site, *tool)) {
                continue;
            }
            let index = own_tools(program, &program[*user].expr).iter().position(|own| own == tool);
            let listed =
                checked.harness_sites.get(user).and_then(|site| site.tool_spans.get(index?));
            let (name, at) =
                (shown(&program[*tool].name), listed.copied().unwrap_or(checked.span(*user)));
            found.push(checked.in_owner_of(site, describe(site, &name, at)));
        }
    }
}
