//! Types an expression and emits its nodes, in one pass.

mod binding;
mod call;
mod choice;
mod coerce;

mod data;
mod effect;
mod exact;
mod exchange;
mod function;
mod prim;
mod repeat;
mod resolve;
mod text;
mod tree;

use alc_ir::{Expr, ExprId, Prim, Value};
use alc_syntax::{Datum, Kind, Span};

use super::checker::Checker;
use super::env::Env;
use crate::diagnostics::{syntax, type_mismatch, unreachable};
use crate::tree::{ExprRef, Exprs, Form};
use crate::types::{Ty, Typed, Want};

pub(crate) use function::{Arg, Callable, Specialisations};
pub(crate) use repeat::Repeat;
pub(crate) use resolve::is_built_in;

/// Where a form stands, and what is wanted of it.
#[derive(Clone, Copy)]
struct Site<'a, 's> {
    span: Span,
    env: &'s Env<'a>,
    want: Option<Want<'s>>,
}

impl<'a> Checker<'a> {
    pub(crate) fn infer(&mut self, datum: ExprRef<'a>, env: &Env<'a>) -> Typed {
        self.expr(datum, env, None)
    }

    pub(crate) fn check<'w>(
        &mut self,
        datum: ExprRef<'a>,
        env: &Env<'a>,
        want: impl Into<Want<'w>>,
    ) -> ExprId {
        let want = want.into();
        let typed = self.expr(datum, env, Some(want));
        self.coerce(typed, want)
    }

    /// `want` guides literals and branches; the caller still has to coerce the result.
    pub(crate) fn expr(&mut self, expr: ExprRef<'a>, env: &Env<'a>, want: Option<Want>) -> Typed {
        let span = expr.span;
        let typed = self
            .spend(1, span)
            .and_then(|()| crate::deeper(|| self.form(expr, Site { span, env, want })));
        let mut typed = typed.unwrap_or_else(|| self.broken(span));
        if matches!(expr.kind, Kind::List(_) | Kind::Hash(_) | Kind::Quote(_)) {
            typed.ty = self.limited(typed.ty, span);
        }
        typed
    }

    fn form(&mut self, expr: ExprRef<'a>, site: Site<'a, '_>) -> Option<Typed> {
        let (c, Site { span, env, want }) = (self, site);
        match c.reading(expr, env).form {
            Form::Name(symbol) => c.value_named(&symbol.name, symbol.mark, span, env),
            Form::Literal => {
                let value = c.quoted(expr)?;
                let wants_case = want.is_some_and(|want| matches!(want.ty.shape(), Ty::Enum(_)));
                let is_text = matches!(expr.kind, Kind::Str(_)) && !wants_case;
                let ty = if is_text { Ty::String } else { Ty::of_quoted(&value) };
                Some(c.typed(Expr::Const(value), ty, span))
            }
            Form::Stray => c.refuse(syntax::no_expression(expr)),
            Form::Call(head, args) => c.application(head, args, span, env, want),
            Form::Hideable { construct, .. } => c.form(construct, site),
            Form::Malformed(errors) => c.shaped(Err(errors)),
            Form::Faulty(errors, rest) => {
                c.report_shape(errors);
                c.form(rest, site)
            }

            Form::Begin(body) => Some(c.sequence(body, span, env, want)),
            Form::Let(form) => Some(c.let_form(form, site)),
            Form::Lambda(_) | Form::Compose(_) => c.refuse(type_mismatch::function_as_value(span)),
            Form::Thread(first, steps) => call::thread(c, first, steps, site),
            Form::Apply { function, input } => call::apply(c, function, input, site),

            Form::If { test, then, otherwise } => choice::if_else(c, test, [then, otherwise], site),
            Form::When { test, holds, body } => choice::when(c, test, holds, body, site),
            Form::Cond(clauses) => choice::cond(c, clauses, site),
            Form::And(tests) => choice::connect::<true>(c, tests, site),
            Form::Or(tests) => choice::connect::<false>(c, tests, site),
            Form::Route(value, cases) => choice::route(c, value, cases, site),
            Form::Guard(body, keys) => choice::guard(c, body, keys, site),
            Form::Try(body, catches) => choice::attempt(c, body, catches, site),
            Form::Fail(why) => effect::fail(c, why, site),

            Form::Loop(form) => repeat::looped(c, form, site),
            Form::Recur(args) => repeat::recur(c, args, site),
            Form::Map(work) => repeat::map(c, work, site),
            Form::Filter(work) => repeat::filter(c, work, site),
            Form::Fold { work, init } => repeat::fold(c, work, init, site),

            Form::Quantify { work, every } => repeat::quantify(c, work, every, site),

            Form::Descendants(root, field) => tree::descendants(c, root, field, site),
            Form::List(items) => data::list(c, items, site),
            Form::Record(fields) => data::record(c, fields, site),
            Form::Get { record, fields, default } => data::get(c, record, fields, default, site),
            Form::OrElse(value, default) => data::or_else(c, value, default, site),
            Form::Cast(ty, value) => data::cast(c, ty, value, site),
            Form::Format { template, values, mark } => {
                text::format(c, template, values, mark, site)
            }

            Form::Llm(input, keys) => effect::llm(c, input, keys, site),
            Form::Parallel(branches) => effect::parallel(c, branches, site),
            Form::Race(branches) => effect::race(c, branches, site),
            Form::WithTimeout(limit, body) => effect::with_timeout(c, limit, body, site),
            Form::WithMemory { name, keys, body } => effect::with_memory(c, name, keys, body, site),
            Form::WithModel(model, body) => effect::with_model(c, model, body, site),
            Form::WithHooks(hooks, body) => effect::with_hooks(c, hooks, body, site),
            Form::Remember { key, value } => effect::remember(c, key, value, site),
            Form::Recall(key) => effect::recall(c, key, site),
            Form::Update { key, function } => effect::update(c, key, function, site),
            Form::Forget(key) => effect::forget(c, key, site),
            Form::AskHuman(question, keys) => effect::ask_human(c, question, keys, site),
            Form::Sleep(millis) => effect::sleep(c, millis, site),
            Form::Now => Some(c.typed(Expr::Now, Ty::Int, span)),
            Form::Today => {
                let now = c.emit(Expr::Now, Ty::Int, span);
                Some(c.typed(Expr::prim(Prim::DateOf, vec![now]), Ty::Date, span))
            }
            Form::Emit(kind, value) => effect::emit(c, kind, value, site),

            Form::Channel(ty, keys) => exchange::channel(c, ty, keys, site),
            Form::Send { channel, value } => exchange::send(c, channel, value, site),
            Form::Receive(channel) => exchange::receive(c, channel, site),
            Form::SharedMemory(ty, keys) => exchange::shared_memory(c, ty, keys, site),
            Form::Retrieve { index, query, keys } => {
                exchange::retrieve(c, index, query, keys, site)
            }
            Form::SaveSkill(folder, args) => exchange::save_skill(c, folder, args, site),
            Form::A2a(url, input) => exchange::a2a(c, url, input, site),
            Form::Earlier(tool) => c.earlier(tool, span, env),
            Form::DescriptionOf(function) => exchange::description_of(c, function, site),
        }
    }

    /// A datum as plain data.
    pub(crate) fn quoted(&mut self, datum: &'a Datum) -> Option<Value> {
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
        items: Exprs<'a>,
        span: Span,
        env: &Env<'a>,
        want: Option<Want>,
    ) -> Typed {
        let (mut items, mut ids) = (items.iter().peekable(), Vec::new());
        while let Some(item) = items.next() {
            let Some(next) = items.peek() else {
                let last = self.expr(item, env, want);
                if ids.is_empty() {
                    return last;
                }
                ids.push(last.id);
                return self.enclose(Expr::Seq(ids), last, span);
            };
            let id = self.check(item, env, &Ty::Any);
            if matches!(self.out.program[id].expr, Expr::Fail(_)) && self.is_users(next.span) {
                self.report(unreachable::after(next.span, item.span, "this always fails"));
            }
            ids.push(id);
        }
        self.typed(Expr::Const(Value::Null), Ty::Null, span)
    }

    /// The type that branches share, and their nodes as that type.
    fn unite(&mut self, branches: Vec<Typed>, want: Option<Want>) -> (Ty, Vec<ExprId>) {
        let branches = self.beside_decimals(branches);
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
