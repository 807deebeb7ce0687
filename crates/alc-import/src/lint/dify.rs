//! Dify's exported apps. An export may leave the model for whoever imports it to choose, and an
//! agent app stops after 10 steps by default.

use std::collections::{HashMap, HashSet};

use super::{Findings, NO_BOUND, NO_END, NO_MODEL, NO_PROMPT, has, items, maps, text};
use crate::yaml::Node;

pub(super) fn recognise(root: &Node) -> bool {
    has(root, "app.mode") && (has(root, "workflow.graph") || has(root, "model_config"))
}

pub(super) fn check(root: &Node, found: &mut Findings) {
    if let Some(config) = root.get("model_config") {
        model(config, found);
        if text(config, "prompt_type") != "advanced" && !has(config, "pre_prompt") {
            found.warning(NO_PROMPT, config, "this app has no `pre_prompt`");
        }
        found.limit(config, "agent_mode.max_iteration");
    }
    let Some(graph) = root.get("workflow.graph") else { return };
    for data in items(graph, "nodes").iter().filter_map(|node| node.get("data")) {
        match text(data, "type") {
            "llm" => {
                model(data, found);
                let mut messages = data.get("prompt_template").into_iter().flat_map(maps);
                // With memory, the user's query is sent even if the template is empty.
                if !messages.any(|it| has(it, "text") || has(it, "jinja2_text"))
                    && !has(data, "memory")
                {
                    found.error(NO_PROMPT, data, "this node's `prompt_template` is empty");
                }
            }
            "question-classifier" | "parameter-extractor" => model(data, found),
            "loop" if data.get("loop_count").is_none() => {
                found.error(NO_BOUND, data, "this loop has no `loop_count`");
            }
            "loop" => found.limit(data, "loop_count"),
            _ => {}
        }
    }
    let kinds = reached(graph);
    if text(root, "app.mode") == "advanced-chat" && !kinds.contains("answer") {
        found.error(NO_END, graph, "no path leads from the start to an `answer` node");
    } else if kinds.contains("start") && !kinds.contains("end") && !kinds.contains("answer") {
        found.warning(NO_END, graph, "no path leads from the start to an `end` node");
    }
}

fn model(owner: &Node, found: &mut Findings) {
    match owner.get("model") {
        None => found.error(NO_MODEL, owner, "there is no `model` here"),
        Some(model) if !has(model, "name") => {
            found.warning(
                NO_MODEL,
                model,
                "the model has no `name`, so one must be chosen in Dify",
            );
        }
        Some(_) => {}
    }
}

/// The types of the nodes that a run can reach. A loop reaches the nodes within it.
fn reached(graph: &Node) -> HashSet<&str> {
    let nodes = items(graph, "nodes");
    let edges =
        items(graph, "edges").iter().map(|edge| (text(edge, "source"), text(edge, "target")));
    let mut next = HashMap::<_, Vec<_>>::new();
    for (from, to) in
        edges.chain(nodes.iter().map(|node| (text(node, "parentId"), text(node, "id"))))
    {
        next.entry(from).or_default().push(to);
    }
    let starts = nodes.iter().filter(|node| text(node, "data.type") == "start");
    let mut waiting: Vec<_> = starts.map(|node| text(node, "id")).collect();
    let mut seen = HashSet::new();
    while let Some(id) = waiting.pop() {
        seen.insert(id);
        waiting.extend(next.remove(id).unwrap_or_default());
    }
    let reached = nodes.iter().filter(|node| seen.contains(text(node, "id")));
    reached.map(|node| text(node, "data.type")).collect()
}
