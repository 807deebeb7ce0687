//! The bundle: a program as JSON, with the version and the features that a reader needs.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Endpoint, Expr, ModelConfig, Operands, Prim, Program, Tool, ToolBody};

/// The newest version that this release reads, and the one that it writes.
pub const BUNDLE_VERSION: u32 = 1;

const FORMAT: &str = "alc-bundle";

/// A reader that lacks a feature would misread the program, so it refuses by name.
const FEATURES: &[&str] = &[
    "agents",
    "channels",
    "concurrency",
    "context",
    "fix",
    "hooks",
    "mcp",
    "memory",
    "models",
    "people",
    "postgres",
    "requests",
    "rules",
    "servers",
    "solve",
    "sql",
    "time",
    "types",
    "updates",
    "users",
];

#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    #[error("this is not a valid bundle: {0}")]
    Invalid(String),
    #[error(
        "this bundle is of version {0}, and this alc reads up to version {BUNDLE_VERSION}: upgrade alc"
    )]
    Newer(u64),
    #[error("this bundle needs the feature `{0}`, which comes with a newer alc: upgrade alc")]
    UnknownFeature(String),
}

impl From<serde_json::Error> for BundleError {
    fn from(error: serde_json::Error) -> BundleError {
        BundleError::Invalid(error.to_string())
    }
}

/// What every version has.
#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
    #[serde(default)]
    features: Vec<String>,
}

#[derive(Deserialize)]
struct Body {
    program: Program,
}

#[derive(Serialize)]
struct Envelope<'a> {
    format: &'a str,
    version: u32,
    features: BTreeSet<&'a str>,
    program: &'a RawValue,
}

fn feature(program: &Program, expr: &Expr) -> Option<&'static str> {
    match expr {
        Expr::Agent { agent, .. } if let servers @ [_, ..] = &program[*agent].servers[..] => {
            let is_plain = |it: &crate::Server| {
                it.fixed.is_empty() && !(it.shared || it.stateless || it.has_deps())
            };
            Some(if servers.iter().all(is_plain) { "mcp" } else { "servers" })
        }
        Expr::Agent { agent, .. } if program[*agent].context != Default::default() => {
            Some("context")
        }
        Expr::Channel { .. } | Expr::SharedMemory { .. } => Some("channels"),
        Expr::Agent { .. } => Some("agents"),
        Expr::Parallel(_) | Expr::Race(_) => Some("concurrency"),
        Expr::WithHooks { .. } => Some("hooks"),
        Expr::WithMemory { per_user: true, .. } => Some("users"),
        Expr::WithMemory { .. } | Expr::Remember { .. } | Expr::Recall(_) => Some("memory"),
        Expr::Update { .. } | Expr::Forget(_) => Some("updates"),
        Expr::AskHuman { .. } => Some("people"),
        Expr::Earlier(_) => Some("rules"),
        Expr::Timeout { .. } | Expr::Sleep(_) | Expr::Now => Some("time"),
        Expr::Prim { of: Operands::Decimals | Operands::Instants, .. } => Some("types"),
        Expr::Prim { op, args, .. } => {
            use Prim::*;
            let is_of_data =
                matches!(op, Sum | DivideTo | DateOf | AddDays | DaysBetween | Descendants);
            (is_of_data || op.takes_pattern() || (*op, args.len()) == (Round, 2)).then_some("types")
        }
        _ => None,
    }
}

fn tool_feature(tool: &Tool) -> Option<&'static str> {
    match &tool.body {
        _ if tool.postgres_secret().is_some() => Some("postgres"),
        ToolBody::Http(http) if !http.is_plain() => Some("requests"),
        ToolBody::Executor(_) => Some("solve"),
        ToolBody::Mcp(it) if it.is_typed() || it.server.has_deps() => Some("servers"),
        ToolBody::Sql { .. } => Some("sql"),
        _ => None,
    }
}

fn model_feature(model: &ModelConfig) -> Option<&'static str> {
    let is_plain = |endpoint: &Endpoint| endpoint.api.is_none() && endpoint.tiers.is_empty();
    (model.tuning.reasoning.is_some() || !model.endpoints.iter().all(is_plain)).then_some("models")
}

impl Program {
    /// One line of JSON. The same program always gives the same bytes.
    pub fn to_bundle(&self) -> String {
        const ONLY_STRING_KEYS: &str = "a program has only string keys";
        let of_nodes = self.nodes.iter().filter_map(|node| feature(self, &node.expr));
        let of_fixed = self.tools.iter().any(|tool| !tool.fixed.is_empty()).then_some("fix");
        let of_tools = self.tools.iter().filter_map(tool_feature).chain(of_fixed);
        let of_models = self.models.iter().filter_map(model_feature);
        let of_types = self.types().any(|ty| !ty.is_plain()).then_some("types");
        let has_rules = self.harnesses.iter().any(|harness| !harness.constrain.rules.is_empty());
        let of_rules = (has_rules || self.has_private_values()).then_some("rules");
        let envelope = Envelope {
            format: FORMAT,
            version: BUNDLE_VERSION,
            features: of_nodes
                .chain(of_tools)
                .chain(of_models)
                .chain(of_types)
                .chain(of_rules)
                .chain((!self.secret_deps.is_empty()).then_some("users"))
                .collect(),
            program: &serde_json::value::to_raw_value(self).expect(ONLY_STRING_KEYS),
        };
        serde_json::to_string(&envelope).expect(ONLY_STRING_KEYS)
    }

    /// Reads and validates a bundle. No bytes make it panic.
    pub fn from_bundle(bytes: &[u8]) -> Result<Program, BundleError> {
        let text =
            crate::decode_text(bytes).map_err(|error| BundleError::Invalid(error.to_string()))?;
        let header: Header = serde_json::from_str(&text)?;
        if header.format != FORMAT {
            return Err(BundleError::Invalid(format!("its format is `{}`", header.format)));
        }
        if header.version > BUNDLE_VERSION.into() {
            return Err(BundleError::Newer(header.version));
        }
        if let Some(unknown) =
            header.features.into_iter().find(|name| !FEATURES.contains(&name.as_str()))
        {
            return Err(BundleError::UnknownFeature(unknown));
        }
        let Body { program } = crate::from_stored_json(&text)?;
        program.validate().map_err(BundleError::Invalid)?;
        Ok(program)
    }
}
