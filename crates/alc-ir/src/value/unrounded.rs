//! Reads JSON without rounding its numbers.
//!
//! `serde_json` hands over a double, never the digits. So once a text is seen to hold a double,
//! the numbers that one would change are put in quotes behind a mark, and the text is read again.
//! Its `arbitrary_precision` is no way out: a feature would change it for the user's whole program.

use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use serde::de::{DeserializeOwned, Error as _, IgnoredAny};
use serde_json::Error;

use super::{Digits, MAX_DIGITS, Value};

/// It is random and never written out, so no string in the data can pass for a number.
static MARK: LazyLock<String> = LazyLock::new(|| {
    let [a, b] = [0, 1].map(|half| RandomState::new().hash_one(half));
    format!("\u{7f}{a:x}{b:x}:")
});

thread_local! {
    static IS_STORED: Cell<bool> = const { Cell::new(false) };
    static HAS_DOUBLE: Cell<bool> = const { Cell::new(false) };
}

impl Value {
    /// An integer that is too long for an int is kept as the text of its digits, since it is
    /// most often an id.
    pub fn from_json(text: &str) -> Result<Value, Error> {
        read(text, false)
    }

    pub(super) fn of_double(double: f64) -> Option<Value> {
        HAS_DOUBLE.set(true);
        Value::number(double)
    }

    pub(super) fn of_long_integer(digits: String) -> Value {
        if IS_STORED.get() { Value::Decimal(digits.into()) } else { digits.into() }
    }

    pub(super) fn of_string(text: &str) -> Value {
        let marked = text.starts_with('\u{7f}').then(|| Digits::parse(text.strip_prefix(&**MARK)?));
        marked.flatten().map_or_else(|| text.into(), Value::from)
    }
}

/// Reads what alc wrote. Each [`Value`] in it is the one that was written.
pub fn from_stored_json<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    read(text, true)
}

fn read<T: DeserializeOwned>(text: &str, is_stored: bool) -> Result<T, Error> {
    let was_stored = IS_STORED.replace(is_stored);
    let had_double = HAS_DOUBLE.replace(false);
    let mut result = serde_json::from_str(text);
    // A number past a double's range is an error of the first reading.
    let is_json = || serde_json::from_str::<IgnoredAny>(text).is_ok();
    if if result.is_ok() { HAS_DOUBLE.get() } else { is_json() } {
        match with_quotes(text, is_stored) {
            Ok(None) => {}
            Ok(Some(quoted)) => {
                drop(result);
                result = serde_json::from_str(&quoted);
            }
            Err(error) => result = Err(error),
        }
    }
    IS_STORED.set(was_stored);
    HAS_DOUBLE.set(had_double);
    result
}

/// Whether it is an integer that an int cannot hold.
pub fn is_too_long(word: &str) -> bool {
    let digits = word.strip_prefix(['-', '+']).unwrap_or(word);
    let is_integer = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_integer && word.parse::<i64>().is_err()
}

/// `None` if every number can stand as it is.
fn with_quotes(json: &str, is_stored: bool) -> Result<Option<String>, Error> {
    let (mut quoted, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(gap) = json[at..].find(|c: char| c == '"' || c == '-' || c.is_ascii_digit()) {
        let start = at + gap;
        let mut tokens =
            serde_json::Deserializer::from_str(&json[start..]).into_iter::<IgnoredAny>();
        tokens.next();
        at = start + tokens.byte_offset().max(1);
        let token = &json[start..at];
        if let Some(mark) = mark_for(token, is_stored)? {
            quoted.extend([&json[copied..start], "\"", mark, token, "\""]);
            copied = at;
        }
    }
    Ok((copied > 0).then(|| quoted + &json[copied..]))
}

/// What goes before a token that must be put in quotes.
fn mark_for(token: &str, is_stored: bool) -> Result<Option<&'static str>, Error> {
    if token.starts_with('"') || token.parse::<i64>().is_ok() || token.parse::<u64>().is_ok() {
        return Ok(None);
    }
    if !is_stored && is_too_long(token) {
        return Ok(Some(""));
    }
    let double = token.parse().ok().and_then(Value::number);
    if double.as_ref().is_some_and(|double| double.to_json() == token) {
        return Ok(None);
    }
    let too_long = || {
        let start = Value::from(token).start_of_text(20);
        Error::custom(format_args!("the number {start} has over {MAX_DIGITS} digits in full"))
    };
    let digits = Digits::parse(token).ok_or_else(too_long)?;
    // An exponent is a way to spell a double, and has no digits of its own to keep.
    let is_double = token.contains(['e', 'E']) && double.and_then(|it| it.digits()) == Some(digits);
    Ok((!is_double).then_some(&**MARK))
}
