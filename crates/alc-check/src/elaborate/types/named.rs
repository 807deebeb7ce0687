//! Resolves the name of a type. Definitions that refer to one another are tied into one knot when
//! the first of them is finished, as in Tarjan's search for strongly connected components.

use std::mem::{replace, take};
use std::sync::Arc;

use alc_syntax::Span;

use super::primitive;
use crate::checked::Referent;
use crate::diagnostics::{invalid_type, unbounded};
use crate::elaborate::checker::{Checker, Progress};
use crate::tree::{Item, ItemKind, TypeExpr};
use crate::types::{Knot, NAMES, Ty};

#[derive(Default)]
pub(crate) struct OpenTypes {
    /// The definitions that are begun and not tied, each with its type once that is resolved.
    stack: Vec<(Arc<str>, Ty)>,
    /// The earliest of them that the current definition has referred to.
    earliest: Option<usize>,
    cases: Vec<OpenCase>,
}

/// A case of a union, whose type is not finished.
struct OpenCase {
    tag: Arc<str>,
    name: Arc<str>,
    ty: Arc<str>,
    at: Span,
}

impl OpenTypes {
    pub(super) fn check_later(&mut self, tag: &Arc<str>, name: &Arc<str>, ty: &Arc<str>, at: Span) {
        self.cases.push(OpenCase { tag: tag.clone(), name: name.clone(), ty: ty.clone(), at });
    }

    fn refer_to(&mut self, name: &str) -> Option<Ty> {
        let place = self.stack.iter().rposition(|open| &*open.0 == name)?;
        self.earliest = self.earliest.into_iter().chain([place]).min();
        Some(Ty::Itself(self.stack[place].0.clone()))
    }
}

impl<'a> Checker<'a> {
    pub(crate) fn named_type(&mut self, name: &str, span: Span) -> Option<Ty> {
        let Some((index, item @ &Item { kind: ItemKind::Type(written), .. })) =
            self.names.types.find(name)
        else {
            let found = primitive(name);
            if found.is_none() && !self.tree.is_damaged {
                let known = self.names.types.names().chain(NAMES.iter().copied());
                self.report(invalid_type::with_hint(name, self.unknown("type", name, span, known)));
            }
            return found;
        };
        let found = match self.names.types.decls[index].progress {
            Progress::Started(_) | Progress::Done(Some(Ty::Itself(_))) => {
                let open = self.open_types.refer_to(name);
                open.or_else(|| self.refuse(unbounded::recursion(&[item.name], span)))
            }
            _ => self.once(
                |c| &mut c.names.types.decls[index].progress,
                item.name,
                span,
                |c| c.shaped(written).and_then(|written| c.define_type(item, written)),
            ),
        };
        self.note_use(span, item.written, found.clone().map_or(Referent::Other, Referent::Type));
        found
    }

    fn define_type(&mut self, item: &Item<'a>, written: &'a TypeExpr<'a>) -> Option<Ty> {
        let (name, place) = (Arc::from(item.name), self.open_types.stack.len());
        self.open_types.stack.push((Arc::clone(&name), Ty::Unknown));
        let outer = self.open_types.earliest.take();
        let ty = self.ty(written).named(&name);
        self.open_types.stack[place].1 = ty.clone();
        match replace(&mut self.open_types.earliest, outer) {
            None => self.open_types.stack.pop().map(|_| ty),
            Some(earliest) if earliest < place => {
                self.open_types.earliest = outer.into_iter().chain([earliest]).min();
                Some(Ty::Itself(name))
            }
            Some(_) => self.tie(place, item),
        }
    }

    /// Finishes the definitions from `place` on, and gives the type of the first.
    fn tie(&mut self, place: usize, first: &Item<'a>) -> Option<Ty> {
        let group = self.open_types.stack.split_off(place);
        let names = Vec::from_iter(group.iter().map(|open| open.0.clone()));
        let tied = Knot::tie(group).unwrap_or_else(|endless| {
            let item = self.names.types.find(&endless).map_or(first, |found| found.1);
            self.report(invalid_type::endless(item.name, item.written.span));
            Vec::new()
        });
        let tied = |name: &str| tied.iter().find(|it| &*it.0 == name).map(|it| it.1.clone());
        for name in &names {
            let ty = tied(name).map(|ty| self.limited(ty, first.written.span));
            let (index, _) = self.names.types.find(name)?;
            self.names.types.decls[index].progress = Progress::Done(ty);
        }
        for case in take(&mut self.open_types.cases) {
            match tied(&case.ty) {
                Some(ty) => self.check_case(&case.tag, &(case.name, ty), case.at),
                None if names.contains(&case.ty) => {}
                None => self.open_types.cases.push(case),
            }
        }
        tied(first.name).map(|ty| self.limited(ty, first.written.span))
    }

    /// Checks an expression within a type, where no unfinished type can be named.
    pub(super) fn outside_types<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let open = take(&mut self.open_types);
        let result = check(self);
        self.open_types = open;
        result
    }
}
