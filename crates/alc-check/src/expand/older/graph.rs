//! The graph form: `(:state …)` and `(:workflow …)` become a wrapper that runs the nodes.

use alc_syntax::{Datum, Kind};

use super::nodes::{Graph, Node};
use super::topology::{Loop, Topology, find_node};
use super::{schedule, state};
use crate::diagnostics::{invalid_value, limit_exceeded, syntax, unreachable};
use crate::expand::code::{has_error, items};
use crate::expand::context::Context;
use crate::expand::settings::{self, Entry};

/// The checks compare every two nodes, and every node is given every field.
const MAX_PARTS: usize = 500;

/// An agent's settings, with a wrapper in place of its graph. The wrapper gives the last state.
pub(super) fn agent(cx: &mut Context, name: &Datum, parts: &[Datum]) -> Vec<Datum> {
    let code = cx.code(settings::block(parts, "workflow").unwrap_or(name));
    for key in ["state", "workflow"] {
        let mut blocks =
            settings::entries(parts).filter(|entry| entry.name() == Some(key)).map(Entry::first);
        if let (Some(first), Some(second)) = (blocks.next(), blocks.next()) {
            cx.duplicate("the block", items(second).first().unwrap_or(second), first.span);
        }
    }
    let (state, workflow) = (settings::inside(parts, "state"), settings::inside(parts, "workflow"));
    let lists = [(state, "fields", 1), (workflow, "nodes", 1), (workflow, "topology", 4)];
    let is_too_long = |(keys, key, scale): &(&[Datum], &str, usize)| {
        settings::value(keys, key).is_some_and(|list| items(list).len() > MAX_PARTS * scale)
    };
    let body = if lists.iter().any(is_too_long) {
        cx.report(limit_exceeded::graph_too_large(code.span, MAX_PARTS, MAX_PARTS * 4));
        None
    } else if state.iter().chain(workflow).any(has_error) {
        None
    } else {
        let reported = cx.diagnostics.len();
        let fields = state::read(cx, code, state);
        body(
            cx,
            &Graph { code, agent_name: name, agent: parts, fields: &fields },
            workflow,
            reported,
        )
    };
    let parameters = code.list([code.symbol("graph.next"), code.symbol("graph.input")]);
    let wrapper = code.form("lambda", [parameters, body.unwrap_or(code.datum(Kind::Error))]);
    let mut kept = settings::without(parts, &["state", "workflow"]);
    kept.push(code.block("wrap", [wrapper]));
    kept
}

fn body(cx: &mut Context, graph: &Graph, keys: &[Datum], reported: usize) -> Option<Datum> {
    cx.check_keys("`:workflow`", keys, &["entry", "nodes", "topology"]);
    let [listed, forms] = ["nodes", "topology"].map(|key| settings::value(keys, key));
    if listed.is_none_or(|listed| items(listed).is_empty())
        || forms.is_some_and(|forms| forms.as_list().is_none())
    {
        cx.report(syntax::expected(
            graph.code.span,
            "`(:workflow :entry node :nodes (…) :topology (…))`",
        ));
        return None;
    }
    let mut nodes: Vec<Node> = Vec::new();
    for entry in items(listed?) {
        let Some(node) = graph.node(cx, entry) else { continue };
        match nodes.iter().find(|first| first.text() == node.text()) {
            Some(first) => cx.duplicate("the node", &node.name, first.name.span),
            None => nodes.push(node),
        }
    }
    let topology = Topology::read(cx, &nodes, forms.map_or(&[], items));
    let entry =
        settings::value(keys, "entry").map_or(Some(0), |entry| find_node(cx, &nodes, entry))?;
    if !cx.is_sound_since(reported) {
        return None;
    }
    if topology.unit[entry] != entry {
        cx.report(invalid_value::entry_in_loop(nodes[entry].name.span));
        return None;
    }
    let waves = schedule::waves(cx, &nodes, &topology, entry)?;
    schedule::check_races(cx, &nodes, graph.fields, &topology, &waves);
    let mut writer = Writer {
        graph,
        nodes: &nodes,
        topology: &topology,
        bindings: Vec::new(),
        ways: vec![Vec::new(); nodes.len()],
    };
    writer.start();
    waves.iter().for_each(|wave| writer.wave(cx, wave));
    Some(graph.code.bind(writer.bindings, graph.state()))
}

struct Writer<'w> {
    graph: &'w Graph<'w>,
    nodes: &'w [Node],
    topology: &'w Topology<'w>,
    bindings: Vec<[Datum; 2]>,
    /// For each unit, whether each edge into it was taken. `None` is an edge that always is.
    ways: Vec<Vec<Option<Datum>>>,
}

impl Writer<'_> {
    /// A record fills fields by name. Text goes to the first string field that no node writes.
    fn start(&mut self) {
        let (code, fields) = (self.graph.code, self.graph.fields);
        let (input, given) = (
            code.form("cast", [code.symbol("any"), code.symbol("graph.input")]),
            code.symbol("graph.given"),
        );
        let is_written =
            |index| self.nodes.iter().any(|node| node.writes.iter().any(|write| write.0 == index));
        let free = fields
            .iter()
            .enumerate()
            .find(|(index, field)| field.is_string() && !is_written(*index));
        let is_nothing = code
            .form("contains?", [code.form("list", [code.null(), code.string("")]), input.clone()]);
        let fill = match free {
            Some((_, field)) => {
                code.record([[field.name.clone(), code.form("string-append", [input.clone()])]])
            }
            None => code.form(
                "begin",
                [
                    code.form("emit", [code.string("graph-input-unused"), input.clone()]),
                    code.record([]),
                ],
            ),
        };
        let dict = |value| code.form("cast", [code.symbol("dict"), value]);
        let otherwise = code.form("if", [is_nothing, dict(code.record([])), dict(fill)]);
        self.bindings.push([given.clone(), code.unless_mistyped(dict(input), otherwise)]);
        self.bindings.push([self.graph.state(), state::initial(code, fields, &given)]);
    }

    /// Whether a unit runs; `None` if it always does.
    fn runs(&self, unit: usize) -> Option<Datum> {
        let ways: Vec<_> = self.ways[unit].iter().cloned().collect::<Option<_>>()?;
        (!ways.is_empty()).then(|| self.graph.code.form("or", ways))
    }

    /// The wave's nodes run at once, on one state. Then its loops run in turn, and its edges are chosen.
    fn wave(&mut self, cx: &mut Context, units: &[usize]) {
        let (code, state) = (self.graph.code, self.graph.state());
        let plain: Vec<_> =
            units.iter().copied().filter(|unit| self.topology.loop_at(*unit).is_none()).collect();
        let nothing = code.form("cast", [code.symbol("dict"), code.record([])]);
        let outputs = plain.iter().map(|&node| match self.runs(node) {
            Some(test) => code.form("if", [test, self.output(node), nothing.clone()]),
            None => self.output(node),
        });
        let (mut outputs, all): (Vec<_>, _) = (outputs.collect(), code.symbol("graph.outputs"));
        if outputs.len() > 1 {
            self.bindings.push([all.clone(), code.form("parallel", outputs)]);
            outputs = (0..plain.len())
                .map(|index| code.form("nth", [all.clone(), code.int(index)]))
                .collect();
        }
        for (node, output) in plain.into_iter().zip(outputs) {
            self.bindings.extend(self.update(node, output));
        }
        for &unit in units {
            if let Some(repeated) = self.topology.loop_at(unit) {
                let repeated = self.repeat(cx, repeated);
                let value = self.runs(unit).map_or(repeated.clone(), |test| {
                    code.form("if", [test, repeated, state.clone()])
                });
                self.bindings.push([state.clone(), value]);
            }
        }
        units.iter().for_each(|unit| self.leave(cx, *unit));
    }

    fn output(&self, node: usize) -> Datum {
        let (code, node) = (self.graph.code, &self.nodes[node]);
        let event = code.form("emit", [code.string("graph-node"), code.string(node.text())]);
        code.form("begin", [event, node.output.clone()])
    }

    fn update(&self, node: usize, output: Datum) -> [[Datum; 2]; 2] {
        let (code, state) = (self.graph.code.moved_to(&self.nodes[node].name), self.graph.state());
        let written = self.nodes[node].writes.iter().map(|write| &self.graph.fields[write.0]);
        let variable = code.symbol("graph.output");
        let updated = state::updated(code, &state, written, &variable);
        [[variable, output], [state, updated]]
    }

    /// At its bound a loop ends, and the graph goes on.
    fn repeat(&self, cx: &mut Context, repeated: &Loop) -> Datum {
        let (code, state) = (self.graph.code.moved_to(repeated.test), self.graph.state());
        let round = repeated.nodes.iter().flat_map(|&node| self.update(node, self.output(node)));
        let again = code.form(
            "if",
            [
                self.graph.test(cx, repeated.test),
                code.form("recur", [state.clone()]),
                state.clone(),
            ],
        );
        let event = code.form(
            "emit",
            [code.string("graph-max-rounds"), code.string(self.nodes[repeated.nodes[0]].text())],
        );
        code.form(
            "loop",
            [
                code.list([code.list([state.clone(), state.clone()])]),
                code.key("max"),
                repeated.max_rounds.clone(),
                code.key("else"),
                code.form("begin", [event, state]),
                code.bind(round, again),
            ],
        )
    }

    /// Notes, for each edge out of a unit, whether it is taken.
    fn leave(&mut self, cx: &mut Context, unit: usize) {
        let code = self.graph.code;
        let ran = self.runs(unit).map(|test| {
            let variable = code.symbol(&format!("graph.ran-{unit}"));
            self.bindings.push([variable.clone(), test]);
            variable
        });
        let choice = code.symbol(&format!("graph.choice-{unit}"));
        let (mut clauses, mut otherwise) = (Vec::new(), 0);
        for (number, edge) in (1..).zip(&self.topology.edges).filter(|(_, edge)| edge.from == unit)
        {
            if !edge.is_conditional {
                self.ways[edge.to].push(ran.clone());
                continue;
            }
            self.ways[edge.to].push(Some(code.form("=", [choice.clone(), code.int(number)])));
            match edge.test {
                Some(test) => {
                    clauses.push(code.list([self.graph.test(cx, test), code.int(number)]))
                }
                None if otherwise == 0 => otherwise = number,
                None => cx.report(unreachable::edge(edge.place.span)),
            }
        }
        if !clauses.is_empty() || otherwise > 0 {
            clauses.push(code.form("else", [code.int(otherwise)]));
            let chosen = code.form("cond", clauses);
            self.bindings.push([
                choice,
                ran.map_or(chosen.clone(), |ran| code.form("if", [ran, chosen, code.int(0)])),
            ]);
        }
    }
}
