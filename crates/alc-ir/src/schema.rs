//! A type as JSON Schema, for a model or an API description.

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::{FILE_KEY, Field, Type};

impl Type {
    /// It is text because the order of properties matters: a model writes them in that order.
    pub fn json_schema(&self) -> String {
        serde_json::to_string(&Schema(self, "")).expect("a schema has only string keys")
    }
}

/// A type and its description.
struct Schema<'a>(&'a Type, &'a str);

struct Properties<'a>(&'a [Field]);

impl Serialize for Properties<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|f| (&f.name, Schema(&f.ty, &f.doc))))
    }
}

#[derive(serde::Serialize)]
struct Null {
    r#type: &'static str,
}

impl Serialize for Schema<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match self.0 {
            Type::Any => {}
            Type::Bool => map.serialize_entry("type", "boolean")?,
            Type::Int => map.serialize_entry("type", "integer")?,
            Type::Number => map.serialize_entry("type", "number")?,
            Type::String => map.serialize_entry("type", "string")?,
            Type::Dict => map.serialize_entry("type", "object")?,
            Type::Image | Type::File => {
                map.serialize_entry("type", "object")?;
                map.serialize_entry("required", &[FILE_KEY])?;
            }
            Type::Optional(inner) => {
                map.serialize_entry("anyOf", &(Schema(inner, ""), Null { r#type: "null" }))?;
            }
            Type::Enum { cases, .. } => {
                map.serialize_entry("type", "string")?;
                map.serialize_entry("enum", cases)?;
            }
            Type::List(item) => {
                map.serialize_entry("type", "array")?;
                map.serialize_entry("items", &Schema(item, ""))?;
            }
            Type::Tuple(items) => {
                let schemas: Vec<_> = items.iter().map(|item| Schema(item, "")).collect();
                map.serialize_entry("type", "array")?;
                map.serialize_entry("prefixItems", &schemas)?;
                // OpenAI refuses an array schema that has no `items`.
                map.serialize_entry("items", &Schema(&Type::Any, ""))?;
                map.serialize_entry("minItems", &items.len())?;
                map.serialize_entry("maxItems", &items.len())?;
            }
            Type::Record { fields, .. } => {
                let required = fields.iter().filter(|f| !matches!(f.ty, Type::Optional(_)));
                map.serialize_entry("type", "object")?;
                map.serialize_entry("properties", &Properties(fields))?;
                map.serialize_entry("required", &required.map(|f| &f.name).collect::<Vec<_>>())?;
            }
        }
        if !self.1.is_empty() {
            map.serialize_entry("description", self.1)?;
        }
        map.end()
    }
}
