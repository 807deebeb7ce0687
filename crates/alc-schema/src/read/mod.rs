//! Reads a schema of any draft into a [`Document`].

mod bounds;
mod decimal;
mod dialect;
mod envelope;
mod finite;
mod pattern;
mod reference;

use indexmap::{IndexMap, IndexSet};

use crate::document::{Document, REFERENCE_PREFIX};
use crate::json::{Json, Object};
use crate::keyword::{Holds, keyword, listed_values};

const MOST_BYTES: usize = 2 << 20;
const MOST_DEFINITIONS: usize = 1000;
/// A short pattern can take many milliseconds to compile.
const MOST_PATTERNS: usize = 1000;

pub(crate) fn read(text: &str, name: &str) -> Result<Document, String> {
    if text.len() > MOST_BYTES {
        return Err(format!("it is larger than {} MiB", MOST_BYTES >> 20));
    }
    read_json(envelope::schema_in(&Json::parse(text)?)?, name)
}

pub(crate) fn read_json(root: &Json, name: &str) -> Result<Document, String> {
    let mut reader = Reader { root, targets: IndexMap::new(), patterns: IndexMap::new() };
    reader.name_of(String::new(), name);
    let mut definitions = Object::new();
    while let Some((pointer, name)) = reader.targets.get_index(definitions.len()) {
        if definitions.len() == MOST_DEFINITIONS {
            return Err(format!("it refers to more than {MOST_DEFINITIONS} definitions"));
        }
        let (pointer, name) = (pointer.clone(), name.clone());
        let schema = root.follow(&pointer).expect("`locate` found it");
        definitions.insert(name, reader.schema(schema, &pointer)?);
    }
    let document = Document { definitions };
    finite::check(&document)?;
    Ok(document)
}

struct Reader<'a> {
    root: &'a Json,
    /// The name of each schema that is referred to, by its JSON pointer.
    targets: IndexMap<String, String>,
    /// The portable spelling of each pattern so far.
    patterns: IndexMap<String, String>,
}

fn fault(pointer: &str, problem: &str) -> String {
    if pointer.is_empty() { problem.to_owned() } else { format!("at `#{pointer}`, {problem}") }
}

impl Reader<'_> {
    /// A name of its own, which needs no escapes in a `$ref`.
    fn name_of(&mut self, pointer: String, wanted: &str) -> String {
        if let Some(name) = self.targets.get(&pointer) {
            return name.clone();
        }
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        let mut name = String::from_iter(wanted.chars().map(plain));
        while name.is_empty() || self.targets.values().any(|taken| *taken == name) {
            name += &format!("_{}", self.targets.len());
        }
        self.targets.insert(pointer, name.clone());
        name
    }

    fn pattern(&mut self, given: &str) -> Result<String, String> {
        if !self.patterns.contains_key(given) {
            if self.patterns.len() == MOST_PATTERNS {
                return Err(format!("there are more than {MOST_PATTERNS} different patterns"));
            }
            self.patterns.insert(given.into(), pattern::portable(given)?);
        }
        Ok(self.patterns[given].clone())
    }

    fn schema(&mut self, given: &Json, pointer: &str) -> Result<Json, String> {
        let here = |problem: String| fault(pointer, &problem);
        let Some(keywords) = given.as_object() else {
            let problem = format!("expected a schema, got {}", given.to_value().preview());
            return given.as_bool().map(Json::from).ok_or_else(|| here(problem));
        };
        let mut read = Object::new();
        for (name, value) in dialect::modern(keywords, self.root).map_err(here)? {
            if let Some((holds, _)) = keyword(&name) {
                let value = self.keyword(&name, holds, &value, pointer)?;
                read.insert(name, value);
            }
        }
        if let Some(tag) = given.get("discriminator").and_then(|it| it.text_at("propertyName")) {
            read.insert("discriminator".into(), Json::object([("propertyName", tag.into())]));
        }
        decimal::recognise(&mut read, given, self.root.has("$schema"));
        let read = Json::Object(read);
        bounds::check(&read).map_err(here)?;
        if listed_values(&read).is_some_and(|values| values.is_empty()) {
            let list = if read.has("const") { "const" } else { "enum" };
            return Err(here(format!("`{list}` has no value that its `type` allows")));
        }
        let is_nullable = given.get("nullable").and_then(Json::as_bool) == Some(true);
        Ok(if is_nullable { dialect::or_null(read) } else { read })
    }

    fn keyword(
        &mut self,
        name: &str,
        holds: Holds,
        value: &Json,
        pointer: &str,
    ) -> Result<Json, String> {
        let here = |problem: String| fault(pointer, &problem);
        let inside = reference::child(pointer, name);
        let kept = |is_fit: bool, wanted: &str| match is_fit {
            true => Ok(value.clone()),
            false => {
                Err(here(format!("`{name}` must be {wanted}, not {}", value.to_value().preview())))
            }
        };
        let scalar = value.as_scalar();
        match (holds, value) {
            (Holds::Schema, _) => self.schema(value, &inside),
            (Holds::Schemas, Json::Array(items)) if !items.is_empty() => {
                let items = items.iter().enumerate();
                let items = items.map(|(index, it)| self.schema(it, &format!("{inside}/{index}")));
                items.collect::<Result<_, _>>().map(Json::Array)
            }
            (Holds::Schemas, _) => kept(false, "a list of one schema or more"),
            (Holds::SchemasByName, Json::Object(entries)) => {
                let entries = entries.iter().map(|(key, it)| {
                    let schema = self.schema(it, &reference::child(&inside, key))?;
                    match name {
                        "patternProperties" => Ok((self.pattern(key).map_err(here)?, schema)),
                        _ => Ok((key.clone(), schema)),
                    }
                });
                entries.collect::<Result<_, _>>().map(Json::Object)
            }
            (Holds::SchemasByName, _) => kept(false, "an object of schemas"),
            (Holds::Reference | Holds::Pattern | Holds::Text, _) => match value.as_str() {
                Some(text) if holds == Holds::Reference => {
                    let target = reference::locate(self.root, text, pointer).map_err(here)?;
                    let last = target.rsplit('/').next().unwrap_or_default().to_owned();
                    Ok(format!("{REFERENCE_PREFIX}{}", self.name_of(target, &last)).into())
                }
                Some(text) if holds == Holds::Pattern => {
                    self.pattern(text).map(Json::from).map_err(here)
                }
                text => kept(text.is_some(), "a string"),
            },
            (Holds::Number, _) => kept(scalar.and_then(|it| it.as_number()).is_some(), "a number"),
            (Holds::Count, _) => match scalar.and_then(|it| it.as_int()) {
                Some(count @ 0..) => Ok(count.into()),
                _ => kept(false, "a whole number, 0 or more"),
            },
            (Holds::Flag, _) => kept(value.as_bool().is_some(), "true or false"),
            (Holds::Names, _) => names(value).map_or_else(|| kept(false, "a list of names"), Ok),
            (Holds::NamesByName, _) => {
                let are_names = value.entries().all(|it| names(it.1).is_some());
                kept(value.as_object().is_some() && are_names, "an object of lists of names")
            }
            (Holds::Values, _) => kept(matches!(value, Json::Array(_)), "a list"),
            (Holds::Types | Holds::Anything, _) => Ok(value.clone()),
        }
    }
}

/// A list of strings, with each of them once.
fn names(list: &Json) -> Option<Json> {
    let Json::Array(items) = list else { return None };
    let names: IndexSet<&str> = items.iter().map(Json::as_str).collect::<Option<_>>()?;
    Some(Json::Array(names.into_iter().map(Json::from).collect()))
}
