//! Numbers as models spell them.

use alc_ir::{Digits, Value};

pub(crate) enum Number {
    Json(Value),
    /// Such as `.5`, `+3`, `1_000` or `1,250.00`.
    Loose(Value),
    /// It could be held only by rounding it.
    TooLong,
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The length of the number with commas between its thousands that `text` starts with, or 0.
/// `1,250` alone is not one, since half the world reads its comma as a point.
pub(crate) fn grouped_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let digits = |from: usize| bytes[from..].iter().take_while(|it| it.is_ascii_digit()).count();
    let sign = usize::from(text.starts_with('-'));
    let (mut end, mut groups) = (sign + digits(sign), 0);
    if !(1..=3).contains(&(end - sign)) {
        return 0;
    }
    while bytes.get(end) == Some(&b',') && digits(end + 1) == 3 {
        (end, groups) = (end + 4, groups + 1);
    }
    let decimals = if bytes.get(end) == Some(&b'.') { digits(end + 1) } else { 0 };
    match (groups, decimals) {
        (0, _) | (1, 0) => 0,
        (_, 0) => end,
        _ => end + 1 + decimals,
    }
}

/// With `is_decimal`, it keeps every digit that was written.
pub(crate) fn read(text: &str, is_decimal: bool) -> Option<Number> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
        return None;
    }
    if let Some(number) = in_json(text, is_decimal) {
        return Some(number);
    }
    let (sign, rest) = match text.strip_prefix('-') {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').filter(|it| !it.starts_with('-')).unwrap_or(text)),
    };
    let is_grouped = grouped_length(text) == text.len();
    let mut groups = rest.split('.').next().unwrap_or_default().split('_');
    let is_spaced = groups.next().is_some_and(is_digits) && groups.all(|group| group.len() == 3);
    let digits = rest.replace(|c| (c == ',' && is_grouped) || (c == '_' && is_spaced), "");
    let zero = if digits.starts_with('.') { "0" } else { "" };
    match in_json(&format!("{sign}{zero}{digits}"), is_decimal)? {
        Number::Json(value) => Some(Number::Loose(value)),
        other => Some(other),
    }
}

/// A leading zero marks a code, and no number.
fn in_json(text: &str, is_decimal: bool) -> Option<Number> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    let parts = [whole, fraction, exponent.strip_prefix(['+', '-']).unwrap_or(exponent)];
    if !parts.into_iter().all(is_digits) || (whole.len() > 1 && whole.starts_with('0')) {
        return None;
    }
    let value = text.parse().map(Value::Int).ok().or_else(|| {
        let exact = || Digits::parse(text).map(Value::from);
        let double = || text.parse().ok().and_then(Value::number);
        match () {
            _ if is_decimal => exact(),
            _ if whole == unsigned => {
                double().filter(|it| it.as_number().is_some_and(|it| format!("{it:.0}") == text))
            }
            // A double holds any fifteen digits.
            _ if mantissa == unsigned && text.len() <= 16 => double(),
            _ => exact()
                .filter(|it| it.as_number().is_some())
                .map(|exact| double().filter(|it| *it == exact).unwrap_or(exact)),
        }
    });
    Some(value.map_or(Number::TooLong, Number::Json))
}
