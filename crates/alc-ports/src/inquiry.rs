//! A question that a tool has for a person, in the middle of a call.

use alc_ir::{Failure, Type, Value};

/// How far a call has come.
#[derive(Clone, Debug)]
pub enum Reached {
    Result(Value),
    Inquiry(Inquiry),
    /// The tool turned down the response, as it may one that is late, and did nothing.
    Lapsed(Failure),
}

#[derive(Clone, Debug)]
pub struct Inquiry {
    pub question: String,
    /// The type of the answer.
    pub output: Type,
    /// What the tool needs to go on. It is journaled, and comes back with the [`Response`].
    pub state: String,
}

#[derive(Clone, Debug)]
pub struct Response {
    pub state: String,
    /// `None` if the person declined.
    pub answer: Option<Value>,
}
