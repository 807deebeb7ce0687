//! What a type asks beyond a shape: bounds, a pattern, a test, and a field's default.

use std::cmp::Ordering;

use alc_ir::{Constraint, Expr, MAX_DIGITS, Slot, Value};
use alc_syntax::Span;

use crate::diagnostics::{invalid_type, invalid_value, no_effect};
use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::tree::{ExprRef, Keys, Setting};
use crate::types::{Ty, Typed};

impl<'a> Checker<'a> {
    pub(super) fn constrained(&mut self, base: Ty, keys: &Keys<'a>) -> Ty {
        self.outside_types(|c| {
            let scale = c.read(keys, "scale", |c, it| {
                let scale = c.count::<u32>(it)?;
                (scale as usize <= MAX_DIGITS)
                    .then_some(scale)
                    .or_else(|| c.invalid(it, "a smaller scale"))
            });
            let scale = Vec::from_iter(scale.map(Constraint::Scale));
            let scaled = base.clone().refined(scale.clone());
            let [min, max] =
                ["min", "max"].map(|key| c.read(keys, key, |c, it| c.value_of(&scaled, it)));
            let [shortest, longest] =
                ["min-length", "max-length"].map(|key| c.read(keys, key, Self::count::<u64>));
            let pattern = c.read(keys, "pattern", |c, it| {
                c.text(it).filter(|pattern| c.is_pattern(pattern, it.span))
            });
            let crossed = match (&min, &max, shortest, longest) {
                (Some(min), Some(max), ..) if min.compare(max) == Some(Ordering::Greater) => {
                    Some(["min", "max"])
                }
                (.., Some(shortest), Some(longest)) if shortest > longest => {
                    Some(["min-length", "max-length"])
                }
                _ => None,
            };
            if let Some([Some(low), Some(high)]) =
                crossed.map(|names| names.map(|name| keys.find(name)))
            {
                c.report(invalid_type::crossed(low, high));
                return base;
            }
            let constraints = (min.map(Constraint::Min).into_iter())
                .chain(max.map(Constraint::Max))
                .chain(scale)
                .chain(shortest.map(Constraint::MinLength))
                .chain(longest.map(Constraint::MaxLength))
                .chain(pattern.map(Constraint::Pattern));
            base.refined(constraints.collect())
        })
    }

    /// Reports one that is none.
    pub(crate) fn is_pattern(&mut self, pattern: &str, at: Span) -> bool {
        let fault = alc_ir::pattern::matches(pattern, "").err();
        fault.inspect(|why| self.report(invalid_type::pattern(at, why))).is_none()
    }

    /// A constant, as `ty` holds it.
    fn value_of(&mut self, ty: &Ty, written: &'a Setting<'a>) -> Option<Value> {
        let id = self.check(written.expr(), &Env::default(), ty.filled(&|_| Ty::Any).bare());
        let value = self.fixed(id, |at| invalid_value::not_constant(written.span, at))?;
        match ty.lower().conform(&value) {
            Ok(value) => Some(value),
            Err(why) => self.refuse(invalid_type::constant(written.span, ty, &why)),
        }
    }

    pub(super) fn default(&mut self, ty: &Ty, written: &'a Setting<'a>) -> Option<Value> {
        let value = self.outside_types(|c| c.value_of(ty, written))?;
        if value.is_null() {
            let why = "an optional field that is left out is null, and any other cannot be";
            return self.refuse(no_effect::here(written.span, "this default", why));
        }
        Some(value)
    }

    /// `(where base test message)`. To the test, a type that is not finished is `any`.
    pub(super) fn tested(&mut self, base: Ty, test: ExprRef<'a>, message: &'a Setting<'a>) -> Ty {
        let (function, message) = self.outside_types(|c| {
            let (function, _) = c.function("where", 1, |c| {
                let callable = c.callable(test, &Env::default());
                let value = c.typed(Expr::Local(Slot(0)), base.filled(&|_| Ty::Any), test.span);
                let verdict = c.apply_to(&callable, [value], test.span, Some((&Ty::Bool).into()));
                Typed { id: c.coerce(verdict, &Ty::Bool), ty: Ty::Bool, from: None }
            });
            (function, c.text(message))
        });
        self.must_be_pure(function, "the test of a type");

        let program = crate::link::alone(&self.out.program, function);
        if self.spend(program.nodes.len(), test.span).is_none() {
            return base;
        }
        if program.nodes.iter().any(|node| matches!(node.expr, Expr::Deps | Expr::Guard { .. })) {
            self.report(invalid_type::test_needs_a_run(test.span));
            return base;
        }
        let test = message.map(|message| Constraint::Test { program: program.into(), message });
        base.refined(Vec::from_iter(test))
    }
}
