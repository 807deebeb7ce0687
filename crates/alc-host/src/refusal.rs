//! Why the service did not do as it was asked.

use alc_engine::{Code, Error};
use alc_ir::{Mismatch, Type, Value};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Refusal {
    #[serde(flatten)]
    pub error: Error,
    /// The part of the request that is at fault, such as `inputs.items[2].price`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
}

impl Refusal {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Refusal {
        Error::new(code, message).into()
    }

    pub(crate) fn of_field(field: impl Into<String>, problem: impl AsRef<str>) -> Refusal {
        let field = field.into();
        let error = Error::new(Code::InvalidInput, format!("`{field}`: {}", problem.as_ref()));
        Refusal { error, field: Some(field) }
    }

    /// The value as its type holds it.
    pub(crate) fn unless_fits(field: &str, ty: &Type, value: &Value) -> Result<Value, Refusal> {
        if !value.within_limits() {
            return Err(Refusal::of_field(field, "it passes 64 MiB, or 100 levels of nesting"));
        }
        let refuse = |at: Mismatch| Refusal::of_field(format!("{field}{}", at.path), at.problem);
        ty.conform(value).map_err(refuse)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Refusal {
        Refusal { error, field: None }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Error {
        refusal.error
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.error.fmt(f)
    }
}

impl std::error::Error for Refusal {}
