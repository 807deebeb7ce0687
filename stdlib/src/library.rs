//! The `.al` files that every program can use with no import.

/// One file of the library. The compiler reads it only when a program uses a name that it gives.
#[derive(Debug)]
pub struct File {
    pub path: &'static str,
    pub text: &'static str,
    /// The macros, compile-time functions and harnesses that programs may use.
    pub names: &'static [&'static str],
}

impl File {
    /// The kind of the pattern that `patterns/KIND.al` defines.
    pub fn pattern(&self) -> Option<&'static str> {
        self.path.strip_prefix("patterns/")?.strip_suffix(".al")
    }
}

macro_rules! files {
    ($($path:literal => $($name:literal)*,)*) => {
        &[$(File { path: $path, text: include_str!(concat!("../", $path)), names: &[$($name),*] }),*]
    };
}

pub const FILES: &[File] = files! {
    "harnesses.al" => "read-only" "supervised" "coding",
    "shorthands.al" => "defmemory-agent" "defmultiagent",
    "teams.al" => "group-chat" "handoff" "peer-topology" "decentralised-topology" "roster",
    "solve.al" => "solve",
    "skills.al" => "define-skill" "define-skill-pack" "skill-agent",
    "pattern-kit.al" => "agent-output" "helper-agent" "worker-agent" "worker-named" "critic-of"
        "briefed" "briefed-only" "task-of" "items-of" "field-of" "outcome-of" "watching-results"
        "latest-field" "insisting" "check-unique" "warn-if-empty" "warn-of-idle-settings",
    "patterns/chain.al" => "defchain-agent",
    "patterns/parallel.al" => "defparallel-agent",
    "patterns/planner.al" => "defplanner-agent",
    "patterns/router.al" => "defrouter-agent",
    "patterns/fsm.al" => "deffsm-agent",
    "patterns/goal-setting.al" => "defgoal-agent",
    "patterns/evaluator.al" => "defevaluator-agent",
    "patterns/decomposer.al" => "defdecomposer-agent",
    "patterns/reflect.al" => "defreflect-agent",
    "patterns/exception.al" => "defexception-agent" "defresilient-agent",
    "patterns/guardrails-safety.al" => "defguardrails-safety-agent" "defguarded-agent",
    "patterns/hitl.al" => "defhitl-agent" "defapproval-agent",
    "patterns/rag.al" => "defrag-agent",
    "patterns/topic-model.al" => "deftopic-model-agent",
    "patterns/learning.al" => "deflearning-agent",
    "patterns/resource-aware.al" => "defresource-aware-agent",
    "patterns/exploration.al" => "defexploration-agent",
    "patterns/a2a.al" => "defa2a-agent" "defa2a-server",
    "patterns/decomposition.al" => "defdecomposition-agent",
    "patterns/priority.al" => "defpriority-agent" "defprioritized-agent",
    "patterns/reasoning.al" => "defreasoning-agent",
};
