//! `(define name e)`.

use alc_ir::Expr;

use crate::diagnostics::invalid_value;
use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::elaborate::expr::Arg;
use crate::elaborate::names::Global;
use crate::tree::{ExprRef, Item, Shaped};

/// A larger constant is stored once, in a function, rather than at each use.
const MAX_INLINE_BYTES: usize = 256;

impl<'a> Checker<'a> {
    pub(super) fn define_constant(
        &mut self,
        item: &Item<'a>,
        value: Shaped<ExprRef<'a>>,
    ) -> Option<Global<'a>> {
        let datum = self.shaped(value)?;
        let mut typed = match self.argument(datum, &Env::default(), None) {
            Arg::Function(callable, _) => {
                return Some(Global::Function(self.specialisations.define(item.name, callable)));
            }
            Arg::Value(typed) => typed,
        };
        let ty = typed.ty.clone();
        match self.fixed(typed.id, |at| {
            invalid_value::varying_definition(item.name, item.written.span, at)
        }) {
            Some(value) if value.bytes() <= MAX_INLINE_BYTES => {
                return Some(Global::Constant(Expr::Const(value), ty));
            }
            Some(value) => typed.id = self.emit(Expr::Const(value), ty.clone(), datum.span),
            // It stays an effect, so that a prompt that uses it is told what varies.
            None if self.flags[typed.id.index()].effect => {
                typed.id = self.emit(Expr::Now, ty.clone(), datum.span)
            }
            None => return None,
        }
        let (function, _) = self.function(item.name, 0, |_| typed);
        Some(Global::Constant(Expr::Call { function, args: Vec::new() }, ty))
    }
}
