//! `:fix`: arguments that the program sets, and that a tool's callers neither see nor choose.

use alc_ir::{Fixed, Tool};

use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::hash::HashMap;
use crate::tree::{Keys, Setting};
use crate::types::{Signature, Ty, Typed};

/// What a caller of `tool` gives, if its whole input is `input`.
pub(super) fn offered(tool: &Tool, input: &Ty) -> Ty {
    match input.bare() {
        Ty::Record(record) if !tool.fixed.is_empty() => {
            record.with_fields(record.fields.iter().filter(|it| !tool.is_fixed(&it.name)).cloned())
        }
        _ => input.clone(),
    }
}

impl<'a> Checker<'a> {
    /// The `:fix` among `keys`, of a tool that takes `input`. A `dict` takes any name.
    pub(super) fn fixed_arguments(&mut self, keys: &Keys<'a>, input: &Ty) -> Vec<Fixed> {
        let pairs = self.fix_pairs(keys).into_iter();
        pairs.filter_map(|(name, value)| self.fixed_argument(name, value, input)).collect()
    }

    /// Each with a name of its own.
    pub(super) fn fix_pairs(&mut self, keys: &Keys<'a>) -> Vec<(&'a Setting<'a>, &'a Setting<'a>)> {
        let mut seen = HashMap::default();
        let mut pairs = keys.get("fix").map(|datum| self.pairs(datum)).unwrap_or_default();
        pairs.retain(|(name, _)| self.fresh_name("fixed argument", name, &mut seen).is_some());
        pairs
    }

    pub(super) fn fixed_argument(
        &mut self,
        written: &'a Setting<'a>,
        value: &'a Setting<'a>,
        input: &Ty,
    ) -> Option<Fixed> {
        let name = written.as_name()?;
        let ty = match (input.field(name), input.bare()) {
            (Some(field), _) => field.takes().clone(),
            (_, Ty::Map(item)) => (**item).clone(),
            (_, Ty::Record(record)) => {
                let known = record.fields.iter().map(|field| &*field.name);
                return self.refuse(self.unknown("argument", name, written.span, known));
            }
            _ => Ty::Any,
        };
        self.fixed_value(name, value, &ty)
    }

    pub(super) fn fixed_value(
        &mut self,
        name: &str,
        value: &'a Setting<'a>,
        ty: &Ty,
    ) -> Option<Fixed> {
        let (function, _) = self.function(name, 1, |c| Typed {
            id: c.check(value.expr(), &Env::default(), ty),
            ty: ty.clone(),
            from: None,
        });
        if self.has_effect(function) {
            self.must_be_pure(function, "a fixed argument");
            return Some(Fixed { name: name.to_owned(), value: Default::default() });
        }
        let program = crate::link::alone(&self.out.program, function);
        self.spend(program.nodes.len(), value.span)?;
        Some(Fixed { name: name.to_owned(), value: program.into() })
    }

    /// All that a call has once it runs, which is what gates and stubs see.
    pub(super) fn whole_input(&self, callee: &Signature) -> Ty {
        let whole = callee.tool().and_then(|tool| self.tools.whole_inputs.get(&tool));
        whole.unwrap_or(&callee.input).clone()
    }
}
