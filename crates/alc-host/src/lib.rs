//! Serves alc programs.
//!
//! A [`Host`] gathers programs and opens a [`Service`], which starts, follows, answers and cancels
//! runs, and knows no transport. A [`Runner`] decides where a run is advanced.

mod agent;
mod event;
mod following;
mod host;
mod hub;
mod metrics;
mod refusal;
mod runner;
mod service;
mod watched_store;

pub use agent::Agent;
pub use event::{Event, EventKind};
pub use following::Following;
pub use host::Host;
pub use refusal::Refusal;
pub use runner::{Job, Rest, Runner};
pub use service::{Exchange, Listed, Page, Request, Search, Service, Session};
