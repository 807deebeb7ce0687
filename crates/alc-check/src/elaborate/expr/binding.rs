//! Binds names, for `let` and for a function's parameters.

use alc_ir::{Expr, ExprId, Slot};
use alc_syntax::{Datum, Span, Symbol};

use super::{Arg, Site};
use crate::elaborate::checker::Checker;
use crate::elaborate::env::{Binding, Env, Place, Variable};
use crate::tree::{Binder, Let};
use crate::types::{Ty, Typed, Want};

/// A name that a form binds, with its type if it states one.
#[derive(Clone)]
pub(crate) struct TypedBinder<'a> {
    pub written: &'a Datum,
    pub symbol: &'a Symbol,
    pub ty: Option<Ty>,
}

impl TypedBinder<'_> {
    pub(super) fn want(&self) -> Option<Want<'_>> {
        self.ty.as_ref().map(|ty| Want { ty, by: Some((&self.symbol.name, self.written.span)) })
    }
}

impl<'a> Checker<'a> {
    pub(super) fn binder(&mut self, Binder { written, symbol, ty }: Binder<'a>) -> TypedBinder<'a> {
        TypedBinder { written, symbol, ty: ty.map(|ty| self.ty(ty)) }
    }

    /// The argument, as the type that its name states.
    pub(super) fn as_declared(&mut self, binder: &TypedBinder<'a>, arg: Arg<'a>) -> Arg<'a> {
        let Some(want) = binder.want() else { return arg };
        let typed = self.as_value(arg);
        let from = typed.from.clone();
        Arg::Value(Typed { id: self.coerce(typed, want), ty: want.ty.clone(), from })
    }

    /// Binds a name in `env`. A value that needs computing gets a slot, and a line in `lets`.
    pub(super) fn bind(
        &mut self,
        binder: &TypedBinder<'a>,
        arg: Arg<'a>,
        env: &mut Env<'a>,
        lets: &mut Vec<(Slot, ExprId)>,
    ) {
        let binding = match self.as_declared(binder, arg) {
            Arg::Function(callable, _) => Binding::Function(callable),
            Arg::Value(Typed { id, ty, from }) => {
                let place = match &self.out.program[id].expr {
                    Expr::Local(slot) => Place::Slot(*slot),
                    Expr::Const(value) if value.bytes() <= 64 => Place::Constant(value.clone()),
                    _ => {
                        let slot = self.slot(Some(id));
                        lets.push((slot, id));
                        Place::Slot(slot)
                    }
                };
                Binding::Variable(Variable { place, ty, from })
            }
        };
        self.note_local(binder.written.span, Some(binder.written), &binding);
        env.bind(binder.symbol.clone(), Some(binder.written), binding);
    }

    pub(super) fn within(&mut self, bindings: Vec<(Slot, ExprId)>, body: Typed, at: Span) -> Typed {
        if bindings.is_empty() {
            return body;
        }
        self.enclose(Expr::Let { bindings, body: body.id }, body, at)
    }

    pub(super) fn let_form(&mut self, form: &Let<'a>, site: Site<'a, '_>) -> Typed {
        let (mut env, mut lets) = (site.env.clone(), Vec::new());
        for (binder, init) in form.bindings {
            let binder = self.binder(*binder);
            let arg =
                self.argument(init, if form.in_order { &env } else { site.env }, binder.want());
            self.bind(&binder, arg, &mut env, &mut lets);
        }
        let body = self.sequence(form.body, site.span, &env, site.want);
        self.within(lets, body, site.span)
    }
}
