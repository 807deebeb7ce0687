//! The constraints that each kind of server takes in a schema. Any other goes into a description.

use crate::json::{Json, Object};

/// Each keyword, and the words before its value in a description.
const CONSTRAINTS: [(&str, &str); 12] = [
    ("format", "Format:"),
    ("pattern", "Matches the pattern"),
    ("minLength", "Fewest characters:"),
    ("maxLength", "Most characters:"),
    ("minimum", "At least"),
    ("maximum", "At most"),
    ("exclusiveMinimum", "More than"),
    ("exclusiveMaximum", "Less than"),
    ("multipleOf", "A multiple of"),
    ("minItems", "Fewest items:"),
    ("maxItems", "Most items:"),
    ("default", "Default:"),
];
/// Those that both OpenAI and Anthropic take.
const FORMATS: [&str; 9] =
    ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];
/// llama.cpp writes a rule for each repetition, and refuses a grammar that has too many.
const MOST_REPEATS: u64 = 1000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Keywords {
    All,
    /// In strict mode.
    OpenAi,
    /// In structured outputs.
    Anthropic,
    Gemini,
    /// A server that makes a grammar of the schema, as llama.cpp does. It passes over a keyword
    /// that it does not know, and refuses a value that it cannot handle.
    Grammar,
    /// Ollama drops them from a tool's parameters before the model sees those.
    None,
}

impl Keywords {
    fn takes(self, keyword: &str, value: &Json) -> bool {
        let text = value.as_str().unwrap_or_default();
        let count = if let Json::Scalar(scalar) = value { scalar.as_u64() } else { None };
        match (self, keyword) {
            (Self::All, _) => true,
            (Self::None, _) => false,
            (Self::OpenAi | Self::Anthropic, "format") => FORMATS.contains(&text),
            (Self::OpenAi | Self::Anthropic, "pattern") => is_plain(text, "dws"),
            (Self::OpenAi, _) => !matches!(keyword, "minLength" | "maxLength" | "default"),
            (Self::Anthropic, "minItems") => matches!(count, Some(0 | 1)),
            (Self::Anthropic, _) => keyword == "default",
            (Self::Gemini, _) => {
                matches!(keyword, "format" | "minimum" | "maximum" | "minItems" | "maxItems")
            }
            (Self::Grammar, "pattern") => {
                text.starts_with('^') && text.ends_with('$') && is_plain(text, "")
            }
            (Self::Grammar, "minLength" | "maxLength" | "minItems" | "maxItems") => {
                count.is_some_and(|count| count <= MOST_REPEATS)
            }
            (Self::Grammar, _) => true,
        }
    }

    pub(crate) fn takes_recursion(self) -> bool {
        !matches!(self, Self::Anthropic | Self::Gemini)
    }

    /// Moves each constraint that the server does not take into its schema's description.
    pub(crate) fn put_in_words(self, schema: &mut Json) {
        let Json::Object(object) = schema else { return };
        // A tuple's length is its shape.
        let is_tuple = object.contains_key("prefixItems");
        for (keyword, words) in CONSTRAINTS {
            if !is_tuple
                && object.get(keyword).is_some_and(|value| !self.takes(keyword, value))
                && let Some(value) = object.shift_remove(keyword)
            {
                let bare = value.as_str().filter(|_| keyword != "default").map(str::to_owned);
                describe(object, &format!("{words} {}.", bare.unwrap_or_else(|| value.to_text())));
            }
        }
        subschemas_mut(object).into_iter().for_each(|child| self.put_in_words(child));
    }
}

pub(crate) fn is_constraint(keyword: &str) -> bool {
    CONSTRAINTS.iter().any(|known| known.0 == keyword)
}

/// With no flag, look-around, named class or escaped letter, but for those in `classes`.
fn is_plain(pattern: &str, classes: &str) -> bool {
    let mut escaped = pattern.split('\\').skip(1).filter_map(|rest| rest.chars().next());
    !["(?", "[[:"].iter().any(|opening| pattern.contains(opening))
        && escaped.all(|c| !c.is_alphanumeric() || classes.contains(c))
}

pub(crate) fn describe(schema: &mut Object, words: &str) {
    let known = schema.get("description").and_then(Json::as_str).unwrap_or_default();
    schema.insert("description".into(), Json::of(format!("{known} {words}").trim_start()));
}

pub(crate) fn subschemas_mut(schema: &mut Object) -> Vec<&mut Json> {
    let children = schema.iter_mut().flat_map(|(key, child)| match key.as_str() {
        "properties" | "$defs" | "anyOf" | "oneOf" | "allOf" | "prefixItems" => child.children(),
        "items" | "additionalProperties" => vec![child],
        _ => Vec::new(),
    });
    children.collect()
}
