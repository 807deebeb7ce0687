//! Orders a graph's units, and finds its cycles, its dead nodes and its races.

use std::collections::BTreeSet;

use super::nodes::Node;
use super::state::Field;
use super::topology::Topology;
use crate::diagnostics::{concurrent_comparison, unbounded, unreachable};
use crate::expand::context::Context;

/// The units that the entry reaches, in waves: each unit comes one wave after all that lead to it.
pub(super) fn waves(
    cx: &mut Context,
    nodes: &[Node],
    topology: &Topology,
    entry: usize,
) -> Option<Vec<Vec<usize>>> {
    let mut leaving = vec![Vec::new(); nodes.len()];
    topology.edges.iter().for_each(|edge| leaving[edge.from].push(edge));
    let (mut is_reached, mut waiting) = (vec![false; nodes.len()], vec![entry]);
    let mut arriving = vec![0; nodes.len()];
    while let Some(unit) = waiting.pop() {
        if !std::mem::replace(&mut is_reached[unit], true) {
            leaving[unit].iter().for_each(|edge| arriving[edge.to] += 1);
            waiting.extend(leaving[unit].iter().map(|edge| edge.to));
        }
    }
    for (node, _) in nodes.iter().zip(&topology.unit).filter(|(_, unit)| !is_reached[**unit]) {
        cx.report(unreachable::node(nodes[entry].text(), node.text(), node.name.span));
    }
    let (mut waves, mut wave) =
        (Vec::new(), if arriving[entry] == 0 { vec![entry] } else { Vec::new() });
    while !wave.is_empty() {
        let mut next = Vec::new();
        for edge in wave.iter().flat_map(|unit| &leaving[*unit]) {
            arriving[edge.to] -= 1;
            next.extend((arriving[edge.to] == 0).then_some(edge.to));
        }
        next.sort_unstable();
        waves.push(std::mem::replace(&mut wave, next));
    }
    // Every unit that still waits has an edge from another, so walking those backwards finds a cycle.
    let into = |unit: usize| {
        topology.edges.iter().rfind(|edge| edge.to == unit && arriving[edge.from] > 0)
    };
    let Some(mut unit) = arriving.iter().position(|count| *count > 0) else { return Some(waves) };
    let mut path = Vec::new();
    while !path.contains(&unit) {
        path.push(unit);
        unit = into(unit)?.from;
    }
    let cycle = path.iter().skip_while(|one| **one != unit).chain([&unit]);
    let mut names: Vec<_> = cycle.map(|unit| nodes[*unit].text()).collect();
    names.reverse();
    cx.report(unbounded::graph_cycle(&names, into(unit)?.place.span));
    None
}

/// Reports each field with no reducer that two nodes write in no fixed order.
pub(super) fn check_races(
    cx: &mut Context,
    nodes: &[Node],
    fields: &[Field],
    topology: &Topology,
    waves: &[Vec<usize>],
) {
    let mut follows = vec![vec![false; nodes.len()]; nodes.len()];
    // For each unit, the conditional edges that every way to it takes.
    let mut choices: Vec<Option<BTreeSet<(usize, usize)>>> = vec![None; nodes.len()];
    let mut writers = vec![Vec::new(); fields.len()];
    for &unit in waves.iter().flatten() {
        let own = choices[unit].get_or_insert_default().clone();
        let excludes = |other: &BTreeSet<(usize, usize)>| {
            own.iter().any(|&(from, edge)| {
                other.range((from, 0)..(from + 1, 0)).any(|taken| taken.1 != edge)
            })
        };
        for node in topology.nodes_of(unit) {
            for (field, place) in
                nodes[node].writes.iter().filter(|write| fields[write.0].reducer.is_none())
            {
                let races = |(other, ..): &&(usize, usize, _)| {
                    *other != unit
                        && !follows[unit][*other]
                        && !choices[*other].as_ref().is_some_and(excludes)
                };
                if let Some(&(_, other, first)) = writers[*field].iter().find(races) {
                    let (a, b, name) =
                        (nodes[other].text(), nodes[node].text(), fields[*field].text());
                    cx.report(concurrent_comparison::unordered_nodes(
                        [a, b],
                        name,
                        place.span,
                        first,
                    ));
                }
                writers[*field].push((unit, node, place.span));
            }
        }
        let mut before = std::mem::take(&mut follows[unit]);
        before[unit] = true;
        for (index, edge) in topology.edges.iter().enumerate().filter(|(_, edge)| edge.from == unit)
        {
            follows[edge.to].iter_mut().zip(&before).for_each(|(known, more)| *known |= more);
            let mut taken = own.clone();
            taken.extend(edge.is_conditional.then_some((unit, index)));
            choices[edge.to]
                .get_or_insert_with(|| taken.clone())
                .retain(|choice| taken.contains(choice));
        }
    }
}
