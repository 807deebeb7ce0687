//! Summaries of what a node can reach, each made once from those below it.

use std::collections::HashSet;
use std::rc::Rc;

use alc_ir::{Expr, ExprId, HookPoint, Program, Tool, ToolId};

use crate::checker::Checker;

/// A summary keeps no more keys, so that a long chain of calls stays linear.
pub(crate) const MAX_FEW: usize = 256;

/// A sorted set of keys, each with a node that shows it. Copies share their storage.
#[derive(Clone)]
pub(crate) struct Few<K>(Option<Rc<Vec<(K, ExprId)>>>);

impl<K: Ord + Clone> Few<K> {
    pub(crate) const NONE: Self = Few(None);

    pub(crate) fn entries(&self) -> &[(K, ExprId)] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = K> {
        self.entries().iter().map(|entry| entry.0.clone())
    }

    pub(crate) fn is_full(&self) -> bool {
        self.entries().len() == MAX_FEW
    }

    fn add(&mut self, key: &K, at: ExprId) {
        if let Err(index) = self.entries().binary_search_by(|entry| entry.0.cmp(key))
            && !self.is_full()
        {
            Rc::make_mut(self.0.get_or_insert_default()).insert(index, (key.clone(), at));
        }
    }

    pub(crate) fn with(mut self, keys: impl IntoIterator<Item = K>, at: ExprId) -> Self {
        keys.into_iter().for_each(|key| self.add(&key, at));
        self
    }

    pub(crate) fn union(sets: &[Self]) -> Self {
        let largest = sets.iter().rev().max_by_key(|set| set.entries().len());
        let mut all = largest.cloned().unwrap_or(Few::NONE);
        for set in sets {
            if !all.is_full() && !std::ptr::eq(set.entries(), all.entries()) {
                set.entries().iter().for_each(|(key, at)| all.add(key, *at));
            }
        }
        all
    }
}

/// `combine` gets the summaries of a node's children, then of its callees' bodies. The checker
/// emits both before the node, so one pass is enough.
pub(crate) fn bottom_up<T: Clone>(
    program: &Program,
    mut combine: impl FnMut(ExprId, &Expr, &[T]) -> T,
) -> Vec<T> {
    let (mut all, mut below) = (Vec::<T>::with_capacity(program.nodes.len()), Vec::new());
    for (index, node) in program.nodes.iter().enumerate() {
        let bodies = program.callees(&node.expr).into_iter().map(|callee| program[callee].body);
        below.clear();
        below.extend(
            node.expr.children().into_iter().chain(bodies).map(|id| all[id.index()].clone()),
        );
        all.push(combine(ExprId(index as u32), &node.expr, &below));
    }
    all
}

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

/// Calls `found` with each node that `inside` picks parts of, and each tool of some kind in those
/// parts or in a hook that they set off: its name in a message, and where it is called or listed.
pub(super) fn tools_inside(
    checker: &Checker,
    inside: impl Fn(ExprId, &Expr) -> Option<Vec<ExprId>>,
    is_of_kind: impl Fn(&Tool) -> bool,
    found: impl Fn(ExprId, &str, alc_syntax::Span),
) {
    let program = &checker.program;
    let nodes = (0..).map(ExprId).zip(&program.nodes);
    let sites: Vec<_> =
        nodes.filter_map(|(id, node)| Some((id, inside(id, &node.expr)?))).collect();
    if sites.is_empty() {
        return;
    }
    let reach = reachable_tools(program, is_of_kind);
    let own = sites.iter().flat_map(|(site, parts)| parts.iter().map(|part| (*site, *part)));
    let mut reported = HashSet::new();
    for (site, part) in own.chain(hooks_around(program, &sites)) {
        if reach[part.index()].is_full() {
            checker.report_at(site, super::limit_exceeded::too_many_effects(checker.span(site)));
        }
        for (tool, user) in reach[part.index()].entries() {
            if !reported.insert((site, *tool)) {
                continue;
            }
            let index = own_tools(program, &program[*user].expr).iter().position(|own| own == tool);
            let listed =
                checker.notes.gated.get(user).and_then(|gated| gated.tool_spans.get(index?));
            found(
                site,
                &super::weak_gate::shown(&program[*tool].name),
                listed.copied().unwrap_or(checker.span(*user)),
            );
        }
    }
}
