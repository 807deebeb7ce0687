//! What a name means: a local, an agent's tool, a definition, or something built in.

use alc_ir::{Builtin, Expr, Prim};
use alc_syntax::{Datum, Diagnostic, Mark, Span};

use super::{Callable, prim};
use crate::diagnostics::{context_leakage, import, type_mismatch, unknown_name};
use crate::elaborate::checker::Checker;
use crate::elaborate::env::{Binding, Env, Place, Variable};
use crate::elaborate::names::Global;
use crate::suggest::nearest;
use crate::tree::{ExprRef, Exprs, Form, constructs};
use crate::types::{Ty, Typed, Want};

pub(super) enum Meaning<'a> {
    Variable(Variable),
    Global(Global<'a>),
    Construct,
}

/// Whether it is the name of a construct or of a built-in function.
pub(crate) fn is_built_in(name: &str) -> bool {
    prim::named(name).is_some() || constructs::named(name).is_some()
}

/// Built-in names that programs often have for their own functions and tools.
const COMMON: &[&str] = &[
    "add-days",
    "any?",
    "date-of",
    "days-between",
    "descendants",
    "divide",
    "earlier",
    "every?",
    "forget",
    "matches?",
    "regex-find",
    "regex-replace",
    "sum",
    "today",
    "update",
];

impl<'a> Checker<'a> {
    /// Whether a macro in the user's file means the user's definition of the name.
    fn gives_way(&self, name: &str, span: Span) -> bool {
        COMMON.contains(&name) && !self.sources.is_library(span.file)
    }

    /// A macro's `map` is the built-in one, even where the user has an agent of that name.
    pub(super) fn built_in(&self, name: &str, mark: Mark, span: Span) -> Option<Meaning<'a>> {
        let is_users = mark == Mark::default() && !self.sources.is_library(span.file);
        if self.names.values.has(name) && (is_users || self.gives_way(name, span)) {
            return None;
        }
        let function = prim::named(name).map(|f| Meaning::Global(Global::Function(f)));
        function.or_else(|| constructs::named(name).map(|_| Meaning::Construct))
    }

    /// The construct or primitive that `head` names, if nothing hides it.
    fn unhidden(&self, head: &Datum, env: &Env<'a>) -> Option<Meaning<'a>> {
        let symbol = head.as_symbol()?;
        let is_own_tool = env.tools.as_ref().is_some_and(|tools| tools.contains_key(&*symbol.name));
        if matches!(env.get(&symbol.name, symbol.mark), Some(Binding::Function(_)))
            || (is_own_tool && self.is_users(head.span))
        {
            return None;
        }
        self.built_in(&symbol.name, symbol.mark, head.span)
    }

    /// Of a form with two readings, the one that the names in scope make it.
    pub(super) fn reading(&self, expr: ExprRef<'a>, env: &Env<'a>) -> ExprRef<'a> {
        match expr.form {
            Form::Hideable { head, construct, .. } if self.unhidden(head, env).is_some() => {
                construct
            }
            Form::Hideable { call, .. } => call,
            _ => expr,
        }
    }

    pub(super) fn primitive_named(&self, head: &Datum, env: &Env<'a>) -> Option<Prim> {
        prim::named(&head.as_symbol()?.name)?;
        match self.unhidden(head, env)? {
            Meaning::Global(Global::Function(Callable::Prim(prim))) => Some(prim),
            _ => None,
        }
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
            self.note_local(span, env.written(name, mark), binding);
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
            self.note_global(name, span);
            return function(Callable::Declared(tool.clone()));
        }
        if built_in.is_some() {
            return built_in;
        }
        if self.names.values.has(name) {
            self.note_global(name, span);
            return self.global(name, span).map(Meaning::Global);
        }
        if Builtin::named(name).is_some_and(|builtin| builtin != Builtin::Terminate) {
            return function(Callable::Declared(self.builtin_tool(name, span)?));
        }
        if name == "include" && is_head && variable.is_none() {
            return self.refuse(import::computed_include(span));
        }
        variable.or_else(|| {
            let known = self
                .names
                .values
                .names()
                .chain(env.names())
                .chain(constructs::all().map(|c| c.name));
            let known = known.chain(Prim::ALL.iter().map(|prim| prim.name()));
            self.refuse(self.undefined(
                "name",
                name,
                span,
                known.chain(Builtin::NAMES.iter().map(|b| b.0)),
            ))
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
        self.reporter.may_suggest().then(|| nearest(name, known)).flatten()
    }

    /// For a name that no definition in reach has.
    pub(crate) fn undefined<'k>(
        &self,
        what: &str,
        name: &str,
        span: Span,
        known: impl Iterator<Item = &'k str>,
    ) -> Option<Diagnostic> {
        match self.names.private.get(name) {
            Some((worker, defined)) => {
                Some(context_leakage::reference(name, span, worker, *defined))
            }
            None => (!self.tree.is_damaged).then(|| self.unknown(what, name, span, known)),
        }
    }

    pub(super) fn value_named(
        &mut self,
        name: &str,
        mark: Mark,
        span: Span,
        env: &Env<'a>,
    ) -> Option<Typed> {
        let is_free = || env.get(name, mark).is_none() && !self.names.values.has(name);
        match name {
            "null" if is_free() => {
                return Some(self.typed(Expr::Const(Default::default()), Ty::Null, span));
            }
            "deps" if is_free() => return Some(self.typed(Expr::Deps, Ty::Dict, span)),
            _ => {}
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
            Place::Field(slot, ty, field) => {
                let record = self.emit(Expr::Local(slot), ty.clone(), span);
                self.field_of(record, &ty, &field, span)
            }
        };
        Typed {
            id: self.emit(expr, variable.ty.clone(), span),
            ty: variable.ty,
            from: variable.from,
        }
    }

    pub(super) fn application(
        &mut self,
        head: ExprRef<'a>,
        args: Exprs<'a>,
        span: Span,
        env: &Env<'a>,
        want: Option<Want>,
    ) -> Option<Typed> {
        let callable = match head.as_symbol() {
            Some(symbol) => match self.meaning(&symbol.name, symbol.mark, head.span, env, true) {
                // What an unknown form does with its parts is unknown too.
                None if !self.names.values.has(&symbol.name) => return None,
                meaning => self.as_function(meaning, head),
            },
            None => self.callable(head, env),
        };
        self.call(&callable, None, args, span, env, want)
    }
}
