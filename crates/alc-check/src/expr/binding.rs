//! `begin`, `let` and `let*`.

use std::collections::HashMap;

use alc_ir::{Expr, ExprId, Slot};
use alc_syntax::{Datum, Span, Symbol};

use super::constructs::Site;
use super::{Arg, Typed, Want};
use crate::checker::Checker;
use crate::env::{Binding, Env, Place, Variable};
use crate::rules::duplicate_name;
use crate::types::Ty;

/// A name that a form binds, with its type if it states one.
#[derive(Clone)]
pub(crate) struct Binder {
    pub symbol: Symbol,
    pub span: Span,
    pub ty: Option<Ty>,
}

impl Binder {
    pub(super) fn want(&self) -> Option<Want<'_>> {
        self.ty.as_ref().map(|ty| Want { ty, by: Some((&self.symbol.name, self.span)) })
    }
}

impl<'a> Checker<'a> {
    pub(super) fn binder(&mut self, name: &'a Datum, ty: Option<&'a Datum>) -> Option<Binder> {
        let symbol = name.as_symbol().cloned().or_else(|| self.invalid(name, "a name"))?;
        Some(Binder { symbol, span: name.span, ty: ty.map(|ty| self.ty(ty)) })
    }

    pub(super) fn distinct<'b>(&self, binders: impl Iterator<Item = &'b Binder>) {
        let mut seen = HashMap::new();
        for Binder { symbol, span, .. } in binders.filter(|binder| &*binder.symbol.name != "_") {
            if let Some(first) = seen.insert(symbol, *span) {
                self.report(duplicate_name::twice("variable", &symbol.name, *span, first));
            }
        }
    }

    /// Reads `((name [type] e) …)`.
    pub(super) fn initialisers(&mut self, list: &'a Datum) -> Option<Vec<(Binder, &'a Datum)>> {
        const USAGE: &str = "((name e) (name type e) …)";
        let one = std::slice::from_ref;
        let items = list.as_list().or_else(|| self.misshapen(one(list), list.span, USAGE))?;
        let read = |item: &'a Datum| match item.as_list() {
            Some([name, init]) => Some((self.binder(name, None)?, init)),
            Some([name, ty, init]) => Some((self.binder(name, Some(ty))?, init)),
            parts => self.misshapen(parts.unwrap_or(one(item)), item.span, USAGE),
        };
        items.iter().map(read).collect()
    }

    /// The argument, as the type that its name states.
    pub(super) fn as_declared(&mut self, binder: &Binder, arg: Arg<'a>) -> Arg<'a> {
        let Some(want) = binder.want() else { return arg };
        let typed = self.as_value(arg);
        let from = typed.from.clone();
        Arg::Value(Typed { id: self.coerce(typed, want), ty: want.ty.clone(), from })
    }

    /// Binds a name in `env`. A value that needs computing gets a slot, and a line in `lets`.
    pub(super) fn bind(
        &mut self,
        binder: &Binder,
        arg: Arg<'a>,
        env: &mut Env<'a>,
        lets: &mut Vec<(Slot, ExprId)>,
    ) {
        let binding = match self.as_declared(binder, arg) {
            Arg::Function(callable, _) => Binding::Function(callable),
            Arg::Value(Typed { id, ty, from }) => {
                let place = match &self.program[id].expr {
                    Expr::Local(slot) if !self.facts[id.index()].broken => Place::Slot(*slot),
                    Expr::Const(value) if value.bytes() <= 64 && !self.facts[id.index()].broken => {
                        Place::Constant(value.clone())
                    }
                    _ => {
                        let slot = self.slot(Some(id));
                        lets.push((slot, id));
                        Place::Slot(slot)
                    }
                };
                Binding::Variable(Variable { place, ty, from })
            }
        };
        self.mention_local(&binder.symbol.name, binder.span, Some(binder.span), &binding);
        env.bind(binder.symbol.clone(), Some(binder.span), binding);
    }

    pub(super) fn within(&mut self, bindings: Vec<(Slot, ExprId)>, body: Typed, at: Span) -> Typed {
        if bindings.is_empty() {
            return body;
        }
        Typed { id: self.emit(Expr::Let { bindings, body: body.id }, at), ..body }
    }

    fn let_form(&mut self, site: Site<'a, '_>, in_order: bool) -> Option<Typed> {
        let initialisers = self.initialisers(site.args[0])?;
        if !in_order {
            self.distinct(initialisers.iter().map(|pair| &pair.0));
        }
        let (mut env, mut lets) = (site.env.clone(), Vec::new());
        for (binder, init) in &initialisers {
            let arg = self.argument(init, if in_order { &env } else { site.env }, binder.want());
            self.bind(binder, arg, &mut env, &mut lets);
        }
        let body = self.sequence(site.args[1..].iter().copied(), site.span, &env, site.want);
        Some(self.within(lets, body, site.span))
    }
}

pub(super) fn begin<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    Some(c.sequence(site.args, site.span, site.env, site.want))
}

pub(super) fn let_together<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    c.let_form(site, false)
}

pub(super) fn let_in_order<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    c.let_form(site, true)
}
