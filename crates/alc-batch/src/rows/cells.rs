//! A cell of a table, as a value of its column's type.

use alc_engine::from_text;
use alc_ir::{Digits, Type, Value, is_too_long};

use super::dates;

const CURRENCIES: [char; 10] = ['$', '€', '£', '¥', '￥', '₹', '₩', '₽', '₺', '₪'];

pub(super) fn cell(text: &str, ty: &Type, separator: u8) -> Result<Value, String> {
    let trimmed = text.trim();
    match ty.bare() {
        Type::Optional(_) if trimmed.is_empty() => Ok(Value::Null),
        Type::Optional(inner) => cell(text, inner, separator),
        Type::String | Type::Any | Type::Image | Type::File => Ok(trimmed.into()),
        Type::Bool if matches!(trimmed, "0" | "1") => Ok((trimmed == "1").into()),
        Type::Int | Type::Number => number(trimmed, separator),
        Type::Decimal => decimal(trimmed, separator),
        Type::Date => dates::date(&narrow(trimmed)),
        Type::Datetime => dates::datetime(&narrow(trimmed)),
        _ => Ok(from_text(trimmed, ty)),
    }
}

/// A Chinese or Japanese keyboard types the full-width forms of ASCII.
fn narrow(text: &str) -> String {
    String::from_iter(text.chars().map(|c| match c {
        '！'..='～' => char::from((u32::from(c) - 0xFEE0) as u8),
        '−' => '-',
        _ => c,
    }))
}

/// The currency's sign in a cell that is read as a decimal.
pub(super) fn currency(text: &str, ty: &Type) -> Option<char> {
    narrow(text).chars().find(|c| *ty.present() == Type::Decimal && CURRENCIES.contains(c))
}

/// It may be formatted as money: with a currency's sign, and in brackets if it is negative.
pub(super) fn decimal(shown: &str, separator: u8) -> Result<Value, String> {
    let narrowed = narrow(shown);
    let is_number = |part: &str| part.contains(|c: char| c.is_ascii_digit());
    let text = match narrowed.split_once(CURRENCIES) {
        Some((before, after)) if !(is_number(before) && is_number(after)) => {
            [before.trim(), after.trim()].concat()
        }
        _ => narrowed,
    };
    let debit =
        text.strip_prefix('(').and_then(|it| it.strip_suffix(')')).or(text.strip_suffix('-'));
    let text = debit.map_or_else(|| text.clone(), |amount| format!("-{}", amount.trim()));
    either_way(&text, shown, separator, |plain| Digits::parse(plain).map(Value::from))
}

fn number(text: &str, separator: u8) -> Result<Value, String> {
    let text = &narrow(text);
    if is_too_long(&text.replace([',', ' ', '\u{a0}', '\u{202f}', '\''], ""))
        && text.matches(',').count() != 1
    {
        return Err(format!("is `{text}`, which is too long for a number: declare it a string"));
    }
    either_way(text, text, separator, |plain| {
        plain.parse().map(Value::Int).ok().or_else(|| Value::number(plain.parse().ok()?))
    })
}

/// A number as a spreadsheet shows it, with either decimal mark and any grouping. `parse` gets it
/// with a point and no grouping.
fn either_way(
    text: &str,
    shown: &str,
    separator: u8,
    parse: fn(&str) -> Option<Value>,
) -> Result<Value, String> {
    let read = |point: char, group: char| {
        let (whole, fraction) = text.split_once(point).unwrap_or((text, ""));
        let groups: Vec<&str> = whole.split([group, ' ', '\u{a0}', '\u{202f}', '\'']).collect();
        let first = groups[0].trim_start_matches(['+', '-']);
        let is_grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
        let digits = (groups.len() == 1 || is_grouped).then(|| groups.concat())?;
        parse(&if text.contains(point) { format!("{digits}.{fraction}") } else { digits })
    };
    match (read('.', ','), read(',', '.')) {
        // Only where semicolons part the cells is a dot likely to group digits.
        (Some(a), Some(b)) if a != b && (separator == b';' || text.contains(',')) => {
            Err(format!("is `{shown}`, which can be read two ways: write it with no grouping"))
        }
        (a, b) => a.or(b).ok_or_else(|| format!("is `{shown}`, not a number")),
    }
}
