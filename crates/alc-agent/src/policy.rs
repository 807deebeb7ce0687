//! The operator's policy file.

use std::path::Path;

use alc_ir::{Budget, Usd};
use alc_runtime::{Code, Policy};
use serde::Deserialize;

use crate::Error;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct File {
    #[serde(alias = "forbidden_commands")]
    forbidden_commands: Vec<String>,
    #[serde(alias = "require_human_approval")]
    require_human_approval: Vec<String>,
    #[serde(alias = "max_turns")]
    max_turns: Option<std::num::NonZeroU32>,
    budget: Limits,
    sandbox: Option<String>,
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

/// A text file's content, less any byte-order mark.
pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    let text = std::fs::read_to_string(path).map_err(|error| {
        Error::new(Code::Io, format!("cannot read {}: {error}", path.display()))
    })?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

pub(crate) fn read(path: &Path) -> Result<Policy, Error> {
    let invalid = |code, problem: String| {
        Error::new(code, format!("the policy {}: {problem}", path.display()))
    };
    let file: File = serde_json::from_str(&read_text(path)?)
        .map_err(|error| invalid(Code::Usage, error.to_string()))?;
    if let Some(sandbox) = file.sandbox.filter(|sandbox| sandbox != "none") {
        let problem = format!("it asks for the sandbox `{sandbox}`, and this release has none");
        return Err(invalid(Code::FeatureNotInstalled, problem));
    }
    Ok(Policy {
        forbidden_commands: file.forbidden_commands,
        approvals: file.require_human_approval,
        max_turns: file.max_turns.map(Into::into),
        budget: Budget {
            usd: file.budget.usd.map(dollars).transpose()?,
            tokens: file.budget.tokens,
            calls: file.budget.calls,
        },
    })
}
