//! Reads what a person typed as a value of the type that is wanted.

use std::collections::BTreeMap;

use alc_ir::{Field, MAX_VALUE_DEPTH, Type, Value};

use crate::{Code, Error, File};

/// Text stays text where that fits. A record that needs only one field takes that field's value.
pub fn from_text(text: &str, wanted: &Type) -> Value {
    read(text, wanted, MAX_VALUE_DEPTH)
}

/// A record's only field may be that very record, so `levels` counts down.
fn read(text: &str, wanted: &Type, levels: usize) -> Value {
    let json = Value::from_json(text).ok();
    let required: Vec<_> = wanted.fields().iter().filter(|field| field.is_required()).collect();
    let only = match (required.as_slice(), wanted.fields()) {
        ([only], _) => Some(*only),
        (_, [only]) => Some(only),
        _ => None,
    };
    let is_whole = |json: &Value| only.is_none_or(|only| json.get(&only.name).is_some());
    match (wanted.bare(), only, json) {
        // An imported schema may take a number or a list, and no string.
        (Type::Any, _, Some(json)) if wanted.conform(&text.into()).is_err() => json,
        (Type::Date | Type::Datetime | Type::Decimal, _, None) => text.trim().into(),
        (Type::String | Type::Any, ..) => text.into(),
        (Type::Optional(inner), ..) => read(text, inner, levels),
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
        (_, Some(only), _) if levels > 0 => {
            Value::record([(only.name.as_str(), read(text, &only.ty, levels - 1))])
        }
        _ => text.into(),
    }
}

/// An input whose fields `files` fill. `rest` gives the other fields, from their type.
pub fn with_files(
    wanted: &Type,
    files: Vec<(String, File)>,
    rest: impl FnOnce(&Type) -> Result<Value, Error>,
) -> Result<Value, Error> {
    let usage = |message: String| Error::new(Code::Usage, message);
    let mut by_field = BTreeMap::<String, Vec<Value>>::new();
    for (field, file) in files {
        by_field.entry(field).or_default().push(Value::of(&file).unwrap_or_default());
    }
    let left = wanted.fields().iter().filter(|field| !by_field.contains_key(&field.name)).cloned();
    let left = match wanted.bare() {
        Type::Record { .. } => Type::record(left),
        _ => Type::record([Field::new("text", Type::optional(Type::String), "")]),
    };
    let given = rest(&left)?;
    let unfit = || usage(format!("beside its attachments, the input must be {left}"));
    let mut filled = Vec::new();
    for (field, mut files) in by_field {
        let declared = wanted.field(&field).map(|field| &field.ty);
        if declared.is_none() && !wanted.fields().is_empty() {
            return Err(usage(format!("the input has no field `{field}` to attach a file to")));
        }
        let is_list = declared.is_some_and(|ty| matches!(ty.present(), Type::List(_)));
        filled.push((
            field,
            if is_list || files.len() > 1 { Value::list(files) } else { files.remove(0) },
        ));
    }
    let whole = given.as_record().ok_or_else(unfit)?.with(filled);
    Ok(match (wanted.present(), &Vec::from_iter(whole.fields())[..]) {
        (Type::Image | Type::File, [(_, only)]) => (*only).clone(),
        _ => whole,
    })
}
