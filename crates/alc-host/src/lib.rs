//! Serves alc programs.
//!
//! A [`Host`] gathers programs and opens a [`Service`], which starts, follows, answers and cancels
//! runs, and knows no transport. A [`Runner`] decides where a run is advanced. A [`Gateway`]
//! puts the service on HTTP, with its console and A2A. An [`McpServer`] offers it as tools.

mod agent;
mod asking;
mod event;
mod following;
mod host;
mod http;
mod hub;
mod mcp;
mod metrics;
mod partials;
mod refusal;
mod runner;
mod service;
#[cfg(feature = "temporal")]
mod temporal;

pub use agent::Agent;
pub use alc_engine::sessions::{self, Exchange, Session};
pub use alc_ports::Order;
pub use event::{Draft, Event, EventKind, Partial};
pub use following::Following;
pub use host::Host;
pub use http::{Gateway, Listening, Users};
pub use mcp::McpServer;
pub use refusal::Refusal;
pub use runner::{Job, Rest, Runner};
pub use service::{Listed, Page, Request, Search, Service, SessionSearch, Sums};
// `alc-bridge` shares these. They are no part of the stable API.
#[cfg(feature = "temporal")]
pub use temporal::Temporal;
#[doc(hidden)]
pub use {
    http::{Sweep, approval, event_as_json, path_segment},
    runner::Ticket,
};
