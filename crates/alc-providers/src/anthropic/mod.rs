//! Anthropic's Messages API.

mod reply;
mod request;

pub(crate) use reply::Draft;
pub(crate) use request::{attachment_block, body};
