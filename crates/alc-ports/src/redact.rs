//! Takes secrets out of text before it reaches a model, a journal or a screen.

use std::borrow::Cow;
use std::sync::{Arc, PoisonError, RwLock};

use alc_ir::Value;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Replacing a shorter value would mangle ordinary text, and give the secret away by doing so.
const SHORTEST_SECRET: usize = 4;

/// What people set where a server wants a key and checks none: `test`, `sk-no-key-required`.
const STAND_INS: &str = "a abc api anything change changeme dev dummy empty example fake foo here \
    key litellm llama lm lmstudio local me mock my na needed no nokey none not null ollama password \
    placeholder required secret sk studio test testing todo token unused vllm your 123 1234 12345";

/// It is no secret, and to replace it would mangle ordinary text.
fn is_placeholder(value: &str) -> bool {
    let is_stand_in = |word: &str| {
        STAND_INS.split(' ').any(|known| word.eq_ignore_ascii_case(known))
            || word.chars().all(|c| "xX*.".contains(c))
    };
    value.len() < SHORTEST_SECRET || value.split(['-', '_', ' ']).all(is_stand_in)
}

const RESERVED_IN_URLS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Finds each secret as it is, URL-encoded and JSON-escaped. It cannot find other encodings.
#[derive(Clone, Default)]
pub struct Redactor {
    /// Its clones share them.
    forms: Arc<RwLock<Forms>>,
}

/// A secret's form and what stands for it, longest first.
type Forms = Vec<(String, String)>;

impl Redactor {
    /// From each secret's name and value.
    pub fn new(secrets: impl IntoIterator<Item = (String, String)>) -> Redactor {
        let redactor = Redactor::default();
        redactor.learn(secrets);
        redactor
    }

    /// Adds secrets that appear during a run, such as a renewed token.
    pub fn learn(&self, secrets: impl IntoIterator<Item = (String, String)>) {
        let mut forms = self.forms.write().unwrap_or_else(PoisonError::into_inner);
        for (name, value) in secrets {
            let value = value.trim();
            if !is_placeholder(value) {
                let json = Value::from(value).to_json();
                let url = utf8_percent_encode(value, RESERVED_IN_URLS).to_string();
                for form in [value, &json[1..json.len() - 1], &url] {
                    forms.push((form.to_owned(), format!("[secret.{name}]")));
                }
            }
        }
        forms.sort_by(|a, b| b.0.len().cmp(&a.0.len()).then_with(|| a.cmp(b)));
        forms.dedup_by(|a, b| a.0 == b.0);
    }

    fn with_forms<T>(&self, read: impl FnOnce(&Forms) -> T) -> T {
        read(&self.forms.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// The most bytes that one secret spans: how far past a cut to look before cutting.
    pub fn longest(&self) -> usize {
        self.with_forms(|forms| forms.first().map_or(0, |form| form.0.len()))
    }

    /// What stands for a secret somewhere in the value, if anything does.
    pub fn mask_in(&self, value: &Value) -> Option<String> {
        let in_text = |text: &str| {
            self.with_forms(|forms| Some(forms.iter().find(|it| text.contains(&it.1))?.1.clone()))
        };
        match value {
            _ if self.longest() == 0 => None,
            Value::Str(text) => in_text(text),
            Value::List(items) => items.iter().find_map(|item| self.mask_in(item)),
            Value::Record(fields) => {
                fields.iter().find_map(|(key, value)| in_text(key).or_else(|| self.mask_in(value)))
            }
            _ => None,
        }
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.with_forms(|forms| {
            forms.iter().fold(Cow::Borrowed(text), |text, (form, mask)| {
                if text.contains(form) { Cow::Owned(text.replace(form, mask)) } else { text }
            })
        })
    }

    pub fn value(&self, value: &Value) -> Value {
        match value {
            _ if self.longest() == 0 => value.clone(),
            Value::Str(text) => match self.text(text) {
                Cow::Owned(masked) => masked.into(),
                Cow::Borrowed(_) => value.clone(),
            },
            Value::Record(fields) if fields.keys().any(|name| self.text(name) != name) => {
                Value::record(fields.iter().map(|(k, v)| (self.text(k), self.value(v))))
            }
            Value::List(_) | Value::Record(_) => value.map_parts(|part| self.value(part)),
            _ => match self.text(&value.to_json()) {
                Cow::Owned(masked) if value.as_number().is_some() => masked.into(),
                _ => value.clone(),
            },
        }
    }
}
