//! How generated code reads and writes unions, and records with defaults or other fields.
//!
//! Serde's `tag` and `flatten` would read every number as a float first. These keep each field as
//! text until its type is known.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::de::{DeserializeOwned, Error};
use serde::ser::{self, SerializeMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::Value;

/// The fields of an object that have not been read yet.
#[derive(Debug)]
pub struct Fields<E>(Unread, PhantomData<E>);

type Unread = BTreeMap<String, Box<RawValue>>;

fn read<T: DeserializeOwned, E: Error>(name: &str, json: &str) -> Result<T, E> {
    serde_json::from_str(json).map_err(|error| E::custom(format_args!("`{name}`: {error}")))
}

impl<E: Error> Fields<E> {
    pub fn new<'de>(from: impl Deserializer<'de, Error = E>) -> Result<Self, E> {
        Ok(Fields(Unread::deserialize(from)?, PhantomData))
    }

    pub fn required<T: DeserializeOwned>(&mut self, name: &'static str) -> Result<T, E> {
        self.omissible(name)?.ok_or_else(|| E::missing_field(name))
    }

    pub fn omissible<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, E> {
        self.0.remove(name).map(|json| read(name, json.get())).transpose()
    }

    /// `default` is JSON.
    pub fn or<T: DeserializeOwned>(&mut self, name: &str, default: &str) -> Result<T, E> {
        self.omissible(name)?.map_or_else(|| read(name, default), Ok)
    }

    /// All that are left.
    pub fn others(&mut self) -> Result<BTreeMap<String, Value>, E> {
        let exact = |json: &RawValue| alc_ir::from_stored_json(json.get()).map_err(E::custom);
        let fields = std::mem::take(&mut self.0).into_iter();
        fields.map(|(name, json)| Ok((name, exact(&json)?))).collect()
    }

    /// The name of a union's case.
    pub fn tag(&self, tag: &'static str) -> Result<String, E> {
        read(tag, self.0.get(tag).ok_or_else(|| E::missing_field(tag))?.get())
    }

    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.0.remove(name);
        self
    }

    /// As the record of a union's case.
    pub fn record<T: DeserializeOwned>(self) -> Result<T, E> {
        serde_json::to_string(&self.0)
            .and_then(|json| serde_json::from_str(&json))
            .map_err(E::custom)
    }
}

/// Writes `record` with `case` in its field `tag`.
pub fn tagged<S: Serializer>(
    serializer: S,
    tag: &str,
    case: &str,
    record: &impl Serialize,
) -> Result<S::Ok, S::Error> {
    let fields = serde_json::to_string(record).and_then(|it| serde_json::from_str::<Unread>(&it));
    let mut fields = fields.map_err(<S::Error as ser::Error>::custom)?;
    fields.remove(tag);
    let mut map = serializer.serialize_map(Some(fields.len() + 1))?;
    map.serialize_entry(tag, case)?;
    fields.iter().try_for_each(|(name, json)| map.serialize_entry(name, json))?;
    map.end()
}
