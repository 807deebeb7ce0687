//! The value of `:sandbox`.

use alc_ir::{Sandbox, SandboxBackend, SandboxPolicy};

use crate::elaborate::checker::Checker;
use crate::tree::{Setting, tables};

const POLICIES: &[(&str, Option<SandboxPolicy>)] = &[
    ("none", None),
    ("strict", Some(SandboxPolicy::Strict)),
    ("default", Some(SandboxPolicy::Default)),
    ("permissive", Some(SandboxPolicy::Permissive)),
];
const BACKENDS: &[(&str, Option<SandboxBackend>)] = &[
    ("none", None),
    ("local", Some(SandboxBackend::Local)),
    ("docker", Some(SandboxBackend::Docker)),
    ("e2b", Some(SandboxBackend::E2b)),
];

impl<'a> Checker<'a> {
    /// `Some(None)` is `none`. Keys that name no policy have `usual`.
    pub(super) fn sandbox(
        &mut self,
        datum: &'a Setting<'a>,
        usual: SandboxPolicy,
    ) -> Option<Option<Sandbox>> {
        if datum.as_list().is_none() {
            let policy = self.choice(datum, POLICIES)?;
            return Some(policy.map(|policy| Sandbox::new(SandboxBackend::Local, policy)));
        }
        let keys = self.nested(datum)?;
        let backend = self.read(&keys, "backend", |c, datum| c.choice(datum, BACKENDS));
        let Some(backend) = backend.unwrap_or(Some(SandboxBackend::Local)) else {
            let others: Vec<_> = tables::SANDBOX.keys[1..].iter().map(|key| key.name).collect();
            self.ignore(&keys, &others, "`:backend none` is the host, with no limits");
            return Some(None);
        };
        let policy = self.read(&keys, "policy", |c, datum| c.choice(datum, &POLICIES[1..]));
        let mut sandbox = Sandbox::new(backend, policy.flatten().unwrap_or(usual));
        let limits = &mut sandbox.limits;
        for (name, limit) in [
            ("memory-mb", &mut limits.memory_mb),
            ("cpu-seconds", &mut limits.cpu_seconds),
            ("processes", &mut limits.processes),
        ] {
            *limit = self.read(&keys, name, Self::positive).unwrap_or(*limit);
        }
        let output = self.read(&keys, "output-bytes", Self::positive);
        limits.output_bytes = output.unwrap_or(limits.output_bytes);
        sandbox.read = self.read(&keys, "read", Self::words).unwrap_or_default();
        if backend == SandboxBackend::Local && !keys.damaged {
            self.ignore(&keys, &["image"], "the `local` back end runs this machine's programs");
        } else {
            sandbox.image = self.read(&keys, "image", |c, datum| {
                let image = Some(c.text(datum)?).filter(|image| Sandbox::is_image_name(image));
                image.or_else(|| c.invalid(datum, "an image's name, such as \"node:22\""))
            });
        }
        Some(Some(sandbox))
    }
}
