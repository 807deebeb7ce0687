//! Arithmetic on decimals. It rounds only where it is asked to.

use super::apply::{Outcome, want};
use super::{Prim, PrimError};
use crate::{Digits, Value};

fn digits(value: &Value) -> Outcome<Digits> {
    want(value.digits(), "a decimal", value)
}

/// `None` for a function that treats decimals as it does any value.
pub(super) fn apply(op: Prim, args: &[Value]) -> Option<Outcome> {
    use Prim::*;
    match (op, args) {
        (Abs, [a]) => Some(digits(a).map(|it| it.clone().max(it.negated()).into())),
        (Add | Subtract | Multiply | Sum | Round | Floor | Ceiling | DivideTo, _) => {
            Some(calculate(op, args))
        }
        _ => None,
    }
}

#[cfg(not(feature = "decimals"))]
fn calculate(op: Prim, _: &[Value]) -> Outcome {
    Err(PrimError::Unusable(crate::Feature::Decimals.missing(op.name()).message))
}

#[cfg(feature = "decimals")]
fn calculate(op: Prim, args: &[Value]) -> Outcome {
    use Prim::*;
    use bigdecimal::num_bigint::BigInt;
    use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive, Zero};

    fn big(value: &Value) -> Outcome<BigDecimal> {
        match value {
            Value::Int(int) => Ok((*int).into()),
            _ => want(digits(value)?.to_string().parse().ok(), "a decimal", value),
        }
    }
    let held = |big: &BigDecimal| Digits::parse(&big.to_plain_string()).ok_or(PrimError::Overflow);
    let scale = |value: &Value| {
        let scale = value.as_int().filter(|it| (0..=crate::MAX_DIGITS as i64).contains(it));
        want(scale, "a scale from 0 to 1000", value)
    };
    let whole = |value: &Value, mode| {
        let int = big(value)?.with_scale_round(0, mode).to_i64();
        int.map(Value::Int).ok_or(PrimError::Overflow)
    };
    // The crate's own operators take short cuts for 0 and 1, which lose trailing zeros.
    let add = |a: BigDecimal, b: BigDecimal| {
        let scale = a.fractional_digit_count().max(b.fractional_digit_count());
        (a + b).with_scale(scale)
    };
    let sum = |start: BigDecimal, items: &[Value]| -> Outcome<BigDecimal> {
        items.iter().try_fold(start, |sum, item| Ok(add(sum, big(item)?)))
    };
    let result = match (op, args) {
        (Add, _) => sum(0.into(), args)?,
        (Sum, [list]) => sum(0.into(), &want(list.as_list(), "a list", list)?.to_vec())?,
        (Subtract, [a]) => -big(a)?,
        (Subtract, [a, rest @ ..]) => -sum(-big(a)?, rest)?,
        (Multiply, _) => args.iter().try_fold(BigDecimal::from(1), |a, b| {
            let [(a, m), (b, n)] = [a, big(b)?].map(BigDecimal::into_bigint_and_scale);
            let product = BigDecimal::new(a * b, m + n);
            held(&product).map(|_| product)
        })?,
        (Round, [a, places]) => big(a)?.with_scale_round(scale(places)?, RoundingMode::HalfUp),
        (Round, [a]) => return whole(a, RoundingMode::HalfUp),
        (Floor, [a]) => return whole(a, RoundingMode::Floor),
        (Ceiling, [a]) => return whole(a, RoundingMode::Ceiling),
        (DivideTo, [_, b, _]) if big(b)?.is_zero() => return Err(PrimError::DivisionByZero),
        (DivideTo, [a, b, places]) => {
            // One more place, cut off, is enough to round by.
            let places = scale(places)?;
            let [(a, m), (b, n)] = [big(a)?, big(b)?].map(BigDecimal::into_bigint_and_scale);
            let ten_to = |power: i64| BigInt::from(10).pow(power as u32);
            let cut = BigDecimal::new(a * ten_to(n + places + 1) / (b * ten_to(m)), places + 1);
            cut.with_scale_round(places, RoundingMode::HalfUp)
        }
        _ => return Err(super::apply::wrong_count(args)),
    };
    held(&result).map(Value::from)
}
