//! A value as JSON, and back.

use std::fmt;
use std::sync::Arc;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::Value;

const PREVIEW_CHARS: usize = 60;

impl Value {
    /// Any Rust value, by way of its JSON.
    pub fn of(value: &impl Serialize) -> Result<Value, serde_json::Error> {
        Value::from_json(&serde_json::to_string(value)?)
    }

    pub fn parse<T: de::DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        super::from_stored_json(&self.to_json())
    }

    /// The canonical serialisation.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a value has only string keys")
    }

    /// A string as it is, and anything else as JSON.
    pub fn to_text(&self) -> String {
        self.as_str().map_or_else(|| self.to_json(), str::to_owned)
    }

    /// The first characters of [`Value::to_text`], without writing the rest.
    pub fn start_of_text(&self, chars: usize) -> String {
        self.as_str()
            .map_or_else(|| self.start_of_json(chars), |it| it.chars().take(chars).collect())
    }

    fn start_of_json(&self, chars: usize) -> String {
        // Writing stops with an error where the buffer ends.
        let mut start = vec![0; 4 * chars];
        let mut rest = &mut start[..];
        serde_json::to_writer(&mut rest, self).ok();
        let unused = rest.len();
        String::from_utf8_lossy(&start[..start.len() - unused]).chars().take(chars).collect()
    }

    /// The start of the JSON, for a message.
    pub fn preview(&self) -> String {
        let json = self.start_of_json(PREVIEW_CHARS + 1);
        match json.char_indices().nth(PREVIEW_CHARS) {
            Some((end, _)) => format!("{}…", &json[..end]),
            None => json,
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(flag) => serializer.serialize_bool(*flag),
            Value::Int(int) => serializer.serialize_i64(*int),
            Value::Number(number) => serializer.serialize_f64(*number),
            Value::Decimal(digits) => serde_json::from_str::<&RawValue>(digits)
                .map_err(serde::ser::Error::custom)?
                .serialize(serializer),
            Value::Str(text) => serializer.serialize_str(text),
            Value::List(list) => serializer.collect_seq(list.iter()),
            Value::Record(record) => serializer.collect_map(record.iter()),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
        Like(None).deserialize(deserializer)
    }
}

/// Reads a value. It shares the names of its fields with the one given, which is what stood in its
/// place in the row before.
struct Like<'a>(Option<&'a Value>);

/// Reads a field's name, and finds that field in the row before.
struct Name<'a>(Option<&'a Value>);

impl<'de> DeserializeSeed<'de> for Like<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, 'a> DeserializeSeed<'de> for Name<'a> {
    type Value = (Arc<str>, Like<'a>);

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'a> Visitor<'_> for Name<'a> {
    type Value = (Arc<str>, Like<'a>);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a field's name")
    }

    fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
        Ok(match self.0.and_then(|before| before.as_record()?.field(name)) {
            Some((name, value)) => (name.clone(), Like(Some(value))),
            None => (name.into(), Like(None)),
        })
    }
}

impl<'de> Visitor<'de> for Like<'_> {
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
        Ok(i64::try_from(int).map_or_else(|_| Value::of_long_integer(int.to_string()), Value::Int))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Value, E> {
        Value::of_double(number).ok_or_else(|| E::custom("a number must be finite"))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::of_string(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element_seed(Like(items.last()))? {
            items.push(item);
        }
        Ok(Value::list(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut fields = Vec::new();
        while let Some((name, like)) = map.next_key_seed(Name(self.0))? {
            fields.push((name, map.next_value_seed(like)?));
        }
        Ok(Value::record(fields))
    }
}
