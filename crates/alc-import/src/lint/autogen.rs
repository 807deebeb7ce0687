//! AutoGen's components (`provider` and `config`), and the two formats of Studio before them.

use super::{Findings, NO_BOUND, NO_END, NO_MODEL, NO_PROMPT, has, items, maps, text};
use crate::yaml::Node;

const BOUNDS: [&str; 3] = ["MaxMessageTermination", "TokenUsageTermination", "TimeoutTermination"];

/// A component's class, and its settings.
fn component(node: &Node) -> Option<(&str, &Node)> {
    if text(node, "provider").starts_with("autogen") {
        return Some((
            text(node, "provider").rsplit('.').next()?,
            node.get("config").unwrap_or(node),
        ));
    }
    let keys = ["team_type", "agent_type", "termination_type", "model_type"];
    let class = keys.map(|key| text(node, key)).into_iter().find(|class| !class.is_empty())?;
    let endings = ["GroupChat", "Swarm", "AssistantAgent", "Termination", "ChatCompletionClient"];
    endings.iter().any(|ending| class.ends_with(ending)).then_some((class, node))
}

/// An agent of version 0.2.
fn is_conversable(node: &Node) -> bool {
    node.entry("llm_config").is_some()
        && ["system_message", "human_input_mode"].iter().any(|key| node.entry(key).is_some())
}

pub(super) fn recognise(root: &Node) -> bool {
    let is_actor = |class: &str| !class.ends_with("Client") && !class.ends_with("Tool");
    maps(root).any(|node| component(node).is_some_and(|it| is_actor(it.0)) || is_conversable(node))
}

pub(super) fn check(root: &Node, found: &mut Findings) {
    for node in maps(root) {
        if is_conversable(node) {
            conversable(node, found);
        }
        let Some((class, config)) = component(node) else { continue };
        let needs_model =
            ["AssistantAgent", "SocietyOfMindAgent", "SelectorGroupChat", "MagenticOneGroupChat"];
        if needs_model.contains(&class) && !has(config, "model_client") {
            found.error(NO_MODEL, node, format!("this {class} has no `model_client`"));
        }
        match class {
            "AssistantAgent" => {
                // A component has no default message; Studio's older format did.
                let has_default = has(node, "agent_type") && config.get("system_message").is_none();
                if !has(config, "system_message") && !has_default {
                    found.warning(NO_PROMPT, node, "this agent has no `system_message`");
                }
                found.limit(config, "max_tool_iterations");
            }
            "RoundRobinGroupChat" | "SelectorGroupChat" | "Swarm" | "MagenticOneGroupChat" => {
                team(class, node, config, found);
            }
            "MaxMessageTermination" => found.limit(config, "max_messages"),
            "OpenAIChatCompletionClient"
            | "AnthropicChatCompletionClient"
            | "OllamaChatCompletionClient"
                if !has(config, "model") =>
            {
                found.error(NO_MODEL, node, "this client names no `model`");
            }
            _ => {}
        }
    }
}

fn team(class: &str, node: &Node, config: &Node, found: &mut Findings) {
    let condition = config.get("termination_condition");
    found.limit(config, "max_turns");
    if config.get("max_turns").is_some() || condition.is_some_and(is_bound) {
        return;
    }
    // Magentic-One's orchestrator decides for itself when the task is done.
    if condition.is_none() && class != "MagenticOneGroupChat" {
        found.error(NO_END, node, "this team has no `termination_condition` and no `max_turns`");
    } else {
        let message = "this team ends only when an agent says so; add `max_turns`";
        found.warning(NO_BOUND, condition.unwrap_or(node), message);
    }
}

fn is_bound(condition: &Node) -> bool {
    let Some((class, config)) = component(condition) else { return false };
    let mut parts = items(config, "conditions").iter();
    match (class, text(config, "operator")) {
        ("AndTerminationCondition", _) | ("CombinationTermination", "and") => parts.all(is_bound),
        _ => BOUNDS.contains(&class) || parts.any(is_bound),
    }
}

/// It has a default message and a default limit on replies. `llm_config: false` is for a proxy.
fn conversable(agent: &Node, found: &mut Findings) {
    if let Some(config) = agent.get("llm_config").filter(|config| config.is_map())
        && !has(config, "config_list")
        && !has(config, "model")
    {
        found.warning(NO_MODEL, config, "`llm_config` lists no model");
    }
    found.limit(agent, "max_round");
}
