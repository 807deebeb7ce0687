//! Booleans, numbers and strings.

use alc_ir::{Constraint, Type, Value, pattern};
use indexmap::IndexSet;

use super::refined;
use super::size::MOST_CASES;
use crate::document::DECIMAL;
use crate::json::Json;
use crate::keyword::{listed_values, says_only};

/// The formats of the standard that no type says. Any other is only a note.
const CHECKED_FORMATS: &str = "duration email hostname idn-email idn-hostname ipv4 ipv6 iri uuid \
    iri-reference json-pointer regex relative-json-pointer time uri uri-reference uri-template";

/// Zod puts this beside `format: date`, to which it adds nothing.
const ZODS_DATE: &str = concat!(
    r"^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|",
    r"\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|",
    r"(?:02)-(?:0[1-9]|1\d|2[0-8])))$"
);

pub(super) fn says(schema: &Json, kind: &str, keyword: &str) -> bool {
    match keyword {
        "enum" | "const" => {
            kind == "string" && says_only(schema, &["type", keyword]) && cases(schema).is_some()
        }
        "minimum" | "maximum" | "minLength" | "maxLength" => true,
        "exclusiveMinimum" | "exclusiveMaximum" => kind == "integer",
        "multipleOf" => scale(schema).is_some(),
        "pattern" => linear_pattern(schema).is_some(),
        "format" => !CHECKED_FORMATS.split(' ').any(|it| Some(it) == schema.text_at(keyword)),
        _ => false,
    }
}

pub(super) fn ty(schema: &Json, kind: &str) -> Result<Type, String> {
    Ok(match kind {
        "boolean" => Type::Bool,
        "integer" => integer(schema)?,
        "number" => number(schema),
        _ => string(schema),
    })
}

/// If `multipleOf` is 1, 0.1, 0.01 and so on: its places.
fn scale(schema: &Json) -> Option<u32> {
    let step = schema.number_at("multipleOf")?;
    let places = step.digits()?.scale();
    (Json::number(&format!("1e-{places}"))?.as_scalar() == Some(step)).then_some(places as u32)
}

fn linear_pattern(schema: &Json) -> Option<&str> {
    schema.text_at("pattern").filter(|it| pattern::matches(it, "").is_ok())
}

fn number(schema: &Json) -> Type {
    let is_decimal = schema.text_at("$comment") == Some(DECIMAL);
    let bound = |name| schema.number_at(name).map(|it| it.as_int().map_or(it.clone(), Value::Int));
    let constraints = [
        bound("minimum").map(Constraint::Min),
        bound("maximum").map(Constraint::Max),
        scale(schema).map(Constraint::Scale),
    ];
    let base = if is_decimal { Type::Decimal } else { Type::Number };
    refined(base, constraints.into_iter().flatten().collect())
}

fn integer(schema: &Json) -> Result<Type, String> {
    let rounded = |name| schema.number_at(name).and_then(floor_and_ceiling);
    let lower = [rounded("minimum").map(|it| it.1), rounded("exclusiveMinimum").map(|it| it.0 + 1)];
    let upper = [rounded("maximum").map(|it| it.0), rounded("exclusiveMaximum").map(|it| it.1 - 1)];
    let (min, max) = (lower.into_iter().flatten().max(), upper.into_iter().flatten().min());
    let (least, most) = (i128::from(i64::MIN), i128::from(i64::MAX));
    if min.unwrap_or(least).max(least) > max.unwrap_or(most).min(most) {
        let bounds = schema.to_value().preview();
        return Err(format!("no integer of 64 bits is within the bounds of {bounds}"));
    }
    // Every int is within a bound that is itself too large for one.
    let int = |bound: Option<i128>| i64::try_from(bound?).ok().map(Value::Int);
    let constraints = [int(min).map(Constraint::Min), int(max).map(Constraint::Max)];
    Ok(refined(Type::Int, constraints.into_iter().flatten().collect()))
}

/// Exact, up to a size well past that of any int.
fn floor_and_ceiling(number: &Value) -> Option<(i128, i128)> {
    let digits = number.digits()?;
    let text = digits.to_string();
    let (sign, unsigned) = text.strip_prefix('-').map_or((1, &*text), |rest| (-1, rest));
    let whole = sign * i128::from(unsigned.split('.').next()?.parse().unwrap_or(u64::MAX));
    let away = if digits.scale() == 0 { whole } else { whole + sign };
    Some((whole.min(away), whole.max(away)))
}

fn cases(schema: &Json) -> Option<IndexSet<&str>> {
    let cases = IndexSet::from_iter(listed_values(schema)?.into_iter().filter_map(Json::as_str));
    (cases.len() <= MOST_CASES).then_some(cases)
}

fn string(schema: &Json) -> Type {
    if let Some(cases) = cases(schema) {
        return Type::Enum { name: None, cases: cases.into_iter().map(String::from).collect() };
    }
    let base = match schema.text_at("format") {
        Some("date") => Type::Date,
        Some("date-time") => Type::Datetime,
        _ => Type::String,
    };
    let pattern = linear_pattern(schema).filter(|it| base != Type::Date || *it != ZODS_DATE);
    let constraints = [
        pattern.map(|it| Constraint::Pattern(it.into())),
        schema.count_at("minLength").filter(|it| *it > 0).map(Constraint::MinLength),
        schema.count_at("maxLength").map(Constraint::MaxLength),
    ];
    refined(base, constraints.into_iter().flatten().collect())
}
