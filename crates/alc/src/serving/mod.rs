//! The commands that serve agents.

mod flags;
mod serve;

pub(crate) use serve::{ServeArgs, serve};
