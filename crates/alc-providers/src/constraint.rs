//! The JSON Schema that a server holds a reply to.

use alc_ports::ModelRequest;
use serde_json::Value;

use crate::json::Json;

/// How a text answer is written where the reply must be JSON.
const WRAPPED_TEXT: &str = r#"{"type":"object","properties":{"answer":{"type":"string"}},"required":["answer"],"additionalProperties":false}"#;

/// Whether `schema` gives each value a type. llama.cpp takes a value with none for an object, which
/// would rule out right replies.
pub(crate) fn is_fully_typed(schema: &str) -> bool {
    fn typed(schema: &Value) -> bool {
        let members = |key| schema[key].as_array().into_iter().flatten();
        let fields = ["properties", "$defs"].into_iter().flat_map(|key| schema[key].as_object());
        let fields = fields.flat_map(|it| it.values());
        let is_defined = schema["$ref"].as_str().is_some_and(|it| it.starts_with("#/$defs/"));
        let rest = ["items", "additionalProperties"].map(|key| &schema[key]);
        let kinds = ["type", "enum", "const", "anyOf", "oneOf"];
        (is_defined || kinds.iter().any(|key| schema.get(key).is_some()))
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
        // A `$ref` loses its target inside another schema.
        let fits = is_fully_typed(&tool.schema) && !tool.schema.contains(r#""$ref""#);
        let input = if fits { &tool.schema } else { r#"{"type":"object"}"# };
        choices += &format!(
            r#"{{"type":"object","properties":{{"action":{{"const":{name}}},"input":{input}}},"required":["action","input"],"additionalProperties":false}},"#
        );
    }
    let answer = request.output_schema.unwrap_or(WRAPPED_TEXT);
    if let Ok(Json::Object(mut answer)) = serde_json::from_str(answer)
        && let Some(definitions) = answer.shift_remove("$defs")
    {
        let [answer, definitions] = [Json::Object(answer), definitions].map(|it| it.to_text());
        return format!(r#"{{"anyOf":[{choices}{answer}],"$defs":{definitions}}}"#);
    }
    format!(r#"{{"anyOf":[{choices}{answer}]}}"#)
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
