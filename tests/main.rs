//! End-to-end tests, through the surfaces that users have.

mod compiler;
mod context;
#[cfg(unix)]
mod defaults;
#[cfg(unix)]
mod deploying;
mod docs;
mod editor;
mod eval;
mod harness;
#[cfg(unix)]
mod hosts;
mod interop;
mod journal;
mod mcp;
mod openapi;
mod patterns;
mod real_model;
#[cfg(unix)]
mod rules;
mod sandbox;
mod serving;
mod solve;
mod support;
mod teams;
#[cfg(all(unix, feature = "temporal"))]
mod temporal;
#[cfg(unix)]
mod users;
mod workflows;
mod yaml;
