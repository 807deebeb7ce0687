//! The names within an expression.

use std::sync::Arc;

use alc_syntax::{Datum, Kind, Mark, Symbol};

use super::{Qualifier, Sort, Variable, edit};
use crate::elaborate::is_built_in;
use crate::expand::code::{Code, is_word, items};
use crate::template::{Part, parts};

impl Qualifier<'_> {
    pub(super) fn expr(&mut self, expr: &mut Datum) {
        match &expr.kind {
            Kind::Symbol(symbol) if !self.is_field(symbol) => self.reference(expr),
            Kind::List(_) if expr.as_block().is_some() => self.block(expr),
            Kind::List(_) => self.scoped(|q| q.form(expr)),
            Kind::Pair(pair) => {
                let mut pair = (**pair).clone();
                self.expr(&mut pair.1);
                expr.kind = Kind::Pair(pair.into());
            }
            Kind::Hash(entries) => {
                let mut entries = entries.to_vec();
                entries.iter_mut().for_each(|(_, value)| self.expr(value));
                expr.kind = Kind::Hash(entries.into());
            }
            _ => {}
        }
    }

    fn variable(&self, symbol: &Symbol) -> Option<&Variable> {
        self.scope.iter().rfind(|variable| variable.symbol == *symbol)
    }

    fn is_field(&self, symbol: &Symbol) -> bool {
        self.variable(symbol).is_some_and(|variable| variable.is_field)
    }

    fn reference(&self, name: &mut Datum) {
        let Some(symbol) = name.as_symbol() else { return };
        // A `format` keeps its mark, which says whose variables its holes are.
        let is_hidden = symbol.mark == Mark::default()
            && self.defined.contains_key(&(Sort::Value, symbol.name.to_string()))
            && is_built_in(&symbol.name)
            && &*symbol.name != "format"
            && !self.inner.contains_key(&*symbol.name)
            && self.variable(symbol).is_none();
        if is_hidden && self.find(Sort::Value, name).is_none() {
            *name = Code { mark: self.unhidden, span: name.span }.symbol(&symbol.name);
        } else {
            self.rename(Sort::Value, name);
        }
    }

    /// A place that takes a bare word as it stands, unless it is a variable or a constant.
    pub(super) fn word(&mut self, word: &mut Datum) {
        let is_constant = |form: &Datum| matches!(form.as_form(), Some(("define", [name, ..])) if name.as_list().is_none());
        let is_plain = word.as_symbol().is_some_and(|symbol| {
            self.variable(symbol).is_none()
                && !self.find(Sort::Value, word).is_some_and(|found| is_constant(found.form))
        });
        if !is_plain {
            self.expr(word);
        }
    }

    /// Expressions, after a `-> type` if there is one.
    pub(super) fn body(&mut self, body: &mut [Datum]) {
        let rest = self.arrow(body);
        rest.iter_mut().for_each(|expr| self.expr(expr));
    }

    pub(super) fn arrow<'d>(&mut self, parts: &'d mut [Datum]) -> &'d mut [Datum] {
        if parts.len() < 2 || !is_word(&parts[0], "->") {
            return parts;
        }
        self.ty(&mut parts[1]);
        &mut parts[2..]
    }

    /// Binds `name`, `(name type)`, or the name of a binding.
    pub(super) fn binder(&mut self, binder: &mut Datum) {
        if let Some(symbol) = binder.as_symbol().cloned() {
            self.scope.push(Variable { symbol, is_field: false });
            return self.rename(Sort::Value, binder);
        }
        edit(binder, |parts| {
            if let [name, ty] = parts {
                self.ty(ty);
                self.binder(name);
            }
        });
    }

    fn bindings(&mut self, list: &mut Datum, in_order: bool) {
        edit(list, |bindings| {
            let bind = |q: &mut Self, binding: &mut Datum| {
                edit(binding, |parts| parts.iter_mut().take(1).for_each(|name| q.binder(name)));
            };
            for binding in &mut *bindings {
                edit(binding, |parts| {
                    if let [_, types @ .., value] = parts {
                        types.iter_mut().for_each(|ty| self.ty(ty));
                        self.expr(value);
                    }
                });
                if in_order {
                    bind(self, binding);
                }
            }
            bindings.iter_mut().filter(|_| !in_order).for_each(|binding| bind(self, binding));
        });
    }

    fn form(&mut self, form: &mut Datum) {
        let written = form.clone();
        let head = items(&written).first().filter(|head| {
            let is_local = |symbol| self.variable(symbol).is_some_and(|one| !one.is_field);
            head.as_symbol()
                .is_some_and(|symbol| !is_local(symbol) || symbol.mark != Mark::default())
                && self.find(Sort::Value, head).is_none()
        });
        let construct = head.and_then(Datum::as_name).unwrap_or_default();
        let holes = match items(&written) {
            [head, template, ..] if construct == "format" => self.holes(template, head),
            _ => Vec::new(),
        };
        edit(form, |parts| {
            let Some((head, rest)) = parts.split_first_mut() else { return };
            match head.as_symbol() {
                Some(_) => self.reference(head),
                None => self.expr(head),
            }
            if let ("earlier", [tool]) = (construct, &mut *rest) {
                return self.tool_name(tool);
            }
            let rest = self.opening(construct, rest);
            rest.iter_mut().for_each(|part| self.expr(part));
        });
        if !holes.is_empty() {
            *form = Code { mark: self.unhidden, span: form.span }.bind(holes, form.clone());
        }
    }

    /// Handles the parts that are special to a construct, and gives the rest.
    fn opening<'d>(&mut self, construct: &str, parts: &'d mut [Datum]) -> &'d mut [Datum] {
        let Some(first) = parts.first_mut() else { return parts };
        let mut done = 1;
        match construct {
            "let" | "let*" | "loop" => self.bindings(first, construct == "let*"),
            "lambda" => {
                edit(first, |names| names.iter_mut().for_each(|name| self.binder(name)));
                return self.arrow(&mut parts[1..]);
            }
            "catch" => {
                edit(first, |head| head.iter_mut().skip(1).for_each(|name| self.binder(name)))
            }
            "cast" | "channel" | "shared-memory" if first.as_keyword().is_none() => self.ty(first),
            "emit" | "with-memory" | "retrieve" | "save-skill" | "a2a" | "with-model" => {
                self.word(first)
            }
            "llm" | "ask-human" => {
                self.keys(parts);
                done = parts.len();
            }
            "record" | "route" | "cond" => {
                let skipped = usize::from(construct != "cond");
                for (index, part) in parts.iter_mut().enumerate() {
                    match part.as_list() {
                        Some(_) if index > 0 || construct != "route" => {
                            edit(part, |all| {
                                all.iter_mut().skip(skipped).for_each(|e| self.expr(e))
                            });
                        }
                        _ => self.expr(part),
                    }
                }
                done = parts.len();
            }
            "get" | "descendants" => {
                self.expr(first);
                done += parts[1..].iter().take_while(|field| field.as_symbol().is_some()).count();
            }
            _ => done = 0,
        }
        &mut parts[done..]
    }

    /// Bindings that give a template's holes their values, since a hole cannot hold a prefix.
    /// `format` is the symbol whose variables the holes see.
    pub(super) fn holes(&self, template: &Datum, format: &Datum) -> Vec<[Datum; 2]> {
        let constant = template.as_symbol().and_then(|_| self.find(Sort::Value, template));
        let text = constant.and_then(|constant| items(constant.form).get(2)).unwrap_or(template);
        let mark = format.as_symbol().map(|symbol| symbol.mark).unwrap_or_default();
        let code = Code { mark, span: template.span };
        let mut seen: Vec<Arc<str>> = Vec::new();
        let binding = |part| {
            let Part::Hole(path) = part else { return None };
            let name = code.symbol(path.split('.').next()?);
            let symbol = name.as_symbol().filter(|symbol| !self.is_field(symbol))?;
            let full = &self.find(Sort::Value, &name)?.full;
            let is_new = **full != *symbol.name && !seen.contains(&symbol.name);
            seen.extend(is_new.then(|| symbol.name.clone()));
            is_new.then(|| [name.clone(), code.symbol(full)])
        };
        parts(text.as_str().unwrap_or_default()).into_iter().filter_map(binding).collect()
    }
}
