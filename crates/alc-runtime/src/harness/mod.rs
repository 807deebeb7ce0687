//! The harness: what stands between a model and the world.

mod admission;
mod agent_run;
mod answer;
mod calls;
mod control;

mod gate;
mod inquiry;
mod intent;
mod model;

mod recall;
mod size;
mod verify;

pub(crate) use agent_run::PausedAgent;
pub(crate) use gate::Caller;
