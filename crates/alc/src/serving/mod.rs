//! The commands that serve agents.

mod flags;
mod lifetime;
mod runner;
mod serve;
mod worker;

pub(crate) use serve::{ServeArgs, serve};
pub(crate) use worker::{WorkerArgs, worker};
