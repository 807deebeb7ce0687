//! JSON that keeps the order of its keys and the digits of its numbers.

use alc_ir::{Digits, Value};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::RawValue;

/// With the `$defs` around it, a schema must stay within the 128 levels that `serde_json` reads.
const MOST_LEVELS: usize = 120;

pub type Object = IndexMap<String, Json>;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Json {
    /// Neither a list nor a record.
    Scalar(Value),
    Array(Vec<Json>),
    Object(Object),
}

impl Json {
    pub fn parse(text: &str) -> Result<Json, String> {
        Json::of_raw(decode(text.trim_start_matches('\u{feff}'))?, 0)
    }

    fn of_raw(raw: &RawValue, depth: usize) -> Result<Json, String> {
        if depth > MOST_LEVELS {
            return Err(format!("it nests more than {MOST_LEVELS} levels deep"));
        }
        let (text, inner) = (raw.get(), |raw| Json::of_raw(raw, depth + 1));
        match text.bytes().next() {
            Some(b'{') => {
                let entries = decode::<IndexMap<String, &RawValue>>(text)?.into_iter();
                let entries = entries.map(|(key, raw)| Ok((key, inner(raw)?)));
                entries.collect::<Result<_, _>>().map(Json::Object)
            }
            Some(b'[') => {
                let items = decode::<Vec<&RawValue>>(text)?.into_iter();
                items.map(inner).collect::<Result<_, _>>().map(Json::Array)
            }
            Some(b'-' | b'0'..=b'9') => Json::number(text).ok_or_else(|| {
                format!("the number {} is out of range", Value::from(text).preview())
            }),
            _ => decode(text).map(Json::Scalar),
        }
    }

    /// `None` past the range of a double, in which the validator of schemas works.
    pub fn number(text: &str) -> Option<Json> {
        let number = Value::from(Digits::parse(text)?);
        number.as_number().map(|_| Json::Scalar(number))
    }

    pub fn object<const N: usize>(entries: [(&str, Json); N]) -> Json {
        Json::Object(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    pub fn get(&self, key: &str) -> Option<&Json> {
        self.as_object()?.get(key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// What a JSON pointer leads to.
    pub fn follow(&self, pointer: &str) -> Option<&Json> {
        pointer.split('/').skip(1).try_fold(self, Json::step)
    }

    /// One step of a JSON pointer.
    pub(crate) fn step(&self, step: &str) -> Option<&Json> {
        match self {
            Json::Array(items) => items.get(step.parse::<usize>().ok()?),
            _ => self.get(&step.replace("~1", "/").replace("~0", "~")),
        }
    }

    pub fn as_object(&self) -> Option<&Object> {
        if let Json::Object(object) = self { Some(object) } else { None }
    }

    pub fn as_scalar(&self) -> Option<&Value> {
        if let Json::Scalar(value) = self { Some(value) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_scalar()?.as_str()
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.as_scalar()?.as_bool()
    }

    pub fn text_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    pub fn number_at(&self, key: &str) -> Option<&Value> {
        self.get(key)?.as_scalar().filter(|it| it.as_number().is_some())
    }

    pub fn count_at(&self, key: &str) -> Option<u64> {
        self.number_at(key)?.as_int()?.try_into().ok()
    }

    /// The items of the array at `key`, if there is one.
    pub fn items_at(&self, key: &str) -> &[Json] {
        if let Some(Json::Array(items)) = self.get(key) { items } else { &[] }
    }

    /// An object's entries. Any other JSON has none.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.as_object().into_iter().flatten().map(|(key, value)| (&**key, value))
    }

    pub fn to_value(&self) -> Value {
        match self {
            Json::Scalar(value) => value.clone(),
            Json::Array(items) => Value::list(items.iter().map(Json::to_value)),
            Json::Object(_) => Value::record(self.entries().map(|(key, it)| (key, it.to_value()))),
        }
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string(self).expect("JSON has only string keys")
    }
}

impl<T: Into<Value>> From<T> for Json {
    fn from(scalar: T) -> Json {
        Json::Scalar(scalar.into())
    }
}

fn decode<'a, T: serde::Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}"))
}
