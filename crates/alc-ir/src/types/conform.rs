//! Checks a value against a type when it arrives from a model, a tool or a caller.

use std::fmt;

use super::{FILE_KEY, Field, Others, Presence, Type, Union};
use crate::{Digits, List, MAX_DIGITS, Record, Value, dates};

/// Past this many, more faults would only lengthen a message.
const MOST_FAULTS: usize = 20;

/// Where a value first parts from its type, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// Such as `.items[2].price`; empty for the value itself.
    pub path: String,
    pub problem: String,
    /// The faults after it, which have none of their own here.
    others: Vec<Mismatch>,
}

impl Mismatch {
    fn new(problem: String) -> Mismatch {
        Mismatch { path: String::new(), problem, others: Vec::new() }
    }

    fn under(mut self, step: &dyn fmt::Display) -> Mismatch {
        self.path = format!("{step}{}", self.path);
        self.others = self.others.into_iter().map(|other| other.under(step)).collect();
        self
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.trim_start_matches('.') {
            "" => f.write_str(&self.problem),
            path => write!(f, "`{path}`: {}", self.problem),
        }?;
        self.others.iter().try_for_each(|other| write!(f, "; {other}"))
    }
}

/// Every item, or else every fault.
fn gather<T>(results: impl Iterator<Item = Result<T, Mismatch>>) -> Result<Vec<T>, Mismatch> {
    let (mut items, mut faults) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(item) => items.push(item),
            Err(_) if faults.len() >= MOST_FAULTS => break,
            Err(mut fault) => {
                let others = std::mem::take(&mut fault.others);
                faults.extend([fault].into_iter().chain(others));
            }
        }
    }
    let mut faults = faults.into_iter().take(MOST_FAULTS);
    faults.next().map_or(Ok(items), |first| Err(Mismatch { others: faults.collect(), ..first }))
}

impl Type {
    /// About how many values [`Type::conform`] looks at.
    pub(crate) fn reads(&self, value: &Value) -> u64 {
        match (self.bare(), value) {
            (Type::Optional(inner), _) => inner.reads(value),
            (Type::Union(union), _) => union.case_of(value).map_or(0, |case| case.ty.reads(value)),
            (Type::Map(item), _) => value.fields().map(|(_, it)| item.reads(it)).sum(),
            (Type::List(item), Value::List(list)) => {
                list.first().map_or(0, |first| item.reads(first)).saturating_mul(list.len() as u64)
            }
            (Type::Tuple(types), _) => {
                types.iter().zip(value.items()).map(|(ty, it)| ty.reads(it)).sum()
            }
            (Type::Record { fields, .. }, _) => {
                fields.iter().filter_map(|it| Some(it.ty.reads(value.get(&it.name)?))).sum()
            }
            _ => 0,
        }
        .saturating_add(1)
    }

    /// The value as this type holds it: `3.0` becomes the int `3`, a missing optional field
    /// becomes null or its default, and fields that a record type does not name are left out.
    pub fn conform(&self, value: &Value) -> Result<Value, Mismatch> {
        self.conform_under(value, None)
    }

    /// What a message says was wanted.
    fn wanted(&self) -> String {
        match self {
            Type::Enum { cases, .. } => format!("one of {}", cases.join(", ")),
            Type::Decimal => format!("a decimal of at most {MAX_DIGITS} digits, such as 12.50"),
            Type::Date => "a date of the calendar, written as YYYY-MM-DD".to_owned(),
            Type::Datetime => {
                "a time with its offset, such as 2027-02-28T09:30:00+01:00".to_owned()
            }
            _ => self.to_string(),
        }
    }

    /// As a case of a union, a record keeps that union's `tag`.
    fn conform_under(&self, value: &Value, tag: Option<&str>) -> Result<Value, Mismatch> {
        let mismatch = Mismatch::new;
        let wrong = || mismatch(format!("expected {}, got {}", self.wanted(), value.preview()));
        match (self, value) {
            (Type::Recursive(knot), _) => knot.unfolded().conform_under(value, tag),
            (Type::Refined(refined), _) => {
                let held = refined.base.conform_under(value, tag)?;
                // Or a decimal that came as a string would pass a schema's bounds on numbers.
                let given =
                    if matches!(refined.base.bare(), Type::Decimal) { &held } else { value };
                let checks = refined.constraints.iter().map(|it| it.check(given, &held));
                gather(checks.map(|check| check.map_err(mismatch)))?;
                Ok(held)
            }
            (Type::Number, Value::Decimal(_)) => {
                self.conform(&value.as_number().map(Value::Number).ok_or_else(wrong)?)
            }
            (Type::Decimal, Value::Int(_) | Value::Decimal(_)) => Ok(value.clone()),
            (Type::Decimal, _) => {
                let digits = value.as_str().map_or_else(|| value.digits(), Digits::parse);
                digits.map(Value::from).ok_or_else(wrong)
            }
            (Type::Date, Value::Str(text)) if dates::date(text).is_some() => Ok(value.clone()),
            (Type::Datetime, Value::Str(text)) if dates::instant(text).is_some() => {
                Ok(value.clone())
            }
            (Type::Union(union), Value::Record(_)) => conform_case(union, value),
            (Type::Map(item), Value::Record(record)) => {
                let fields = record.iter().map(|(name, it)| conform_field(name, item.conform(it)));
                gather(fields).map(|fields| rebuilt(value, record, fields))
            }
            // Rust writes a whole `f64` as `2.0`, and a person as `2`. A large one stays a double,
            // so that arithmetic on it does not overflow as an int.
            (Type::Number, Value::Number(n)) if n.fract() == 0.0 && n.abs() < 1e9 => {
                Ok(Value::Int(*n as i64))
            }
            (Type::Any, _)
            | (Type::Bool, Value::Bool(_))
            | (Type::Number, Value::Int(_) | Value::Number(_))
            | (Type::String, Value::Str(_))
            | (Type::Dict, Value::Record(_))
            | (Type::Optional(_), Value::Null) => Ok(value.clone()),
            (Type::Image | Type::File, _) => {
                let media_type =
                    value.get(FILE_KEY).and_then(|file| file.get("media_type")?.as_str());
                let fits = |kind: &str| {
                    matches!(kind, "image/png" | "image/jpeg" | "image/gif" | "image/webp")
                        || (kind == "application/pdf" && *self == Type::File)
                };
                match media_type {
                    Some(kind) if fits(kind) => Ok(value.clone()),
                    Some(kind) => Err(mismatch(format!("expected {self}, got {kind}"))),
                    None => Err(wrong()),
                }
            }
            (Type::Int, _) => value.as_int().map(Value::Int).ok_or_else(wrong),
            (Type::Optional(inner), _) => inner.conform(value),
            (Type::Enum { cases, .. }, Value::Str(text)) if cases.iter().any(|c| **c == **text) => {
                Ok(value.clone())
            }
            (Type::List(item), Value::List(items)) => {
                conform_items(std::iter::repeat(&**item), items, value)
            }
            (Type::Tuple(types), Value::List(items)) if types.len() == items.len() => {
                conform_items(types.iter(), items, value)
            }
            (Type::Record { fields, others, .. }, Value::Record(record)) => {
                conform_record(fields, *others, tag, record).map(|it| rebuilt(value, record, it))
            }
            _ => Err(wrong()),
        }
    }
}

type Fields<'a> = Vec<(&'a str, Value)>;

fn conform_field(name: &str, value: Result<Value, Mismatch>) -> Result<(&str, Value), Mismatch> {
    value.map(|value| (name, value)).map_err(|it| it.under(&format_args!(".{name}")))
}

fn conform_record<'a>(
    fields: &'a [Field],
    others: Others,
    tag: Option<&'a str>,
    record: &'a Record,
) -> Result<Fields<'a>, Mismatch> {
    let named = fields.iter().filter_map(|field| {
        let value = match (record.get(&field.name), &field.default) {
            (Some(value), _) => field.ty.conform(value),
            _ if field.is_required() => {
                Err(Mismatch::new(format!("missing; expected {}", field.ty)))
            }
            (None, None) if field.presence == Presence::Omissible => return None,
            (None, default) => Ok(default.clone().unwrap_or_default()),
        };
        Some(conform_field(&field.name, value))
    });
    let looked_at = if others == Others::Dropped && tag.is_none() { 0 } else { record.len() };
    let rest = record.iter().take(looked_at).filter(|it| fields.iter().all(|own| own.name != it.0));
    let rest = rest.filter_map(|(name, value)| match others {
        _ if tag == Some(name) => Some(Ok((name, value.clone()))),
        Others::Kept => Some(Ok((name, value.clone()))),
        Others::Refused => Some(conform_field(name, Err(Mismatch::new("no such field".into())))),
        Others::Dropped => None,
    });
    gather(named.chain(rest))
}

fn conform_case(union: &Union, value: &Value) -> Result<Value, Mismatch> {
    let Some(case) = union.case_of(value) else {
        let cases = Vec::from_iter(union.cases.iter().map(|case| &*case.name)).join(", ");
        let problem = match value.get(&union.tag) {
            Some(given) => format!("expected one of {cases}, got {}", given.preview()),
            None => format!("missing; expected one of {cases}"),
        };
        return Err(Mismatch::new(problem).under(&format_args!(".{}", union.tag)));
    };
    case.ty.conform_under(value, Some(&union.tag))
}

/// A record of these fields: the one that was given, if they are its own.
fn rebuilt(given: &Value, record: &Record, fields: Fields<'_>) -> Value {
    let is_kept =
        |(name, new): &(&str, Value)| record.get(name).is_some_and(|it| it.is_identical(new));
    let is_same = fields.len() == record.len() && fields.iter().all(is_kept);
    if is_same { given.clone() } else { Value::record(fields) }
}

fn conform_items<'a>(
    types: impl Iterator<Item = &'a Type>,
    items: &List,
    whole: &Value,
) -> Result<Value, Mismatch> {
    let conformed = types.zip(items).enumerate();
    gather(
        conformed
            .map(|(i, (ty, item))| ty.conform(item).map_err(|m| m.under(&format_args!("[{i}]")))),
    )
    .map(|new| match items.iter().zip(&new).all(|(old, new)| old.is_identical(new)) {
        true => whole.clone(),
        false => Value::list(new),
    })
}
