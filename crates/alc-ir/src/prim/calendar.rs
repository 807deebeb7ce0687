//! Functions of dates and instants.

use jiff::civil::Date;

use super::apply::{Outcome, want, wrong_count};
use super::{Prim, PrimError};
use crate::{Digits, Value, dates};

fn date(value: &Value) -> Outcome<Date> {
    want(value.as_str().and_then(dates::date), "a date", value)
}

fn written(date: Option<Date>) -> Outcome {
    let date = date.filter(|date| date.year() >= 0).ok_or(PrimError::NoSuchDate)?;
    Ok(date.to_string().into())
}

pub(super) fn apply(op: Prim, args: &[Value]) -> Outcome {
    match (op, args) {
        (Prim::DateOf, [Value::Int(millis)]) => written(dates::date_at(*millis)),
        (Prim::DateOf, [time]) => instant(time).map(|_| time.start_of_text(10).into()),
        (Prim::AddDays, [start, days]) => {
            let (start, days) = (date(start)?, want(days.as_int(), "an int", days)?);
            let span = jiff::Span::new().try_days(days).ok();
            written(span.and_then(|span| start.checked_add(span).ok()))
        }
        (Prim::DaysBetween, [from, to]) => {
            Ok(Value::Int(date(to)?.duration_since(date(from)?).as_hours() / 24))
        }
        _ => Err(wrong_count(args)),
    }
}

/// A number that is in the order of the instants. Null stays null.
pub(super) fn instant(time: &Value) -> Outcome {
    let nanos = time.as_str().and_then(dates::instant);
    let number = nanos.and_then(|nanos| Digits::parse(&nanos.to_string())).map(Value::from);
    want(number.or_else(|| time.is_null().then_some(Value::Null)), "a datetime", time)
}
