//! The schemas of a program's types, as parts of the document.

use std::collections::BTreeMap;

use alc_ir::{Value, from_stored_json};
use percent_encoding::percent_decode_str;
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

const PLACE: &str = "$embedded";

/// They are put in last, since `json!` would round a decimal among their bounds and defaults.
#[derive(Default)]
pub(super) struct Embedded {
    schemas: Vec<Value>,
    /// The `$defs` of them all. A reference starts from the document's root, so they become components.
    components: BTreeMap<String, Value>,
}

impl Embedded {
    /// What holds the schema's place. Its definitions get names that begin with `owner`.
    pub(super) fn add(&mut self, owner: &str, schema: &RawValue) -> Json {
        let schema: Value = from_stored_json(schema.get()).unwrap_or_default();
        let definitions = schema.get("$defs").cloned().unwrap_or_default();
        let names = definitions.fields().map(|(name, _)| (name, self.reserve(owner, name)));
        let names = BTreeMap::from_iter(names);
        for (name, definition) in definitions.fields() {
            self.components.insert(names[name].clone(), relinked(definition, &names));
        }
        let root = schema.fields().filter(|(key, _)| *key != "$defs");
        let root = Value::record(root.map(|(key, it)| (key, it.clone())));
        self.schemas.push(relinked(&root, &names));
        json!({PLACE: self.schemas.len() - 1})
    }

    fn reserve(&mut self, owner: &str, name: &str) -> String {
        let plain = |c: char| if c.is_ascii_alphanumeric() || "-.".contains(c) { c } else { '_' };
        let mut name = String::from_iter(format!("{owner}.{name}").chars().map(plain));
        while self.components.contains_key(&name) {
            name.push('_');
        }
        self.components.insert(name.clone(), Value::Null);
        name
    }

    /// The document, with each schema in its place.
    pub(super) fn fill(mut self, mut document: Json) -> Value {
        for (name, schema) in std::mem::take(&mut self.components) {
            document["components"]["schemas"][name] = json!({PLACE: self.schemas.len()});
            self.schemas.push(schema);
        }
        self.filled(&Value::of(&document).unwrap_or_default())
    }

    fn filled(&self, part: &Value) -> Value {
        let place = part.get(PLACE).and_then(Value::as_int);
        let schema = place.and_then(|at| self.schemas.get(usize::try_from(at).ok()?));
        schema.cloned().unwrap_or_else(|| each(part, |_, it| self.filled(it)))
    }
}

/// Changes each field of a record, or each item of a list, whose name is then empty.
fn each(value: &Value, change: impl Fn(&str, &Value) -> Value) -> Value {
    match value {
        Value::Record(_) => Value::record(value.fields().map(|(key, it)| (key, change(key, it)))),
        Value::List(items) => Value::list(items.iter().map(|it| change("", it))),
        _ => value.clone(),
    }
}

fn relinked(schema: &Value, names: &BTreeMap<&str, String>) -> Value {
    let target = |reference: &str| {
        let pointer = percent_decode_str(reference.strip_prefix("#/$defs/")?).decode_utf8().ok()?;
        let (name, rest) = pointer.split_at(pointer.find('/').unwrap_or(pointer.len()));
        let name = names.get(&*name.replace("~1", "/").replace("~0", "~"))?;
        Some(Value::from(format!("#/components/schemas/{name}{rest}")))
    };
    each(schema, |key, part| match key {
        "$ref" => part.as_str().and_then(target).unwrap_or_else(|| part.clone()),
        "const" | "default" | "enum" | "examples" => part.clone(),
        "properties" | "patternProperties" | "dependentSchemas" => {
            each(part, |_, it| relinked(it, names))
        }
        _ => relinked(part, names),
    })
}
