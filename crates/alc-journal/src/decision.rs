//! What a journal keeps of the decisions of rules.

use std::fmt;

use alc_ir::Quantity;
use alc_ports::CountLimit;
use serde::{Deserialize, Serialize};

/// A rule that a call does not keep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Breach {
    /// As a source writes it, such as `:max-calls 2`.
    pub rule: String,
    pub why: String,
    /// No approval gets past it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub refuses: bool,
}

impl Breach {
    pub fn new(rule: String, why: String, refuses: bool) -> Breach {
        Breach { rule, why, refuses }
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the rule `{}` does not hold: {}", self.rule, self.why)
    }
}

/// What a call was counted as, when it was let through.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    /// In the run's own counts, by key.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub amounts: Vec<(String, Quantity)>,
    /// Its name in the store, and the limits there under which it was counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored: Option<(String, Vec<CountLimit>)>,
}

impl Tally {
    pub fn is_empty(&self) -> bool {
        *self == Tally::default()
    }
}
