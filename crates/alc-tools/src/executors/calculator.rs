//! Exact arithmetic on fractions.

use alc_ir::{Digits, Status, Type, Value};
use num_rational::BigRational;
use num_traits::{One, Pow, Signed, ToPrimitive, Zero};

use super::{Fault, Outcome, fault};

const MAX_LENGTH: usize = 4_096;
const MAX_DEPTH: usize = 64;
/// Of a numerator or a denominator: nearly 5,000 digits.
const MAX_BITS: u64 = 1 << 14;
/// Reducing a fraction takes time in the square of its size; this caps the sum of those squares.
const MAX_WORK: u64 = 16 * MAX_BITS * MAX_BITS;

type Sum = Result<BigRational, Fault>;

/// An integer, a decimal if one is exact, and otherwise a fraction in lowest terms.
pub(crate) fn evaluate(expression: &str) -> Result<String, String> {
    work_out(expression).map(|value| show(&value)).map_err(|fault| fault.message)
}

pub(super) fn run(expression: &str, ty: &Type) -> Outcome {
    Outcome::new(concat!("alc calculator ", env!("CARGO_PKG_VERSION")), typed(expression, ty))
}

/// The value is rounded only for the type `number`. What no number holds exactly is text.
pub(super) fn typed(expression: &str, ty: &Type) -> Result<Value, Fault> {
    let value = work_out(expression)?;
    let (text, nearest) = (show(&value), value.to_f64());
    let number = match (ty.present(), text.parse()) {
        (Type::String, _) => None,
        (_, Ok(int)) => Some(Value::Int(int)),
        (Type::Decimal, _) => Digits::parse(&text).map(Value::from),
        (Type::Number, _) => nearest.and_then(Value::number),
        _ if value.is_integer() => None,
        _ => nearest.filter(|nearest| nearest.to_string() == text).and_then(Value::number),
    };
    Ok(number.unwrap_or_else(|| text.into()))
}

fn work_out(expression: &str) -> Sum {
    if expression.len() > MAX_LENGTH {
        return Err(refused(format!("the expression is longer than {MAX_LENGTH} bytes")));
    }
    let expression =
        expression.replace("**", "^").replace('×', "*").replace('÷', "/").replace('−', "-");
    let mut parser = Parser { rest: &expression, depth: 0, work: 0 };
    let value = parser.sum()?;
    if parser.rest.trim().is_empty() { Ok(value) } else { Err(parser.expected("an operator")) }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    work: u64,
}

impl Parser<'_> {
    fn eat(&mut self, symbols: &str) -> Option<char> {
        self.rest = self.rest.trim_start();
        let symbol = self.rest.chars().next().filter(|c| symbols.contains(*c))?;
        self.rest = &self.rest[1..];
        Some(symbol)
    }

    fn expected(&self, what: &str) -> Fault {
        let found = self
            .rest
            .trim_start()
            .chars()
            .next()
            .map_or("the end".to_owned(), |c| format!("`{c}`"));
        let rule = "there are only numbers, + - * / % ^ and brackets";
        fault(Status::ParseError, format!("expected {what}, and found {found}; {rule}"))
    }

    fn checked(&mut self, value: BigRational) -> Sum {
        self.work += bits(&value).pow(2);
        if bits(&value) > MAX_BITS || self.work > MAX_WORK { Err(too_large()) } else { Ok(value) }
    }

    fn sum(&mut self) -> Sum {
        let mut value = self.product()?;
        while let Some(symbol) = self.eat("+-") {
            let right = self.product()?;
            value = self.checked(if symbol == '+' { value + right } else { value - right })?;
        }
        Ok(value)
    }

    fn product(&mut self) -> Sum {
        let mut value = self.signed()?;
        while let Some(symbol) = self.eat("*/%") {
            let right = self.signed()?;
            value = self.checked(match symbol {
                '*' => value * right,
                _ if right.is_zero() => return Err(by_zero()),
                '/' => value / right,
                _ => value % right,
            })?;
        }
        Ok(value)
    }

    /// Every recursion passes through here.
    fn signed(&mut self) -> Sum {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(refused(format!("the expression nests more than {MAX_DEPTH} deep")));
        }
        let value = match self.eat("+-") {
            Some('-') => -self.signed()?,
            Some(_) => self.signed()?,
            None => {
                let base = self.atom()?;
                match self.eat("^") {
                    Some(_) => self.signed().and_then(|exponent| self.power(base, &exponent))?,
                    None => base,
                }
            }
        };
        self.depth -= 1;
        Ok(value)
    }

    fn power(&mut self, base: BigRational, exponent: &BigRational) -> Sum {
        if !exponent.is_integer() {
            let why = "a power must be a whole number, or the result may not be exact";
            return Err(fault(Status::TypeError, why));
        } else if base.is_zero() && exponent.is_negative() {
            return Err(by_zero());
        }
        let exponent = exponent.to_i32().ok_or_else(too_large)?;
        if (bits(&base) - 1) * u64::from(exponent.unsigned_abs()) > MAX_BITS {
            return Err(too_large());
        }
        self.checked(Pow::pow(base, exponent))
    }

    fn atom(&mut self) -> Sum {
        if self.eat("(").is_some() {
            let value = self.sum()?;
            return self.eat(")").map(|_| value).ok_or_else(|| self.expected("`)`"));
        }
        let end =
            self.rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(self.rest.len());
        let (whole, fraction) = self.rest[..end].split_once('.').unwrap_or((&self.rest[..end], ""));
        let digits = format!("{whole}{fraction}").parse().map_err(|_| self.expected("a number"))?;
        let mut exponent = -(fraction.len() as i64);
        self.rest = &self.rest[end..];
        if let Some(rest) = self.rest.strip_prefix(['e', 'E']) {
            let after = rest
                .strip_prefix(['+', '-'])
                .unwrap_or(rest)
                .trim_start_matches(|c: char| c.is_ascii_digit());
            let written: i32 = rest[..rest.len() - after.len()]
                .parse()
                .map_err(|_| self.expected("an exponent"))?;
            exponent += i64::from(written);
            self.rest = after;
        }
        let scale = self.power(integer(10), &integer(exponent))?;
        self.checked(BigRational::from_integer(digits) * scale)
    }
}

fn integer(value: i64) -> BigRational {
    BigRational::from_integer(value.into())
}

fn bits(value: &BigRational) -> u64 {
    value.numer().bits().max(value.denom().bits())
}

fn refused(why: impl Into<String>) -> Fault {
    fault(Status::PolicyViolation, why)
}

fn too_large() -> Fault {
    refused("the numbers are too large to work with exactly")
}

fn by_zero() -> Fault {
    fault(Status::RuntimeError, "division by zero")
}

fn show(value: &BigRational) -> String {
    let twos = value.denom().trailing_zeros().unwrap_or(0);
    let (mut rest, mut fives) = (value.denom() >> twos, 0);
    while (&rest % 5u8).is_zero() {
        (rest, fives) = (rest / 5u8, fives + 1);
    }
    let places = twos.max(fives) as usize;
    if places == 0 || !rest.is_one() {
        return value.to_string();
    }
    let scaled = value.numer().abs() * Pow::pow(integer(10).to_integer(), places) / value.denom();
    let digits = format!("{scaled:0>width$}", width = places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    format!("{}{whole}.{fraction}", if value.is_negative() { "-" } else { "" })
}
