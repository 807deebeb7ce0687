//! Types an expression and emits its nodes, in one pass.

mod binding;
mod call;
mod choice;
mod coerce;
pub(crate) mod constructs;
mod data;
mod effect;
mod exchange;
mod function;
mod prim;
mod repeat;
mod resolve;
mod text;

use std::rc::Rc;

use alc_ir::{Expr, ExprId, Value};
use alc_syntax::{Datum, Kind, Span};

pub(crate) use call::{Signature, Target};
pub(crate) use function::{Arg, Callable, Define, Specialisations};
pub(crate) use repeat::Repeat;

use crate::checker::Checker;
use crate::env::Env;
use crate::rules::{syntax, type_mismatch, unreachable};
use crate::types::Ty;

#[derive(Clone)]
pub(crate) struct Typed {
    pub id: ExprId,
    pub ty: Ty,
    /// The agent, workflow or tool that gave it: one end of a mismatch.
    pub from: Option<Rc<Signature>>,
}

/// The type that a place needs.
#[derive(Clone, Copy)]
pub(crate) struct Want<'w> {
    pub ty: &'w Ty,
    /// The name that needs it, and where that is declared: the other end of a mismatch.
    pub by: Option<(&'w str, Span)>,
}

impl<'w> From<&'w Ty> for Want<'w> {
    fn from(ty: &'w Ty) -> Self {
        Want { ty, by: None }
    }
}

impl<'a> Checker<'a> {
    pub(crate) fn infer(&mut self, datum: &'a Datum, env: &Env<'a>) -> Typed {
        self.expr(datum, env, None)
    }

    pub(crate) fn check<'w>(
        &mut self,
        datum: &'a Datum,
        env: &Env<'a>,
        want: impl Into<Want<'w>>,
    ) -> ExprId {
        let want = want.into();
        let typed = self.expr(datum, env, Some(want));
        self.coerce(typed, want)
    }

    /// `want` guides literals and branches; the caller still has to coerce the result.
    pub(crate) fn expr(&mut self, datum: &'a Datum, env: &Env<'a>, want: Option<Want>) -> Typed {
        let span = datum.span;
        let typed = self.spend(1, span).and_then(|()| match &datum.kind {
            Kind::Symbol(symbol) => self.value_named(&symbol.name, symbol.mark, span, env),
            Kind::List(items) if !items.is_empty() => {
                crate::deeper(|| self.application(&items[0], &items[1..], span, env, want))
            }
            Kind::Hash(entries) => {
                let fields = entries.iter().map(|(name, value)| (name, value)).collect();
                self.record(fields, span, env, want)
            }
            Kind::Keyword(_) | Kind::Pair(_) => self.refuse(syntax::no_expression(datum)),
            _ => {
                let value = self.quoted(datum)?;
                let wants_case = want.is_some_and(|want| matches!(want.ty.present(), Ty::Enum(_)));
                let is_text = matches!(datum.kind, Kind::Str(_)) && !wants_case;
                let ty = if is_text { Ty::String } else { Ty::of_quoted(&value) };
                Some(self.typed(Expr::Const(value), ty, span))
            }
        });
        let mut typed = typed.unwrap_or_else(|| self.broken(span));
        if matches!(datum.kind, Kind::List(_) | Kind::Hash(_) | Kind::Quote(_)) {
            typed.ty = self.limited(typed.ty, span);
        }
        self.facts[typed.id.index()].narrow |= typed.ty.is_narrow();
        typed
    }

    /// A datum as plain data.
    pub(crate) fn quoted(&self, datum: &'a Datum) -> Option<Value> {
        Some(match &datum.kind {
            Kind::Symbol(symbol) => Value::Str(symbol.name.clone()),
            Kind::Str(text) | Kind::Keyword(text) => Value::Str(text.clone()),
            Kind::Int(int) => Value::Int(*int),
            Kind::Bool(flag) => Value::Bool(*flag),
            Kind::Number(n) => {
                Value::number(*n).or_else(|| self.invalid(datum, "a finite number"))?
            }
            Kind::Duration(millis) => Value::Int(i64::try_from(*millis).unwrap_or(i64::MAX)),
            Kind::Quote(inner) => self.quoted(inner)?,
            Kind::Pair(pair) => Value::list([self.quoted(&pair.0)?, self.quoted(&pair.1)?]),
            Kind::List(items) => {
                Value::list(items.iter().map(|item| self.quoted(item)).collect::<Option<Vec<_>>>()?)
            }
            Kind::Hash(entries) => {
                let field = |(name, value): &'a _| Some((self.name(name)?, self.quoted(value)?));
                Value::record(entries.iter().map(field).collect::<Option<Vec<_>>>()?)
            }
            Kind::Error => return None,
        })
    }

    /// Expressions in order, with the value of the last.
    pub(crate) fn sequence(
        &mut self,
        items: impl IntoIterator<Item = &'a Datum>,
        span: Span,
        env: &Env<'a>,
        want: Option<Want>,
    ) -> Typed {
        let (mut items, mut ids) = (items.into_iter().peekable(), Vec::new());
        while let Some(item) = items.next() {
            let Some(next) = items.peek() else {
                let last = self.expr(item, env, want);
                if ids.is_empty() {
                    return last;
                }
                ids.push(last.id);
                return Typed { id: self.emit(Expr::Seq(ids), span), ..last };
            };
            let id = self.check(item, env, &Ty::Any);
            if matches!(self.program[id].expr, Expr::Fail(_)) && self.is_users(next.span) {
                self.report(unreachable::after(next.span, item.span, "this always fails"));
            }
            ids.push(id);
        }
        self.typed(Expr::Const(Value::Null), Ty::Null, span)
    }

    /// The type that branches share, and their nodes as that type.
    fn unite(&mut self, branches: Vec<Typed>, want: Option<Want>) -> (Ty, Vec<ExprId>) {
        let mut ty = want.map_or(Ty::Never, |want| want.ty.clone());
        let mut witness = None;
        for branch in branches.iter().filter(|branch| want.is_none() && !branch.ty.is_void()) {
            let first = *witness.get_or_insert(self.span(branch.id));
            let Some(joined) = ty.join(&branch.ty) else {
                self.report(type_mismatch::branches(
                    (&ty, first),
                    (&branch.ty, self.span(branch.id)),
                ));
                ty = Ty::Unknown;
                break;
            };
            ty = self.limited(joined, first);
        }
        if ty == Ty::Never && branches.iter().any(|branch| branch.ty == Ty::Unknown) {
            ty = Ty::Unknown;
        }
        let want = want.unwrap_or((&ty).into());
        let ids = branches.into_iter().map(|branch| self.coerce(branch, want)).collect();
        (ty, ids)
    }
}
