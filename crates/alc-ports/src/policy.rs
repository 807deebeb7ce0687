//! What an operator allows.

use alc_ir::Budget;
use serde::{Deserialize, Serialize};

/// An operator's caps, which hold around the whole program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    pub forbidden_commands: Vec<String>,
    /// Tools that always ask for approval.
    pub approvals: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<alc_ir::Rule>,
    /// The host has applied it to the program.
    pub max_turns: Option<u32>,
    pub budget: Budget,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<alc_ir::Sandbox>,
}
