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
    "pattern-kit.al" => "briefed" "agent-output" "helper-agent",
    "teams.al" => "group-chat" "handoff" "peer-topology" "decentralised-topology" "roster",
    "skills.al" => "define-skill" "define-skill-pack" "skill-agent",
    "patterns/fsm.al" => "deffsm-agent",
    "patterns/guardrails-safety.al" => "defguardrails-safety-agent" "defguarded-agent",
    "patterns/decomposition.al" => "defdecomposition-agent",
};
