//! Pydantic's `Decimal`, which it writes as a choice of a number and a string.
//!
//! It puts the bounds only on the number, and the count of digits only on the string. Here both go
//! onto one number, so that they hold for either form, as they do in Pydantic itself.

use alc_ir::{Constraint, JsonSchema, Refined, Type};

use crate::document::DECIMAL;
use crate::json::{Json, Object};
use crate::keyword::says_only;

/// A pattern that allows this many digits sets no limit.
const UNLIMITED: usize = 100;
const OF_NUMBERS: [&str; 6] =
    ["type", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];

/// Rewrites `read`, which was read from `given`, if it is a decimal. Pydantic names no draft and
/// Zod always does, which tells a decimal from Zod's union of a number and a string.
pub(super) fn recognise(read: &mut Object, given: &Json, names_its_draft: bool) {
    let Some(Json::Array(choices)) = read.get_mut("anyOf") else { return };
    let is = |schema: &Json, name| schema.text_at("type") == Some(name);
    let [number, string, rest @ ..] = &choices[..] else { return };
    let is_pair = is(number, "number") && says_only(number, &OF_NUMBERS) && is(string, "string");
    if !is_pair || !says_only(string, &["type", "pattern"]) || !rest.iter().all(|it| is(it, "null"))
    {
        return;
    }
    let limits = match given.items_at("anyOf").get(1).and_then(|it| it.text_at("pattern")) {
        Some(pattern) => digit_limits(pattern),
        None => (!names_its_draft).then(Vec::new),
    };
    let (Some(limits), Some(mut decimal)) = (limits, number.as_object().cloned()) else { return };
    for (name, limit) in limits {
        add(&mut decimal, name, limit);
    }
    decimal.insert("$comment".into(), DECIMAL.into());
    choices.splice(..2, [Json::Object(decimal)]);
}

fn add(decimal: &mut Object, name: &str, limit: Json) {
    let own = decimal.get(name).and_then(Json::as_scalar);
    match (name, own.zip(limit.as_scalar()).and_then(|(own, new)| own.compare(new))) {
        ("minimum", Some(order)) if order.is_ge() => {}
        ("maximum", Some(order)) if order.is_le() => {}
        ("multipleOf", Some(_)) => {
            decimal.insert("allOf".into(), Json::Array(vec![Json::object([(name, limit)])]));
        }
        _ => drop(decimal.insert(name.into(), limit)),
    }
}

type Limits = Vec<(&'static str, Json)>;

/// What `max_digits` and `decimal_places` were. The pattern differs between releases of Pydantic,
/// so it is tried on numbers, not parsed. `None` if it is not Pydantic's.
fn digit_limits(pattern: &str) -> Option<Limits> {
    let is_pydantics = pattern.starts_with("^(?!^[-+.]*$)[+-]?0*")
        || (pattern.starts_with("^[+-]?(?:") && pattern.contains("[eE][+-]?[0-9]+"));
    let whole_text = is_pydantics.then(|| Json::from(format!("^(?:{pattern})$")))?;
    let schema = JsonSchema::new(&Json::object([("pattern", whole_text)]).to_text()).ok()?;
    let constraints = vec![Constraint::Schema(schema)];
    let probe = Type::Refined(Refined { name: None, base: Type::String, constraints }.into());
    let allows = |whole, places| probe.conform(&nines(whole, places).into()).is_ok();
    let whole = (1..=UNLIMITED).take_while(|count| allows(*count, 0)).count();
    let places = (1..=UNLIMITED).take_while(|count| allows(0, *count)).count();
    if allows(whole, places) {
        return limits(whole, places);
    }
    // With `max_digits` alone, the point may stand anywhere among the digits.
    let splits = (0..=whole).map(|places| {
        let limits = limits(whole - places, places)?.into_iter();
        Some(Json::Object(limits.map(|(name, it)| (name.to_owned(), it)).collect()))
    });
    Some(vec![("anyOf", Json::Array(splits.collect::<Option<_>>()?))])
}

fn limits(whole: usize, places: usize) -> Option<Limits> {
    let mut limits = Vec::new();
    if places < UNLIMITED {
        limits.push(("multipleOf", Json::number(&format!("1e-{places}"))?));
    }
    if whole < UNLIMITED {
        let most = nines(whole, places);
        limits.push(("minimum", Json::number(&format!("-{most}"))?));
        limits.push(("maximum", Json::number(&most)?));
    }
    Some(limits)
}

/// The largest number with so many digits on either side of its point.
fn nines(whole: usize, places: usize) -> String {
    format!("0{}.{}", "9".repeat(whole), "9".repeat(places)).trim_end_matches('.').to_owned()
}
