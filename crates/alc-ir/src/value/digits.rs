//! A number as its decimal digits, which is how one is read, compared and written without rounding.

use std::cmp::Ordering;
use std::fmt;

use super::Value;

/// The most digits that a decimal may have, written out in full. Any double has fewer.
pub const MAX_DIGITS: usize = 1000;

#[derive(Clone, Debug)]
pub struct Digits {
    /// Never of zero.
    is_negative: bool,
    /// With no leading zero, so it is empty below 1.
    whole: String,
    /// With the trailing zeros that it was given.
    fraction: String,
}

impl Digits {
    /// Such as `-12.50`, `.5` or `1e3`. `None` for anything else, and past [`MAX_DIGITS`].
    pub fn parse(text: &str) -> Option<Digits> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let exponent = isize::from(exponent.parse::<i16>().ok()?);
        let length = whole.len() + fraction.len();
        let is_plain = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
        if !is_plain || !(1..=MAX_DIGITS + 1).contains(&length) {
            return None;
        }
        let point = whole.len() as isize + exponent;
        let zeros = |count: isize| "0".repeat(count.max(0) as usize);
        let all = [&zeros(-point), whole, fraction, &zeros(point - length as isize)].concat();
        let (whole, fraction) = all.split_at(point.max(0) as usize);
        let digits = Digits {
            is_negative: text.starts_with('-') && all.bytes().any(|digit| digit != b'0'),
            whole: whole.trim_start_matches('0').to_owned(),
            fraction: fraction.to_owned(),
        };
        (digits.whole.len() + fraction.len() <= MAX_DIGITS).then_some(digits)
    }

    /// How many places after the point it needs.
    pub fn scale(&self) -> usize {
        self.places().len()
    }

    /// How many digits it has from the first that is not zero to the last.
    pub fn precision(&self) -> usize {
        [&*self.whole, &self.fraction].concat().trim_matches('0').len()
    }

    fn places(&self) -> &str {
        self.fraction.trim_end_matches('0')
    }

    pub(super) fn to_int(&self) -> Option<i64> {
        let whole = Digits { fraction: String::new(), ..self.clone() };
        whole.to_string().parse().ok().filter(|_| self.scale() == 0)
    }

    pub(crate) fn negated(mut self) -> Digits {
        self.is_negative = !self.is_negative && self.precision() > 0;
        self
    }

    /// With no trailing zeros, so that equal numbers are spelt alike.
    #[must_use]
    pub fn trimmed(mut self) -> Digits {
        self.fraction.truncate(self.scale());
        self
    }
}

impl fmt::Display for Digits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.is_negative { "-" } else { "" };
        let whole = if self.whole.is_empty() { "0" } else { &self.whole };
        let point = if self.fraction.is_empty() { "" } else { "." };
        write!(f, "{sign}{whole}{point}{}", self.fraction)
    }
}

impl Ord for Digits {
    fn cmp(&self, other: &Digits) -> Ordering {
        let [own, others] = [self, other].map(|it| (it.whole.len(), &it.whole, it.places()));
        let by_size = if self.is_negative { others.cmp(&own) } else { own.cmp(&others) };
        other.is_negative.cmp(&self.is_negative).then(by_size)
    }
}

impl PartialOrd for Digits {
    fn partial_cmp(&self, other: &Digits) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Digits {
    fn eq(&self, other: &Digits) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Digits {}

/// An int or a double serves where it is written with the same digits. So a number has one form,
/// whether it was computed, or read back from a journal.
impl From<Digits> for Value {
    fn from(digits: Digits) -> Value {
        let text = digits.to_string();
        let double = || Value::number(text.parse().ok()?).filter(|it| it.to_json() == text);
        let plain = text.parse().ok().map(Value::Int).or_else(double);
        plain.unwrap_or_else(|| Value::Decimal(text.into()))
    }
}

impl Value {
    /// Of any number. A double has the fewest that are read back as that double.
    pub fn digits(&self) -> Option<Digits> {
        match self {
            Value::Int(_) | Value::Number(_) => Digits::parse(&self.to_json()),
            Value::Decimal(text) => Digits::parse(text),
            _ => None,
        }
    }

    /// With a double for each decimal that one holds with no more loss than its trailing zeros.
    #[must_use]
    pub fn with_doubles(&self) -> Value {
        match self {
            Value::Decimal(_) => {
                let double = self.as_number().map(Value::Number);
                double.filter(|it| it == self).unwrap_or_else(|| self.clone())
            }
            _ => self.map_parts(Value::with_doubles),
        }
    }
}
