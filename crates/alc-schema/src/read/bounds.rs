//! Refuses bounds that leave no value between them.

use std::cmp::Ordering;

use crate::json::Json;

const PAIRS: [(&str, &str); 8] = [
    ("minimum", "maximum"),
    ("minimum", "exclusiveMaximum"),
    ("exclusiveMinimum", "maximum"),
    ("exclusiveMinimum", "exclusiveMaximum"),
    ("minLength", "maxLength"),
    ("minItems", "maxItems"),
    ("minContains", "maxContains"),
    ("minProperties", "maxProperties"),
];

pub(super) fn check(schema: &Json) -> Result<(), String> {
    for (lower, upper) in PAIRS {
        let Some((min, max)) = schema.number_at(lower).zip(schema.number_at(upper)) else {
            continue;
        };
        let is_open = [lower, upper].iter().any(|it| it.starts_with("exclusive"));
        if min.compare(max) == Some(Ordering::Greater) || (is_open && min == max) {
            return Err(format!("the bounds cross: `{lower}` is {min}, and `{upper}` is {max}"));
        }
    }
    match schema.number_at("multipleOf") {
        Some(step) if step.as_number() <= Some(0.0) => {
            Err(format!("`multipleOf` must be more than 0, not {step}"))
        }
        _ => Ok(()),
    }
}
