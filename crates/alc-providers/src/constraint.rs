//! The JSON Schema that a server holds a reply to.

use alc_ports::ModelRequest;
use serde_json::Value;

/// How a text answer is written where the reply must be JSON.
const WRAPPED_TEXT: &str = r#"{"type":"object","properties":{"answer":{"type":"string"}},"required":["answer"],"additionalProperties":false}"#;

/// Whether `schema` gives each value a type. llama.cpp takes a value with none for an object, which
/// would rule out right replies, and a `$ref` loses its target inside another schema.
pub(crate) fn is_fully_typed(schema: &str) -> bool {
    fn typed(schema: &Value) -> bool {
        let members = |key| schema[key].as_array().into_iter().flatten();
        let fields = schema["properties"].as_object().into_iter().flat_map(|it| it.values());
        let rest = ["items", "additionalProperties"].map(|key| &schema[key]);
        ["type", "enum", "const", "anyOf", "oneOf"].iter().any(|key| schema.get(key).is_some())
            && ["anyOf", "oneOf", "allOf", "prefixItems"].into_iter().flat_map(members).all(typed)
            && fields.chain(rest.into_iter().filter(|it| it.is_object())).all(typed)
    }
    serde_json::from_str(schema).is_ok_and(|schema| typed(&schema))
}

/// Allows a call of one of the tools in the text protocol, or the final answer. It is built as
/// text, since a grammar keeps the order of a schema's properties.
pub(crate) fn call_or_answer(request: &ModelRequest<'_>) -> String {
    let mut choices = String::new();
    for tool in request.tools {
        let name = Value::from(&*tool.name);
        let input =
            if is_fully_typed(&tool.schema) { &tool.schema } else { r#"{"type":"object"}"# };
        choices += &format!(
            r#"{{"type":"object","properties":{{"action":{{"const":{name}}},"input":{input}}},"required":["action","input"],"additionalProperties":false}},"#
        );
    }
    format!(r#"{{"anyOf":[{choices}{}]}}"#, request.output_schema.unwrap_or(WRAPPED_TEXT))
}

pub(crate) fn wrap(answer: &str) -> String {
    format!(r#"{{"answer": {}}}"#, Value::from(answer))
}

pub(crate) fn unwrap(text: &str) -> Option<String> {
    #[derive(serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Wrapped {
        answer: String,
    }
    // Serde would also read a struct from an array.
    text.trim_start().starts_with('{').then_some(())?;
    serde_json::from_str(text).ok().map(|Wrapped { answer }| answer)
}
