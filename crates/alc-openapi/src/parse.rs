//! JSON or YAML, in one pass.

use std::fmt;

use alc_ir::Value;
use alc_schema::{Json, Object};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

const MOST_YAML_VALUES: usize = 2_000_000;

pub(crate) fn parse(text: &str) -> Result<Json, String> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim_start().starts_with('{') {
        let parsed = serde_json::from_str::<Parsed>(text);
        return parsed.map(|it| it.0).map_err(|error| format!("it is not valid JSON: {error}"));
    }
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_nodes: MOST_YAML_VALUES,
            max_events: 2 * MOST_YAML_VALUES,
        },
        // Or the country `NO` in an `enum` would be false.
        strict_booleans: true,
        non_finite_float_policy: serde_saphyr::options::NonFiniteFloatPolicy::PassThrough,
        with_snippet: false,
    };
    let parsed = serde_saphyr::from_str_with_options::<Parsed>(text, options);
    parsed.map(|it| it.0).map_err(|error| {
        let problem = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        format!("it cannot be read as YAML: {problem}")
    })
}

struct Parsed(Json);

impl<'de> Deserialize<'de> for Parsed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Parsed, D::Error> {
        deserializer.deserialize_any(AnyValue).map(Parsed)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Json;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Value::Null.into())
    }

    fn visit_none<E>(self) -> Result<Json, E> {
        Ok(Value::Null.into())
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Json, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, int: i64) -> Result<Json, E> {
        Ok(Value::Int(int).into())
    }

    fn visit_u64<E>(self, int: u64) -> Result<Json, E> {
        Ok(number(int))
    }

    fn visit_f64<E>(self, real: f64) -> Result<Json, E> {
        Ok(number(real))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Json, A::Error> {
        let items = std::iter::from_fn(|| list.next_element::<Parsed>().transpose());
        items.map(|item| Ok(item?.0)).collect::<Result<_, _>>().map(Json::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Json, A::Error> {
        let mut object = Object::new();
        // In YAML a status is a number, and a property may be named `null`.
        while let Some((Parsed(key), Parsed(value))) = map.next_entry()? {
            object.insert(key.to_value().to_text(), value);
        }
        Ok(Json::Object(object))
    }
}

/// Null for one that is not finite, which sets no bound.
fn number(number: impl fmt::Display) -> Json {
    Json::number(&number.to_string()).unwrap_or(Value::Null.into())
}
