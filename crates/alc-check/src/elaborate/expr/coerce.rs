//! Makes a value fit the type that its place needs.

use alc_ir::{Expr, ExprId, Value};

use crate::children::tails;
use crate::diagnostics::{invalid_type, type_mismatch};
use crate::elaborate::checker::Checker;
use crate::types::{Fit, Ty, Typed, Want};

impl Checker<'_> {
    pub(crate) fn coerce<'w>(&mut self, mut typed: Typed, want: impl Into<Want<'w>>) -> ExprId {
        let want = want.into();
        match (&self.out.program[typed.id].expr, want.ty.shape()) {
            (Expr::Const(Value::Str(text)), Ty::Enum(_)) => typed.ty = Ty::case(text.clone()),
            (Expr::Const(Value::Str(_)), Ty::Date | Ty::Datetime) => {
                return self.cast(typed.id, want.ty);
            }
            (_, Ty::Decimal) => typed = self.exactly(typed),
            _ => {}
        }
        match typed.ty.fit(want.ty) {
            Fit::AsItIs => typed.id,
            Fit::ByCast => self.cast(typed.id, want.ty),
            Fit::No => {
                self.report(type_mismatch::misfit(&typed, self.span(typed.id), want));
                self.mark_broken(typed.id);
                typed.id
            }
        }
    }

    /// A `recur` must stay in its loop's tail, so the cast goes round the other branches.
    pub(super) fn cast(&mut self, id: ExprId, to: &Ty) -> ExprId {
        if let Expr::Const(value) = &self.out.program[id].expr
            && matches!(to.present(), Ty::Refined(_) | Ty::Date | Ty::Datetime | Ty::Decimal)
        {
            match to.lower().conform(value) {
                Ok(value) => return self.emit(Expr::Const(value), to.clone(), self.span(id)),
                Err(why) => self.report(invalid_type::constant(self.span(id), to, &why)),
            }
            self.mark_broken(id);
            return id;
        }
        let mut expr = match self.flags[id.index()].recurs {
            None => Expr::Cast { value: id, to: to.lower() },
            Some(recur) if recur == id => return id,
            Some(_) => self.out.program[id].expr.clone(),
        };
        for tail in tails(&mut expr) {
            *tail = crate::deeper(|| self.cast(*tail, to));
        }
        self.emit(expr, to.clone(), self.span(id))
    }

    /// Reports a value that is not of the kind that `wanted` describes.
    pub(crate) fn wrong_kind<T>(&mut self, typed: &Typed, wanted: &str) -> Option<T> {
        if typed.ty != Ty::Unknown {
            self.report(type_mismatch::wrong_kind(typed, self.span(typed.id), wanted));
        }
        None
    }

    /// A list, and the type of its items.
    pub(super) fn list_of(&mut self, typed: Typed) -> (ExprId, Ty) {
        let item = typed.ty.item().or_else(|| self.wrong_kind(&typed, "a list"));
        match item {
            Some(item) => (self.coerce(typed, &Ty::list(item.clone())), item),
            None => {
                self.mark_broken(typed.id);
                (typed.id, Ty::Unknown)
            }
        }
    }
}
