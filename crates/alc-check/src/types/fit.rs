//! Where one type may stand for another, and the type that two branches share.

use std::rc::Rc;

use super::{Cases, Field, Ty};
use crate::hash::HashMap;

/// An inferred enum with more cases is a string, which keeps joining cheap.
const MAX_INFERRED_CASES: usize = 256;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    AsItIs,
    /// An `any` must be checked, or a record must gain or lose fields.
    ByCast,
    No,
}

fn worst(fits: impl Iterator<Item = Fit>) -> Fit {
    fits.max().unwrap_or(Fit::AsItIs)
}

impl Ty {
    pub(crate) fn fit(&self, to: &Ty) -> Fit {
        match (self, to) {
            (Ty::Unknown | Ty::Never, _) | (_, Ty::Unknown) => Fit::AsItIs,
            _ if to.is_any() || self == to => Fit::AsItIs,
            (_, Ty::Never | Ty::Null | Ty::Channel(..) | Ty::Memory(..)) => Fit::No,
            _ if self.is_any() => Fit::ByCast,
            (Ty::Null, Ty::Optional(_))
            | (Ty::Int, Ty::Number)
            | (Ty::Image, Ty::File)
            | (Ty::Enum(_), Ty::String)
            | (Ty::Record(_), Ty::Dict) => Fit::AsItIs,
            (Ty::Dict, Ty::Record(_)) => Fit::ByCast,
            (_, Ty::Optional(inner)) => self.present().fit(inner),
            (Ty::Enum(from), Ty::Enum(to)) if from.cases.iter().all(|case| to.has(case)) => {
                Fit::AsItIs
            }
            (Ty::List(from), Ty::List(to)) => from.fit(to),
            (Ty::Tuple(items), Ty::List(to)) => worst(items.iter().map(|item| item.fit(to))),
            (Ty::Tuple(from), Ty::Tuple(to)) if from.len() == to.len() => {
                worst(from.iter().zip(to.iter()).map(|(from, to)| from.fit(to)))
            }
            (Ty::Record(from), Ty::Record(to)) => {
                let same_width = from.fields.len() == to.fields.len();
                let fields = to.fields.iter().map(|wanted| self.field_fit(wanted));
                worst(fields.chain((!same_width).then_some(Fit::ByCast)))
            }
            _ => Fit::No,
        }
    }

    fn field_fit(&self, wanted: &Field) -> Fit {
        match self.field(&wanted.name) {
            Some(field) => field.ty.fit(&wanted.ty),
            None if wanted.is_required() => Fit::No,
            None => Fit::ByCast,
        }
    }

    pub(crate) fn fits(&self, to: &Ty) -> bool {
        self.fit(to) != Fit::No
    }

    /// The first field by which this record fails to be a `to`, in words.
    pub(crate) fn misfit(&self, to: &Ty) -> Option<String> {
        let Ty::Record(_) = self else { return None };
        let wanted = to.fields().iter().find(|wanted| self.field_fit(wanted) == Fit::No)?;
        Some(match self.field(&wanted.name) {
            Some(own) => format!("its field `{}` is {}, not {}", own.name, own.ty, wanted.ty),
            None => format!("it has no field `{}`", wanted.name),
        })
    }

    /// The narrowest type that both fit with nothing lost, short of `any`.
    pub(crate) fn join(&self, other: &Ty) -> Option<Ty> {
        Some(match (self, other) {
            _ if self == other => self.clone(),
            (Ty::Never, ty) | (ty, Ty::Never) | (Ty::Unknown, ty) | (ty, Ty::Unknown) => ty.clone(),
            _ if self.is_any() || other.is_any() => Ty::Any,
            (Ty::Null | Ty::Optional(_), _) | (_, Ty::Null | Ty::Optional(_)) => {
                Ty::optional(self.present().join(other.present())?)
            }
            (Ty::Int | Ty::Number, Ty::Int | Ty::Number) => Ty::Number,
            (Ty::Image | Ty::File, Ty::Image | Ty::File) => Ty::File,
            (Ty::Enum(a), Ty::Enum(b)) => match (self.fits(other), other.fits(self)) {
                (true, back) if !(back && b.inferred) => other.clone(),
                (_, true) => self.clone(),
                _ if a.cases.len() + b.cases.len() > MAX_INFERRED_CASES => Ty::String,
                _ => {
                    let more = b.cases.iter().filter(|case| !a.has(case));
                    let cases = a.cases.iter().chain(more).cloned().collect();
                    Ty::Enum(Rc::new(Cases { name: None, cases, inferred: true }))
                }
            },
            _ if self.is_text() && other.is_text() => Ty::String,
            (Ty::Tuple(a), Ty::Tuple(b)) if a.len() == b.len() => {
                Ty::Tuple(a.iter().zip(b.iter()).map(|(a, b)| a.join(b)).collect::<Option<_>>()?)
            }
            (Ty::List(_) | Ty::Tuple(_), Ty::List(_) | Ty::Tuple(_)) => {
                Ty::list(self.item()?.join(&other.item()?)?)
            }
            (Ty::Record(_), Ty::Record(_)) => Ty::join_records(&[self, other])?,
            (Ty::Record(_) | Ty::Dict, Ty::Record(_) | Ty::Dict) => Ty::Dict,
            _ => return None,
        })
    }

    /// The fields of them all, in one pass. A field that only some of them have becomes optional.
    fn join_records(records: &[&Ty]) -> Option<Ty> {
        let mut places = HashMap::<&str, usize>::default();
        // Each with the number of records that have it.
        let mut joined: Vec<(Field, usize)> = Vec::new();
        for field in records.iter().flat_map(|record| record.fields()) {
            let place = *places.entry(&field.name).or_insert(joined.len());
            match joined.get_mut(place) {
                Some((known, count)) => {
                    (known.ty, *count) =
                        (known.ty.join(&field.ty).filter(Ty::is_within_limits)?, *count + 1)
                }
                None => joined.push((field.clone(), 1)),
            }
        }
        let complete = |(field, count): (Field, usize)| match count == records.len() {
            true => field,
            false => Field { ty: Ty::optional(field.ty), ..field },
        };
        let fields: Vec<Field> = joined.into_iter().map(complete).collect();
        // Keeping a declared type keeps its name.
        let declared = records.iter().find(|ty| ty.fields() == fields);
        Some(declared.map_or_else(|| Ty::record(fields), |ty| (*ty).clone()))
    }

    /// Their join, or else `any`.
    pub(crate) fn loosest<'t>(types: impl IntoIterator<Item = &'t Ty>) -> Ty {
        let mut types = types.into_iter().peekable();
        let mut all = Ty::Never;
        while let Some(next) = types.next() {
            // Joined one at a time, many records with different fields would take quadratic time.
            let is_record = |ty: &&Ty| matches!(ty, Ty::Record(_));
            let joined = if is_record(&&all) && is_record(&next) && all != *next {
                let more = std::iter::from_fn(|| types.next_if(is_record));
                let mut records = vec![&all, next];
                records.extend(more.map(|ty| -> &Ty { ty }));
                Ty::join_records(&records)
            } else {
                all.join(next)
            };
            let Some(joined) = joined.filter(Ty::is_within_limits) else { return Ty::Any };
            all = joined;
        }
        all
    }

    /// A type that all of them have with no cast.
    pub(crate) fn common(types: &[Ty]) -> Ty {
        let all = Ty::loosest(types);
        if types.iter().all(|ty| ty.fit(&all) == Fit::AsItIs) { all } else { Ty::Any }
    }

    /// The type of its items, if it can be a list.
    pub(crate) fn item(&self) -> Option<Ty> {
        match self {
            Ty::List(item) => Some((**item).clone()),
            Ty::Tuple(items) => Some(Ty::loosest(items.iter())),
            _ if self.is_void() => Some(self.clone()),
            _ => self.is_any().then_some(Ty::Any),
        }
    }
}
