//! The isolation that child processes run in.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sandbox {
    pub backend: SandboxBackend,
    pub policy: SandboxPolicy,
    pub limits: SandboxLimits,
    /// Docker's image, or E2B's template.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// More paths to read. They are relative to the run's workspace, unless absolute or under `~`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SandboxBackend {
    Local,
    Docker,
    E2b,
}

/// The stricter is the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SandboxPolicy {
    Strict,
    Default,
    Permissive,
}

/// For one command, with all that it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SandboxLimits {
    pub memory_mb: u32,
    pub cpu_seconds: u32,
    /// At one time. A thread counts as one.
    pub processes: u32,
    /// Of both streams together.
    pub output_bytes: u64,
}

impl Sandbox {
    pub fn new(backend: SandboxBackend, policy: SandboxPolicy) -> Sandbox {
        Sandbox { backend, policy, limits: policy.limits(), image: None, read: Vec::new() }
    }

    pub fn is_image_name(name: &str) -> bool {
        name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-/:@".contains(c))
            && !name.contains("..")
    }

    /// What holds when `inner` is asked for within this one. It can tighten, and never loosen.
    pub fn tightened(&self, inner: &Sandbox) -> Sandbox {
        let (a, b) = (self.limits, inner.limits);
        Sandbox {
            policy: self.policy.min(inner.policy),
            limits: SandboxLimits {
                memory_mb: a.memory_mb.min(b.memory_mb),
                cpu_seconds: a.cpu_seconds.min(b.cpu_seconds),
                processes: a.processes.min(b.processes),
                output_bytes: a.output_bytes.min(b.output_bytes),
            },
            ..self.clone()
        }
    }

    /// What holds when `inner` is asked for within `outer`, where either may be none.
    pub fn nested(outer: Option<&Sandbox>, inner: Option<&Sandbox>) -> Option<Sandbox> {
        match (outer, inner) {
            (Some(outer), Some(inner)) => Some(outer.tightened(inner)),
            _ => outer.or(inner).cloned(),
        }
    }
}

impl SandboxPolicy {
    pub fn limits(self) -> SandboxLimits {
        let (memory_mb, cpu_seconds, processes, output_bytes) = match self {
            SandboxPolicy::Strict => (512, 30, 128, 1 << 20),
            SandboxPolicy::Default => (4096, 600, 1024, 16 << 20),
            SandboxPolicy::Permissive => (16384, 3600, 4096, 256 << 20),
        };
        SandboxLimits { memory_mb, cpu_seconds, processes, output_bytes }
    }

    pub fn has_network(self) -> bool {
        self == SandboxPolicy::Permissive
    }

    pub fn writes_workspace(self) -> bool {
        self != SandboxPolicy::Strict
    }
}

impl fmt::Display for SandboxBackend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            SandboxBackend::Local => "local",
            SandboxBackend::Docker => "docker",
            SandboxBackend::E2b => "e2b",
        })
    }
}
