//! The evaluator, the harness and the journal. It reaches the world only through [`ports`].

mod failure;
pub mod ports;
mod redact;

pub use failure::{Code, Failure};
pub use redact::Redactor;
