//! Copies a schema with only what its type should say, and with references into `$defs`.

use alc_ir::Value;
use alc_schema::{Json, Object, Purpose};
use indexmap::IndexSet;

use crate::Document;

const MOST_DOC_CHARS: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Role {
    pub purpose: Purpose,
    /// Without them only the shape is kept: no bound, pattern or condition.
    pub has_limits: bool,
}

pub(crate) struct Simplifier<'a, 'd> {
    pub document: &'d Document,
    pub role: Role,
    /// Every reference of the document so far. Its target goes to `$defs/INDEX/NAME`.
    pub references: &'a mut IndexSet<&'d str>,
    /// Those of them that this schema holds.
    pub reached: Vec<usize>,
    /// How many values have been copied.
    pub size: usize,
}

/// The name of the type that a reference leads to.
pub(crate) fn definition_name(reference: &str) -> String {
    crate::names::plain(reference.rsplit('/').next().unwrap_or_default(), '_')
        .replace(|c: char| !c.is_ascii(), "_")
}

/// Puts `doc` before the description that a simplified schema has.
pub(crate) fn describe(schema: &mut Json, doc: &str) {
    if let (Json::Object(keywords), false) = (schema, doc.is_empty()) {
        let own = keywords.get("description").and_then(Json::as_str).unwrap_or_default();
        let doc = String::from_iter(doc.trim().chars().take(MOST_DOC_CHARS));
        let whole = if own.starts_with(&doc) { own.to_owned() } else { format!("{doc} {own}") };
        keywords.insert("description".into(), whole.trim_end().into());
    }
}

fn size_of(json: &Json) -> usize {
    match json {
        Json::Scalar(value) => 1 + value.bytes() / 64,
        Json::Array(items) => 1 + items.iter().map(size_of).sum::<usize>(),
        Json::Object(entries) => 1 + entries.values().map(size_of).sum::<usize>(),
    }
}

impl<'d> Simplifier<'_, 'd> {
    pub(crate) fn schema(&mut self, given: &'d Json) -> Json {
        self.size += 1;
        if given.as_bool().is_some() {
            return given.clone();
        }
        let mut kept = Object::new();
        for (name, value) in given.entries() {
            // Documents write `oneOf` for choices that overlap.
            let is_choice = name == "oneOf" && !given.has("anyOf");
            let name = if is_choice { "anyOf" } else { name };
            kept.extend(self.keyword(name, value, given).map(|it| (name.to_owned(), it)));
        }
        let implied = [("properties", "object"), ("items", "array")];
        if let Some((_, ty)) = implied.iter().find(|it| given.has(it.0) && !given.has("type")) {
            kept.insert("type".into(), (*ty).into());
        }
        let mut simplified = Json::Object(kept);
        if self.role.purpose == Purpose::Request {
            let default = given.get("default").map(Json::to_value).filter(|it| !it.is_null());
            let default = default.map(|it| format!("By default {}.", it.preview()));
            describe(&mut simplified, &default.unwrap_or_default());
            describe(&mut simplified, given.text_at("description").unwrap_or_default());
            self.size += simplified.get("description").map_or(0, size_of);
        }
        simplified
    }

    fn keyword(&mut self, name: &str, value: &'d Json, schema: &'d Json) -> Option<Json> {
        let Role { purpose, has_limits } = self.role;
        let is_request = purpose == Purpose::Request;
        let is_kept = match name {
            "$ref" => return value.as_str().map(|it| self.reference(it)),
            "properties" => {
                let sent = Vec::from_iter(value.entries().filter(|it| self.is_sent(it.1)));
                let sent = sent.into_iter().map(|(name, it)| (name.to_owned(), self.schema(it)));
                return Some(Json::Object(sent.collect()));
            }
            "required" => {
                let property = |name| schema.get("properties")?.get(name);
                let names = schema.items_at(name).iter().filter_map(Json::as_str);
                let names = names.filter(|name| property(name).is_none_or(|it| self.is_sent(it)));
                let names = Vec::from_iter(names.map(Json::from));
                self.size += names.len();
                return (!names.is_empty()).then_some(Json::Array(names));
            }
            // A server may add fields.
            "additionalProperties" if !is_request && value.as_bool() == Some(false) => false,
            "items" | "additionalProperties" => return Some(self.schema(value)),
            "anyOf" if !is_request && is_untyped_choice(value) => false,
            "allOf" | "anyOf" | "prefixItems" => {
                let Json::Array(items) = value else { return None };
                let items = Vec::from_iter(items.iter().map(|it| self.schema(it)));
                return (!items.is_empty()).then_some(Json::Array(items));
            }
            "patternProperties" => {
                return has_limits.then(|| {
                    let entries =
                        value.entries().map(|(key, it)| (key.to_owned(), self.schema(it)));
                    Json::Object(entries.collect())
                });
            }
            "type" | "nullable" | "discriminator" => true,
            "default" => !is_request,
            "enum" | "const" => has_limits || is_of_strings(value, schema),
            // Many servers give a `date-time` with no offset, which a `datetime` must have.
            "format" => has_limits || value.as_str() == Some("date"),
            "minItems" | "maxItems" => has_limits || schema.has("prefixItems"),
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf"
            | "minLength" | "maxLength" | "pattern" | "uniqueItems" | "minProperties"
            | "maxProperties" => has_limits && *value != Value::Null.into(),
            _ => false,
        };
        is_kept.then(|| {
            self.size += size_of(value) - 1;
            value.clone()
        })
    }

    fn is_sent(&self, property: &Json) -> bool {
        let flag = if self.role.purpose == Purpose::Request { "readOnly" } else { "writeOnly" };
        !self.document.is_marked(property, flag)
    }

    fn reference(&mut self, reference: &'d str) -> Json {
        let index = self.references.insert_full(reference).0;
        self.reached.push(index);
        format!("#/$defs/{index}/{}", definition_name(reference)).into()
    }
}

fn is_of_strings(listed: &Json, schema: &Json) -> bool {
    let values = if let Json::Array(items) = listed { items } else { std::slice::from_ref(listed) };
    schema.text_at("type").is_none_or(|it| it == "string")
        && values.iter().any(|it| it.as_str().is_some())
}

/// Whether it is a choice of which the type would be `any`, such as an id or the record that it
/// names. In some documents these lead from every schema to every other.
fn is_untyped_choice(choices: &Json) -> bool {
    let Json::Array(choices) = choices else { return false };
    let present = || choices.iter().filter(|it| it.text_at("type") != Some("null"));
    let is_plain = |it: &Json| {
        it.text_at("type").is_some_and(|ty| ty != "object") && !it.has("enum") && !it.has("const")
    };
    present().count() > 1 && present().any(is_plain)
}
