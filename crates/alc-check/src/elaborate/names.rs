//! The top-level names, and the record of what each use of a name refers to.

use std::rc::Rc;

use alc_ir::Expr;
use alc_syntax::{Datum, Kind, Span, Symbol};

use super::checker::{Checker, Progress};
use super::decl::Settings;
use super::env::Binding;
use super::expr::Callable;
use crate::checked::{Referent, Use};
use crate::hash::HashMap;
use crate::tree::{Item, ItemKind};
use crate::types::Ty;

#[derive(Clone)]
pub(super) enum Global<'a> {
    /// A node with no children, which gives the value.
    Constant(Expr, Ty),
    Function(Callable<'a>),
}

#[derive(Default)]
pub(super) struct Names<'a> {
    /// Tools, agents, workflows, constants and functions.
    pub values: Namespace<'a, Global<'a>>,
    pub types: Namespace<'a, Ty>,
    pub harnesses: Namespace<'a, Rc<Settings<'a>>>,
    pub tests: Namespace<'a, ()>,
    pub evals: Namespace<'a, ()>,
    /// The tools that workers define, each with its worker.
    pub private: HashMap<&'a str, (&'a str, Span)>,
}

/// Definitions of one kind, in source order.
pub(super) struct Namespace<'a, T> {
    pub decls: Vec<Decl<'a, T>>,
    indices: HashMap<&'a str, usize>,
}

/// A top-level definition, and the result of checking it.
pub(super) struct Decl<'a, T> {
    pub item: &'a Item<'a>,
    /// For an agent, its index among the checker's.
    pub agent: Option<usize>,
    pub is_used: bool,
    pub progress: Progress<T>,
}

impl<T> Default for Namespace<'_, T> {
    fn default() -> Self {
        Namespace { decls: Vec::new(), indices: HashMap::default() }
    }
}

impl<'a, T> Namespace<'a, T> {
    /// Gives the place of an earlier definition of the name, which then stays.
    pub(super) fn add(&mut self, item: &'a Item<'a>, agent: Option<usize>) -> Option<Span> {
        let index = *self.indices.entry(item.name).or_insert(self.decls.len());
        if let Some(first) = self.decls.get(index) {
            return Some(first.item.written.span);
        }
        self.decls.push(Decl { item, agent, is_used: false, progress: Progress::Waiting });
        None
    }

    pub(super) fn find(&self, name: &str) -> Option<(usize, &'a Item<'a>)> {
        self.indices.get(name).map(|index| (*index, self.decls[*index].item))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.indices.contains_key(name)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.decls.iter().map(|decl| decl.item.name)
    }

    pub(super) fn items(&self) -> Vec<&'a Item<'a>> {
        self.decls.iter().map(|decl| decl.item).collect()
    }
}

impl Names<'_> {
    pub(super) fn is_constant(&self, name: &str) -> bool {
        self.values.find(name).is_some_and(|(_, item)| matches!(item.kind, ItemKind::Constant(_)))
    }
}

impl<'a> Checker<'a> {
    /// `written` is the name in its definition.
    pub(super) fn note_use(&mut self, at: Span, written: &Datum, referent: Referent) {
        if !self.keeps_uses {
            return;
        }
        let name = match &written.kind {
            Kind::Symbol(Symbol { name, .. }) | Kind::Str(name) => name.clone(),
            _ => written.as_name().unwrap_or_default().into(),
        };
        self.out.uses.push(Use { at, name, defined: written.span, referent });
    }

    pub(super) fn note_local(&mut self, at: Span, written: Option<&Datum>, binding: &Binding) {
        let Some(written) = written else { return };
        let referent = match binding {
            Binding::Variable(variable) => Referent::Value(variable.ty.clone()),
            Binding::Function(_) => Referent::Other,
        };
        self.note_use(at, written, referent);
    }

    pub(super) fn note_global(&mut self, name: &str, at: Span) {
        if let Some((_, item)) = self.names.values.find(name) {
            self.note_use(at, item.written, Referent::Other);
        }
    }

    /// Reads a name that may be that of a top-level definition.
    pub(super) fn reference(&mut self, datum: &'a Datum) -> Option<&'a str> {
        self.name(datum).inspect(|name| self.note_global(name, datum.span))
    }
}
