//! What a word or a string stands for.

use std::ops::Range;

use crate::Kind;
use crate::print::UNITS;

/// A bool, a number or a duration; `None` for a name.
pub(crate) fn constant(word: &str) -> Option<Result<Kind, String>> {
    match word {
        "#t" | "#true" | "#T" => return Some(Ok(Kind::Bool(true))),
        "#f" | "#false" | "#F" => return Some(Ok(Kind::Bool(false))),
        _ if word.starts_with('#') => {
            return Some(
                Err("after `#` comes `t`, `f`, `true`, `false`, `:key` or `hash(`".into()),
            );
        }
        _ => {}
    }
    let unsigned = word.strip_prefix(['+', '-']).unwrap_or(word);
    if !unsigned.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let too_large = |what: &str| format!("this {what} is too large");
    if unsigned.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(word.parse().map(Kind::Int).map_err(|_| too_large("integer")));
    }
    if let Ok(number) = word.parse::<f64>() {
        return Some(number.is_finite().then_some(Kind::Number(number)).ok_or(too_large("number")));
    }
    let millis = UNITS.iter().find_map(|(unit, size)| {
        Some(word.strip_suffix(unit)?.parse::<f64>().ok()? * *size as f64)
    })?;
    Some(match millis {
        ..0.0 => Err("a duration cannot be negative".into()),
        ..9e15 if (millis - millis.round()).abs() > 1e-3 => {
            Err("a duration is a whole number of milliseconds".into())
        }
        ..9e15 => Ok(Kind::Duration(millis.round() as u64)),
        _ => Err(too_large("duration")),
    })
}

/// Whether this text, written bare, reads as the symbol of that name.
pub fn is_symbol_name(name: &str) -> bool {
    use logos::Logos;
    let mut lexer = crate::lexer::Token::lexer(name);
    lexer.next() == Some(Ok(crate::lexer::Token::Word))
        && lexer.slice() == name
        && !name.starts_with([':', '：'])
        && constant(name).is_none()
}

/// The text between a string's quotes. `bad` gets the range of each escape that means nothing.
pub(crate) fn unescape(body: &str, mut bad: impl FnMut(Range<usize>)) -> String {
    let mut text = String::with_capacity(body.len());
    let mut rest = body;
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(plain);
        let at = body.len() - escape.len();
        let length = match escaped(escape) {
            Some((c, length)) => {
                text.push(c);
                length
            }
            None if escape.starts_with('\n') => 1,
            None => {
                let length = escape.chars().next().map_or(0, char::len_utf8);
                bad(at - 1..at + length);
                length
            }
        };
        rest = &escape[length..];
    }
    text + rest
}

/// The character that the text after a backslash stands for, and how many bytes say so.
fn escaped(text: &str) -> Option<(char, usize)> {
    let hex = |range: Range<usize>| {
        let digits = text.get(range).filter(|digits| !digits.starts_with('+'))?;
        u32::from_str_radix(digits, 16).ok()
    };
    let simple = match text.as_bytes() {
        [c @ (b'"' | b'\\' | b'\''), ..] => char::from(*c),
        [b'n', ..] => '\n',
        [b't', ..] => '\t',
        [b'r', ..] => '\r',
        [b'e', ..] => '\x1b',
        [b'0', ..] => '\0',
        [b'x', ..] => return Some((char::from_u32(hex(1..3)?)?, 3)),
        [b'u', b'{', ..] => {
            let end = text.bytes().take(9).position(|byte| byte == b'}')?;
            return Some((char::from_u32(hex(2..end)?)?, end + 1));
        }
        [b'u', ..] => {
            let unit = hex(1..5)?;
            if let Some(c) = char::from_u32(unit) {
                return Some((c, 5));
            }
            let low = hex(7..11).filter(|_| text.get(5..7) == Some("\\u"))?;
            return Some((char::decode_utf16([unit as u16, low as u16]).next()?.ok()?, 11));
        }
        _ => return None,
    };
    Some((simple, 1))
}
