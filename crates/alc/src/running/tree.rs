//! A trace as a tree, with the time, tokens, cache hits and cost of each step.

use std::collections::HashMap;

use alc_engine::trace::{Turn, Usage};
use alc_engine::{Trace, Value};

use super::asking;
use crate::console::{brief, count, dollars, duration, inert};

const WIDTH: usize = 100;

/// The shortest arguments come first, so that a path is not lost behind a file's content.
pub(super) fn call_line(tool: &str, args: &Value) -> String {
    let json = args.as_record().map_or_else(
        || args.to_json(),
        |fields| {
            let given = fields.iter().filter(|(_, value)| !value.is_null());
            let mut shown: Vec<String> = given
                .map(|(name, value)| format!("{}:{}", Value::from(name).to_json(), value.to_json()))
                .collect();
            shown.sort_by_key(|field| field.len().max(WIDTH / 3));
            format!("{{{}}}", shown.join(","))
        },
    );
    format!("{tool} {}", brief(&json, WIDTH))
}

fn spending(usage: &Usage) -> String {
    let cached =
        usage.cached_tokens.saturating_mul(100).checked_div(usage.input_tokens).unwrap_or(0);
    format!(
        "{} in ({cached}% cached), {} out, {}",
        count(usage.input_tokens, "token"),
        usage.output_tokens,
        dollars(usage.usd)
    )
}

pub(super) fn totals(trace: &Trace) -> String {
    let usage = &trace.usage;
    let retries = if usage.retries > 0 {
        format!(" (and {} sent again)", usage.retries)
    } else {
        String::new()
    };
    let (models, tools) =
        (count(usage.model_calls, "model call"), count(usage.tool_calls, "tool call"));
    format!(
        "{} in {}; {models}{retries}, {tools}; {}",
        trace.status.name(),
        duration(trace.duration_ms),
        spending(usage)
    )
}

/// Addresses nest, so the tree is theirs.
#[derive(Default)]
struct Node<'a> {
    label: String,
    notes: Vec<String>,
    children: HashMap<&'a str, Node<'a>>,
}

fn split(step: &str) -> (&str, u64) {
    step.rsplit_once('#').map_or((step, 0), |(name, number)| (name, number.parse().unwrap_or(0)))
}

impl<'a> Node<'a> {
    fn at(&mut self, path: &'a str) -> &mut Node<'a> {
        // Past this depth the lines would be all indentation.
        path.split('/').take(60).fold(self, |node, step| {
            node.children.entry(step).or_insert_with(|| {
                let label = match split(step) {
                    (name @ ("branch" | "round" | "attempt"), number) => {
                        format!("{name} {}", number + 1)
                    }
                    (name, _) => name.to_owned(),
                };
                Node { label, ..Node::default() }
            })
        })
    }

    fn add(&mut self, turn: &'a Turn) {
        let node = self.at(&turn.path);
        if let Some(model) = &turn.model {
            node.label = format!(
                "[{}] {model}, {}, {}",
                turn.index,
                duration(turn.duration_ms),
                spending(&turn.usage)
            );
            node.notes
                .extend(turn.thought.iter().map(|text| format!("said: {}", brief(text, WIDTH))));
            node.notes.extend(
                turn.observation
                    .iter()
                    .filter(|_| turn.calls.is_empty())
                    .map(|why| format!("sent back: {}", brief(why, WIDTH))),
            );
            node.notes.extend(
                (!turn.answer.is_null())
                    .then(|| format!("answer: {}", brief(&turn.answer.to_text(), WIDTH))),
            );
        }
        for call in &turn.calls {
            let number =
                if turn.model.is_none() { format!("[{}] ", turn.index) } else { String::new() };
            let node = self.at(&call.path);
            node.label = format!(
                "{number}{}, {}",
                call_line(&call.action, &call.action_input),
                duration(call.duration_ms)
            );
            node.notes.push(match &call.observation {
                Some(text) => {
                    format!("{} {}", if call.is_error { "✗" } else { "←" }, brief(text, WIDTH))
                }
                None => "no result yet".to_owned(),
            });
            node.notes.extend(call.error_at.iter().map(|at| format!("  at {at}")));
        }
    }

    fn draw(&self, indent: &str, lines: &mut Vec<String>) {
        let rail = if self.children.is_empty() { "" } else { "│ " };
        lines.extend(self.notes.iter().map(|note| format!("{indent}{rail}{note}")));
        let mut children: Vec<_> = self.children.iter().collect();
        children.sort_by_key(|(step, _)| (split(step).1, **step));
        for (index, (_, child)) in children.iter().enumerate() {
            let (joint, rail) =
                if index + 1 == children.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            lines.push(format!("{indent}{joint}{}", child.label));
            child.draw(&format!("{indent}{rail}"), lines);
        }
    }
}

fn event_line(kind: &str, value: &Value) -> String {
    let field = |name| value.get(name).map(Value::to_text).unwrap_or_default();
    match kind {
        "check" => format!("{} {}", field("result"), brief(&field("detail"), WIDTH)),
        "human_required" => "asked a person".to_owned(),
        "answered" => format!("{}: {}", field("by"), brief(&field("answer"), WIDTH)),
        _ => format!("{kind}: {}", brief(&value.to_text(), WIDTH)),
    }
}

pub(crate) fn tree(trace: &Trace) -> String {
    let mut root = Node::default();
    trace.turns.iter().for_each(|turn| root.add(turn));
    trace
        .events
        .iter()
        .for_each(|event| root.at(&event.path).notes.push(event_line(&event.kind, &event.value)));
    let mut lines =
        vec![format!("run {} of {}: {}", trace.run_id, trace.agent_name, totals(trace))];
    root.draw("", &mut lines);
    lines.extend(
        trace
            .pending
            .iter()
            .map(|pending| format!("waiting for {}: {}", pending.id, asking::describe(pending))),
    );
    lines.extend(trace.error.iter().map(ToString::to_string));
    if trace.finished_at.is_some() && trace.error.is_none() {
        lines.push(format!(
            "answer{}: {}",
            if trace.unverified { " (unverified)" } else { "" },
            trace.final_answer
        ));
    }
    lines.extend(trace.rollback.iter().map(|done| {
        format!("rolled back: {} undone, {} not", done.undone.len(), done.remaining.len())
    }));
    inert(&lines.join("\n"))
}
