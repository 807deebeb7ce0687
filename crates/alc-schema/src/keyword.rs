//! The keywords of draft 2020-12: what each holds, and which values it is about.

use crate::json::Json;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Holds {
    Schema,
    Schemas,
    SchemasByName,
    Reference,
    Types,
    Number,
    Count,
    Flag,
    Text,
    Pattern,
    Names,
    NamesByName,
    Values,
    Anything,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum About {
    /// It refuses no value.
    Nothing,
    Everything,
    /// Values of this `type`. It lets all others pass.
    Only(&'static str),
}

pub(crate) fn keyword(name: &str) -> Option<(Holds, About)> {
    let [number, string, array, object] = ["number", "string", "array", "object"].map(About::Only);
    Some(match name {
        "title" | "description" => (Holds::Text, About::Nothing),
        "default" => (Holds::Anything, About::Nothing),
        "$ref" => (Holds::Reference, About::Everything),
        "type" => (Holds::Types, About::Everything),
        "enum" => (Holds::Values, About::Everything),
        "const" => (Holds::Anything, About::Everything),
        "allOf" | "anyOf" | "oneOf" => (Holds::Schemas, About::Everything),
        "not" | "if" | "then" | "else" => (Holds::Schema, About::Everything),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
            (Holds::Number, number)
        }
        "minLength" | "maxLength" => (Holds::Count, string),
        "pattern" => (Holds::Pattern, string),
        "format" => (Holds::Text, string),
        "items" | "contains" | "unevaluatedItems" => (Holds::Schema, array),
        "prefixItems" => (Holds::Schemas, array),
        "minItems" | "maxItems" | "minContains" | "maxContains" => (Holds::Count, array),
        "uniqueItems" => (Holds::Flag, array),
        "properties" | "patternProperties" | "dependentSchemas" => (Holds::SchemasByName, object),
        "additionalProperties" | "propertyNames" | "unevaluatedProperties" => {
            (Holds::Schema, object)
        }
        "required" => (Holds::Names, object),
        "dependentRequired" => (Holds::NamesByName, object),
        "minProperties" | "maxProperties" => (Holds::Count, object),
        _ => return None,
    })
}

/// The keywords of a schema that may refuse a value.
pub(crate) fn assertions(schema: &Json) -> impl Iterator<Item = &str> {
    let asserts = |name: &&str| keyword(name).is_some_and(|it| it.1 != About::Nothing);
    schema.entries().map(|entry| entry.0).filter(asserts)
}

/// Whether these keywords are all that may refuse a value.
pub(crate) fn says_only(schema: &Json, names: &[&str]) -> bool {
    schema.as_bool() != Some(false) && assertions(schema).all(|name| names.contains(&name))
}

/// The names in its `type`.
pub(crate) fn types(schema: &Json) -> Vec<&str> {
    let listed = schema.items_at("type").iter().filter_map(Json::as_str);
    schema.text_at("type").into_iter().chain(listed).collect()
}

/// The values that its `const` or its `enum` lists, less those that its `type` rules out.
pub(crate) fn listed_values(schema: &Json) -> Option<Vec<&Json>> {
    let listed = schema.has("enum").then(|| schema.items_at("enum"));
    let values = schema.get("const").map(std::slice::from_ref).or(listed)?;
    let types = types(schema);
    let fits = |value: &&Json| match type_of(value) {
        _ if types.is_empty() => true,
        "integer" if types.contains(&"number") => true,
        own => types.contains(&own),
    };
    Some(values.iter().filter(fits).collect())
}

pub(crate) fn type_of(value: &Json) -> &'static str {
    match value {
        Json::Object(_) => "object",
        Json::Array(_) => "array",
        Json::Scalar(value) => match value.digits() {
            Some(digits) if digits.scale() == 0 => "integer",
            Some(_) => "number",
            None if value.is_null() => "null",
            None if value.as_bool().is_some() => "boolean",
            None => "string",
        },
    }
}

/// The schemas directly within a schema, each with its keyword.
pub(crate) fn subschemas(schema: &Json) -> Vec<(&str, &Json)> {
    let mut found = Vec::new();
    for (name, value) in schema.entries() {
        match keyword(name).map(|it| it.0) {
            Some(Holds::Schema) => found.push((name, value)),
            Some(Holds::Schemas) => found.extend(schema.items_at(name).iter().map(|it| (name, it))),
            Some(Holds::SchemasByName) => found.extend(value.entries().map(|it| (name, it.1))),
            _ => {}
        }
    }
    found
}
