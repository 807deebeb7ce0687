//! What each function on values gives.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::Arc;

use super::{Operands, Prim, PrimError, Texts, calendar, exact};
use crate::{List, MAX_VALUE_BYTES, Record, Value, pattern};

pub(super) type Outcome<T = Value> = Result<T, PrimError>;

pub(super) fn wrong_count(args: &[Value]) -> PrimError {
    let got = format!("{} arguments", args.len());
    PrimError::WrongType { wanted: "another number of arguments", got }
}

pub(super) fn want<T>(found: Option<T>, wanted: &'static str, value: &Value) -> Outcome<T> {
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

fn list(value: &Value) -> Outcome<&List> {
    want(value.as_list(), "a list", value)
}

fn shared_text(value: &Value) -> Outcome<&Arc<str>> {
    want(if let Value::Str(text) = value { Some(text) } else { None }, "a string", value)
}

fn record(value: &Value) -> Outcome<&Record> {
    want(value.as_record(), "a record", value)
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
    let both = || Value::list([a.clone(), b.clone()]);
    a.compare(b).map_or_else(|| want(None, "two numbers or two strings", &both()), Ok)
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

/// The first of the items whose key is furthest in the direction `keep`.
fn extreme(items: &[Value], keys: &[Value], keep: Ordering) -> Outcome {
    let best = (0..keys.len()).try_fold(0, |best, next| {
        Ok(if order(&keys[next], &keys[best])? == keep { next } else { best })
    })?;
    items.get(best).cloned().ok_or_else(|| wrong_count(items))
}

/// `layers` counts the lists and dicts between a node's field and its children.
fn descendants(part: &Value, within: usize, field: &str, layers: usize, nodes: &mut Vec<Value>) {
    if within > 0 {
        let parts = part.items().chain(part.fields().map(|field| field.1));
        parts.for_each(|part| descendants(part, within - 1, field, layers, nodes));
    } else if !part.is_null() {
        nodes.push(part.clone());
        part.get(field).inspect(|below| descendants(below, layers, field, layers, nodes));
    }
}

fn item(items: &List, index: i64) -> Outcome {
    let found = usize::try_from(index).ok().and_then(|index| items.get(index));
    found.cloned().ok_or(PrimError::OutOfRange { index, length: items.len() })
}

fn length(value: &Value, texts: &Texts) -> Outcome<usize> {
    match value {
        Value::Str(text) => Ok(texts.length(text)),
        Value::Record(record) => Ok(record.len()),
        _ => want(value.as_list(), "a string, a list or a record", value).map(List::len),
    }
}

fn join(items: &[Value], separator: &str) -> Outcome {
    fits(total_bytes(items).saturating_add(items.len().saturating_mul(separator.len())))?;
    let texts = items.iter().map(|it| it.as_str().map_or_else(|| it.to_json().into(), Cow::from));
    Ok(Vec::from_iter(texts).join(separator).into())
}

/// The others are added to the longest, which is not copied.
fn append(lists: &[&List]) -> Value {
    let Some(longest) = (0..lists.len()).max_by_key(|index| lists[*index].len()) else {
        return Value::list([]);
    };
    let [before, after] = [&lists[..longest], &lists[longest + 1..]];
    lists[longest].between(before.iter().copied().flatten(), after.iter().copied().flatten())
}

fn merge(records: &[&Record]) -> Value {
    let Some(largest) = (0..records.len()).max_by_key(|index| records[*index].len()) else {
        return Value::empty_record();
    };
    let earlier = records[..largest].iter().flat_map(|record| record.cloned());
    let earlier = earlier.filter(|field| !records[largest].contains_key(&field.0));
    records[largest].with(earlier.chain(records[largest + 1..].iter().flat_map(|it| it.cloned())))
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
    pairs.sort_by(|(a, _), (b, _)| a.compare(b).unwrap_or(Ordering::Equal));
    Ok(Value::list(pairs.into_iter().map(|pair| pair.1.clone())))
}

impl Prim {
    pub fn apply(self, args: &[Value]) -> Result<Value, PrimError> {
        self.apply_in(args, Operands::Plain, &Texts::default())
    }

    pub(crate) fn apply_in(self, args: &[Value], of: Operands, texts: &Texts) -> Outcome {
        let value = match of {
            Operands::Plain => self.compute(args, texts),
            Operands::Numbers => self.of_numbers(args, texts),
            Operands::Decimals => {
                exact::apply(self, args).unwrap_or_else(|| self.compute(args, texts))
            }
            Operands::Instants => self.of_instants(args, texts),
        }?;
        if value.within_limits() { Ok(value) } else { Err(PrimError::TooLarge) }
    }

    /// Whole numbers stay exact as far as an int goes, and then go on as numbers.
    fn of_numbers(self, args: &[Value], texts: &Texts) -> Outcome {
        match (self, args, self.compute(args, texts)) {
            (Prim::Sum, [items], Err(PrimError::Overflow)) => {
                Prim::Add.of_numbers(&list(items)?.to_vec(), texts)
            }
            (_, _, Err(PrimError::Overflow)) => {
                let numbers = args.iter().map(|arg| number(arg).map(Value::Number));
                self.compute(&numbers.collect::<Outcome<Vec<_>>>()?, texts)
            }
            (.., other) => other,
        }
    }

    fn of_instants(self, args: &[Value], texts: &Texts) -> Outcome {
        let keys =
            |times: &[Value]| times.iter().map(calendar::instant).collect::<Outcome<Vec<_>>>();
        match (self, args) {
            (Prim::Min, _) => extreme(args, &keys(args)?, Ordering::Less),
            (Prim::Max, _) => extreme(args, &keys(args)?, Ordering::Greater),
            (Prim::Sort, [items @ times] | [items, times]) => {
                sort(&list(items)?.to_vec(), &keys(&list(times)?.to_vec())?)
            }
            _ => self.compute(&keys(args)?, texts),
        }
    }

    fn compute(self, args: &[Value], texts: &Texts) -> Outcome {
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
            (Abs, [a]) if number(a)? < 0.0 => Subtract.compute(args, texts)?,
            (Abs, [a]) => a.clone(),
            (Sum, [items]) => Add.compute(&list(items)?.to_vec(), texts)?,
            (Min, _) => extreme(args, args, Ordering::Less)?,
            (Max, _) => extreme(args, args, Ordering::Greater)?,
            (Round, [_, _]) | (DivideTo, _) => {
                exact::apply(self, args).ok_or_else(|| wrong_count(args))??
            }
            (DateOf | AddDays | DaysBetween, _) => calendar::apply(self, args)?,
            (Matches, [whole, it]) => {
                pattern::matches(text(it)?, text(whole)?).map_err(PrimError::Unusable)?.into()
            }
            (RegexFind, [whole, it]) => {
                pattern::find(text(it)?, text(whole)?).map_err(PrimError::Unusable)?.into()
            }
            (RegexReplace, [whole, it, new]) => {
                let replaced = pattern::replace(text(it)?, text(whole)?, text(new)?);
                replaced.map_err(PrimError::Unusable)?.ok_or(PrimError::TooLarge)?.into()
            }
            (Descendants, [tree, field, layers]) => {
                let mut nodes = Vec::new();
                descendants(tree, 0, text(field)?, count(layers)?, &mut nodes);
                Value::list(nodes)
            }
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
            (Length, [a]) => Value::Int(length(a, texts)? as i64),
            (IsEmpty, [Value::Str(text)]) => text.is_empty().into(),
            (IsEmpty, [a]) => (length(a, texts)? == 0).into(),
            (Contains, [Value::Str(whole), part]) => whole.contains(text(part)?).into(),
            (Contains, [Value::Record(record), key]) => record.contains_key(text(key)?).into(),
            (Contains, [items, item]) => list(items)?.iter().any(|own| own == item).into(),
            (Concat, _) => join(args, "")?,
            (Substring, [whole, start, end @ ..]) => {
                let end = end.first().map_or(Ok(usize::MAX), count)?;
                texts.between(shared_text(whole)?, count(start)?, end).into()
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
            (Join, [items]) => join(&list(items)?.to_vec(), " ")?,
            (Join, [items, separator]) => join(&list(items)?.to_vec(), text(separator)?)?,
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
            (Rest, [items]) => list(items)?.after(1),
            (Cons, [head, tail]) => list(tail)?.between([head].into_iter(), [].into_iter()),
            (Append, _) => {
                fits(total_bytes(args))?;
                append(&args.iter().map(list).collect::<Outcome<Vec<_>>>()?)
            }
            (Reverse, [items]) => Value::list(list(items)?.iter().rev().cloned()),
            (Take, [items, n]) => Value::list(list(items)?.iter().take(count(n)?).cloned()),
            (Drop, [items, n]) => list(items)?.after(count(n)?),
            (Range, [end]) => range(0, int(end)?)?,
            (Range, [start, end]) => range(int(start)?, int(end)?)?,
            (Sort, [items]) => list(items).map(List::to_vec).and_then(|it| sort(&it, &it))?,
            (Sort, [items, keys]) => sort(&list(items)?.to_vec(), &list(keys)?.to_vec())?,
            (Unique, [items]) => {
                let mut seen = std::collections::HashSet::new();
                let key = |item: &Value| match item {
                    Value::Int(int) => int.to_string(),
                    _ if let Some(digits) = item.digits() => digits.trimmed().to_string(),
                    _ => item.with_doubles().to_json(),
                };
                Value::list(list(items)?.iter().filter(|item| seen.insert(key(item))).cloned())
            }
            (Zip, [a, b]) => Value::list(
                list(a)?.iter().zip(list(b)?).map(|(a, b)| Value::list([a.clone(), b.clone()])),
            ),
            (Chunk, [items, n]) => {
                let size = want(Some(count(n)?).filter(|size| *size > 0), "a size above 0", n)?;
                Value::list(list(items)?.to_vec().chunks(size).map(|it| Value::list(it.to_vec())))
            }
            (Lookup, [whole, key]) => record(whole)?.get(text(key)?).cloned().into(),
            (Put, [whole, key, value]) => {
                record(whole)?.with([(shared_text(key)?.clone(), value.clone())])
            }
            (Merge, _) => merge(&args.iter().map(record).collect::<Outcome<Vec<_>>>()?),
            (Keys, [whole]) => Value::list(record(whole)?.cloned().map(|it| Value::Str(it.0))),
            (Values, [whole]) => Value::list(record(whole)?.values().cloned()),
            (ToJson, [a]) => a.to_json().into(),
            (Sha256, [a]) => crate::sha256_hex(a.to_text()).into(),
            (ParseJson, [a]) => {
                let value = Value::from_json(text(a)?);
                value.map_err(|error| PrimError::NotJson(error.to_string()))?.with_doubles()
            }
            _ => return Err(wrong_count(args)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The same value, measured from scratch.
    fn rebuilt(value: &Value) -> Value {
        Value::from_json(&value.to_json()).unwrap()
    }

    #[test]
    fn a_shared_collection_holds_and_measures_what_a_fresh_one_would() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut list, mut items) = (Value::list([]), std::collections::VecDeque::new());
        let (mut record, mut fields) = (Value::empty_record(), std::collections::BTreeMap::new());
        for step in 0..1500 {
            let depth = if rng.u8(..40) == 0 { rng.usize(..4) } else { 0 };
            let item = (0..depth).fold(Value::from(step.to_string()), |it, _| Value::list([it]));
            let (before, count) = (list.clone(), rng.usize(..4));
            list = match rng.u8(..5) {
                0 | 1 => {
                    items.push_front(item.clone());
                    Prim::Cons.apply(&[item.clone(), before.clone()])
                }
                2 | 3 => {
                    items.push_back(item.clone());
                    Prim::Append.apply(&[before.clone(), Value::list([item.clone()])])
                }
                _ => {
                    items.drain(..count.min(items.len()));
                    Prim::Drop.apply(&[before.clone(), Value::Int(count as i64)])
                }
            }
            .unwrap();
            let key = rng.u8(..60).to_string();
            let more = Value::record([(&*key, item.clone())]);
            record = if rng.bool() {
                fields.insert(key, item);
                Prim::Merge.apply(&[record, more])
            } else {
                fields.entry(key).or_insert(item);
                Prim::Merge.apply(&[more, record])
            }
            .unwrap();
            assert!(list.items().eq(&items) && record == Value::record(fields.clone()), "{step}");
            for value in [&list, &before, &record] {
                let fresh = rebuilt(value);
                assert_eq!(
                    (value.bytes(), value.depth()),
                    (fresh.bytes(), fresh.depth()),
                    "{step}"
                );
            }
        }
    }

    #[test]
    fn a_piece_of_a_long_text_is_what_counting_characters_gives() {
        let mut rng = fastrand::Rng::with_seed(1);
        let texts = Texts::default();
        for length in [0, 5, 1023, 1024, 1025, 2048, 5000] {
            let chars = Vec::from_iter((0..length).map(|_| ['a', 'é', '字', '😀'][rng.usize(..4)]));
            let text = Value::from(String::from_iter(&chars));
            for _ in 0..200 {
                let [start, end] = [(); 2].map(|()| rng.usize(..length + 1100));
                let expected = String::from_iter(chars.iter().take(end).skip(start));
                let args = [text.clone(), Value::Int(start as i64), Value::Int(end as i64)];
                let piece = Prim::Substring.apply_in(&args, Operands::Plain, &texts);
                assert_eq!(piece, Ok(expected.into()));
            }
        }
    }
}
