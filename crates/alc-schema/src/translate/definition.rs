//! Named types, and those that hold themselves.

use std::sync::Arc;

use alc_ir::{Definition, Knot, Refined, Type, Union};
use indexmap::IndexSet;

use super::{Mode, Place, Stop, Translator};
use crate::document::Document;
use crate::keyword::says_only;

pub(super) struct Recursion<'d> {
    /// The definition that the root stands for, with the name that the program gives it.
    root: (usize, &'d str),
    /// For each definition, those that it refers to, directly or not.
    reaches: Vec<IndexSet<usize>>,
    /// The members so far of the group that is being translated.
    group: IndexSet<(usize, Mode)>,
}

impl<'d> Recursion<'d> {
    pub(super) fn new(document: &'d Document, name: &'d str) -> Recursion<'d> {
        let reaches = document.definitions.values().map(|it| document.reached_from(it)).collect();
        Recursion { root: (unaliased(document, 0), name), reaches, group: IndexSet::new() }
    }

    fn holds_itself_through(&self, one: usize, other: usize) -> bool {
        self.reaches[one].contains(&other) && self.reaches[other].contains(&one)
    }
}

fn unaliased(document: &Document, index: usize) -> usize {
    let schema = &document.definitions[index];
    let target = document.target(schema).filter(|_| says_only(schema, &["$ref"]));
    target.map_or(index, |target| unaliased(document, target))
}

impl Translator<'_> {
    pub(super) fn definition(&mut self, index: usize, place: Place) -> Result<Type, Stop> {
        let member = (unaliased(self.document, index), place.mode);
        let first = self.recursion.group.first();
        if first.is_some_and(|first| self.recursion.holds_itself_through(first.0, member.0)) {
            self.recursion.group.insert(member);
            return Ok(Type::Itself(self.label(member)));
        }
        let outer = std::mem::replace(&mut self.recursion.group, IndexSet::from([member]));
        let group = self.group(place);
        self.recursion.group = outer;
        let mut group = group?;
        let (name, ty) = (group[0].name.clone(), group[0].ty.clone());
        if !has_loose_end(&ty) {
            return Ok(ty);
        }
        // So the type is the same, whichever of its definitions is met first.
        group.sort_by(|a, b| a.name.cmp(&b.name));
        let own = group.partition_point(|it| it.name < name);
        let endless =
            |name| format!("`{name}` has no finite value: it must hold itself without end");
        Ok(Knot::tie(group).map_err(|name| Stop::Refused(endless(name)))?.swap_remove(own))
    }

    /// Translating a member may add more.
    fn group(&mut self, place: Place) -> Result<Vec<Definition>, Stop> {
        let mut group = Vec::new();
        while let Some(&(index, mode)) = self.recursion.group.get_index(group.len()) {
            let ty = self.ty(&self.document.definitions[index], Place { mode, ..place })?;
            let name = self.label((index, mode));
            group.push(Definition { ty: named(ty, &name), name });
        }
        Ok(group)
    }

    /// A definition may be met in both modes, and gives another type in each.
    fn label(&self, (index, mode): (usize, Mode)) -> Arc<str> {
        let (root, own) = (self.recursion.root, self.document.name(index));
        let name = if index == root.0 { root.1 } else { own };
        match mode == Mode::AsGiven && self.recursion.holds_itself_through(index, index) {
            true => format!("{name}-as-given").into(),
            false => name.into(),
        }
    }
}

/// Whether it has an `Itself` that no knot within it ties.
fn has_loose_end(ty: &Type) -> bool {
    match ty {
        Type::Itself(_) => true,
        Type::List(inner) | Type::Optional(inner) | Type::Map(inner) => has_loose_end(inner),
        Type::Tuple(items) => items.iter().any(has_loose_end),
        Type::Record { fields, .. } => fields.iter().any(|field| has_loose_end(&field.ty)),
        Type::Union(union) => union.cases.iter().any(|case| has_loose_end(&case.ty)),
        Type::Refined(refined) => has_loose_end(&refined.base),
        _ => false,
    }
}

/// The name goes to the record, enum or union, if there is one, since code is made for that.
fn named(ty: Type, label: &Arc<str>) -> Type {
    let name = Some(label.clone());
    match ty {
        Type::Record { fields, others, .. } => Type::Record { name, fields, others },
        Type::Enum { cases, .. } => Type::Enum { name, cases },
        Type::Union(union) => Type::Union(Union { name, ..Arc::unwrap_or_clone(union) }.into()),
        Type::Optional(inner) if inner.name().is_none() => {
            Type::optional(named(Arc::unwrap_or_clone(inner), label))
        }
        Type::Refined(refined) => {
            let refined = Arc::unwrap_or_clone(refined);
            let refined = match refined.base.present() {
                Type::Record { .. } | Type::Enum { .. } | Type::Union(_) => {
                    Refined { base: named(refined.base, label), ..refined }
                }
                _ => Refined { name, ..refined },
            };
            Type::Refined(refined.into())
        }
        ty => ty,
    }
}
