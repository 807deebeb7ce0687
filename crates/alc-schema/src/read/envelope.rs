//! Finds the schema in a file, which may define a whole function around it.

use crate::json::Json;
use crate::keyword::keyword;

/// Where OpenAI, Anthropic, MCP and others put a function's schemas.
const PLACES: [&str; 7] =
    ["parameters", "input_schema", "inputSchema", "schema", "outputSchema", "response", "returns"];

pub(super) fn schema_in(file: &Json) -> Result<&Json, String> {
    let function = file.get("function").unwrap_or(file);
    if function.text_at("name").is_some() && !function.has("properties") {
        let places = PLACES.into_iter().filter_map(|key| Some((key, function.get(key)?)));
        match Vec::from_iter(places)[..] {
            [] => {}
            [(_, schema)] => return Ok(schema),
            [(one, _), (other, _), ..] => {
                return Err(format!(
                    "it defines a function, with one schema in `{one}` and another in `{other}`: \
                     save the one that you want as a file of its own"
                ));
            }
        }
    }
    // By the standard, such a file is a schema that takes every value. Nobody means that.
    let mut keys = file.entries().map(|it| it.0).filter(|key| *key != "$schema").peekable();
    let is_keyword = |key: &str| keyword(key).is_some() || key == "dependencies";
    if keys.peek().is_some() && !keys.any(is_keyword) {
        return Err(
            "it has no keyword of JSON Schema at its top: add a `type`, or a `$ref` to the \
                    definition that you want"
                .into(),
        );
    }
    Ok(file)
}
