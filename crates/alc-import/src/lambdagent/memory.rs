//! `memory`: the latest exchanges, kept between runs and shown before the task.

use super::model::seconds;
use crate::code::{at, string};
use crate::section::Section;

/// `body` sees `task` with the memory in front of it. It is unchanged if memory is off.
pub(super) fn around(agent: Section, name: &str, body: String) -> String {
    let memory = agent.section("memory", "enabled strategy size ttl");
    let (strategy, size) = (memory.choice("strategy", "local redis"), memory.count("size"));
    let ttl = seconds(memory, "ttl").unwrap_or("3600s".into());
    if memory.flag("enabled") != Some(true) {
        if memory.node.get("enabled").is_none() && memory.node.is_map() {
            agent.idle("memory", "it lacks `enabled: true`");
        }
        return body;
    }
    if strategy == Some("redis") {
        memory.idle("strategy", "memory is kept in the run's store; pass `--store redis://…`");
    }
    let ttl = if memory.node.get("ttl").and_then(|ttl| ttl.number()) == Some(0.0) {
        String::new()
    } else {
        format!(" :ttl {ttl}")
    };
    let (name, size) = (string(name), size.unwrap_or(20));
    let code = format!(
        r#"(with-memory {name}{ttl} :per-session #t
        (let* ((earlier (cast (list string) (or-else (recall "exchanges") (list))))
        (answer (let ((task (if (empty? earlier)
        task
        (format "[Memory]\n{{}}\n\n[Input]\n{{task}}" (string-join (reverse earlier) "\n")))))
        {body})))
        (remember "exchanges" (take (cons (format "Q: {{task}}\nA: {{answer}}") earlier) {size}))
        answer))"#
    );
    at(memory.node.span, code)
}
