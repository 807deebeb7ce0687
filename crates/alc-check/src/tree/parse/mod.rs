//! From expanded data to the syntax tree.

mod exprs;
mod items;
mod settings;
mod types;

use std::num::NonZeroU32;

use alc_syntax::{Datum, Diagnostic, Kind, Span};
use bumpalo::Bump;

use super::{Expr, ShapeErrors, Shaped, Tree, constructs};
use crate::diagnostics::{duplicate_name, invalid_value, syntax};
use crate::expand::{Apis, Expanded};
use crate::hash::{HashMap, HashSet};

pub(super) struct Parser<'a> {
    arena: &'a Bump,
    apis: &'a Apis,
    /// The errors of the nodes that are being read, the innermost node's last.
    pending: Vec<Diagnostic>,
    errors: Vec<Vec<Diagnostic>>,
    /// The constructs whose names the program gives to definitions of its own.
    redefined: HashSet<&'a str>,
    /// From here to the end of the item, the name of a construct may mean something else.
    may_hide: bool,
    /// By address, what has been read since then, so that the two readings of a form share their parts.
    shared: HashMap<*const Datum, Expr<'a>>,
    size: usize,
}

/// The nodes live in `arena`.
pub(crate) fn parse<'a>(expanded: &'a Expanded, arena: &'a Bump) -> Tree<'a> {
    let (pending, errors, shared) = Default::default();
    let names = expanded.forms.iter().filter_map(|form| items::defined_value(&form.datum));
    let redefined = names.filter(|name| constructs::named(name).is_some()).collect();
    let apis = &expanded.apis;
    let mut parser =
        Parser { arena, apis, pending, errors, redefined, may_hide: false, shared, size: 0 };
    let (mut items, mut is_damaged) = (Vec::with_capacity(expanded.forms.len()), false);
    let ((), stray) = parser.node(|parser| {
        for form in &expanded.forms {
            if std::mem::take(&mut parser.may_hide) {
                parser.shared = HashMap::default();
            }
            match form.datum.as_form() {
                Some(("import-openapi", _)) => {
                    items.extend(parser.operations(form, &mut is_damaged))
                }
                _ => items.extend(parser.item(form, &mut is_damaged)),
            }
        }
    });
    Tree { items, stray, is_damaged, size: parser.size, errors: parser.errors }
}

impl<'a> Parser<'a> {
    pub(super) fn alloc<T>(&self, value: T) -> &'a T {
        self.arena.alloc(value)
    }

    fn each<I: IntoIterator<IntoIter: ExactSizeIterator>, T>(
        &mut self,
        parts: I,
        mut read: impl FnMut(&mut Self, I::Item) -> T,
    ) -> &'a [T] {
        let arena = self.arena;
        arena.alloc_slice_fill_iter(parts.into_iter().map(|part| read(self, part)))
    }

    /// Reads one node, and gives the errors that belong to it.
    fn node<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> (T, ShapeErrors) {
        let start = self.pending.len();
        self.size += 1;
        let node = read(self);
        if self.pending.len() == start {
            return (node, ShapeErrors::default());
        }
        self.errors.push(self.pending.split_off(start));
        (node, ShapeErrors(NonZeroU32::new(self.errors.len() as u32)))
    }

    /// Reads a node that any error spoils.
    fn shaped<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Shaped<T> {
        let (node, errors) = self.node(read);
        node.ok_or(errors)
    }

    fn refuse<T>(&mut self, error: impl Into<Option<Diagnostic>>) -> Option<T> {
        self.pending.extend(error.into());
        None
    }

    fn invalid<T>(&mut self, datum: &Datum, wanted: &str) -> Option<T> {
        self.refuse(invalid_value::unless_reported(datum, wanted))
    }

    fn misshapen<T>(&mut self, parts: &[Datum], form: Span, usage: &str) -> Option<T> {
        let is_reported = parts.iter().any(|part| matches!(part.kind, Kind::Error));
        self.refuse((!is_reported).then(|| syntax::misshapen(form, usage)))
    }

    /// The one part of a form.
    fn only(&mut self, parts: &'a [Datum], form: Span, usage: &str) -> Option<&'a Datum> {
        match parts {
            [only] => Some(only),
            _ => self.misshapen(parts, form, usage),
        }
    }

    fn name(&mut self, datum: &'a Datum) -> Option<&'a str> {
        datum.as_name().filter(|name| !name.is_empty()).or_else(|| self.invalid(datum, "a name"))
    }

    /// A name that `seen` does not hold yet.
    fn fresh_name(
        &mut self,
        what: &str,
        datum: &'a Datum,
        seen: &mut HashMap<&'a str, Span>,
    ) -> Option<&'a str> {
        let name = self.name(datum)?;
        duplicate_name::claim(what, name, datum.span, seen).map_or(Some(name), |it| self.refuse(it))
    }

    fn pair(&mut self, datum: &'a Datum) -> Option<(&'a Datum, &'a Datum)> {
        match (&datum.kind, datum.as_list()) {
            (Kind::Pair(pair), _) => Some((&pair.0, &pair.1)),
            (_, Some([name, value])) => Some((name, value)),
            _ => self.invalid(datum, "a pair: `(name value)`"),
        }
    }
}
