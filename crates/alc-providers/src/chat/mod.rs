//! OpenAI's Chat Completions, and the servers that imitate it.

mod messages;
mod reply;
mod request;

pub(crate) use reply::Draft;
pub(crate) use request::{Tool, body, tools};
use serde::{Deserialize, Serialize};

/// What a reply carries that must go back with it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Kept {
    #[serde(flatten)]
    reasoning: Reasoning,
    /// For each call. Gemini signs its thinking here.
    extra_content: Vec<Option<alc_ir::Value>>,
}

/// Each server has its own field for it.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Reasoning {
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<String>,
    /// OpenRouter's blocks, some of them signed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reasoning_details: Vec<serde_json::Value>,
}
