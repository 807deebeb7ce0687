//! Checks a value against a type when it arrives from a model, a tool or a caller.

use std::fmt;

use crate::{FILE_KEY, List, Type, Value};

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
        match (self, value) {
            (Type::Optional(inner), _) => inner.reads(value),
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
    /// becomes null, and fields that a record type does not name are left out.
    pub fn conform(&self, value: &Value) -> Result<Value, Mismatch> {
        let mismatch = |problem| Mismatch { path: String::new(), problem, others: Vec::new() };
        let wrong = || {
            let wanted = match self {
                Type::Enum { cases, .. } => format!("one of {}", cases.join(", ")),
                _ => self.to_string(),
            };
            mismatch(format!("expected {wanted}, got {}", value.preview()))
        };
        match (self, value) {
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
            (Type::Record { fields, .. }, Value::Record(record)) => {
                gather(fields.iter().map(|field| {
                    let conformed = match (record.get(&field.name), &field.ty) {
                        (Some(value), ty) => ty.conform(value),
                        (None, Type::Optional(_)) => Ok(Value::Null),
                        (None, ty) => Err(mismatch(format!("missing; expected {ty}"))),
                    };
                    let conformed =
                        conformed.map_err(|m| m.under(&format_args!(".{}", field.name)));
                    Ok((field.name.as_str(), conformed?))
                }))
                .map(|fields| {
                    let is_kept = |(name, new): &(&str, Value)| {
                        record.get(name).is_some_and(|old| old.is_identical(new))
                    };
                    let is_same = fields.len() == record.len() && fields.iter().all(is_kept);
                    if is_same { value.clone() } else { Value::record(fields) }
                })
            }
            _ => Err(wrong()),
        }
    }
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
