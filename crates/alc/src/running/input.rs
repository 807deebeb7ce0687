//! Reads what a person typed as a value of the type that is wanted.

pub(crate) use alc_engine::from_text;
use alc_engine::{Code, Error};
use alc_ir::{Type, Value};

pub(crate) fn from_json(text: &str, what: &str) -> Result<Value, Error> {
    Value::from_json(text.trim_start_matches('\u{feff}'))
        .map_err(|error| Error::new(Code::InvalidInput, format!("{what} is not JSON: {error}")))
}

/// What a run is given when the caller gives nothing.
pub(super) fn nothing(wanted: &Type) -> Value {
    match wanted.bare() {
        Type::Record { .. } | Type::Dict | Type::Map(_) => Value::empty_record(),
        _ => Value::Null,
    }
}
