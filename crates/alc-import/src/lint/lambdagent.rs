//! lambdagent has a default model and step limit, and a reply with no action ends its loop.

use super::{Findings, NO_END, NO_MODEL, NO_PROMPT, has, items, text};
use crate::lambdagent::TYPES;
use crate::yaml::Node;

const WITH_A_DEFAULT_MODEL: [&str; 6] =
    ["", "anthropic", "claude-code", "openai", "ollama", "dashscope"];

pub(super) fn recognise(root: &Node) -> bool {
    let is_typed = TYPES.split(' ').any(|kind| kind == text(root, "type"));
    let marks = [
        "systemPrompt",
        "model.provider",
        "react",
        "chain.steps",
        "router.routes",
        "parallel.agents",
    ];
    let is_marked = marks.iter().any(|path| root.get(path).is_some());
    [is_typed, is_marked, root.get("agentId").is_some()].into_iter().filter(|it| *it).count() >= 2
}

pub(super) fn check(root: &Node, found: &mut Findings) {
    check_agent(root, true, found);
}

fn nested(agent: &Node, found: &mut Findings) {
    check_agent(agent, false, found);
}

/// Only the outermost agent is refused for lack of a prompt.
fn check_agent(agent: &Node, is_root: bool, found: &mut Findings) {
    if !agent.is_map() {
        return;
    }
    model(agent, found);
    let values = |path| agent.get(path).map_or(&[][..], Node::entries).iter().map(|entry| &entry.1);
    match text(agent, "type") {
        "chain" => {
            for step in items(agent, "chain.steps") {
                model(step, found);
                if !has(step, "prompt") {
                    found.warning(NO_PROMPT, step, "this step has no `prompt`");
                }
            }
        }
        "router" => {
            agent.get("router.classifier").iter().for_each(|classifier| model(classifier, found));
            let routes = values("router.routes").chain(agent.get("router.default"));
            routes.for_each(|route| nested(route, found));
        }
        "parallel" => items(agent, "parallel.agents").iter().for_each(|it| nested(it, found)),
        _ if !has(agent, "systemPrompt") => {
            let report = if is_root { Findings::error } else { Findings::warning };
            report(found, NO_PROMPT, agent, "this agent has no `systemPrompt`");
        }
        _ => {}
    }
    found.limit(agent, "react.maxSteps");
    found.limit(agent, "runtime.maxSteps");
    let can_terminate =
        items(agent, "mcp.localTools").iter().any(|it| it.text() == Some("terminate"));
    if let Some(mode) = agent.get("mcp.policy.mode").filter(|mode| mode.text() == Some("force"))
        && !can_terminate
    {
        found.warning(
            NO_END,
            mode,
            "each step must call a tool, and `terminate` is not among them",
        );
    }
    values("subAgents").filter_map(|sub| sub.get("inline")).for_each(|sub| nested(sub, found));
}

fn model(owner: &Node, found: &mut Findings) {
    let provider = text(owner, "model.provider");
    if let Some(model) = owner.get("model")
        && !has(model, "name")
        && !WITH_A_DEFAULT_MODEL.contains(&provider)
    {
        found.error(
            NO_MODEL,
            model,
            format!("`{provider}` has no default model, so give a `name`"),
        );
    }
}
