//! A schema in the one form that the translation reads.

use indexmap::IndexSet;

use crate::json::{Json, Object};
use crate::keyword::{says_only, subschemas};

pub(crate) const REFERENCE_PREFIX: &str = "#/$defs/";
/// The `$comment` of a number that is a decimal. The file's own comments are not kept.
pub(crate) const DECIMAL: &str = "decimal";

/// Well-formed schemas of draft 2020-12, by name. The first is the root. Each `$ref` is
/// `#/$defs/NAME`, and names one of them.
pub(crate) struct Document {
    pub(crate) definitions: Object,
}

impl Document {
    pub(crate) fn name(&self, index: usize) -> &str {
        self.definitions.get_index(index).map_or("", |it| it.0)
    }

    /// The index of the definition that its `$ref` names.
    pub(crate) fn target(&self, schema: &Json) -> Option<usize> {
        self.definitions.get_index_of(schema.text_at("$ref")?.strip_prefix(REFERENCE_PREFIX)?)
    }

    /// The schema that it stands for, if it only refers to another or wraps one.
    pub(crate) fn resolved<'a>(&'a self, schema: &'a Json) -> &'a Json {
        match (self.target(schema), schema.items_at("allOf")) {
            (Some(index), _) if says_only(schema, &["$ref"]) => {
                self.resolved(&self.definitions[index])
            }
            (_, [only]) if says_only(schema, &["allOf"]) => self.resolved(only),
            _ => schema,
        }
    }

    /// The definitions that it refers to, directly or not.
    pub(crate) fn reached_from(&self, schema: &Json) -> IndexSet<usize> {
        let (mut reached, mut left) = (IndexSet::new(), vec![schema]);
        while let Some(schema) = left.pop() {
            let new = self.target(schema).filter(|index| reached.insert(*index));
            left.extend(new.map(|index| &self.definitions[index]));
            left.extend(subschemas(schema).into_iter().map(|it| it.1));
        }
        reached
    }

    /// As text, with the definitions that it needs.
    pub(crate) fn self_contained(&self, schema: &Json) -> String {
        let Some(mut whole) = schema.as_object().cloned() else {
            return if schema.as_bool() == Some(true) { "{}" } else { r#"{"not":{}}"# }.to_owned();
        };
        let reached = self.reached_from(schema).into_iter();
        let needed = reached.filter_map(|index| self.definitions.get_index(index));
        let needed = Object::from_iter(needed.map(|(name, it)| (name.clone(), it.clone())));
        if !needed.is_empty() {
            whole.insert("$defs".into(), Json::Object(needed));
        }
        Json::Object(whole).to_text()
    }
}
