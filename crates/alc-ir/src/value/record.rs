//! A record's fields, sorted by name. To set one does not copy the others.

use std::sync::Arc;

use either::Either;
use imbl::OrdMap;

use super::Value;
use super::size::{MOST_FLAT, Size};

pub struct Record {
    fields: Fields,
    pub(super) size: Size,
}

enum Fields {
    Flat(Box<[(Arc<str>, Value)]>),
    Tree(OrdMap<Arc<str>, Value>),
}

/// A field's name, with its quotes, its colon and its comma.
fn overhead(name: &str) -> usize {
    name.len() + 4
}

impl Record {
    /// Of two fields with one name, the later stands.
    pub(super) fn new(mut fields: Vec<(Arc<str>, Value)>) -> Record {
        if !fields.is_sorted_by(|a, b| a.0 < b.0) {
            fields.reverse();
            fields.sort_by(|a, b| a.0.cmp(&b.0));
            fields.dedup_by(|a, b| a.0 == b.0);
        }
        let size = Size::of(fields.iter().map(|(name, value)| (overhead(name), value)));
        let fields = match fields.len() {
            // A fresh slice, since shrinking the vector in place would leave a hole beside each.
            ..=MOST_FLAT if fields.capacity() > fields.len() => {
                Fields::Flat(fields.drain(..).collect())
            }
            ..=MOST_FLAT => Fields::Flat(fields.into()),
            _ => Fields::Tree(fields.into_iter().collect()),
        };
        Record { fields, size }
    }

    pub fn len(&self) -> usize {
        match &self.fields {
            Fields::Flat(fields) => fields.len(),
            Fields::Tree(fields) => fields.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn field(&self, name: &str) -> Option<(&Arc<str>, &Value)> {
        match &self.fields {
            Fields::Flat(fields) => {
                let (name, value) =
                    &fields[fields.binary_search_by(|it| (*it.0).cmp(name)).ok()?];
                Some((name, value))
            }
            Fields::Tree(fields) => fields.get_key_value(name),
        }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.field(name).map(|field| field.1)
    }

    pub fn contains_key(&self, name: &str) -> bool {
        self.field(name).is_some()
    }

    fn pairs(&self) -> impl Iterator<Item = (&Arc<str>, &Value)> {
        match &self.fields {
            Fields::Flat(fields) => Either::Left(fields.iter().map(|(name, value)| (name, value))),
            Fields::Tree(fields) => Either::Right(fields.iter()),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.pairs().map(|(name, value)| (&**name, value))
    }

    /// As [`Value::record`] takes them.
    pub fn cloned(&self) -> impl Iterator<Item = (Arc<str>, Value)> {
        self.pairs().map(|(name, value)| (name.clone(), value.clone()))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|field| field.0)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.iter().map(|field| field.1)
    }

    /// With these fields too, in the place of any that have their names.
    pub fn with<K: Into<Arc<str>>>(&self, more: impl IntoIterator<Item = (K, Value)>) -> Value {
        let more = more.into_iter().map(|(name, value)| (name.into(), value));
        let Fields::Tree(tree) = &self.fields else {
            return Value::record(self.cloned().chain(more));
        };
        let (mut tree, mut size) = (tree.clone(), self.size);
        for (name, value) in more {
            let overhead = overhead(&name);
            size.add(overhead, &value);
            tree.insert(name, value).inspect(|replaced| size.remove(overhead, replaced));
        }
        if size.is_stale() {
            size = Size::of(tree.iter().map(|(name, value)| (overhead(name), value)));
        }
        Value::Record(Arc::new(Record { fields: Fields::Tree(tree), size }))
    }
}

impl PartialEq for Record {
    fn eq(&self, other: &Record) -> bool {
        self.len() == other.len() && self.iter().eq(other.iter())
    }
}
