//! Refuses a schema whose check would not end in good time, or that has no finite value.

use crate::document::Document;
use crate::json::Json;
use crate::keyword::{subschemas, types};

/// The validator of schemas recurses once for each.
const MOST_LEVELS: usize = 200;
const MOST_CHECKS_OF_A_VALUE: u64 = 10_000;
/// Their schemas are asked of the value itself, not of a part of it.
const IN_PLACE: [&str; 8] =
    ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"];

pub(super) fn check(document: &Document) -> Result<(), String> {
    let count = document.definitions.len();
    let mut walk = Walk { document, visits: vec![Visit::Not; count] };
    walk.levels_of(0, 0)?;
    walk.visits.fill(Visit::Not);
    let mut left = Vec::from_iter(document.definitions.values());
    while let Some(schema) = left.pop() {
        walk.checks(schema)?;
        left.extend(subschemas(schema).into_iter().map(|it| it.1));
    }

    let mut known = vec![false; count];
    loop {
        let before = known.clone();
        for (index, schema) in document.definitions.values().enumerate().rev() {
            known[index] = known[index] || may_have_value(schema, document, &known);
        }
        if known[0] {
            return Ok(());
        } else if known == before {
            return Err("it has no finite value: something that it requires is `false`, or must \
                        hold itself without end"
                .into());
        }
    }
}

#[derive(Clone, Copy)]
enum Visit {
    Not,
    Open,
    Done(u64),
}

struct Walk<'d> {
    document: &'d Document,
    visits: Vec<Visit>,
}

impl Walk<'_> {
    /// How deep a definition nests, through its references, up to where it comes back to itself.
    fn levels_of(&mut self, index: usize, above: usize) -> Result<u64, String> {
        match self.visits[index] {
            Visit::Open => Ok(0),
            Visit::Done(levels) => Ok(levels),
            Visit::Not => {
                self.visits[index] = Visit::Open;
                let levels = self.levels(&self.document.definitions[index], above)?;
                self.visits[index] = Visit::Done(levels);
                Ok(levels)
            }
        }
    }

    fn levels(&mut self, schema: &Json, above: usize) -> Result<u64, String> {
        let mut below = 0;
        if above < MOST_LEVELS {
            if let Some(index) = self.document.target(schema) {
                below = self.levels_of(index, above + 1)?;
            }
            for (_, inner) in subschemas(schema) {
                below = below.max(self.levels(inner, above + 1)?);
            }
        }
        match above + below as usize >= MOST_LEVELS {
            true => Err(format!("it nests more than {MOST_LEVELS} schemas deep")),
            false => Ok(below + 1),
        }
    }

    /// How many schemas one value is checked against.
    fn checks(&mut self, schema: &Json) -> Result<u64, String> {
        let mut checks = 1;
        if let Some(index) = self.document.target(schema) {
            checks += match self.visits[index] {
                Visit::Done(checks) => checks,
                Visit::Open => {
                    let name = self.document.name(index);
                    return Err(format!(
                        "`{name}` refers to itself without end: a `$ref` may come back only \
                         through a property or an item"
                    ));
                }
                Visit::Not => {
                    self.visits[index] = Visit::Open;
                    let checks = self.checks(&self.document.definitions[index])?;
                    self.visits[index] = Visit::Done(checks);
                    checks
                }
            };
        }
        for (_, inner) in subschemas(schema).into_iter().filter(|it| IN_PLACE.contains(&it.0)) {
            checks += self.checks(inner)?;
        }
        match checks > MOST_CHECKS_OF_A_VALUE {
            true => Err(format!(
                "it is too large: one value would be checked against more than \
                 {MOST_CHECKS_OF_A_VALUE} schemas"
            )),
            false => Ok(checks),
        }
    }
}

/// False only if it surely has none, given the definitions that are known to have one.
fn may_have_value(schema: &Json, document: &Document, known: &[bool]) -> bool {
    let has = |inner: &Json| may_have_value(inner, document, known);
    let of_type = |name: &str| match name {
        "object" => schema.items_at("required").iter().filter_map(Json::as_str).all(|name| {
            let others = schema.get("additionalProperties");
            let own = schema.get("properties").and_then(|it| it.get(name));
            own.or(others.filter(|_| !schema.has("patternProperties"))).is_none_or(has)
        }),
        "array" => {
            let (first, least) = (schema.items_at("prefixItems"), schema.count_at("minItems"));
            let least = least.unwrap_or(0) as usize;
            first.iter().take(least).all(has)
                && (least <= first.len() || schema.get("items").is_none_or(has))
        }
        _ => true,
    };
    let has_choice = |name: &str| !schema.has(name) || schema.items_at(name).iter().any(has);
    schema.as_bool() != Some(false)
        && document.target(schema).is_none_or(|index| known[index])
        && schema.items_at("allOf").iter().all(has)
        && ["anyOf", "oneOf"].into_iter().all(has_choice)
        && (!schema.has("type") || types(schema).into_iter().any(of_type))
}
