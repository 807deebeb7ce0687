//! The Rust type of a `decimal`.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use alc_ir::{Digits, MAX_DIGITS};
use bigdecimal::BigDecimal;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use crate::{Code, Error, Value};

/// An exact number. In JSON text it is a number, digit for digit, where a bare [`BigDecimal`] would
/// be a string, and be read through a float. A `serde_json::Value` cannot hold every one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Decimal(pub BigDecimal);

fn unfit() -> Error {
    let message = format!("expected a decimal of at most {MAX_DIGITS} digits, such as 12.50");
    Error::new(Code::TypeMismatch, message)
}

impl Decimal {
    fn digits(&self) -> Option<Digits> {
        // A huge exponent would take all memory to write out.
        let is_short = self.0.fractional_digit_count().unsigned_abs() <= MAX_DIGITS as u64;
        is_short.then(|| Digits::parse(&self.0.to_plain_string()))?
    }
}

impl Deref for Decimal {
    type Target = BigDecimal;

    fn deref(&self) -> &BigDecimal {
        &self.0
    }
}

impl From<BigDecimal> for Decimal {
    fn from(number: BigDecimal) -> Decimal {
        Decimal(number)
    }
}

impl From<i64> for Decimal {
    fn from(int: i64) -> Decimal {
        Decimal(int.into())
    }
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Decimal, Error> {
        let number = Digits::parse(text).and_then(|digits| digits.to_string().parse().ok());
        number.map(Decimal).ok_or_else(unfit)
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.digits() {
            Some(digits) if f.precision().is_none() && f.width().is_none() => digits.fmt(f),
            _ => self.0.fmt(f),
        }
    }
}

impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let digits = self.digits().ok_or_else(|| ser::Error::custom(unfit().message))?;
        Value::from(digits).serialize(serializer)
    }
}

/// From a number, or a string of digits.
impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Decimal, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        json.get().trim_matches('"').parse().map_err(|it: Error| de::Error::custom(it.message))
    }
}
