//! Why an operation cannot be a tool.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    RemoteReference(String),
    BrokenReference(String),
    Method(String),
    Path(String),
    /// Its name, and what is wrong with it.
    Parameter(String, String),
    /// The media type.
    Body(String),
    /// The media type.
    BinaryResult(String),
    Schema(String),
    /// The operations before it took all the work that one import may.
    TooMuchWork,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cause::RemoteReference(to) => write!(
                f,
                "the `$ref` {to:?} leads out of the file: bundle the document into one file"
            ),
            Cause::BrokenReference(to) => {
                write!(f, "the `$ref` {to:?} leads to nothing, or only to itself")
            }
            Cause::Method(method) => write!(f, "a tool cannot use the method {method}"),
            Cause::Path(path) => write!(f, "the path {path:?} is malformed"),
            Cause::Parameter(name, problem) => write!(f, "the parameter `{name}` {problem}"),
            Cause::Body(kind) => write!(f, "its body is structured data in {kind}"),
            Cause::BinaryResult(kind) => write!(f, "its result is binary ({kind})"),
            Cause::Schema(problem) => {
                write!(f, "the schema of its arguments is unusable: {problem}")
            }
            Cause::TooMuchWork => f.write_str("the types of these operations are too large"),
        }
    }
}
