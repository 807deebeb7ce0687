//! Dates and instants, in the one spelling that RFC 3339 gives each. Their values are strings.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};

/// Whether `text` has a digit wherever `form` has `0`, and is otherwise the same.
fn has_form(text: &str, form: &str) -> bool {
    let fits = |(own, wanted): (u8, u8)| match wanted {
        b'0' => own.is_ascii_digit(),
        _ => own.eq_ignore_ascii_case(&wanted),
    };
    text.len() == form.len() && text.bytes().zip(form.bytes()).all(fits)
}

pub(crate) fn date(text: &str) -> Option<Date> {
    has_form(text, "0000-00-00").then(|| text.parse().ok())?
}

/// Nanoseconds since 1970. A `Timestamp` would not hold the last day of 9999, which often stands
/// for "never".
pub(crate) fn instant(text: &str) -> Option<i128> {
    let (start, rest) = text.split_at_checked(19)?;
    let (fraction, offset) = rest.split_at(rest.find(['Z', 'z', '+', '-'])?);
    let is_digits = |it: &str| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_digit());
    let has_fraction = fraction.strip_prefix('.').is_some_and(is_digits);
    if !has_form(start, "0000-00-00T00:00:00") || !(has_fraction || fraction.is_empty()) {
        return None;
    }
    let minutes = match offset.split_at(1) {
        ("Z" | "z", "") => 0,
        (sign @ ("+" | "-"), time) if has_form(time, "00:00") => {
            let [hours, minutes] = [&time[..2], &time[3..]].map(|it| it.parse::<i128>().ok());
            let minutes = hours.filter(|it| *it < 24)? * 60 + minutes.filter(|it| *it < 60)?;
            if sign == "-" { -minutes } else { minutes }
        }
        _ => return None,
    };
    let local: DateTime = text[..19 + fraction.len().min(10)].parse().ok()?;
    let since = local.duration_since(jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0));
    Some(since.as_nanos() - minutes * 60_000_000_000)
}

/// In UTC.
pub(crate) fn date_at(millis: i64) -> Option<Date> {
    Some(jiff::tz::Offset::UTC.to_datetime(Timestamp::from_millisecond(millis).ok()?).date())
}
