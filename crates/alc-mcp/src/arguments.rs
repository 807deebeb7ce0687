//! Checks a call's arguments against the server's JSON Schema, before anyone is asked to approve.

use alc_ir::{Digits, Presence, ServerTool, Type, Value};
use alc_ports::ToolRequest;
use alc_ports::{Code, Failure};

const PROBLEMS_SHOWN: usize = 5;

/// A type fills an optional field with null, which most servers refuse.
fn without_absent(value: &Value, ty: &Type) -> Value {
    match ty.present() {
        Type::List(item) | Type::Map(item) => value.map_parts(|part| without_absent(part, item)),
        Type::Union(union) if let Some(case) = union.case_of(value) => {
            without_absent(value, &case.ty)
        }
        record @ Type::Record { .. } if value.as_record().is_some() => {
            Value::record(value.fields().filter_map(|(name, part)| match record.field(name) {
                Some(field) if part.is_null() && field.presence == Presence::Usual => None,
                Some(field) => Some((name, without_absent(part, &field.ty))),
                None => Some((name, part.clone())),
            }))
        }
        _ => value.clone(),
    }
}

pub(crate) fn json(args: &Value, ty: &Type) -> serde_json::Value {
    serde_json::to_value(without_absent(args, ty)).unwrap_or_default()
}

/// The first number that would change on its way, since the MCP library holds numbers as doubles.
fn rounded(value: &Value) -> Option<&Value> {
    match value {
        Value::Decimal(_) => {
            let sent = Digits::parse(&json(value, &Type::Any).to_string());
            (sent != value.digits()).then_some(value)
        }
        Value::List(items) => items.iter().find_map(rounded),
        _ => value.fields().find_map(|(_, field)| rounded(field)),
    }
}

/// A schema that is invalid, or refers to another document, is left for its server to enforce.
pub(crate) fn screen(tool: &ServerTool, request: &ToolRequest<'_>) -> Result<(), Failure> {
    if let Some(number) = rounded(request.args) {
        let (name, number) = (&request.tool.name, number.preview());
        let message = format!("`{name}` would get {number} rounded: give it as a string");
        return Err(Failure::new(Code::TypeMismatch, message));
    }
    // A server may read an argument that its schema does not show.
    let is_chosen =
        |name: &&String| request.args.get(name).is_some() && !request.tool.is_fixed(name);
    if let Some(name) = tool.server.fixed.iter().map(|fixed| &fixed.name).find(is_chosen) {
        let message = format!("`{}` has no argument `{name}`", request.tool.name);
        return Err(Failure::new(Code::TypeMismatch, message));
    }
    let schema = serde_json::from_str(&tool.schema).ok();
    let Some(validator) = schema.and_then(|schema| jsonschema::validator_for(&schema).ok()) else {
        return Ok(());
    };
    let args = json(request.args, &request.tool.input);
    let problems: Vec<String> = validator
        .iter_errors(&args)
        .take(PROBLEMS_SHOWN)
        .map(|error| match error.instance_path().as_str() {
            "" => error.to_string(),
            place => format!("at {place}, {error}"),
        })
        .collect();
    if problems.is_empty() {
        return Ok(());
    }
    let message =
        format!("the arguments of `{}` do not fit: {}", request.tool.name, problems.join("; "));
    Err(Failure::new(Code::TypeMismatch, message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_that_a_double_would_change_is_refused() {
        let first = |json| rounded(&Value::from_json(json).unwrap()).map(Value::to_json);
        assert_eq!(first(r#"{"a": [19.90, 0.1, 3]}"#), None);
        assert_eq!(
            first(r#"{"a": [19.90, 0.1000000000000000001]}"#).unwrap(),
            "0.1000000000000000001"
        );
    }
}
