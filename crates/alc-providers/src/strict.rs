//! Checks JSON without building it, since each request checks every earlier call's arguments.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

pub(crate) fn is_object(json: &str) -> bool {
    json.trim_start().starts_with('{') && serde_json::from_str::<Strict>(json).is_ok()
}

/// Serde's `IgnoredAny` would take half a surrogate pair, a number out of range, and any depth.
struct Strict;

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Strict, D::Error> {
        deserializer.deserialize_any(Strict)
    }
}

macro_rules! take_any {
    ($($visit:ident($($scalar:ty)?))*) => {$(
        fn $visit<E>(self $(, _: $scalar)?) -> Result<Strict, E> {
            Ok(Strict)
        }
    )*};
}

impl<'de> Visitor<'de> for Strict {
    type Value = Strict;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    take_any!(visit_unit() visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str));

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Strict, A::Error> {
        while let Some(Strict) = items.next_element()? {}
        Ok(Strict)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Strict, A::Error> {
        while let Some((Strict, Strict)) = members.next_entry()? {}
        Ok(Strict)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_an_object_that_a_strict_reader_takes_passes() {
        assert!(super::is_object(r#" {"a": [1, -2, 0.5, null, true, "\ud83d\ude00"], "": {}}"#));
        let deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(200), "]".repeat(200));
        for json in ["", "[]", "{", "{} {}", r#"{"a":"\ud83d"}"#, r#"{"a":1e999}"#, &deep] {
            assert!(!super::is_object(json), "{json}");
        }
    }
}
