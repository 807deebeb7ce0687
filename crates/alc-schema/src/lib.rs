//! Turns a JSON Schema into a type.
//!
//! `read` brings a schema of any draft into one form, a `Document`, and refuses what is malformed.
//! `translate` finds the type that is closest to it.

mod document;
mod json;
mod keyword;
mod read;
mod translate;

use alc_ir::Type;

/// The type that takes the values that the schema takes. If it is a record, an enum, a union or a
/// constrained type, it is called `name`. The error names the cause.
pub fn import(text: &str, name: &str) -> Result<Type, String> {
    translate::translate(&read::read(text, name)?, name)
}
