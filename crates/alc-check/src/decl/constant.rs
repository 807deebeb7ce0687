//! `define`: a constant or a function.

use alc_ir::Expr;
use alc_syntax::Datum;

use super::{Decl, Global};
use crate::checker::Checker;
use crate::env::Env;
use crate::expr::{Arg, Define};
use crate::rules::invalid_value;

/// A larger constant is stored once, in a function, rather than at each use.
const MAX_INLINE_BYTES: usize = 256;

impl<'a> Checker<'a> {
    pub(super) fn define_function(
        &mut self,
        decl: &Decl<'a, Global<'a>>,
        params: &'a [Datum],
    ) -> Global<'a> {
        let lambda = self.lambda(params, decl.items, decl.span, &Env::default());
        Global::Function(Define::callable(decl.name, lambda))
    }

    pub(super) fn define_constant(&mut self, decl: &Decl<'a, Global<'a>>) -> Option<Global<'a>> {
        let datum = self.only(decl.items, decl.span, "(define name e)")?;
        let mut typed = match self.argument(datum, &Env::default(), None) {
            Arg::Function(callable, _) => {
                return Some(Global::Function(Define::callable(decl.name, callable)));
            }
            Arg::Value(typed) => typed,
        };
        let ty = typed.ty.clone();
        match self.fixed(typed.id, |at| invalid_value::varying_definition(decl.name, decl.at, at)) {
            Some(value) if value.bytes() <= MAX_INLINE_BYTES => {
                return Some(Global::Constant(Expr::Const(value), ty));
            }
            Some(value) => typed.id = self.literal(value, datum.span),
            // It stays an effect, so that a prompt that uses it is told what varies.
            None if self.facts[typed.id.index()].effect => {
                typed.id = self.emit(Expr::Now, datum.span)
            }
            None => return None,
        }
        let (function, _) = self.function(decl.name, 0, |_| typed);
        Some(Global::Constant(Expr::Call { function, args: Vec::new() }, ty))
    }
}
