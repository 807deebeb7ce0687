//! Where one type may stand for another, and the type that two branches share.

use std::rc::Rc;

use alc_ir::{Constraint, Others};

use super::{Cases, Field, Record, Ty, Union};
use crate::hash::HashMap;

/// An inferred enum with more cases is a string, which keeps joining cheap.
const MAX_INFERRED_CASES: usize = 256;
/// Records whose join would give them more fields than this beyond the widest's are dicts: their
/// keys are data, and each would be padded with the keys of all the others.
const MAX_PADDING: usize = 256;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    AsItIs,
    /// An `any` or a constraint must be checked, or a record must gain or lose fields.
    ByCast,
    No,
}

fn worst(fits: impl Iterator<Item = Fit>) -> Fit {
    fits.max().unwrap_or(Fit::AsItIs)
}

/// One comparison of two types.
#[derive(Default)]
struct Fitting {
    /// The pairs that it has unfolded. To meet one again is to go round a type that holds itself.
    unfolded: Vec<(Ty, Ty)>,
}

impl Fitting {
    fn fit(&mut self, from: &Ty, to: &Ty) -> Fit {
        match (from, to) {
            (Ty::Unknown | Ty::Never, _) | (_, Ty::Unknown | Ty::Any) => Fit::AsItIs,
            _ if from == to => Fit::AsItIs,
            (Ty::Recursive(_), _) | (_, Ty::Recursive(_)) if !matches!(to, Ty::Optional(_)) => {
                let pair = (from.clone(), to.clone());
                if self.unfolded.contains(&pair) {
                    return Fit::ByCast;
                }
                self.unfolded.push(pair);
                let [from, to] = [from, to].map(|ty| match ty {
                    Ty::Recursive(knot) => knot.unfolded(),
                    _ => ty,
                });
                crate::deeper(|| self.fit(from, to))
            }
            (Ty::Refined(own), Ty::Refined(wanted))
                if wanted.constraints.iter().all(|it| own.constraints.contains(it))
                    && own.base == wanted.base =>
            {
                Fit::AsItIs
            }
            (_, Ty::Refined(wanted)) => self.fit(from, &wanted.base).max(Fit::ByCast),
            (_, Ty::Optional(inner)) if **inner == Ty::Any => Fit::AsItIs,
            (_, Ty::Never | Ty::Null | Ty::Channel(..) | Ty::Memory(..)) => Fit::No,
            _ if from.is_any() => Fit::ByCast,
            (_, Ty::Optional(inner)) => self.fit(from.present(), inner),
            (Ty::Refined(own), _) => self.fit(&own.base, to),
            (Ty::Int, Ty::Number | Ty::Decimal)
            | (Ty::Image, Ty::File)
            | (Ty::Enum(_) | Ty::Date | Ty::Datetime, Ty::String)
            | (Ty::Record(_) | Ty::Map(_) | Ty::Union(_), Ty::Dict) => Fit::AsItIs,
            (Ty::Dict, Ty::Record(_) | Ty::Map(_) | Ty::Union(_)) => Fit::ByCast,
            (Ty::Map(item), Ty::Record(wanted)) => {
                worst(wanted.fields.iter().map(|it| self.fit(item, it.takes()))).max(Fit::ByCast)
            }
            (Ty::Enum(from), Ty::Enum(to)) if from.cases.iter().all(|case| to.has(case)) => {
                Fit::AsItIs
            }
            (Ty::List(from), Ty::List(to)) | (Ty::Map(from), Ty::Map(to)) => self.fit(from, to),
            (Ty::Tuple(items), Ty::List(to)) => worst(items.iter().map(|item| self.fit(item, to))),
            (Ty::Tuple(from), Ty::Tuple(to)) if from.len() == to.len() => {
                worst(from.iter().zip(to.iter()).map(|(from, to)| self.fit(from, to)))
            }
            (Ty::Record(own), Ty::Map(to)) => {
                let unknown = (own.others == Others::Kept).then_some(Fit::ByCast);
                worst(own.fields.iter().map(|field| self.fit(field.takes(), to)).chain(unknown))
            }
            (Ty::Record(own), Ty::Record(wanted)) => self.record(own, wanted, None),
            (Ty::Record(own), Ty::Union(union)) => self.case(own, union),
            (Ty::Union(own), Ty::Union(_) | Ty::Record(_)) => {
                worst(own.all_narrowed().map(|case| self.fit(&case, to))).max(Fit::ByCast)
            }
            _ => Fit::No,
        }
    }

    /// `own` may have the `tag` of a union, where `wanted` is a case of it.
    fn record(&mut self, own: &Record, wanted: &Record, tag: Option<&str>) -> Fit {
        let is_wanted = |field: &Field| {
            tag == Some(&field.name) || wanted.fields.iter().any(|it| it.name == field.name)
        };
        let width = match (own.others, wanted.others) {
            (_, Others::Refused) if !own.fields.iter().all(is_wanted) => Fit::No,
            (Others::Kept, Others::Dropped | Others::Refused) => Fit::ByCast,
            _ if own.fields.len() != wanted.fields.len() => Fit::ByCast,
            _ => Fit::AsItIs,
        };
        worst(wanted.fields.iter().map(|field| self.field(own, field))).max(width)
    }

    fn field(&mut self, record: &Record, wanted: &Field) -> Fit {
        match record.fields.iter().find(|own| own.name == wanted.name) {
            Some(own) if !own.may_be_absent() || wanted.may_be_absent() => {
                self.fit(own.takes(), wanted.takes())
            }
            _ if wanted.is_required() => Fit::No,
            Some(own) => self.fit(own.takes(), wanted.takes()).max(Fit::ByCast),
            None => Fit::ByCast,
        }
    }

    /// A record is of a union if its tag can name only cases that it fits.
    fn case(&mut self, own: &Record, union: &Union) -> Fit {
        let tag = own.fields.iter().find(|field| field.name == union.tag);
        let Some(Ty::Enum(names)) = tag.map(|tag| tag.ty.bare()) else { return Fit::No };
        let fits = names.cases.iter().map(|name| match union.case(name).map(Ty::bare) {
            Some(Ty::Record(wanted)) => self.record(own, wanted, Some(&union.tag)),
            Some(_) => Fit::ByCast,
            None => Fit::No,
        });
        worst(fits).max(Fit::ByCast)
    }
}

impl Ty {
    pub(crate) fn fit(&self, to: &Ty) -> Fit {
        Fitting::default().fit(self, to)
    }

    pub(crate) fn fits(&self, to: &Ty) -> bool {
        self.fit(to) != Fit::No
    }

    /// The first field by which this record fails to be a `to`, in words.
    pub(crate) fn misfit(&self, to: &Ty) -> Option<String> {
        let Ty::Record(record) = self.bare() else { return None };
        if let Ty::Union(union) = to.bare() {
            let case = match self.field(&union.tag).map(|tag| tag.ty.bare()) {
                Some(Ty::Enum(names)) => union.narrowed(&names.cases[0]),
                _ => None,
            };
            let needs_tag = || format!("its field `{}` must be of {}", union.tag, union.tags());
            return case.map_or_else(|| Some(needs_tag()), |case| self.misfit(&case));
        }
        let mut unfit =
            to.fields().iter().filter(|it| Fitting::default().field(record, it) == Fit::No);
        let Some(wanted) = unfit.next() else {
            let extra = record.fields.iter().find(|own| to.field(&own.name).is_none())?;
            return Some(format!("{to} takes no field `{}`", extra.name));
        };
        Some(match self.field(&wanted.name) {
            Some(own) => format!("its field `{}` is {}, not {}", own.name, own.ty, wanted.takes()),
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
            (Ty::Recursive(_) | Ty::Union(_), _) if other.fits(self) => self.clone(),
            (_, Ty::Recursive(_) | Ty::Union(_)) if self.fits(other) => other.clone(),
            (Ty::Refined(refined), ty) | (ty, Ty::Refined(refined)) => {
                // Two lists that each have a greatest length still have one, which bounds a `map`.
                let longest = self.max_length().zip(other.max_length()).map(|(a, b)| a.max(b));
                let joined = refined.base.join(ty)?;
                let longest = longest.filter(|_| joined.max_length().is_none());
                joined.refined(Vec::from_iter(longest.map(Constraint::MaxLength)))
            }
            (Ty::Int | Ty::Number, Ty::Int | Ty::Number) => Ty::Number,
            (Ty::Int | Ty::Decimal, Ty::Int | Ty::Decimal) => Ty::Decimal,
            (Ty::Map(a), Ty::Map(b)) => a.join(b).map_or(Ty::Dict, |item| Ty::Map(item.into())),
            (map @ Ty::Map(_), ty) | (ty, map @ Ty::Map(_)) if ty.is_record() && ty.fits(map) => {
                map.clone()
            }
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
            _ if self.fits(&Ty::Dict) && other.fits(&Ty::Dict) => Ty::Dict,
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
                    if known != field {
                        *known = known.plain();
                    }
                    (known.ty, *count) =
                        (known.ty.join(&field.ty).filter(Ty::is_within_limits)?, *count + 1)
                }
                None => joined.push((field.clone(), 1)),
            }
        }
        if records.iter().all(|record| record.fields().len() + MAX_PADDING < joined.len()) {
            return Some(Ty::Dict);
        }
        let complete = |(field, count): (Field, usize)| match count == records.len() {
            true => field,
            false => Field { ty: Ty::optional(field.ty.clone()), ..field.plain() },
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
        match self.bare() {
            Ty::List(item) => Some((**item).clone()),
            Ty::Tuple(items) => Some(Ty::loosest(items.iter())),
            _ if self.is_void() => Some(self.clone()),
            _ => self.is_any().then_some(Ty::Any),
        }
    }
}
