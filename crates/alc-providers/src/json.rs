//! JSON that keeps the order of its keys, since a model writes properties in a schema's order.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) type Object = IndexMap<String, Json>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Json {
    Object(Object),
    List(Vec<Json>),
    Scalar(Value),
}

impl Json {
    pub(crate) fn of(scalar: impl Into<Value>) -> Json {
        Json::Scalar(scalar.into())
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Json> {
        self.as_object()?.get(key)
    }

    pub(crate) fn as_object(&self) -> Option<&Object> {
        if let Json::Object(object) = self { Some(object) } else { None }
    }

    pub(crate) fn items(&self) -> &[Json] {
        if let Json::List(items) = self { items } else { &[] }
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        if let Json::Scalar(scalar) = self { scalar.as_str() } else { None }
    }

    pub(crate) fn children(&mut self) -> Vec<&mut Json> {
        match self {
            Json::Object(object) => object.values_mut().collect(),
            Json::List(items) => items.iter_mut().collect(),
            Json::Scalar(_) => Vec::new(),
        }
    }

    pub(crate) fn to_text(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

/// Text that is not empty.
pub(crate) fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
