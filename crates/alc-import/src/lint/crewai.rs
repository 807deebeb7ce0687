//! CrewAI's `agents.yaml` and `tasks.yaml`. It has a default model, and after `max_iter` steps,
//! 25 by default, it makes the agent answer.

use super::{Findings, NO_MODEL, NO_PROMPT, has};
use crate::yaml::Node;

const PROMPT: [&str; 3] = ["role", "goal", "backstory"];

/// The entries of the file, or of its `agents` and `tasks`.
fn members(root: &Node) -> impl Iterator<Item = &Node> {
    let groups = [Some(root), root.get("agents"), root.get("tasks")].into_iter().flatten();
    groups.flat_map(|group| group.entries().iter().map(|entry| &entry.1).chain(group.items()))
}

fn prompt_keys(member: &Node) -> usize {
    PROMPT.iter().filter(|key| member.entry(key).is_some()).count()
}

fn is_task(member: &Node) -> bool {
    member.entry("expected_output").is_some()
        && ["description", "agent"].iter().any(|key| member.entry(key).is_some())
}

pub(super) fn recognise(root: &Node) -> bool {
    members(root).any(|member| prompt_keys(member) >= 2 || is_task(member))
}

pub(super) fn check(root: &Node, found: &mut Findings) {
    for member in members(root) {
        if is_task(member) {
            if !has(member, "description") {
                found.error(NO_PROMPT, member, "this task has no `description`");
            }
        } else if prompt_keys(member) > 0 {
            for key in PROMPT.iter().filter(|key| !has(member, key)) {
                found.error(NO_PROMPT, member, format!("this agent has no `{key}`"));
            }
            if let Some(model) = member.get("llm").filter(|_| !has(member, "llm")) {
                found.error(NO_MODEL, model, "`llm` is empty; name a model, or leave the key out");
            }
            found.limit(member, "max_iter");
        }
    }
}
