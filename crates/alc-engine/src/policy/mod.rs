//! The operator's policy file.

mod rules;

use std::num::{NonZeroU32, NonZeroU64};
use std::path::Path;

use alc_ir::{Budget, Sandbox, SandboxBackend, SandboxPolicy, Usd};
use alc_ports::{Code, Policy};
use serde::Deserialize;

use crate::Error;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct File {
    #[serde(alias = "forbidden_commands")]
    forbidden_commands: Vec<String>,
    #[serde(alias = "require_human_approval")]
    require_human_approval: Vec<String>,
    rules: Vec<rules::Written>,
    #[serde(alias = "max_turns")]
    max_turns: Option<NonZeroU32>,
    budget: Limits,
    sandbox: serde_json::Value,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct SandboxKeys {
    backend: Option<SandboxBackend>,
    policy: Option<SandboxPolicy>,
    image: Option<String>,
    read: Vec<String>,
    #[serde(alias = "memory_mb")]
    memory_mb: Option<NonZeroU32>,
    #[serde(alias = "cpu_seconds")]
    cpu_seconds: Option<NonZeroU32>,
    processes: Option<NonZeroU32>,
    #[serde(alias = "output_bytes")]
    output_bytes: Option<NonZeroU64>,
}

/// `none`, a policy, or the keys of `:sandbox`.
fn sandbox(value: serde_json::Value) -> Result<Option<Sandbox>, String> {
    if value.is_null() || value == "none" {
        return Ok(None);
    }
    let keys = if value.is_object() { value } else { serde_json::json!({"policy": value}) };
    let keys: SandboxKeys = serde_json::from_value(keys).map_err(|error| error.to_string())?;
    let backend = keys.backend.unwrap_or(SandboxBackend::Local);
    match &keys.image {
        Some(_) if backend == SandboxBackend::Local => return Err("`local` has no image".into()),
        Some(image) if !Sandbox::is_image_name(image) => {
            return Err(format!("`{image}` is not an image's name"));
        }
        _ => {}
    }
    let mut sandbox = Sandbox::new(backend, keys.policy.unwrap_or(SandboxPolicy::Default));
    let limits = &mut sandbox.limits;
    limits.memory_mb = keys.memory_mb.map_or(limits.memory_mb, Into::into);
    limits.cpu_seconds = keys.cpu_seconds.map_or(limits.cpu_seconds, Into::into);
    limits.processes = keys.processes.map_or(limits.processes, Into::into);
    limits.output_bytes = keys.output_bytes.map_or(limits.output_bytes, Into::into);
    (sandbox.image, sandbox.read) = (keys.image, keys.read);
    Ok(Some(sandbox))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Limits {
    usd: Option<f64>,
    tokens: Option<u64>,
    calls: Option<u64>,
}

pub(crate) fn dollars(amount: f64) -> Result<Usd, Error> {
    Usd::from_dollars(amount)
        .ok_or_else(|| Error::new(Code::Usage, format!("a budget cannot be {amount} dollars")))
}

pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    let text = std::fs::read(path).and_then(|bytes| Ok(alc_ir::decode_text(&bytes)?.into_owned()));
    text.map_err(|error| Error::new(Code::Io, format!("cannot read {}: {error}", path.display())))
}

pub(crate) fn read(path: &Path) -> Result<Policy, Error> {
    let invalid = |code, problem: String| {
        Error::new(code, format!("the policy {}: {problem}", path.display()))
    };
    let file: File = serde_json::from_str(&read_text(path)?)
        .map_err(|error| invalid(Code::Usage, error.to_string()))?;
    let rules: Result<Vec<_>, _> = file.rules.into_iter().map(rules::Written::rules).collect();
    Ok(Policy {
        rules: rules.map_err(|problem| invalid(Code::Usage, problem))?.concat(),
        forbidden_commands: file.forbidden_commands,
        approvals: file.require_human_approval,
        max_turns: file.max_turns.map(Into::into),
        sandbox: sandbox(file.sandbox)
            .map_err(|problem| invalid(Code::Usage, format!("in `sandbox`, {problem}")))?,
        budget: Budget {
            usd: file.budget.usd.map(dollars).transpose()?,
            tokens: file.budget.tokens,
            calls: file.budget.calls,
        },
    })
}
