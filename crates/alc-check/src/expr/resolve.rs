//! What a name means: a local, an agent's tool, a definition, or something built in.

use alc_ir::{Builtin, Expr, Prim};
use alc_syntax::{Datum, Diagnostic, Mark, Span};

use super::constructs::{self, Construct};
use super::{Callable, Typed, Want, prim};
use crate::checker::Checker;
use crate::decl::Global;
use crate::env::{Binding, Env, Place, Variable};
use crate::rules::{context_leakage, type_mismatch, unknown_name};
use crate::suggest::nearest;
use crate::types::Ty;

/// Each suggestion scans every name, so a file of nothing but slips gets only this many.
const MAX_SUGGESTIONS: usize = 100;

pub(super) enum Meaning<'a> {
    Variable(Variable),
    Global(Global<'a>),
    Construct(&'static Construct),
}

impl<'a> Checker<'a> {
    /// A macro's `map` is the built-in one, even where the user has an agent of that name.
    pub(super) fn built_in(&self, name: &str, mark: Mark, span: Span) -> Option<Meaning<'a>> {
        let is_users = mark == Mark::default() && !self.sources.is_library(span.file);
        if is_users && self.names.values.contains_key(name) {
            return None;
        }
        let function = prim::named(name).map(|f| Meaning::Global(Global::Function(f)));
        function.or_else(|| constructs::named(name).map(Meaning::Construct))
    }

    /// At the head of a list, a variable does not hide a function: `(let ((draft (draft x))) …)`.
    pub(super) fn meaning(
        &mut self,
        name: &str,
        mark: Mark,
        span: Span,
        env: &Env<'a>,
        is_head: bool,
    ) -> Option<Meaning<'a>> {
        let function = |callable| Some(Meaning::Global(Global::Function(callable)));
        let local = env.get(name, mark);
        if let Some(binding) =
            local.filter(|local| !is_head || matches!(local, Binding::Function(_)))
        {
            self.mention_local(
                name,
                span,
                self.mentions.as_ref().and_then(|_| env.defined_at(name, mark)),
                binding,
            );
        }
        let variable = match local {
            Some(Binding::Function(callable)) => return function(callable.clone()),
            Some(Binding::Variable(variable)) => Some(Meaning::Variable(variable.clone())),
            None => None,
        };
        if variable.is_some() && !is_head {
            return variable;
        }
        let built_in = self.built_in(name, mark, span);
        let own_tool = env.tools.as_ref().and_then(|tools| tools.get(name));
        if let Some(tool) = own_tool.filter(|_| built_in.is_none() || self.is_users(span)) {
            self.mention_global(name, span);
            return function(Callable::Declared(tool.clone()));
        }
        if built_in.is_some() {
            return built_in;
        }
        if self.names.values.contains_key(name) {
            self.mention_global(name, span);
            return self.global(name, span).map(Meaning::Global);
        }
        if Builtin::named(name).is_some_and(|builtin| builtin != Builtin::Terminate) {
            return function(Callable::Declared(self.builtin_tool(name, span)?));
        }
        variable.or_else(|| {
            let known = self.names.values.keys().copied().map(|name| -> &str { name });
            let known = known.chain(env.names()).chain(constructs::all().map(|c| c.name));
            let known = known.chain(Prim::ALL.iter().map(|prim| prim.name()));
            self.undefined("name", name, span, known.chain(Builtin::NAMES.iter().map(|b| b.0)))
        })
    }

    pub(crate) fn unknown<'k>(
        &self,
        what: &str,
        name: &str,
        span: Span,
        known: impl Iterator<Item = &'k str>,
    ) -> Diagnostic {
        unknown_name::unknown(what, name, span, self.suggest(name, known))
    }

    pub(crate) fn suggest<'k>(
        &self,
        name: &str,
        known: impl Iterator<Item = &'k str>,
    ) -> Option<&'k str> {
        self.suggestions.set(self.suggestions.get() + 1);
        (self.suggestions.get() <= MAX_SUGGESTIONS).then(|| nearest(name, known)).flatten()
    }

    /// Reports a name that no definition in reach has.
    pub(crate) fn undefined<'k, T>(
        &self,
        what: &str,
        name: &str,
        span: Span,
        known: impl Iterator<Item = &'k str>,
    ) -> Option<T> {
        if let Some((worker, defined)) = self.names.private.get(name) {
            self.report(context_leakage::reference(name, span, worker, *defined));
        } else if !self.names.damaged {
            self.report(self.unknown(what, name, span, known));
        }
        None
    }

    pub(super) fn value_named(
        &mut self,
        name: &str,
        mark: Mark,
        span: Span,
        env: &Env<'a>,
    ) -> Option<Typed> {
        if env.get(name, mark).is_none() && !self.names.values.contains_key(name) {
            match name {
                "null" => return Some(self.typed(Expr::Const(Default::default()), Ty::Null, span)),
                "deps" => return Some(self.typed(Expr::Deps, Ty::Dict, span)),
                _ => {}
            }
        }
        match self.meaning(name, mark, span, env, false)? {
            Meaning::Variable(variable) => Some(self.variable(variable, span)),
            Meaning::Global(Global::Constant(expr, ty)) => Some(self.typed(expr, ty, span)),
            Meaning::Global(Global::Function(Callable::Broken)) => None,
            _ => self.refuse(type_mismatch::function_as_value(span)),
        }
    }

    pub(super) fn variable(&mut self, variable: Variable, span: Span) -> Typed {
        let expr = match variable.place {
            Place::Slot(slot) => Expr::Local(slot),
            Place::Constant(value) => Expr::Const(value),
            Place::Field(slot, field) => {
                Expr::Get { record: self.emit(Expr::Local(slot), span), field: field.to_string() }
            }
        };
        Typed { id: self.emit(expr, span), ty: variable.ty, from: variable.from }
    }

    pub(super) fn application(
        &mut self,
        head: &'a Datum,
        args: &'a [Datum],
        span: Span,
        env: &Env<'a>,
        want: Option<Want>,
    ) -> Option<Typed> {
        let callable = match head.as_symbol() {
            Some(symbol) => match self.meaning(&symbol.name, symbol.mark, head.span, env, true) {
                Some(Meaning::Construct(construct)) => {
                    return construct.build(self, symbol.mark, args, span, env, want);
                }
                // What an unknown form does with its parts is unknown too.
                None if !self.names.values.contains_key(&*symbol.name) => return None,
                meaning => self.as_function(meaning, head),
            },
            None => self.callable(head, env),
        };
        self.call(&callable, None, args, span, env, want)
    }
}
