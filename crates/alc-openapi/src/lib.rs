//! Turns the operations of an OpenAPI document into the requests and the types of tools.
//!
//! A [`Document`] lists its operations. An [`Importer`] translates those that are wanted: it hands
//! each schema to `alc-schema`, with the definitions that the schema reaches.

mod argument;
mod body;
mod cause;
mod document;
mod names;
mod operation;
mod parameters;
mod parse;
mod result;
mod simplify;
mod types;

pub use cause::Cause;
pub use document::{Document, Listed};
pub use operation::{Importer, Operation};
