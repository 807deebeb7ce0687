//! OpenAI's Chat Completions, and the servers that imitate it.

mod reply;
mod request;

pub(crate) use reply::Draft;
pub(crate) use request::{body, takes_any_schema};
use serde::{Deserialize, Serialize};

/// What a reply carries that must go back with it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Kept {
    reasoning_content: Option<String>,
    /// For each call. Gemini signs its thinking here.
    extra_content: Vec<Option<alc_ir::Value>>,
}
