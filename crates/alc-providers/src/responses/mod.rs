//! OpenAI's Responses API. The server keeps nothing, so each request carries the sealed reasoning
//! of the replies before it.

mod reply;
mod request;

pub(crate) use reply::Draft;
pub(crate) use request::body;
