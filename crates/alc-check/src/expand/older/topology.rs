//! Reads a graph's `:topology` into units and the edges between them. A unit is a node, or a loop
//! with all of its nodes, so the edges that remain must form no cycle.

use alc_syntax::{Datum, Kind};

use super::nodes::Node;
use crate::diagnostics::{duplicate_name, invalid_value, unbounded, unknown_name};
use crate::expand::code::items;
use crate::expand::context::{Context, suggest};
use crate::expand::settings;

const SHAPES: [&str; 4] = ["sequential", "edge", "conditional-edge", "conditional-loop"];

pub(super) struct Edge<'d> {
    /// Units, each known by its first node.
    pub from: usize,
    pub to: usize,
    /// Of a unit's conditional edges, only the first whose test holds is taken.
    pub is_conditional: bool,
    pub test: Option<&'d Datum>,
    pub place: &'d Datum,
}

pub(super) struct Loop<'d> {
    pub nodes: Vec<usize>,
    pub test: &'d Datum,
    pub max_rounds: &'d Datum,
}

pub(super) struct Topology<'d> {
    pub edges: Vec<Edge<'d>>,
    pub loops: Vec<Loop<'d>>,
    /// For each node, its unit.
    pub unit: Vec<usize>,
}

pub(super) fn find_node(cx: &mut Context, nodes: &[Node], name: &Datum) -> Option<usize> {
    nodes.iter().position(|node| Some(node.text()) == name.as_name()).or_else(|| {
        cx.unknown("node", name, &nodes.iter().map(Node::text).collect::<Vec<_>>());
        None
    })
}

fn find_all(cx: &mut Context, nodes: &[Node], names: &[Datum]) -> Option<Vec<usize>> {
    let found: Vec<_> = names.iter().map(|name| find_node(cx, nodes, name)).collect();
    found.into_iter().collect()
}

impl<'d> Topology<'d> {
    pub(super) fn read(cx: &mut Context, nodes: &[Node], forms: &'d [Datum]) -> Topology<'d> {
        let mut topology =
            Topology { edges: Vec::new(), loops: Vec::new(), unit: (0..nodes.len()).collect() };
        for form in forms {
            topology.add(cx, nodes, form);
        }
        for mut edge in std::mem::take(&mut topology.edges) {
            let (from, to) = (topology.unit[edge.from], topology.unit[edge.to]);
            let Some(own) = topology.loop_at(to) else {
                edge.from = from;
                topology.edges.push(edge);
                continue;
            };
            let mut round = own.nodes.iter().zip(own.nodes.iter().cycle().skip(1));
            if from != to && edge.to == to {
                edge.from = from;
                topology.edges.push(edge);
            } else if edge.is_conditional || !round.any(|step| step == (&edge.from, &edge.to)) {
                cx.report(invalid_value::edge_into_loop(nodes[to].text(), edge.place.span));
            }
        }
        topology
    }

    pub(super) fn loop_at(&self, unit: usize) -> Option<&Loop<'d>> {
        self.loops.iter().find(|one| one.nodes[0] == unit)
    }

    /// A unit's nodes, in order.
    pub(super) fn nodes_of(&self, unit: usize) -> Vec<usize> {
        self.loop_at(unit).map_or(vec![unit], |one| one.nodes.clone())
    }

    fn add(&mut self, cx: &mut Context, nodes: &[Node], place: &'d Datum) -> Option<()> {
        let (ends, is_conditional, test) = match place.as_form() {
            Some(("sequential", [list])) if list.as_list().is_some() => {
                (items(list).to_vec(), false, None)
            }
            Some(("sequential", names) | ("edge", names @ [_, _])) => (names.to_vec(), false, None),
            Some(("conditional-edge", parts)) => {
                let (ends, keys) = parts
                    .split_at(parts.iter().take_while(|part| part.as_keyword().is_none()).count());
                cx.check_keys("`conditional-edge`", keys, &["from", "to", "when"]);
                let by_key =
                    ["from", "to"].into_iter().filter_map(|key| settings::value(keys, key));
                let ends: Vec<_> = ends.iter().chain(by_key).cloned().collect();
                if ends.len() != 2 {
                    cx.misshapen(place, "`(conditional-edge :from node :to node :when test)`");
                    return None;
                }
                (ends, true, settings::value(keys, "when"))
            }
            Some(("conditional-loop", keys)) => return self.add_loop(cx, nodes, place, keys),
            Some((shape, _)) if !SHAPES.contains(&shape) => {
                let unknown = unknown_name::topology(shape, items(place)[0].span);
                cx.report(suggest(unknown, "", shape, &SHAPES));
                return None;
            }
            _ => {
                cx.misshapen(place, "an edge such as `(edge from to)`");
                return None;
            }
        };
        let ends = find_all(cx, nodes, &ends)?;
        self.edges.extend(ends.windows(2).map(|pair| Edge {
            from: pair[0],
            to: pair[1],
            is_conditional,
            test,
            place,
        }));
        Some(())
    }

    fn add_loop(
        &mut self,
        cx: &mut Context,
        nodes: &[Node],
        place: &Datum,
        keys: &'d [Datum],
    ) -> Option<()> {
        cx.check_keys("`conditional-loop`", keys, &["nodes", "while", "max-rounds"]);
        let names = settings::value(keys, "nodes").map_or(&[][..], items);
        let Some(test) = settings::value(keys, "while").filter(|_| !names.is_empty()) else {
            cx.misshapen(place, "`(conditional-loop :nodes (node …) :while test :max-rounds N)`");
            return None;
        };
        let max_rounds =
            settings::value(keys, "max-rounds").filter(|max| !matches!(max.kind, Kind::Int(0)));
        if max_rounds.is_none() {
            cx.report(unbounded::graph_loop(place.span));
        }
        let members = find_all(cx, nodes, names)?;
        for (at, (node, name)) in members.iter().zip(names).enumerate() {
            if members[..at].contains(node)
                || self.loops.iter().any(|other| other.nodes.contains(node))
            {
                cx.report(duplicate_name::in_two_loops(name));
                return None;
            }
        }
        members.iter().for_each(|node| self.unit[*node] = members[0]);
        self.loops.push(Loop { nodes: members, test, max_rounds: max_rounds.unwrap_or(test) });
        Some(())
    }
}
