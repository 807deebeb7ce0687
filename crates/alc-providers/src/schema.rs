//! A JSON Schema in the form that a vendor takes. alc checks values against the original.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::value::{RawValue, to_raw_value};

use crate::json::{Json, Object};
use crate::keywords::{Keywords, describe, is_constraint, subschemas_mut};
use crate::names::{LONGEST_NAME, fit};
use crate::wrapped;

const CHOICES: [&str; 3] = ["allOf", "anyOf", "oneOf"];
/// All that both OpenAI and Anthropic take in a schema that they enforce, beside constraints.
const ENFORCEABLE: [&str; 12] = [
    "$defs",
    "$ref",
    "const",
    "type",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "enum",
    "anyOf",
    "description",
    "title",
];
/// A server of a long life may meet schemas without end.
const MOST_KEPT: usize = 4096;

/// What a vendor asks of a schema.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Demands {
    /// To enforce it, each object must be closed and require all of its properties.
    pub(crate) closed: bool,
    /// A property's name is of `[a-zA-Z0-9_.-]`.
    pub(crate) plain_names: bool,
    pub(crate) keywords: Keywords,
}

pub(crate) struct Adapted {
    pub(crate) json: Box<RawValue>,
    /// It has been closed, so the vendor can be asked to enforce it.
    pub(crate) is_strict: bool,
    pub(crate) is_object: bool,
    /// The answer is inside an object that is only there for the vendor.
    pub(crate) is_wrapped: bool,
    pub(crate) is_recursive: bool,
    /// Each property that had to be renamed, and its name on the wire.
    pub(crate) renamed: Vec<(String, String)>,
}

/// Each schema is adapted once, and not for every request.
#[derive(Default)]
pub(crate) struct Schemas(Mutex<HashMap<(Demands, bool), ByText>>);

type ByText = HashMap<String, Arc<Adapted>>;

impl Schemas {
    pub(crate) fn adapt(
        &self,
        schema: &str,
        demands: Demands,
        of_a_tool: bool,
    ) -> serde_json::Result<Arc<Adapted>> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = all.entry((demands, of_a_tool)).or_default();
        if let Some(adapted) = known.get(schema) {
            return Ok(adapted.clone());
        }
        let adapted = Arc::new(adapt(schema, demands, of_a_tool)?);
        if known.len() >= MOST_KEPT {
            known.clear();
        }
        known.insert(schema.to_owned(), adapted.clone());
        Ok(adapted)
    }
}

fn adapt(schema: &str, demands: Demands, of_a_tool: bool) -> serde_json::Result<Adapted> {
    let mut root: Json = serde_json::from_str(schema)?;
    let mut renamed = Vec::new();
    if let (Json::Object(object), true) = (&mut root, of_a_tool) {
        lift_choices(object);
    }
    if demands.plain_names {
        rename_properties(&mut root, &mut renamed);
    }
    let is_object = root.get("type").and_then(Json::as_str) == Some("object");
    let is_recursive = is_recursive(&root);
    let wrapper = wrapped::schema(&root);
    let enforceable = Some(wrapper.as_ref().unwrap_or(&root))
        .filter(|_| demands.closed && (is_object || wrapper.is_some()))
        .and_then(|schema| enforceable(schema, demands.keywords, of_a_tool));
    let is_strict = enforceable.is_some();
    // OpenAI and Anthropic take any keyword in a schema that they do not enforce.
    if !is_strict && !matches!(demands.keywords, Keywords::OpenAi | Keywords::Anthropic) {
        demands.keywords.put_in_words(&mut root);
    }
    Ok(Adapted {
        json: to_raw_value(&enforceable.unwrap_or(root))?,
        is_strict,
        is_object: is_object || is_strict,
        is_wrapped: is_strict && wrapper.is_some(),
        is_recursive,
        renamed,
    })
}

fn enforceable(schema: &Json, keywords: Keywords, of_a_tool: bool) -> Option<Json> {
    let mut closed = schema.clone();
    if let (Json::Object(root), false) = (&mut closed, of_a_tool) {
        root.shift_remove("$schema");
    }
    can_close(&closed).then_some(())?;
    keywords.put_in_words(&mut closed);
    // A tool's schema is shown nowhere else, so it keeps its keywords and goes unenforced.
    if of_a_tool && closed != *schema {
        return None;
    }
    close(&mut closed);
    Some(closed)
}

/// The name of the definition that `schema` refers to.
fn referred(schema: &Json) -> Option<&str> {
    schema.get("$ref")?.as_str()?.strip_prefix("#/$defs/")
}

fn is_recursive(root: &Json) -> bool {
    fn refers_to(schema: &Json, names: &[&String]) -> bool {
        referred(schema).is_some_and(|name| names.iter().any(|it| *it == name))
            || schema.items().iter().any(|item| refers_to(item, names))
            || schema.as_object().is_some_and(|it| it.values().any(|it| refers_to(it, names)))
    }
    let Some(definitions) = root.get("$defs").and_then(Json::as_object) else { return false };
    let mut left = Vec::from_iter(definitions.keys());
    loop {
        let before = left.clone();
        left.retain(|name| refers_to(&definitions[*name], &before));
        if left.len() == before.len() {
            return !left.is_empty();
        }
    }
}

/// No vendor takes a choice at the root of a tool's schema. The root gets the properties of every
/// branch, and words for the choice.
fn lift_choices(root: &mut Object) {
    for key in CHOICES {
        let whole = Json::Object(root.clone());
        let Some(branches) = root.shift_remove(key) else { continue };
        let mut needs = Vec::new();
        for branch in branches.items() {
            let pointer = branch.get("$ref").and_then(|it| it.as_str()?.strip_prefix("#/"));
            let target = pointer.and_then(|pointer| pointer.split('/').try_fold(&whole, Json::get));
            let branch = target.unwrap_or(branch);
            let given = branch.get("properties").and_then(Json::as_object);
            let properties = root.entry("properties".into()).or_insert(Json::Object(Object::new()));
            if let (Json::Object(properties), Some(given)) = (properties, given) {
                given.iter().for_each(|(name, schema)| add_property(properties, name, schema, key));
            }
            needs.push(branch.get("required").map_or(&[][..], Json::items).to_vec());
        }
        if key == "allOf" {
            let own = root.get("required").map_or(&[][..], Json::items).to_vec();
            let mut all: Vec<Json> = own.into_iter().chain(needs.concat()).collect();
            all.sort_by_key(Json::to_text);
            all.dedup();
            root.insert("required".into(), Json::List(all));
        } else if needs.iter().any(|names| !names.is_empty()) {
            let needs: Vec<String> = needs.into_iter().map(|it| Json::List(it).to_text()).collect();
            describe(root, &format!("Give the properties {}.", needs.join(" or ")));
        }
    }
    root.entry("type".into()).or_insert(Json::of("object"));
    root.entry("properties".into()).or_insert(Json::Object(Object::new()));
}

fn add_property(properties: &mut Object, name: &str, schema: &Json, choice: &str) {
    let known = properties.entry(name.to_owned()).or_insert(schema.clone());
    if known != schema {
        let key = if choice == "allOf" { "allOf" } else { "anyOf" };
        let both = Json::List(vec![known.clone(), schema.clone()]);
        *known = Json::Object(Object::from([(key.to_owned(), both)]));
    }
}

fn rename_properties(schema: &mut Json, renamed: &mut Vec<(String, String)>) {
    let is_plain = |name: &str| {
        fit(&name.replace('.', "_"), LONGEST_NAME).len() == name.len()
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
    };
    let on_wire = |name: &str| {
        if is_plain(name) { name.into() } else { fit(name, LONGEST_NAME).into_owned() }
    };
    let Json::Object(object) = schema else {
        return schema.children().into_iter().for_each(|child| rename_properties(child, renamed));
    };
    for (key, child) in object {
        match (key.as_str(), child) {
            ("properties", Json::Object(properties)) => {
                for (name, mut property) in std::mem::take(properties) {
                    rename_properties(&mut property, renamed);
                    if let (false, Json::Object(property)) = (is_plain(&name), &mut property) {
                        describe(property, &format!("({name})"));
                    }
                    renamed.extend((!is_plain(&name)).then(|| (name.clone(), on_wire(&name))));
                    properties.insert(on_wire(&name), property);
                }
            }
            ("required", Json::List(names)) => {
                for name in names {
                    *name = Json::of(name.as_str().map(on_wire));
                }
            }
            ("default" | "examples" | "enum" | "const", _) => {}
            (_, child) => rename_properties(child, renamed),
        }
    }
}

fn subschemas(schema: &Json) -> impl Iterator<Item = &Json> {
    let properties =
        ["properties", "$defs"].into_iter().flat_map(|key| schema.get(key)?.as_object());
    let choices = schema.get("anyOf").map_or(&[][..], Json::items);
    properties.flat_map(Object::values).chain(choices).chain(schema.get("items"))
}

/// Only where to require every property takes nothing away: one that is optional must take null,
/// or have a default.
fn can_close(schema: &Json) -> bool {
    let Some(object) = schema.as_object() else { return false };
    let is = |schema: &Json, kind| schema.get("type").and_then(Json::as_str) == Some(kind);
    let takes_null =
        |it: &Json| it.get("anyOf").is_some_and(|all| all.items().iter().any(|it| is(it, "null")));
    let required = schema.get("required").map_or(&[][..], Json::items);
    let is_whole = match schema.get("properties").and_then(Json::as_object) {
        Some(properties) => {
            object.contains_key("required")
                && schema.get("additionalProperties").is_none_or(|it| *it == Json::of(false))
                && properties.iter().all(|(name, it)| {
                    required.contains(&Json::of(&**name))
                        || takes_null(it)
                        || it.get("default").is_some()
                })
        }
        None if is(schema, "array") => object.contains_key("items"),
        None => !is(schema, "object"),
    };
    is_whole
        && (object.get("type").and_then(Json::as_str).is_some()
            || object.contains_key("anyOf")
            || referred(schema).is_some())
        && object.keys().all(|key| ENFORCEABLE.contains(&key.as_str()) || is_constraint(key))
        && subschemas(schema).all(can_close)
}

fn close(schema: &mut Json) {
    let Json::Object(object) = schema else { return };
    if let Some(Json::Object(properties)) = object.get("properties") {
        let names = properties.keys().map(|name| Json::of(&**name)).collect();
        object.insert("required".into(), Json::List(names));
        object.insert("additionalProperties".into(), Json::of(false));
    }
    // OpenAI takes no keyword beside a reference.
    if object.len() > 1
        && let Some(reference) = object.shift_remove_entry("$ref")
    {
        object.insert("anyOf".into(), Json::List(vec![Json::Object(Object::from([reference]))]));
    }
    subschemas_mut(object).into_iter().for_each(close);
}
