//! Lists and tuples.

use alc_ir::{Constraint, Type};

use super::{Place, Stop, Translator, refined};
use crate::json::Json;

pub(super) fn says(schema: &Json, keyword: &str) -> bool {
    match keyword {
        "minItems" | "maxItems" | "items" => true,
        "prefixItems" => is_tuple(schema),
        "uniqueItems" => schema.get(keyword).and_then(Json::as_bool) == Some(false),
        _ => false,
    }
}

fn is_tuple(schema: &Json) -> bool {
    let length = Some(schema.items_at("prefixItems").len() as u64);
    let is_closed = schema.get("items").and_then(Json::as_bool) == Some(false);
    schema.has("prefixItems")
        && schema.count_at("minItems") == length
        && (is_closed || schema.count_at("maxItems") == length)
}

impl Translator<'_> {
    pub(super) fn list(&mut self, schema: &Json, place: Place) -> Result<Type, Stop> {
        if place.levels > 0 && is_tuple(schema) {
            let items = schema.items_at("prefixItems").iter().map(|it| self.ty(it, place.inside()));
            return items.collect::<Result<_, _>>().map(Type::Tuple);
        }
        let item = match schema.get("items") {
            Some(item) if place.levels > 0 && !schema.has("prefixItems") => {
                self.ty(item, place.inside())?
            }
            _ => Type::Any,
        };
        let min = schema.count_at("minItems").filter(|it| *it > 0).map(Constraint::MinLength);
        let max = schema.count_at("maxItems").map(Constraint::MaxLength);
        Ok(refined(Type::list(item), min.into_iter().chain(max).collect()))
    }
}
