//! JSON values that are cheap to clone and have one serialisation.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The most bytes that a value may take as JSON, escapes aside.
pub const MAX_VALUE_BYTES: usize = 64 << 20;
/// The deepest that a value may nest. It leaves room for a journal record around the value,
/// within the 128 levels that `serde_json` reads.
pub const MAX_VALUE_DEPTH: usize = 100;

/// A JSON value. A record's fields are sorted by name, whatever features `serde_json` has.
#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// Always finite.
    Number(f64),
    Str(Arc<str>),
    List(Arc<Measured<Vec<Value>>>),
    Record(Arc<Measured<BTreeMap<String, Value>>>),
}

/// A collection that knows its size, because sharing lets a small heap hold a huge value.
pub struct Measured<T> {
    items: T,
    bytes: usize,
    depth: usize,
}

impl<T> std::ops::Deref for Measured<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.items
    }
}

fn measure<'a>(items: impl Iterator<Item = (usize, &'a Value)>) -> (usize, usize) {
    items.fold((2, 1), |(bytes, depth), (overhead, value)| {
        (bytes.saturating_add(overhead).saturating_add(value.bytes()), depth.max(value.depth() + 1))
    })
}

impl Value {
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        let items: Vec<Value> = items.into_iter().collect();
        let (bytes, depth) = measure(items.iter().map(|item| (1, item)));
        Value::List(Arc::new(Measured { items, bytes, depth }))
    }

    pub fn record<K: Into<String>>(fields: impl IntoIterator<Item = (K, Value)>) -> Value {
        let items: BTreeMap<String, Value> =
            fields.into_iter().map(|(key, value)| (key.into(), value)).collect();
        let (bytes, depth) = measure(items.iter().map(|(key, value)| (key.len() + 4, value)));
        Value::Record(Arc::new(Measured { items, bytes, depth }))
    }

    pub fn empty_record() -> Value {
        Value::record::<String>([])
    }

    /// `None` for an infinity or a NaN, which JSON cannot hold.
    pub fn number(number: f64) -> Option<Value> {
        number.is_finite().then_some(Value::Number(number))
    }

    /// An integer that is too long for an int is kept as the text of its digits.
    pub fn from_json(text: &str) -> Result<Value, serde_json::Error> {
        let value: Value = serde_json::from_str(text)?;
        if value.has_huge_number() {
            serde_json::from_str(&quote_long_integers(text))
        } else {
            Ok(value)
        }
    }

    fn has_huge_number(&self) -> bool {
        match self {
            Value::Number(number) => number.abs() >= i64::MAX as f64,
            Value::List(items) => items.iter().any(Value::has_huge_number),
            Value::Record(fields) => fields.values().any(Value::has_huge_number),
            _ => false,
        }
    }

    /// The canonical serialisation.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a value has only string keys")
    }

    /// A string as it is, and anything else as JSON.
    pub fn to_text(&self) -> String {
        self.as_str().map_or_else(|| self.to_json(), str::to_owned)
    }

    /// About the length of the JSON, in constant time. A number counts as eight bytes.
    pub fn bytes(&self) -> usize {
        match self {
            Value::Str(text) => text.len() + 2,
            Value::List(list) => list.bytes,
            Value::Record(record) => record.bytes,
            Value::Null | Value::Bool(_) => 4,
            Value::Int(_) | Value::Number(_) => 8,
        }
    }

    pub fn depth(&self) -> usize {
        match self {
            Value::List(list) => list.depth,
            Value::Record(record) => record.depth,
            _ => 0,
        }
    }

    pub fn within_limits(&self) -> bool {
        self.bytes() <= MAX_VALUE_BYTES && self.depth() <= MAX_VALUE_DEPTH
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(flag) = self { Some(*flag) } else { None }
    }

    /// An integer, or a number with no fraction that a double holds exactly.
    pub fn as_int(&self) -> Option<i64> {
        match *self {
            Value::Int(int) => Some(int),
            Value::Number(n) if n.fract() == 0.0 && n.abs() <= (1u64 << 53) as f64 => {
                Some(n as i64)
            }
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Value::Int(int) => Some(int as f64),
            Value::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::Str(text) = self { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Value::List(list) = self { Some(list) } else { None }
    }

    pub fn as_record(&self) -> Option<&BTreeMap<String, Value>> {
        if let Value::Record(record) = self { Some(record) } else { None }
    }

    pub fn get(&self, field: &str) -> Option<&Value> {
        self.as_record()?.get(field)
    }

    /// The order of two numbers or of two strings.
    pub fn compare(&self, other: &Value) -> Option<Ordering> {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
            (Value::Str(a), Value::Str(b)) => Some(a.cmp(b)),
            _ => self.as_number()?.partial_cmp(&other.as_number()?),
        }
    }

    /// The start of the JSON, for a message.
    pub fn preview(&self) -> String {
        let json = self.to_json();
        match json.char_indices().nth(60) {
            Some((end, _)) => format!("{}…", &json[..end]),
            None => json,
        }
    }
}

/// Whether it is an integer that an int cannot hold.
pub fn is_too_long(word: &str) -> bool {
    let digits = word.strip_prefix(['-', '+']).unwrap_or(word);
    let is_integer = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_integer && word.parse::<i64>().is_err()
}

/// `serde_json` would round them before we see them.
fn quote_long_integers(json: &str) -> String {
    let (mut quoted, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find(|c: char| c == '"' || c == '-' || c.is_ascii_digit()) {
        let mut tokens =
            serde_json::Deserializer::from_str(&rest[start..]).into_iter::<de::IgnoredAny>();
        tokens.next();
        let (token, after) = rest[start..].split_at(tokens.byte_offset().max(1));
        let mark = if is_too_long(token) { "\"" } else { "" };
        quoted.extend([&rest[..start], mark, token, mark]);
        rest = after;
    }
    quoted + rest
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Null, Value::Null) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::List(a), Value::List(b)) => a.items == b.items,
            (Value::Record(a), Value::Record(b)) => a.items == b.items,
            _ => self.compare(other) == Some(Ordering::Equal),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_json())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_text())
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Value {
        Value::Bool(flag)
    }
}

impl From<i64> for Value {
    fn from(int: i64) -> Value {
        Value::Int(int)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::Str(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Value {
        Value::Str(text.into())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Value {
        option.map_or(Value::Null, Into::into)
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(flag) => serializer.serialize_bool(*flag),
            Value::Int(int) => serializer.serialize_i64(*int),
            Value::Number(number) => serializer.serialize_f64(*number),
            Value::Str(text) => serializer.serialize_str(text),
            Value::List(list) => list.items.serialize(serializer),
            Value::Record(record) => record.items.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, int: i64) -> Result<Value, E> {
        Ok(int.into())
    }

    fn visit_u64<E>(self, int: u64) -> Result<Value, E> {
        Ok(i64::try_from(int).map_or_else(|_| int.to_string().into(), Value::Int))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Value, E> {
        Value::number(number).ok_or_else(|| E::custom("a number must be finite"))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| seq.next_element().transpose());
        Ok(Value::list(items.collect::<Result<Vec<_>, _>>()?))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let fields = std::iter::from_fn(|| map.next_entry::<String, Value>().transpose());
        Ok(Value::record(fields.collect::<Result<Vec<_>, _>>()?))
    }
}
