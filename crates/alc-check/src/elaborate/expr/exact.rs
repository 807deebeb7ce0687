//! Lets a literal, and arithmetic on literals, stand where a decimal is wanted.

use alc_ir::{Digits, Expr, ExprId, Operands, Prim, Value};

use crate::children::{children, tails};
use crate::elaborate::checker::Checker;
use crate::types::{Fit, Ty, Typed};

/// A double holds any number of this many digits. One that shows more may have been rounded.
const SURE_DIGITS: usize = 15;

impl Checker<'_> {
    /// As a decimal, if it is a number that is made of literals and ints. Else as it was.
    pub(super) fn exactly(&mut self, typed: Typed) -> Typed {
        match Some(typed.id).filter(|_| typed.ty == Ty::Number).and_then(|id| self.as_decimal(id)) {
            Some(id) => Typed { id, ty: Ty::Decimal, from: None },
            None => typed,
        }
    }

    fn as_decimal(&mut self, id: ExprId) -> Option<ExprId> {
        let (ty, span) = (self.out.ty(id), self.span(id));
        if ty.fit(&Ty::Decimal) == Fit::AsItIs {
            return Some(id);
        }
        let mut expr = self.out.program[id].expr.clone();
        let parts = match &mut expr {
            Expr::Const(value) => {
                let text = self.sources.slice(span);
                let is_its_text = text.parse().ok() == Some(value.as_number()?);
                let written = Digits::parse(text).filter(|_| is_its_text);
                let shortest = value.digits().filter(|digits| digits.precision() <= SURE_DIGITS);
                *value = Value::from(written.or(shortest)?);
                Vec::new()
            }
            Expr::Prim { op, of, .. }
                if op.is_arithmetic() || matches!(op, Prim::Min | Prim::Max) =>
            {
                *of = Operands::Decimals;
                children(&mut expr).into_vec()
            }
            Expr::If { .. } | Expr::Route { .. } | Expr::Let { .. } => tails(&mut expr),
            _ => return None,
        };
        for part in parts {
            *part = crate::deeper(|| self.as_decimal(*part))?;
        }
        Some(self.emit(expr, Ty::Decimal, span))
    }

    /// If any of them is a decimal, the literals among them are too.
    pub(super) fn beside_decimals(&mut self, all: Vec<Typed>) -> Vec<Typed> {
        match all.iter().any(|typed| *typed.ty.shape() == Ty::Decimal) {
            true => all.into_iter().map(|typed| self.exactly(typed)).collect(),
            false => all,
        }
    }
}
