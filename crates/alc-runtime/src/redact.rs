//! Takes secrets out of text before it reaches a model, a journal or a screen.

use std::borrow::Cow;

use alc_ir::Value;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Replacing a shorter value would mangle ordinary text, and give the secret away by doing so.
const SHORTEST_SECRET: usize = 4;

const RESERVED_IN_URLS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Finds each secret as it is, URL-encoded and JSON-escaped. It cannot find other encodings.
#[derive(Clone, Default)]
pub struct Redactor {
    /// A secret's form and what stands for it, longest first.
    forms: Vec<(String, String)>,
}

impl Redactor {
    /// From each secret's name and value.
    pub fn new(secrets: impl IntoIterator<Item = (String, String)>) -> Redactor {
        let mut forms = Vec::new();
        for (name, value) in secrets {
            let value = value.trim();
            if value.len() >= SHORTEST_SECRET {
                let json = Value::from(value).to_json();
                let url = utf8_percent_encode(value, RESERVED_IN_URLS).to_string();
                for form in [value, &json[1..json.len() - 1], &url] {
                    forms.push((form.to_owned(), format!("[secret.{name}]")));
                }
            }
        }
        forms.sort_by(|a, b| b.0.len().cmp(&a.0.len()).then_with(|| a.cmp(b)));
        forms.dedup_by(|a, b| a.0 == b.0);
        Redactor { forms }
    }

    /// The most bytes that one secret spans: how far past a cut to look before cutting.
    pub fn longest(&self) -> usize {
        self.forms.first().map_or(0, |form| form.0.len())
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.forms.iter().fold(Cow::Borrowed(text), |text, (form, mask)| {
            if text.contains(form) { Cow::Owned(text.replace(form, mask)) } else { text }
        })
    }

    pub fn value(&self, value: &Value) -> Value {
        match value {
            _ if self.forms.is_empty() => value.clone(),
            Value::Str(text) => self.text(text).as_ref().into(),
            Value::List(items) => Value::list(items.iter().map(|item| self.value(item))),
            Value::Record(fields) => {
                Value::record(fields.iter().map(|(k, v)| (self.text(k), self.value(v))))
            }
            _ => match self.text(&value.to_json()) {
                Cow::Owned(masked) if value.as_number().is_some() => masked.into(),
                _ => value.clone(),
            },
        }
    }
}
