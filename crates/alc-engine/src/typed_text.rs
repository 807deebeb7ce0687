//! Reads what a person typed as a value of the type that is wanted.

use alc_ir::{Type, Value};

/// Text stays text where that fits. A record that needs only one field takes that field's value.
pub fn from_text(text: &str, wanted: &Type) -> Value {
    let json = Value::from_json(text).ok();
    let required: Vec<_> =
        wanted.fields().iter().filter(|field| !matches!(field.ty, Type::Optional(_))).collect();
    let only = match (required.as_slice(), wanted.fields()) {
        ([only], _) => Some(*only),
        (_, [only]) => Some(only),
        _ => None,
    };
    let is_whole = |json: &Value| only.is_none_or(|only| json.get(&only.name).is_some());
    match (wanted, only, json) {
        (Type::String | Type::Any, ..) => text.into(),
        (Type::Optional(inner), ..) => from_text(text, inner),
        (Type::Enum { cases, .. }, ..) => cases
            .iter()
            .find(|case| case.to_lowercase() == text.trim().to_lowercase())
            .map_or(text, String::as_str)
            .into(),
        (Type::Bool, ..) if matches!(&*text.trim().to_lowercase(), "y" | "yes" | "true") => {
            true.into()
        }
        (Type::Bool, ..) if matches!(&*text.trim().to_lowercase(), "n" | "no" | "false") => {
            false.into()
        }
        (_, _, Some(json)) if is_whole(&json) => json,
        (_, Some(only), _) => Value::record([(only.name.as_str(), from_text(text, &only.ty))]),
        _ => text.into(),
    }
}
