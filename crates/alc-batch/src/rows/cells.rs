//! A cell of a table, as a value of its column's type.

use alc_engine::from_text;
use alc_ir::{Type, Value, is_too_long};

pub(super) fn cell(text: &str, ty: &Type, separator: u8) -> Result<Value, String> {
    let trimmed = text.trim();
    match ty {
        Type::Optional(_) if trimmed.is_empty() => Ok(Value::Null),
        Type::Optional(inner) => cell(text, inner, separator),
        Type::String | Type::Any | Type::Image | Type::File => Ok(trimmed.into()),
        Type::Bool if matches!(trimmed, "0" | "1") => Ok((trimmed == "1").into()),
        Type::Int | Type::Number => number(trimmed, separator),
        _ => Ok(from_text(trimmed, ty)),
    }
}

/// A number as a spreadsheet shows it, with either decimal mark and any grouping.
pub(super) fn number(text: &str, separator: u8) -> Result<Value, String> {
    // A Chinese or Japanese keyboard types the full-width forms of ASCII.
    let narrow = |c: char| match c {
        '！'..='～' => char::from((u32::from(c) - 0xFEE0) as u8),
        _ => c,
    };
    let text = &String::from_iter(text.chars().map(narrow));
    if is_too_long(&text.replace([',', ' ', '\u{a0}', '\u{202f}', '\''], ""))
        && text.matches(',').count() != 1
    {
        return Err(format!("is `{text}`, which is too long for a number: declare it a string"));
    }
    let read = |point: char, group: char| {
        let (whole, fraction) = text.split_once(point).unwrap_or((text, ""));
        let groups: Vec<&str> = whole.split([group, ' ', '\u{a0}', '\u{202f}', '\'']).collect();
        let first = groups[0].trim_start_matches(['+', '-']);
        let is_grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
        let digits = (groups.len() == 1 || is_grouped).then(|| groups.concat())?;
        match digits.parse() {
            Ok(int) if !text.contains(point) => Some(Value::Int(int)),
            _ if fraction.is_empty() => Value::number(digits.parse().ok()?),
            _ => Value::number(format!("{digits}.{fraction}").parse().ok()?),
        }
    };
    match (read('.', ','), read(',', '.')) {
        // Only where semicolons part the cells is a dot likely to group digits.
        (Some(a), Some(b)) if a != b && (separator == b';' || text.contains(',')) => {
            Err(format!("is `{text}`, which can be read two ways: write it with no grouping"))
        }
        (a, b) => a.or(b).ok_or_else(|| format!("is `{text}`, not a number")),
    }
}
