//! JSON values that are cheap to clone and have one serialisation.

mod digits;
mod json;
mod list;
mod record;
mod size;
mod unrounded;

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

pub use digits::{Digits, MAX_DIGITS};
pub use list::List;
pub use record::Record;
pub use unrounded::{from_stored_json, is_too_long};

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
    /// The digits of a number that neither of those would write as they are, such as `1.50`.
    /// It is made from [`Digits`].
    Decimal(Arc<str>),
    Str(Arc<str>),
    List(Arc<List>),
    Record(Arc<Record>),
}

impl Value {
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(Arc::new(List::new(items.into_iter().collect())))
    }

    pub fn record<K: Into<Arc<str>>>(fields: impl IntoIterator<Item = (K, Value)>) -> Value {
        let fields = fields.into_iter().map(|(name, value)| (name.into(), value));
        Value::Record(Arc::new(Record::new(fields.collect())))
    }

    pub fn empty_record() -> Value {
        Value::record::<String>([])
    }

    /// `None` for an infinity or a NaN, which JSON cannot hold.
    pub fn number(number: f64) -> Option<Value> {
        number.is_finite().then_some(Value::Number(number))
    }

    /// About the length of the JSON, in constant time. A number counts as eight bytes.
    pub fn bytes(&self) -> usize {
        match self {
            Value::Str(text) => text.len() + 2,
            Value::List(list) => list.size.bytes(),
            Value::Record(record) => record.size.bytes(),
            Value::Null | Value::Bool(_) => 4,
            Value::Int(_) | Value::Number(_) => 8,
            Value::Decimal(digits) => digits.len(),
        }
    }

    pub fn depth(&self) -> usize {
        match self {
            Value::List(list) => list.size.depth(),
            Value::Record(record) => record.size.depth(),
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
            Value::Decimal(_) => self.digits()?.to_int(),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Value::Int(int) => Some(int as f64),
            Value::Number(number) => Some(number),
            Value::Decimal(ref digits) => digits.parse().ok().filter(|it: &f64| it.is_finite()),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::Str(text) = self { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&List> {
        if let Value::List(list) = self { Some(list) } else { None }
    }

    pub fn as_record(&self) -> Option<&Record> {
        if let Value::Record(record) = self { Some(record) } else { None }
    }

    pub fn get(&self, field: &str) -> Option<&Value> {
        self.as_record()?.get(field)
    }

    /// A list's items. Any other value has none.
    pub fn items(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.as_list().into_iter().flatten()
    }

    /// A record's fields. Any other value has none.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.as_record().into_iter().flat_map(Record::iter)
    }

    /// Whether the two are one value in memory, which takes no walk through them.
    pub fn is_identical(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Str(a), Value::Str(b)) => Arc::ptr_eq(a, b),
            (Value::Decimal(a), Value::Decimal(b)) => a == b,
            (Value::List(a), Value::List(b)) => Arc::ptr_eq(a, b),
            (Value::Record(a), Value::Record(b)) => Arc::ptr_eq(a, b),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other) && self == other,
        }
    }

    /// With `change` applied to each item, or to each field's value. If it gives them all back as
    /// they were, nothing is copied.
    #[must_use]
    pub fn map_parts(&self, mut change: impl FnMut(&Value) -> Value) -> Value {
        let mut changed = |part: &Value| Some(change(part)).filter(|new| !new.is_identical(part));
        match self {
            Value::List(list) => {
                let mut copy = None;
                for (index, item) in list.iter().enumerate() {
                    if let Some(new) = changed(item) {
                        copy.get_or_insert_with(|| list.to_vec())[index] = new;
                    }
                }
                copy.map_or_else(|| self.clone(), Value::list)
            }
            Value::Record(record) => {
                let fields = record.iter().filter_map(|(name, it)| Some((name, changed(it)?)));
                match Vec::from_iter(fields) {
                    changes if changes.is_empty() => self.clone(),
                    changes => record.with(changes),
                }
            }
            _ => self.clone(),
        }
    }

    /// The order of two numbers or of two strings.
    pub fn compare(&self, other: &Value) -> Option<Ordering> {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
            (Value::Str(a), Value::Str(b)) => Some(a.cmp(b)),
            (Value::Number(a), Value::Number(b)) => a.partial_cmp(b),
            (Value::Int(a), Value::Number(b)) if a.unsigned_abs() < 1 << 53 => {
                (*a as f64).partial_cmp(b)
            }
            (Value::Number(_), Value::Int(_)) => other.compare(self).map(Ordering::reverse),
            (_, Value::Int(_) | Value::Number(_) | Value::Decimal(_)) => {
                Some(self.digits()?.cmp(&other.digits()?))
            }
            _ => None,
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Null, Value::Null) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::List(a), Value::List(b)) => Arc::ptr_eq(a, b) || a == b,
            (Value::Record(a), Value::Record(b)) => Arc::ptr_eq(a, b) || a == b,
            (Value::Str(a), Value::Str(b)) => a == b,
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
