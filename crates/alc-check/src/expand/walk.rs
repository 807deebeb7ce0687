//! Which parts of a core form are expressions, and which variables are in scope in them.

use std::sync::Arc;

use alc_syntax::{Datum, Kind, Symbol};

use super::code::{Code, items};
use super::settings;
use crate::hash::HashMap;

/// The local variables in scope, each with the name that it is written under.
#[derive(Default)]
pub(super) struct Scope {
    names: HashMap<Symbol, Vec<Arc<str>>>,
    order: Vec<Symbol>,
}

impl Scope {
    pub(super) fn get(&self, symbol: &Symbol) -> Option<&Arc<str>> {
        self.names.get(symbol)?.last()
    }

    fn push(&mut self, symbol: &Symbol, name: Arc<str>) {
        self.names.entry(symbol.clone()).or_default().push(name);
        self.order.push(symbol.clone());
    }

    fn truncate(&mut self, length: usize) {
        for symbol in self.order.drain(length..) {
            self.names.get_mut(&symbol).and_then(Vec::pop);
        }
    }
}

pub(super) trait Walker: Sized {
    fn scope(&mut self) -> &mut Scope;

    /// Rewrites an expression, with [`walk`] for its parts.
    fn expression(&mut self, datum: &Datum) -> Datum;

    /// The name that a local variable is written under.
    fn local_name(&self, variable: &Symbol) -> Arc<str> {
        variable.name.clone()
    }
}

/// Rewrites each expression directly within a form.
pub(super) fn walk(walker: &mut impl Walker, datum: &Datum) -> Datum {
    if datum.as_list().is_none() {
        return datum.clone();
    }
    let outer = walker.scope().order.len();
    let walked = edit(datum, |parts| {
        let head = parts.first().and_then(Datum::as_symbol).cloned();
        let head = head.filter(|head| walker.scope().get(head).is_none());
        let start = match &head {
            Some(head) => 1 + opening(walker, &head.name, &mut parts[1..]),
            None => usize::from(datum.as_block().is_some() && parts.len() % 2 == 1),
        };
        let start = start.min(parts.len());
        rest(walker, &mut parts[start..]);
    });
    walker.scope().truncate(outer);
    walked
}

fn edit(datum: &Datum, change: impl FnOnce(&mut [Datum])) -> Datum {
    let Some(parts) = datum.as_list() else { return datum.clone() };
    let mut parts = parts.to_vec();
    change(&mut parts);
    Code::at(datum).list(parts)
}

/// Handles the leading parts that are special to a form, and says how many they were.
fn opening(walker: &mut impl Walker, head: &str, parts: &mut [Datum]) -> usize {
    match (head, &mut *parts) {
        ("let" | "let*" | "loop", [bindings, ..]) => {
            *bindings = edit(bindings, |bindings| {
                for binding in &mut *bindings {
                    *binding = edit(binding, |parts| {
                        if let [_, .., value] = parts {
                            *value = walker.expression(value);
                        }
                    });
                    if head == "let*" {
                        bind(walker, binding);
                    }
                }
                if head != "let*" {
                    bindings.iter_mut().for_each(|binding| bind(walker, binding));
                }
            });
            1
        }
        ("lambda" | "define" | "catch", [names, ..]) => {
            let skipped = usize::from(head != "lambda");
            *names = edit(names, |names| {
                names.iter_mut().skip(skipped).for_each(|name| bind(walker, name));
            });
            1
        }
        ("define-workflow" | "define-tool", [_, after @ ..]) => {
            let is_fields = |part: &&Datum| {
                part.as_list().is_some_and(|all| all.first().is_none_or(|f| f.as_list().is_some()))
            };
            let most = if head == "define-tool" { 2 } else { 1 };
            let leading = after.iter().take(most).take_while(is_fields).count();
            // These variables are fields of the input too, so they keep their names.
            let fields = settings::value(after, "input").or(after.first().filter(is_fields));
            for field in fields.map_or(&[][..], items) {
                if let Some(symbol) = items(field).first().and_then(Datum::as_symbol) {
                    walker.scope().push(symbol, symbol.name.clone());
                }
            }
            1 + leading
        }
        ("record", fields) => {
            fields.iter_mut().for_each(|field| clause(walker, field));
            fields.len()
        }
        ("route", [value, cases @ ..]) => {
            *value = walker.expression(value);
            cases.iter_mut().for_each(|case| clause(walker, case));
            parts.len()
        }
        ("cond", clauses) => {
            for clause in &mut *clauses {
                *clause = edit(clause, |parts| rest(walker, parts));
            }
            clauses.len()
        }
        ("get", [record, fields @ ..]) => {
            *record = walker.expression(record);
            1 + fields.iter().take_while(|field| field.as_symbol().is_some()).count()
        }
        ("cast", [ty, ..]) => {
            *ty = in_type(walker, ty);
            1
        }
        ("emit" | "define-agent" | "defagent" | "scoped-worker" | "define-test", [name, ..]) => {
            usize::from(name.as_symbol().is_some())
        }
        _ => 0,
    }
}

fn rest(walker: &mut impl Walker, parts: &mut [Datum]) {
    let mut key: Option<Arc<str>> = None;
    for part in parts {
        let is_clauses = items(part).first().is_some_and(|first| first.as_list().is_some());
        match key.take().as_deref() {
            Some(
                "input" | "output" | "deps" | "nodes" | "fields" | "stubs" | "fix" | "parameters",
            ) if is_clauses => {
                *part = edit(part, |clauses| clauses.iter_mut().for_each(|c| clause(walker, c)));
            }
            Some("output") if part.as_list().is_some() => *part = in_type(walker, part),
            _ => *part = walker.expression(part),
        }
        if let Kind::Keyword(name) = &part.kind {
            key = Some(name.clone());
        }
    }
}

/// `(label expression …)`
fn clause(walker: &mut impl Walker, clause: &mut Datum) {
    *clause = edit(clause, |parts| {
        if let [_, expressions @ ..] = parts {
            rest(walker, expressions);
        }
    });
}

/// A type sees no variables.
fn in_type(walker: &mut impl Walker, ty: &Datum) -> Datum {
    let scope = std::mem::take(walker.scope());
    let walked = walker.expression(ty);
    *walker.scope() = scope;
    walked
}

/// Binds `name`, or the name that starts `(name …)`.
fn bind(walker: &mut impl Walker, binder: &mut Datum) {
    if let Kind::Symbol(symbol) = &mut binder.kind {
        let name = walker.local_name(symbol);
        walker.scope().push(symbol, name.clone());
        symbol.name = name;
    } else {
        *binder =
            edit(binder, |parts| parts.iter_mut().take(1).for_each(|name| bind(walker, name)));
    }
}
