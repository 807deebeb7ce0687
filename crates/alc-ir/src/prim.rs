//! The pure functions on values. A run and a macro's expansion share them.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::{MAX_VALUE_BYTES, Value};

macro_rules! prims {
    ($($(#[$doc:meta])* $variant:ident $name:literal $arity:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Prim {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl Prim {
            pub const ALL: &[Prim] = &[$(Prim::$variant),*];

            /// Its name in a source.
            pub fn name(self) -> &'static str {
                match self { $(Prim::$variant => $name,)* }
            }

            pub fn named(name: &str) -> Option<Prim> {
                match name { $($name => Some(Prim::$variant),)* _ => None }
            }

            /// How many arguments it takes.
            pub fn arity(self) -> RangeInclusive<usize> {
                match self { $(Prim::$variant => $arity,)* }
            }
        }
    };
}

const MANY: usize = usize::MAX;

prims! {
    /// `+`, `-`, `*`, `min`, `max` and `abs` give an int when every argument is one.
    Add "+" 0..=MANY,
    Subtract "-" 1..=MANY,
    Multiply "*" 0..=MANY,
    /// Always gives a number.
    Divide "/" 2..=2,
    /// Of ints, towards zero.
    Quotient "quotient" 2..=2,
    /// Of ints, with the sign of the divisor.
    Modulo "modulo" 2..=2,
    Abs "abs" 1..=1,
    Min "min" 1..=MANY,
    Max "max" 1..=MANY,
    /// `round`, `floor` and `ceiling` give an int.
    Round "round" 1..=1,
    Floor "floor" 1..=1,
    Ceiling "ceiling" 1..=1,
    /// Of any two values, by structure.
    Equal "=" 2..=2,
    /// The orderings take all numbers, or all strings.
    Less "<" 2..=MANY,
    LessOrEqual "<=" 2..=MANY,
    Greater ">" 2..=MANY,
    GreaterOrEqual ">=" 2..=MANY,
    Not "not" 1..=1,
    IsNull "null?" 1..=1,
    /// Of a string (in characters), a list or a record.
    Length "length" 1..=1,
    IsEmpty "empty?" 1..=1,
    /// A string's substring, a list's item or a record's field.
    Contains "contains?" 2..=2,
    /// Joins any values, each as text or JSON.
    Concat "string-append" 0..=MANY,
    /// `(substring text start [end])`, in characters, clamped to the string.
    Substring "substring" 2..=3,
    /// `(string-split text [separator])`; by default at white space.
    Split "string-split" 1..=2,
    /// `(string-join items [separator])`; by default with a space.
    Join "string-join" 1..=2,
    Trim "string-trim" 1..=1,
    Upcase "string-upcase" 1..=1,
    Downcase "string-downcase" 1..=1,
    /// `(string-replace text old new)`, everywhere.
    Replace "string-replace" 3..=3,
    StartsWith "string-prefix?" 2..=2,
    EndsWith "string-suffix?" 2..=2,
    /// Null for text that is no number.
    ParseNumber "string->number" 1..=1,
    /// `(nth list index)`, from 0.
    Nth "nth" 2..=2,
    First "first" 1..=1,
    Last "last" 1..=1,
    Rest "rest" 1..=1,
    Cons "cons" 2..=2,
    Append "append" 0..=MANY,
    Reverse "reverse" 1..=1,
    /// `(take list n)` and `(drop list n)` clamp `n` to the list.
    Take "take" 2..=2,
    Drop "drop" 2..=2,
    /// `(range end)` or `(range start end)`.
    Range "range" 1..=2,
    /// `(sort list [keys])`: stable and rising, by numbers or strings, or by a list of such keys.
    Sort "sort" 1..=2,
    Unique "unique" 1..=1,
    /// A list of pairs, as long as the shorter list.
    Zip "zip" 2..=2,
    /// `(chunk list n)`: lists of `n` items, the last one perhaps shorter.
    Chunk "chunk" 2..=2,
    /// `(lookup record key)`: the field that a string names, or null.
    Lookup "lookup" 2..=2,
    /// `(put record key value)`
    Put "put" 3..=3,
    /// The fields of all the records; a later one wins.
    Merge "merge" 1..=MANY,
    Keys "keys" 1..=1,
    Values "values" 1..=1,
    ToJson "to-json" 1..=1,
    ParseJson "parse-json" 1..=1,
    /// In hex, of a string's bytes or of any other value's JSON.
    Sha256 "sha256" 1..=1,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PrimError {
    #[error("the result is too large for a number")]
    Overflow,
    #[error("division by zero")]
    DivisionByZero,
    #[error("there is no item {index} in a list of {length}")]
    OutOfRange { index: i64, length: usize },
    #[error("the result would pass the limit on a value: 64 MiB, and 100 levels of nesting")]
    TooLarge,
    #[error("this is not JSON: {0}")]
    NotJson(String),
    #[error("expected {wanted}, got {got}")]
    WrongType { wanted: &'static str, got: String },
}

type Outcome<T = Value> = Result<T, PrimError>;

fn want<T>(found: Option<T>, wanted: &'static str, value: &Value) -> Outcome<T> {
    found.ok_or_else(|| PrimError::WrongType { wanted, got: value.preview() })
}

fn int(value: &Value) -> Outcome<i64> {
    want(value.as_int(), "an int", value)
}

fn number(value: &Value) -> Outcome<f64> {
    want(value.as_number(), "a number", value)
}

fn text(value: &Value) -> Outcome<&str> {
    want(value.as_str(), "a string", value)
}

fn list(value: &Value) -> Outcome<&[Value]> {
    want(value.as_list(), "a list", value)
}

fn fields(value: &Value) -> Outcome<impl Iterator<Item = (&str, Value)>> {
    let record = want(value.as_record(), "a record", value)?;
    Ok(record.iter().map(|(key, value)| (key.as_str(), value.clone())))
}

/// A count, with a negative one taken as zero.
fn count(value: &Value) -> Outcome<usize> {
    Ok(usize::try_from(int(value)?).unwrap_or(0))
}

/// Refuses a result before it is built.
fn fits(bytes: usize) -> Outcome<()> {
    if bytes > MAX_VALUE_BYTES { Err(PrimError::TooLarge) } else { Ok(()) }
}

fn total_bytes(values: &[Value]) -> usize {
    values.iter().fold(0, |sum, value| sum.saturating_add(value.bytes()))
}

fn order(a: &Value, b: &Value) -> Outcome<Ordering> {
    want(a.compare(b), "two numbers or two strings", &Value::list([a.clone(), b.clone()]))
}

fn arithmetic(
    start: Value,
    rest: &[Value],
    on_ints: fn(i64, i64) -> Option<i64>,
    on_numbers: fn(f64, f64) -> f64,
) -> Outcome {
    rest.iter().try_fold(start, |a, b| {
        let result = match (&a, b) {
            (Value::Int(a), Value::Int(b)) => on_ints(*a, *b).map(Value::Int),
            _ => Value::number(on_numbers(number(&a)?, number(b)?)),
        };
        result.ok_or(PrimError::Overflow)
    })
}

fn to_int(value: &Value, round: fn(f64) -> f64) -> Outcome {
    if let Value::Int(_) = value {
        return Ok(value.clone());
    }
    let rounded = round(number(value)?);
    if rounded.abs() < i64::MAX as f64 {
        Ok(Value::Int(rounded as i64))
    } else {
        Err(PrimError::Overflow)
    }
}

fn ordered(args: &[Value], holds: fn(Ordering) -> bool) -> Outcome {
    args.windows(2)
        .try_fold(true, |all, pair| Ok(all & holds(order(&pair[0], &pair[1])?)))
        .map(Value::Bool)
}

fn extreme(first: &Value, rest: &[Value], keep: Ordering) -> Outcome {
    number(first)?;
    rest.iter()
        .try_fold(first, |best, next| Ok(if order(next, best)? == keep { next } else { best }))
        .cloned()
}

fn item(items: &[Value], index: i64) -> Outcome {
    let found = usize::try_from(index).ok().and_then(|index| items.get(index));
    found.cloned().ok_or(PrimError::OutOfRange { index, length: items.len() })
}

fn length(value: &Value) -> Outcome<usize> {
    match value {
        Value::Str(text) => Ok(text.chars().count()),
        Value::Record(record) => Ok(record.len()),
        _ => want(value.as_list(), "a string, a list or a record", value).map(<[Value]>::len),
    }
}

fn join(items: &[Value], separator: &str) -> Outcome {
    fits(total_bytes(items).saturating_add(items.len().saturating_mul(separator.len())))?;
    Ok(items.iter().map(Value::to_text).collect::<Vec<_>>().join(separator).into())
}

fn range(start: i64, end: i64) -> Outcome {
    fits(usize::try_from(end.saturating_sub(start)).unwrap_or(0).saturating_mul(9))?;
    Ok(Value::list((start..end).map(Value::Int)))
}

fn sort(items: &[Value], keys: &[Value]) -> Outcome {
    if keys.len() != items.len() {
        let got = format!("{} keys for {} items", keys.len(), items.len());
        return Err(PrimError::WrongType { wanted: "one key for each item", got });
    }
    keys.windows(2).try_for_each(|pair| order(&pair[0], &pair[1]).map(drop))?;
    let mut pairs: Vec<_> = keys.iter().zip(items).collect();
    // Comparing as doubles first keeps the order total when large ints meet decimals.
    let key =
        |value: &'_ Value| (value.as_number(), if let Value::Int(int) = value { *int } else { 0 });
    let all_ints = keys.iter().all(|key| matches!(key, Value::Int(_)));
    pairs.sort_by(|(a, _), (b, _)| match (key(a), key(b)) {
        ((_, a), (_, b)) if all_ints => a.cmp(&b),
        ((Some(a), _), (Some(b), _)) => a.total_cmp(&b),
        _ => a.as_str().cmp(&b.as_str()),
    });
    Ok(Value::list(pairs.into_iter().map(|pair| pair.1.clone())))
}

fn copy(items: &[Value]) -> Value {
    Value::list(items.iter().cloned())
}

impl Prim {
    /// Whether its work grows with the size of its arguments.
    pub fn reads_all(self) -> bool {
        !matches!(
            self,
            Prim::Nth
                | Prim::First
                | Prim::Last
                | Prim::Lookup
                | Prim::IsNull
                | Prim::Length
                | Prim::IsEmpty
        )
    }

    /// Whether its result is an int only if its arguments are.
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Prim::Add | Prim::Subtract | Prim::Multiply | Prim::Abs)
    }

    /// With `of_numbers`, whole numbers stay exact as far as an int goes, and then go on as numbers.
    pub fn apply_to(self, args: &[Value], of_numbers: bool) -> Result<Value, PrimError> {
        match self.apply(args) {
            Err(PrimError::Overflow) if of_numbers => {
                let numbers = args.iter().map(|arg| number(arg).map(Value::Number));
                self.apply(&numbers.collect::<Outcome<Vec<_>>>()?)
            }
            other => other,
        }
    }

    pub fn apply(self, args: &[Value]) -> Result<Value, PrimError> {
        let value = self.compute(args)?;
        if value.within_limits() { Ok(value) } else { Err(PrimError::TooLarge) }
    }

    fn compute(self, args: &[Value]) -> Outcome {
        use Prim::*;
        Ok(match (self, args) {
            (Add, _) => arithmetic(Value::Int(0), args, i64::checked_add, |a, b| a + b)?,
            (Multiply, _) => arithmetic(Value::Int(1), args, i64::checked_mul, |a, b| a * b)?,
            (Subtract, [_]) => arithmetic(Value::Int(0), args, i64::checked_sub, |a, b| a - b)?,
            (Subtract, [a, rest @ ..]) => {
                arithmetic(a.clone(), rest, i64::checked_sub, |a, b| a - b)?
            }
            (Divide | Quotient | Modulo, [_, b]) if number(b)? == 0.0 => {
                return Err(PrimError::DivisionByZero);
            }
            (Divide, [a, b]) => {
                Value::number(number(a)? / number(b)?).ok_or(PrimError::Overflow)?
            }
            (Quotient, [a, b]) => int(a)?.checked_div(int(b)?).ok_or(PrimError::Overflow)?.into(),
            (Modulo, [a, b]) => {
                let (remainder, b) = (int(a)?.wrapping_rem(int(b)?), int(b)?);
                Value::Int(if remainder != 0 && (remainder < 0) != (b < 0) {
                    remainder + b
                } else {
                    remainder
                })
            }
            (Abs, [a]) if number(a)? < 0.0 => Subtract.compute(args)?,
            (Abs, [a]) => a.clone(),
            (Min, [a, rest @ ..]) => extreme(a, rest, Ordering::Less)?,
            (Max, [a, rest @ ..]) => extreme(a, rest, Ordering::Greater)?,
            (Round, [a]) => to_int(a, f64::round)?,
            (Floor, [a]) => to_int(a, f64::floor)?,
            (Ceiling, [a]) => to_int(a, f64::ceil)?,
            (Equal, [a, b]) => (a == b).into(),
            (Less, _) => ordered(args, Ordering::is_lt)?,
            (LessOrEqual, _) => ordered(args, Ordering::is_le)?,
            (Greater, _) => ordered(args, Ordering::is_gt)?,
            (GreaterOrEqual, _) => ordered(args, Ordering::is_ge)?,
            (Not, [a]) => (!want(a.as_bool(), "a bool", a)?).into(),
            (IsNull, [a]) => a.is_null().into(),
            (Length, [a]) => Value::Int(length(a)? as i64),
            (IsEmpty, [a]) => (length(a)? == 0).into(),
            (Contains, [Value::Str(whole), part]) => whole.contains(text(part)?).into(),
            (Contains, [Value::Record(record), key]) => record.contains_key(text(key)?).into(),
            (Contains, [items, item]) => list(items)?.contains(item).into(),
            (Concat, _) => join(args, "")?,
            (Substring, [whole, start, end @ ..]) => {
                let end = end.first().map_or(Ok(usize::MAX), count)?;
                text(whole)?.chars().take(end).skip(count(start)?).collect::<String>().into()
            }
            (Split, [whole]) => Value::list(text(whole)?.split_whitespace().map(Value::from)),
            (Split, [whole, at]) if text(at)?.is_empty() => {
                fits(whole.bytes().saturating_mul(4))?;
                Value::list(text(whole)?.chars().map(|c| c.to_string().into()))
            }
            (Split, [whole, at]) => {
                fits(text(whole)?.matches(text(at)?).count().saturating_mul(3))?;
                Value::list(text(whole)?.split(text(at)?).map(Value::from))
            }
            (Join, [items]) => join(list(items)?, " ")?,
            (Join, [items, separator]) => join(list(items)?, text(separator)?)?,
            (Trim, [a]) => text(a)?.trim().into(),
            (Upcase, [a]) => text(a)?.to_uppercase().into(),
            (Downcase, [a]) => text(a)?.to_lowercase().into(),
            (Replace, [whole, old, new]) => {
                let (whole, old, new) = (text(whole)?, text(old)?, text(new)?);
                fits(whole.matches(old).count().saturating_mul(new.len()))?;
                whole.replace(old, new).into()
            }
            (StartsWith, [a, b]) => text(a)?.starts_with(text(b)?).into(),
            (EndsWith, [a, b]) => text(a)?.ends_with(text(b)?).into(),
            (ParseNumber, [a]) => {
                let digits = text(a)?.trim();
                if crate::value::is_too_long(digits) {
                    return Err(PrimError::Overflow);
                }
                let int = digits.parse().ok().map(Value::Int);
                int.or_else(|| Value::number(digits.parse().ok()?)).into()
            }
            (Nth, [items, index]) => item(list(items)?, int(index)?)?,
            (First, [items]) => item(list(items)?, 0)?,
            (Last, [items]) => item(list(items)?, (list(items)?.len() as i64 - 1).max(0))?,
            (Rest, [items]) => Value::list(list(items)?.iter().skip(1).cloned()),
            (Cons, [head, tail]) => Value::list([head].into_iter().chain(list(tail)?).cloned()),
            (Append, _) => {
                fits(total_bytes(args))?;
                Value::list(args.iter().map(list).collect::<Outcome<Vec<_>>>()?.concat())
            }
            (Reverse, [items]) => Value::list(list(items)?.iter().rev().cloned()),
            (Take, [items, n]) => Value::list(list(items)?.iter().take(count(n)?).cloned()),
            (Drop, [items, n]) => Value::list(list(items)?.iter().skip(count(n)?).cloned()),
            (Range, [end]) => range(0, int(end)?)?,
            (Range, [start, end]) => range(int(start)?, int(end)?)?,
            (Sort, [items]) => sort(list(items)?, list(items)?)?,
            (Sort, [items, keys]) => sort(list(items)?, list(keys)?)?,
            (Unique, [items]) => {
                let mut seen = std::collections::HashSet::new();
                let key = |item: &Value| {
                    item.as_int().map_or_else(|| item.to_json(), |int| int.to_string())
                };
                Value::list(list(items)?.iter().filter(|item| seen.insert(key(item))).cloned())
            }
            (Zip, [a, b]) => Value::list(
                list(a)?.iter().zip(list(b)?).map(|(a, b)| Value::list([a.clone(), b.clone()])),
            ),
            (Chunk, [items, n]) => {
                let size = want(Some(count(n)?).filter(|size| *size > 0), "a size above 0", n)?;
                Value::list(list(items)?.chunks(size).map(copy))
            }
            (Lookup, [record, key]) => {
                want(record.as_record(), "a record", record)?.get(text(key)?).cloned().into()
            }
            (Put, [record, key, value]) => {
                Value::record(fields(record)?.chain([(text(key)?, value.clone())]))
            }
            (Merge, _) => Value::record(
                args.iter().map(fields).collect::<Outcome<Vec<_>>>()?.into_iter().flatten(),
            ),
            (Keys, [record]) => Value::list(fields(record)?.map(|field| field.0.into())),
            (Values, [record]) => Value::list(fields(record)?.map(|field| field.1)),
            (ToJson, [a]) => a.to_json().into(),
            (Sha256, [a]) => crate::sha256_hex(a.to_text()).into(),
            (ParseJson, [a]) => {
                Value::from_json(text(a)?).map_err(|e| PrimError::NotJson(e.to_string()))?
            }
            _ => {
                let got = format!("{} arguments", args.len());
                return Err(PrimError::WrongType { wanted: "another number of arguments", got });
            }
        })
    }
}
