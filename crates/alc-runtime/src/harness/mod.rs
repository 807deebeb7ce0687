//! The harness: what stands between a model and the world.

mod agent;
mod answer;
mod calls;
mod control;
mod conversation;
mod gate;
mod intent;
mod model;
mod prompt;
mod recall;
mod size;
mod verify;

pub(crate) use gate::Caller;
