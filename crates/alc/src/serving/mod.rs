//! The commands that serve agents.

mod bridge;
mod flags;
mod lifetime;
mod mcp;
mod runner;
mod serve;
mod users;
mod worker;

pub(crate) use bridge::{BridgeArgs, bridge};
pub(crate) use lifetime::allow_many_files;
pub(crate) use mcp::{McpArgs, mcp};
pub(crate) use serve::{ServeArgs, serve};
pub(crate) use worker::{WorkerArgs, worker};
