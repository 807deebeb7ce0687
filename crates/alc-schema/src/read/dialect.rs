//! The spellings of older drafts, of OpenAPI and of function lists, as draft 2020-12 has them.

use indexmap::IndexSet;

use crate::json::{Json, Object};
use crate::keyword::{About, keyword};

/// The keywords of one schema. The schemas within it are left as they are.
pub(super) fn modern(given: &Object, root: &Json) -> Result<Object, String> {
    if let Some(name) = ["$dynamicRef", "$recursiveRef"].iter().find(|it| given.contains_key(**it))
    {
        return Err(format!("`{name}` is not supported: use `$ref`"));
    }
    let is_old = root.text_at("$schema").is_some_and(|it| it.contains("/draft-0"));
    // Up to draft 7, the keywords beside a `$ref` count for nothing.
    let is_only_ref = is_old && given.contains_key("$ref");
    let counts = |name: &str| match keyword(name) {
        Some((_, about)) => !is_only_ref || name == "$ref" || about == About::Nothing,
        None => !is_only_ref && matches!(name, "additionalItems" | "dependencies"),
    };
    let kept = given.iter().filter(|it| counts(it.0));
    let mut schema = Object::from_iter(kept.map(|(name, it)| (name.clone(), it.clone())));

    if let Some(given) = schema.get("type") {
        match standard_types(given)? {
            Some(types) => schema.insert("type".into(), types),
            None => schema.shift_remove("type"),
        };
    }
    if let Some(Json::Array(items)) = schema.get("items").cloned() {
        schema.shift_remove("items");
        schema.extend((!items.is_empty()).then(|| ("prefixItems".into(), Json::Array(items))));
        rename(&mut schema, "additionalItems", "items");
    }
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if let Some(is_exclusive) = schema.get(exclusive).and_then(Json::as_bool) {
            schema.shift_remove(exclusive);
            if is_exclusive {
                rename(&mut schema, bound, exclusive);
            }
        }
    }
    for (name, needs) in schema.shift_remove("dependencies").iter().flat_map(Json::entries) {
        let is_names = matches!(needs, Json::Array(_));
        let place = if is_names { "dependentRequired" } else { "dependentSchemas" };
        if let Json::Object(entries) = schema.entry(place.into()).or_insert(Json::object([])) {
            entries.insert(name.into(), needs.clone());
        }
    }
    Ok(schema)
}

fn rename(schema: &mut Object, old: &str, new: &str) {
    if let Some(value) = schema.shift_remove(old) {
        schema.insert(new.into(), value);
    }
}

/// `None` for a type that takes everything.
fn standard_types(given: &Json) -> Result<Option<Json>, String> {
    let names = match given {
        Json::Array(names) if !names.is_empty() => names,
        _ => std::slice::from_ref(given),
    };
    let mut types = IndexSet::new();
    for name in names {
        types.insert(match &*name.as_str().unwrap_or_default().to_ascii_lowercase() {
            "any" => return Ok(None),
            "null" => "null",
            "boolean" | "bool" => "boolean",
            "integer" | "int" | "long" => "integer",
            "number" | "float" | "double" => "number",
            "string" | "str" => "string",
            "array" | "list" | "tuple" | "arraylist" => "array",
            "object" | "dict" | "hashmap" => "object",
            _ => {
                return Err(format!(
                    "{} is not a type of JSON Schema: write string, integer, number, boolean, \
                     array, object or null",
                    name.to_value().preview()
                ));
            }
        });
    }
    let mut types = Vec::from_iter(types.into_iter().map(Json::from));
    Ok(if types.len() == 1 { types.pop() } else { Some(Json::Array(types)) })
}

/// What OpenAPI's `nullable` makes of a schema.
pub(super) fn or_null(schema: Json) -> Json {
    let Json::Object(keywords) = schema else { return schema };
    let is_note = |name: &str| keyword(name).is_some_and(|it| it.1 == About::Nothing);
    let (mut outer, inner): (Object, Object) = keywords.into_iter().partition(|it| is_note(&it.0));
    let choices = vec![Json::Object(inner), Json::object([("type", "null".into())])];
    outer.insert("anyOf".into(), Json::Array(choices));
    Json::Object(outer)
}
