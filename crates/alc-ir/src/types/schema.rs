//! A type as JSON Schema, for a model or an API description.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserializer, Serialize};
use serde_json::value::RawValue;

use super::{Case, Constraint, FILE_KEY, Field, Knot, Others, Type};

impl Type {
    /// It is text because the order of properties matters: a model writes them in that order.
    /// Types that hold themselves are in its `$defs`.
    pub fn json_schema(&self) -> String {
        let mut writer = Writer::default();
        let mut root = writer.schema(self, true);
        if !writer.definitions.0.is_empty() {
            root.set_json("$defs", writer.definitions.to_string());
        }
        root.to_string()
    }
}

/// A JSON object: its keys in order, each with its value as JSON.
#[derive(Default)]
struct Object(Vec<(String, String)>);

fn json(value: impl Serialize) -> String {
    serde_json::to_string(&value).expect("a schema has only string keys")
}

fn array(objects: impl IntoIterator<Item = Object>) -> String {
    format!("[{}]", Vec::from_iter(objects.into_iter().map(|it| it.to_string())).join(","))
}

impl Object {
    fn of_type(name: &str) -> Object {
        Object::default().with("type", name)
    }

    fn parse(text: &str) -> Option<Object> {
        serde_json::Deserializer::from_str(text).deserialize_map(Object::default()).ok()
    }

    fn take(&mut self, key: &str) -> Option<String> {
        Some(self.0.remove(self.0.iter().position(|entry| entry.0 == key)?).1)
    }

    fn set_json(&mut self, key: &str, json: String) {
        match self.0.iter_mut().find(|entry| entry.0 == key) {
            Some(entry) => entry.1 = json,
            None => self.0.push((key.to_owned(), json)),
        }
    }

    fn with_json(mut self, key: &str, json: impl ToString) -> Object {
        self.set_json(key, json.to_string());
        self
    }

    fn with(self, key: &str, value: impl Serialize) -> Object {
        self.with_json(key, json(value))
    }

    /// With `text` before the description that it has.
    fn described(mut self, text: &str) -> Object {
        if text.is_empty() {
            return self;
        }
        match self.take("description").and_then(|it| serde_json::from_str::<String>(&it).ok()) {
            Some(more) if more != text => self.with("description", format!("{text}\n{more}")),
            _ => self.with("description", text),
        }
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self.0.iter().map(|(key, value)| format!("{}:{value}", json(key)));
        write!(f, "{{{}}}", Vec::from_iter(entries).join(","))
    }
}

impl<'de> Visitor<'de> for Object {
    type Value = Object;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Object, A::Error> {
        while let Some((key, value)) = map.next_entry::<String, &RawValue>()? {
            self.0.push((key, value.get().to_owned()));
        }
        Ok(self)
    }
}

#[derive(Default)]
struct Writer<'t> {
    definitions: Object,
    /// Those that have a definition, with its name.
    knots: Vec<(&'t Knot, String)>,
    /// Likewise, each with the tag of its union.
    cases: Vec<(&'t str, &'t Case, String)>,
}

impl<'t> Writer<'t> {
    /// With `in_full`, a type that holds itself is written out, where it would be referred to.
    fn schema(&mut self, ty: &'t Type, in_full: bool) -> Object {
        match ty {
            Type::Any | Type::Itself(_) => Object::default(),
            Type::Bool => Object::of_type("boolean"),
            Type::Int => Object::of_type("integer"),
            Type::Number | Type::Decimal => Object::of_type("number"),
            Type::String => Object::of_type("string"),
            Type::Date => Object::of_type("string").with("format", "date"),
            Type::Datetime => Object::of_type("string").with("format", "date-time"),
            Type::Dict => Object::of_type("object"),
            Type::Image | Type::File => Object::of_type("object").with("required", [FILE_KEY]),
            Type::Optional(inner) => {
                let choices = [self.schema(inner, false), Object::of_type("null")];
                Object::default().with_json("anyOf", array(choices))
            }
            Type::Enum { cases, .. } => Object::of_type("string").with("enum", cases),
            Type::List(item) => {
                Object::of_type("array").with_json("items", self.schema(item, false))
            }
            Type::Map(item) => Object::of_type("object")
                .with_json("additionalProperties", self.schema(item, false)),
            Type::Tuple(items) => Object::of_type("array")
                .with_json("prefixItems", array(items.iter().map(|it| self.schema(it, false))))
                // OpenAI refuses an array schema that has no `items`.
                .with_json("items", "{}")
                .with("minItems", items.len())
                .with("maxItems", items.len()),
            Type::Record { fields, others, .. } => self.record(fields, *others),
            Type::Union(union) => {
                let cases = union.cases.iter().map(|case| self.case(&union.tag, case));
                Object::default().with_json("anyOf", array(cases))
            }
            Type::Refined(refined) => {
                let whole = refined.constraints.iter().find_map(|it| self.imported(it));
                let base = whole.unwrap_or_else(|| self.schema(&refined.base, in_full));
                let is_list = matches!(refined.base.bare(), Type::List(_));
                refined.constraints.iter().fold(base, |base, it| constrained(base, it, is_list))
            }
            Type::Recursive(knot) if in_full => self.schema(knot.unfolded(), true),
            Type::Recursive(knot) => {
                Object::default().with("$ref", format!("#/$defs/{}", self.define(knot)))
            }
        }
    }

    fn record(&mut self, fields: &'t [Field], others: Others) -> Object {
        let properties = fields.iter().map(|field| {
            let schema = self.schema(&field.ty, false).described(&field.doc);
            let schema = field.default.iter().fold(schema, |it, value| it.with("default", value));
            (field.name.clone(), schema.to_string())
        });
        let required = fields.iter().filter(|field| field.is_required()).map(|field| &field.name);
        let record = Object::of_type("object")
            .with_json("properties", Object(properties.collect()))
            .with("required", Vec::from_iter(required));
        if others == Others::Refused { record.with("additionalProperties", false) } else { record }
    }

    /// A case that holds itself gets a definition, since it may hold this very union.
    fn case(&mut self, tag: &'t str, case: &'t Case) -> Object {
        let Type::Recursive(knot) = &case.ty else { return self.tagged(tag, case) };
        let known = self.cases.iter().find(|known| (known.0, known.1) == (tag, case));
        let name = known.map(|known| known.2.clone()).unwrap_or_else(|| {
            let name = self.reserve(knot.name());
            self.cases.push((tag, case, name.clone()));
            let schema = self.tagged(tag, case);
            self.definitions.set_json(&name, schema.to_string());
            name
        });
        Object::default().with("$ref", format!("#/$defs/{name}"))
    }

    /// The tag comes first, so that a model chooses the case before it writes the fields.
    fn tagged(&mut self, tag: &str, case: &'t Case) -> Object {
        let mut schema = self.schema(&case.ty, true);
        let properties = schema.take("properties").and_then(|it| Object::parse(&it));
        let required = schema.take("required").and_then(|it| serde_json::from_str(&it).ok());
        let (mut properties, mut required): (_, Vec<String>) =
            (properties.unwrap_or_default(), required.unwrap_or_default());
        properties.take(tag);
        let only = Object::of_type("string").with("enum", [&case.name]);
        properties.0.insert(0, (tag.to_owned(), only.to_string()));
        required.retain(|name| name != tag);
        required.insert(0, tag.to_owned());
        schema.with_json("properties", properties).with("required", required)
    }

    fn define(&mut self, knot: &'t Knot) -> String {
        if let Some((_, name)) = self.knots.iter().find(|known| known.0 == knot) {
            return name.clone();
        }
        let name = self.reserve(knot.name());
        self.knots.push((knot, name.clone()));
        let schema = self.schema(knot.unfolded(), true);
        self.definitions.set_json(&name, schema.to_string());
        name
    }

    /// A name that no other definition has.
    fn reserve(&mut self, wanted: &str) -> String {
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        let mut name = String::from_iter(wanted.chars().map(plain));
        while self.definitions.0.iter().any(|entry| entry.0 == name) {
            name.push('_');
        }
        self.definitions.set_json(&name, String::new());
        name
    }

    /// An imported schema says all that its type does. Its definitions move to the root.
    fn imported(&mut self, constraint: &Constraint) -> Option<Object> {
        let Constraint::Schema(schema) = constraint else { return None };
        let mut schema = Object::parse(schema.text())?;
        let definitions =
            schema.take("$defs").and_then(|it| Object::parse(&it)).unwrap_or_default();
        let clashes = |(name, own): &(String, String)| {
            self.definitions.0.iter().any(|known| known.0 == *name && known.1 != *own)
        };
        if definitions.0.iter().any(clashes) {
            return None;
        }
        definitions.0.into_iter().for_each(|(name, own)| self.definitions.set_json(&name, own));
        Some(schema)
    }
}

fn constrained(schema: Object, constraint: &Constraint, is_list: bool) -> Object {
    match constraint {
        Constraint::Min(min) => schema.with("minimum", min),
        Constraint::Max(max) => schema.with("maximum", max),
        // Validators work out `multipleOf` in doubles, and so refuse 19.99 for 0.01.
        Constraint::Scale(scale) => schema.described(&format!("At most {scale} decimal places.")),
        Constraint::MinLength(min) => {
            schema.with(if is_list { "minItems" } else { "minLength" }, min)
        }
        Constraint::MaxLength(max) => {
            schema.with(if is_list { "maxItems" } else { "maxLength" }, max)
        }
        Constraint::Pattern(pattern) => schema.with("pattern", pattern),
        Constraint::Test { message, .. } => schema.described(&format!("Rule: {message}")),
        Constraint::Schema(_) => schema,
    }
}
