//! Anthropic's Messages API.

mod reply;
mod request;

pub(crate) use reply::Draft;
pub(crate) use request::{attachment_block, body};
use serde::{Deserialize, Serialize};

/// One block of a reply that holds thinking. The blocks must go back in their order, so the
/// reply's text and calls keep their places here, without being stored twice.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Slot {
    /// So many bytes of the text.
    Text(usize),
    Call,
    Verbatim(alc_ir::Value),
}
