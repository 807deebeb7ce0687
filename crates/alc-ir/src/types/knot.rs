//! Types that hold themselves, or one another.

use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::{Case, Constraint, Field, Presence, Refined, Type, Union};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Definition {
    pub name: Arc<str>,
    /// It refers to the definitions of its group as [`Type::Itself`].
    #[serde(rename = "type")]
    pub ty: Type,
}

/// One of a group of definitions. Every one of them has a finite value, and can be made bare.
#[derive(Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Knot {
    group: Arc<[Definition]>,
    index: usize,
    #[serde(skip)]
    unfolded: OnceLock<Type>,
}

#[derive(Deserialize)]
struct Stored {
    group: Arc<[Definition]>,
    index: usize,
}

impl TryFrom<Stored> for Knot {
    type Error = String;

    fn try_from(Stored { group, index }: Stored) -> Result<Knot, String> {
        check(&group).map_err(|name| format!("the type `{name}` has no finite value"))?;
        let is_there = index < group.len();
        is_there.then(|| Knot::at(&group, index)).ok_or("a type is not in its group".to_owned())
    }
}

impl Knot {
    /// A type for each definition. The error names one that has no finite value.
    pub fn tie(group: Vec<Definition>) -> Result<Vec<Type>, Arc<str>> {
        check(&group)?;
        Ok(Knot::all(&group.into()))
    }

    fn at(group: &Arc<[Definition]>, index: usize) -> Knot {
        Knot { group: group.clone(), index, unfolded: OnceLock::new() }
    }

    fn all(group: &Arc<[Definition]>) -> Vec<Type> {
        (0..group.len()).map(|index| Type::Recursive(Knot::at(group, index).into())).collect()
    }

    pub fn name(&self) -> &str {
        &self.group[self.index].name
    }

    pub fn definitions(&self) -> &[Definition] {
        &self.group
    }

    /// Its definition, with a `Recursive` for each `Itself`.
    pub fn unfolded(&self) -> &Type {
        self.unfolded.get_or_init(|| fill(&self.group[self.index].ty, &Knot::all(&self.group)))
    }
}

fn fill(ty: &Type, knots: &[Type]) -> Type {
    let inner = |ty: &Type| fill(ty, knots);
    match ty {
        Type::Itself(name) => knots.iter().find(|it| it.name() == Some(name)).unwrap_or(ty).clone(),
        Type::List(item) => Type::list(inner(item)),
        Type::Map(item) => Type::Map(inner(item).into()),
        Type::Optional(present) => Type::optional(inner(present)),
        Type::Tuple(items) => Type::Tuple(items.iter().map(inner).collect()),
        Type::Record { name, fields, others } => {
            let fields = fields.iter().map(|it| Field { ty: inner(&it.ty), ..it.clone() });
            Type::Record { name: name.clone(), fields: fields.collect(), others: *others }
        }
        Type::Union(union) => {
            let cases = union.cases.iter().map(|it| Case { ty: inner(&it.ty), ..it.clone() });
            Type::Union(Union { cases: cases.collect(), ..(**union).clone() }.into())
        }
        Type::Refined(refined) => {
            Type::Refined(Refined { base: inner(&refined.base), ..(**refined).clone() }.into())
        }
        _ => ty.clone(),
    }
}

type Known<'a> = HashSet<&'a str>;

fn check(group: &[Definition]) -> Result<(), Arc<str>> {
    [is_guarded, has_value].into_iter().try_for_each(|holds| {
        let (mut known, mut left) = (Known::new(), Vec::from_iter(group));
        while let Some(first) = left.first().map(|it| it.name.clone()) {
            let before = left.len();
            // A name that is defined twice is never known the second time.
            left.retain(|it| !(holds(&it.ty, &known) && known.insert(&it.name)));
            if left.len() == before {
                return Err(first);
            }
        }
        Ok(())
    })
}

/// Whether a check of it looks into the value before it comes back to the same type.
fn is_guarded(ty: &Type, known: &Known) -> bool {
    match ty {
        Type::Itself(name) => known.contains(&**name),
        Type::Optional(inner) => is_guarded(inner, known),
        Type::Refined(refined) => is_guarded(&refined.base, known),
        Type::Union(union) => union.cases.iter().all(|case| is_guarded(&case.ty, known)),
        _ => true,
    }
}

fn has_value(ty: &Type, known: &Known) -> bool {
    let has = |ty| has_value(ty, known);
    match ty {
        Type::Itself(name) => known.contains(&**name),
        Type::Tuple(items) => items.iter().all(has),
        Type::Record { fields, .. } => {
            fields.iter().all(|field| field.presence == Presence::Omissible || has(&field.ty))
        }
        Type::Union(union) => union.cases.iter().any(|case| has(&case.ty)),
        Type::Refined(refined) => match &refined.base {
            Type::List(item)
                if refined
                    .constraints
                    .iter()
                    .any(|it| matches!(it, Constraint::MinLength(1..))) =>
            {
                has(item)
            }
            base => has(base),
        },
        _ => true,
    }
}

impl PartialEq for Knot {
    fn eq(&self, other: &Knot) -> bool {
        self.index == other.index && self.group == other.group
    }
}

impl Eq for Knot {}

impl Hash for Knot {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}
