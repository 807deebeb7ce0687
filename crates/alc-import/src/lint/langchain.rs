//! LangChain's saved agents and chains. An executor stops after 15 steps by default, and an agent
//! with `load_from_llm_and_tools` gets its model from the code and has a default prompt.

use super::{Findings, NO_BOUND, NO_END, NO_MODEL, NO_PROMPT, has, is_positive, maps, text};
use crate::yaml::Node;

/// Each type of agent, with the words that its parser takes for the end, if they are fixed.
const AGENTS: [(&str, Option<&str>); 9] = [
    ("zero-shot-react-description", Some("Final Answer")),
    ("chat-zero-shot-react-description", Some("Final Answer")),
    ("structured-chat-zero-shot-react-description", None),
    ("chat-conversational-react-description", None),
    ("conversational-react-description", None),
    ("react-docstore", Some("Finish")),
    ("self-ask-with-search", Some("So the final answer is")),
    ("openai-functions", None),
    ("openai-multi-functions", None),
];

fn is_agent(node: &Node) -> bool {
    AGENTS.iter().any(|agent| agent.0 == text(node, "_type"))
}

fn is_chain(node: &Node) -> bool {
    text(node, "_type") == "llm_chain"
}

pub(super) fn recognise(root: &Node) -> bool {
    maps(root).any(|node| is_agent(node) || is_chain(node))
}

pub(super) fn check(root: &Node, found: &mut Findings) {
    for node in maps(root) {
        if is_chain(node) {
            let is_blank =
                |prompt: &Node| prompt.entry("template").is_some() && !has(prompt, "template");
            let prompt = node.get("prompt").filter(|it| !is_blank(it) || has(it, "template_path"));
            if prompt.is_none() && !has(node, "prompt_path") {
                found.error(NO_PROMPT, node, "this chain has no `prompt`, or an empty one");
            }
            if !has(node, "llm") && !has(node, "llm_path") {
                found.error(NO_MODEL, node, "this chain has no `llm`");
            }
        } else if is_agent(node) {
            agent(node, found);
        }
        found.limit(node, "max_iterations");
        if let Some((key, limit)) = node.entry("max_iterations")
            && limit.is_null()
            && !is_positive(node, "max_execution_time")
        {
            found.error(NO_BOUND, key, "a null `max_iterations` turns the limit off");
        }
    }
}

fn agent(agent: &Node, found: &mut Findings) {
    let is_from_code = agent.get("load_from_llm_and_tools").and_then(Node::flag) == Some(true);
    if !is_from_code && !["llm_chain", "llm_chain_path", "llm"].iter().any(|key| has(agent, key)) {
        found.error(
            NO_MODEL,
            agent,
            "this agent has no `llm_chain`, and no `load_from_llm_and_tools`",
        );
    }
    let ending = AGENTS.iter().find(|known| known.0 == text(agent, "_type")).and_then(|it| it.1);
    let format = agent.get("llm_chain.prompt.template").or(agent.get("format_instructions"));
    let prompt = ["llm_chain.prompt.template", "format_instructions", "prefix", "suffix"];
    if let (Some(ending), Some(format)) = (ending, format)
        && !prompt.iter().any(|part| text(agent, part).contains(ending))
    {
        let message =
            format!("the agent ends on the words `{ending}`, which its prompt never teaches");
        found.error(NO_END, format, message);
    }
}
