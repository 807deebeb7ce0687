//! Which workflow, agent and tool calls which, and under what construct.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::{Entry, Expr, ExprId, FnId, Gate, Program, ToolId};

#[derive(Clone, Copy, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Workflow,
    Agent,
    Tool,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<(Shape, String)>,
    numbers: HashMap<(Shape, String), usize>,
    /// From, to, and a label.
    pub edges: BTreeSet<(usize, usize, String)>,
}

/// An expression, what it is a part of, and the construct that it stands under.
type Step = (ExprId, Option<usize>, String);

/// How `expr` comes to evaluate `child`, if that is worth a label.
fn construct(expr: &Expr, child: ExprId) -> Option<String> {
    Some(match expr {
        Expr::Route { value, cases, .. } if *value != child => cases
            .iter()
            .find(|case| case.1 == child)
            .map_or("else".to_owned(), |case| case.0.to_text()),
        Expr::If { then, .. } if *then == child => "if".to_owned(),
        Expr::If { otherwise, .. } if *otherwise == child => "else".to_owned(),
        Expr::Loop { body, max, .. } if *body == child => format!("loop ×{max}"),
        Expr::Map(each) | Expr::Filter(each) | Expr::Fold { each, .. } if each.body == child => {
            format!("each ×{}", each.max?)
        }
        Expr::Guard { body, retries, .. } if *body == child => {
            format!("guard ×{}", u64::from(*retries) + 1)
        }
        Expr::Try { body, .. } if *body != child => "catch".to_owned(),
        Expr::WithHooks { body, .. } if *body != child => "hook".to_owned(),
        Expr::Parallel(_) => "parallel".to_owned(),
        Expr::Race(_) => "race".to_owned(),
        _ => return None,
    })
}

/// An edge names the two innermost constructs: with all of them, the edges could be exponentially many.
fn nest(outer: &str, inner: &str) -> String {
    match outer.rsplit(", ").next().unwrap_or_default() {
        "" => inner.to_owned(),
        nearest if nearest == inner => outer.to_owned(),
        nearest => format!("{nearest}, {inner}"),
    }
}

impl Graph {
    fn link(&mut self, from: Option<usize>, shape: Shape, name: &str, label: &str) -> usize {
        let key = (shape, name.to_owned());
        let to = *self.numbers.entry(key.clone()).or_insert(self.nodes.len());
        if to == self.nodes.len() {
            self.nodes.push(key);
        }
        self.edges.extend(from.filter(|from| *from != to).map(|from| (from, to, label.to_owned())));
        to
    }

    /// A worker is drawn as its agent, and not as the tool that calls it.
    fn tool(
        &mut self,
        program: &Program,
        id: ToolId,
        from: Option<usize>,
        label: &str,
        effects: &[bool],
    ) -> Option<(FnId, String)> {
        let worker = program[id].function().filter(|body| effects[program[*body].body.index()]);
        if worker.is_none() {
            self.link(from, Shape::Tool, &program[id].name, label);
        }
        worker.map(|body| {
            (body, if label.is_empty() { "worker".to_owned() } else { label.to_owned() })
        })
    }

    pub fn of<'a>(program: &Program, entries: impl DoubleEndedIterator<Item = &'a Entry>) -> Graph {
        let (mut graph, effects, mut seen) = (Graph::default(), program.effects(), HashSet::new());
        let mut stack: Vec<Step> = entries
            .rev()
            .map(|entry| (program[entry.function].body, None, String::new()))
            .collect();
        while let Some((id, mut from, mut label)) = stack.pop() {
            let expr = &program[id].expr;
            let mut callees: Vec<(FnId, Option<usize>, String)> = Vec::new();
            match expr {
                Expr::Scoped { name, harness, .. } => {
                    from =
                        Some(graph.link(from, Shape::Workflow, name, &std::mem::take(&mut label)));
                    callees.extend(
                        harness
                            .and_then(|id| program[id].verify.reviewer)
                            .map(|reviewer| (reviewer, from, "reviewer".to_owned())),
                    );
                }
                Expr::Agent { agent, .. } => {
                    let (agent, harness) = (&program[*agent], &program[program[*agent].harness]);
                    let own = Some(graph.link(from, Shape::Agent, &agent.name, &label));
                    for tool in &agent.tools {
                        let asks = matches!(
                            harness.gate(&program[*tool]),
                            Gate::Approval | Gate::LastResort
                        );
                        let worker = graph.tool(
                            program,
                            *tool,
                            own,
                            if asks { "approval" } else { "" },
                            &effects,
                        );
                        callees.extend(worker.map(|(body, label)| (body, own, label)));
                    }
                    callees.extend(
                        harness
                            .verify
                            .reviewer
                            .map(|reviewer| (reviewer, own, "reviewer".to_owned())),
                    );
                }
                Expr::Tool { tool, .. } => callees.extend(
                    graph
                        .tool(program, *tool, from, &label, &effects)
                        .map(|(body, label)| (body, from, label)),
                ),
                Expr::Call { function, .. } => callees.push((*function, from, label.clone())),
                _ => {}
            }
            let callees = callees.into_iter().rev().filter(|callee| seen.insert(callee.clone()));
            stack.extend(callees.map(|(callee, from, label)| (program[callee].body, from, label)));
            let children = expr.children().into_iter().rev().filter(|child| effects[child.index()]);
            stack.extend(children.map(|child| {
                (
                    child,
                    from,
                    construct(expr, child)
                        .map_or_else(|| label.clone(), |inner| nest(&label, &inner)),
                )
            }));
        }
        graph
    }
}
