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

pub use json::{Json, Object};

/// What a type is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// The program's own values.
    Definition,
    /// A value that is sent on. A field that was left out stays out: to the receiver, null or the
    /// default may mean something else.
    Request,
    /// A value that its sender answers for. What no type can say is not checked.
    Response,
}

/// The type that takes the values that the schema takes. If it is a record, an enum, a union or a
/// constrained type, it is called `name`. The error names the cause.
pub fn import(text: &str, name: &str) -> Result<Type, String> {
    translate::translate(&read::read(text, name)?, name, Purpose::Definition, &mut 0)
}

/// The same, of a schema that has been parsed. It adds to `work` the parts of types that it made,
/// so that a caller with many schemas can stop in time.
pub fn import_json(
    schema: &Json,
    name: &str,
    purpose: Purpose,
    work: &mut usize,
) -> Result<Type, String> {
    translate::translate(&read::read_json(schema, name)?, name, purpose, work)
}
