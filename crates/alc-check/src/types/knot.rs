//! Types that hold themselves. They mirror the IR's, and also keep their fields' marks.

use std::cell::OnceCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;

use alc_ir::{Definition, Type};

use super::{Extent, Field, Refined, Ty, Union};

#[derive(Debug)]
struct Group {
    definitions: Vec<(Arc<str>, Ty)>,
    lowered: Vec<Type>,
}

#[derive(Debug)]
pub(crate) struct Knot {
    group: Rc<Group>,
    index: usize,
    unfolded: OnceCell<Ty>,
}

impl Knot {
    /// Each definition with its type, by name. The error names one that has no finite value.
    pub(crate) fn tie(
        mut definitions: Vec<(Arc<str>, Ty)>,
    ) -> Result<Vec<(Arc<str>, Ty)>, Arc<str>> {
        definitions.sort_by(|a, b| a.0.cmp(&b.0));
        let lower = |(name, ty): &(Arc<str>, Ty)| Definition { name: name.clone(), ty: ty.lower() };
        let lowered = alc_ir::Knot::tie(definitions.iter().map(lower).collect())?;
        Ok(Knot::all(&Rc::new(Group { definitions, lowered })))
    }

    fn all(group: &Rc<Group>) -> Vec<(Arc<str>, Ty)> {
        let knot = |index| Knot { group: group.clone(), index, unfolded: OnceCell::new() };
        let names = group.definitions.iter().map(|it| it.0.clone());
        names.enumerate().map(|(index, name)| (name, Ty::Recursive(knot(index).into()))).collect()
    }

    pub(super) fn unfolded(&self) -> &Ty {
        self.unfolded.get_or_init(|| {
            let all = Knot::all(&self.group);
            let named = |name: &str| Some(all.iter().find(|it| &*it.0 == name)?.1.clone());
            self.group.definitions[self.index].1.filled(&|name| named(name).unwrap_or(Ty::Unknown))
        })
    }

    pub(super) fn lowered(&self) -> &Type {
        &self.group.lowered[self.index]
    }

    pub(super) fn has_label(&self, label: super::Label) -> bool {
        self.group.definitions.iter().any(|it| it.1.has_label(label))
    }

    pub(super) fn extent(&self) -> Extent {
        Extent::around(self.group.definitions.iter().map(|it| &it.1))
    }
}

impl Ty {
    /// With what `by` gives for each `Itself`.
    pub(crate) fn filled(&self, by: &dyn Fn(&str) -> Ty) -> Ty {
        let inner = |ty: &Ty| ty.filled(by);
        match self {
            Ty::Itself(name) => by(name),
            Ty::List(item) => Ty::list(inner(item)),
            Ty::Map(item) => Ty::Map(inner(item).into()),
            Ty::Optional(present) => Ty::optional(inner(present)),
            Ty::Tuple(items) => Ty::Tuple(items.iter().map(inner).collect()),
            Ty::Record(record) => record.with_fields(
                record.fields.iter().map(|it| Field { ty: inner(&it.ty), ..it.clone() }),
            ),
            Ty::Union(union) => {
                let cases =
                    union.cases.iter().map(|(name, ty)| (name.clone(), inner(ty))).collect();
                Ty::Union(Union { cases, ..(**union).clone() }.into())
            }
            Ty::Refined(refined) => {
                Ty::Refined(Refined { base: inner(&refined.base), ..(**refined).clone() }.into())
            }
            _ => self.clone(),
        }
    }
}

impl PartialEq for Knot {
    fn eq(&self, other: &Knot) -> bool {
        let [own, others] = [self, other].map(|knot| &knot.group);
        self.index == other.index
            && (Rc::ptr_eq(own, others) || own.definitions == others.definitions)
    }
}

impl Eq for Knot {}

impl Hash for Knot {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.group.definitions[self.index].0.hash(state);
    }
}
