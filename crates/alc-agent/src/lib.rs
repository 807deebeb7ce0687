//! Runs alc programs. It is the one dependency of generated code, and all that it names is stable.
//!
//! An [`Engine`] starts a run from a bundle, and gives it back done, failed or paused. Every effect
//! goes through a journal, so the same engine, or one in another process, can take the run further.

mod client;
mod datetime;
#[cfg(feature = "decimals")]
mod decimal;
mod engine;
pub mod json;

pub use alc_engine::sessions;
pub use alc_engine::{
    Amount, Answer, Answerer, Breach, Budget, Call, Code, Difference, Error, ErrorClass, Externals,
    File, ForkPoint, Forked, Observer, Options, Outcome, Pending, Progress, Question, Replay,
    Rollback, Run, RunSummary, SideEffect, Status, ToolError, Trace, Usd, Value, block_on,
    flush_telemetry,
};
pub use alc_engine::{Cost, Erased, Filter, Found, Group, Grouping};
pub use alc_engine::{Mended, Move, Selection, Sent, WireRequest};
pub use client::Client;
pub use datetime::Datetime;
pub use engine::Engine;
pub use jiff::civil::Date;
#[cfg(feature = "decimals")]
pub use {bigdecimal, decimal::Decimal};
pub use {jiff, serde, serde_json};

/// What programs remember from one run to the next.
pub mod memory {
    pub use alc_engine::memory::{Entry, Page, Selection};
}

/// A run as people and tools read it.
pub mod trace {
    pub use alc_engine::trace::{Call, Limit, Trace, TraceEvent, Turn, Usage, timestamp};
}

/// Rises when generated code comes to need something new of this crate.
pub const API_VERSION: u32 = 2;
