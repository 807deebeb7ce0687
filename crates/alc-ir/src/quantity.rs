//! What a rule counts. Sums of it are exact, in the bound, in a run and in every store.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Digits, Value};

const PLACES: usize = 9;
const UNIT: u128 = 10u128.pow(PLACES as u32);

/// A number from zero up, in billionths. Its arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity(pub u128);

impl Quantity {
    pub const ZERO: Quantity = Quantity(0);
    pub const ONE: Quantity = Quantity(UNIT);
    /// It stands for every larger number too.
    pub const UNLIMITED: Quantity = Quantity(u128::MAX);
    /// Every rule's limit is below this, so a call that adds more is counted as adding this.
    pub const MOST_COUNTED: Quantity = Quantity(10u128.pow(15) * UNIT);

    /// What [`Quantity::is_limit_for`] asks.
    pub const A_LIMIT: &str = "a limit from 0 to below 10^15, with at most 9 decimal places";

    /// Whether a rule can have this as its limit, when it was given `value`.
    pub fn is_limit_for(self, value: &Value) -> bool {
        self < Quantity::MOST_COUNTED && value.digits().is_some_and(|it| it.scale() <= PLACES)
    }

    /// Its whole part.
    pub fn count(self) -> u64 {
        u64::try_from(self.0 / UNIT).unwrap_or(u64::MAX)
    }

    pub fn whole(count: u64) -> Quantity {
        Quantity(u128::from(count) * UNIT)
    }

    /// The least that is no smaller than the value. `None` unless that is a number from zero up.
    pub fn at_least(value: &Value) -> Option<Quantity> {
        if let Value::Int(int) = value {
            return u64::try_from(*int).ok().map(Quantity::whole);
        }
        let text = value.digits()?.trimmed().to_string();
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        let (kept, rest) = fraction.split_at(fraction.len().min(PLACES));
        let billionths = format!("{whole}{kept:0<PLACES$}").parse().unwrap_or(u128::MAX);
        (!text.starts_with('-')).then(|| Quantity(billionths) + Quantity((!rest.is_empty()).into()))
    }

    #[must_use]
    pub fn times(self, count: u64) -> Quantity {
        Quantity(self.0.saturating_mul(count.into()))
    }

    /// Without its fraction.
    #[must_use]
    pub fn floor(self) -> Quantity {
        if self == Quantity::UNLIMITED { self } else { Quantity(self.0 - self.0 % UNIT) }
    }

    pub fn to_value(self) -> Value {
        Digits::parse(&self.to_string()).map(Value::from).unwrap_or_default()
    }
}

impl std::ops::Add for Quantity {
    type Output = Quantity;
    fn add(self, other: Quantity) -> Quantity {
        Quantity(self.0.saturating_add(other.0))
    }
}

impl std::ops::Sub for Quantity {
    type Output = Quantity;
    fn sub(self, other: Quantity) -> Quantity {
        Quantity(self.0.saturating_sub(other.0))
    }
}

/// `{:#}` groups the thousands.
impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = (self.0 / UNIT).to_string();
        for (index, digit) in whole.char_indices() {
            let is_grouped = f.alternate() && index > 0 && (whole.len() - index).is_multiple_of(3);
            write!(f, "{}{digit}", if is_grouped { "," } else { "" })?;
        }
        match self.0 % UNIT {
            0 => Ok(()),
            fraction => f.write_str(format!(".{fraction:0PLACES$}").trim_end_matches('0')),
        }
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_value().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Quantity, D::Error> {
        Quantity::at_least(&Value::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("expected a number from zero up"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(json: &str) -> Option<Quantity> {
        Quantity::at_least(&Value::from_json(json).unwrap())
    }

    #[test]
    fn sums_are_exact_and_a_remainder_rounds_up() {
        assert_eq!(of("0.1").unwrap() + of("0.2").unwrap(), of("0.30").unwrap());
        assert_eq!(of("1e-12"), Some(Quantity(1)));
        assert_eq!(of("1e300"), Some(Quantity::UNLIMITED));
        assert_eq!([of("-0.0000000001"), of("-3"), of("\"3\""), of("null")], [None; 4]);
        assert_eq!(of("-0.0"), Some(Quantity::ZERO));
    }

    #[test]
    fn it_is_written_and_read_with_all_its_digits() {
        let large = of("999999999999999.000000001").unwrap();
        assert_eq!(format!("{large:#}"), "999,999,999,999,999.000000001");
        let stored = serde_json::to_string(&large).unwrap();
        assert_eq!(crate::from_stored_json::<Quantity>(&stored).unwrap(), large);
    }
}
