//! Parses expressions. The table of constructs calls the functions here for their parts.

use alc_syntax::{Datum, Kind, Mark, Span};
use smallvec::SmallVec;

use super::Parser;
use crate::diagnostics::duplicate_name;
use crate::hash::HashMap;
use crate::tree::constructs::{Construct, Parts};
use crate::tree::keys::Shape;
use crate::tree::{
    Binder, Case, CatchClause, Clause, Expr, ExprRef, Form, Initialiser, Keys, Lambda, Let,
    ListWork, Loop, ShapeErrors, Shaped, Table, constructs,
};

static NO_KEYS: Keys = Keys { given: &[], damaged: false, errors: ShapeErrors(None) };

impl<'a> Parser<'a> {
    fn expr(&mut self, datum: &'a Datum) -> Expr<'a> {
        self.size += 1;
        let form = match &datum.kind {
            Kind::Symbol(symbol) => Form::Name(symbol),
            Kind::Keyword(_) | Kind::Pair(_) => Form::Stray,
            Kind::List(parts) if let Some((head, rest)) = parts.split_first() => {
                return self.once(datum, |p| p.application(datum, head, rest));
            }
            Kind::Hash(entries) => {
                let entries = entries.iter().map(|(name, value)| (name, value)).collect();
                return self.once(datum, |p| p.checked(datum, |p| Some(p.record_of(entries))));
            }
            _ => {
                self.size += datum.as_str().map_or(0, |text| text.len() / 64);
                Form::Literal
            }
        };
        Expr { datum, form }
    }

    fn once(&mut self, datum: &'a Datum, read: impl FnOnce(&mut Self) -> Form<'a>) -> Expr<'a> {
        let address = std::ptr::from_ref(datum);
        if self.may_hide
            && let Some(known) = self.shared.get(&address)
        {
            return *known;
        }
        let expr = Expr { datum, form: crate::deeper(|| read(self)) };
        if self.may_hide {
            self.shared.insert(address, expr);
        }
        expr
    }

    /// The form, with the errors that reading it gave.
    fn checked(
        &mut self,
        datum: &'a Datum,
        read: impl FnOnce(&mut Self) -> Option<Form<'a>>,
    ) -> Form<'a> {
        match self.node(read) {
            (Some(form), ShapeErrors(None)) => form,
            (Some(form), errors) => Form::Faulty(errors, self.alloc(Expr { datum, form })),
            (None, errors) => Form::Malformed(errors),
        }
    }

    pub(in crate::tree) fn boxed(&mut self, datum: &'a Datum) -> ExprRef<'a> {
        let expr = self.expr(datum);
        self.alloc(expr)
    }

    pub(in crate::tree) fn exprs(&mut self, data: &[&'a Datum]) -> &'a [Expr<'a>] {
        self.each(data.iter().copied(), Self::expr)
    }

    fn application(&mut self, datum: &'a Datum, head: &'a Datum, rest: &'a [Datum]) -> Form<'a> {
        let call = |p: &mut Self| Form::Call(p.boxed(head), p.each(rest, Self::expr));
        let Some(symbol) = head.as_symbol() else { return call(self) };
        let Some(construct) = constructs::named(&symbol.name) else { return call(self) };
        let is_hideable = self.may_hide || self.redefined.contains(construct.name);
        self.may_hide = is_hideable;
        let form = self.checked(datum, |p| p.construct(construct, symbol.mark, rest, datum.span));
        if !is_hideable {
            return form;
        }
        let [construct, call] = [form, call(self)].map(|form| self.alloc(Expr { datum, form }));
        Form::Hideable { head, construct, call }
    }

    fn construct(
        &mut self,
        construct: &Construct,
        mark: Mark,
        parts: &'a [Datum],
        span: Span,
    ) -> Option<Form<'a>> {
        let (keys, args) = if construct.keys.is_empty() {
            (&NO_KEYS, &*self.arena.alloc_slice_fill_iter(parts))
        } else {
            let table = Table {
                title: construct.name,
                keys: construct.keys,
                positional: true,
                open: false,
            };
            let (keys, args) = self.keys_and_rest(&table, parts);
            (self.alloc(keys), args)
        };
        if !construct.arity.contains(&args.len()) {
            return if keys.damaged { None } else { self.misshapen(parts, span, construct.usage) };
        }
        (construct.parse)(self, Parts { span, mark, all: parts, args, keys })
    }

    fn binder(&mut self, written: &'a Datum, ty: Option<&'a Datum>) -> Option<Binder<'a>> {
        let symbol = written.as_symbol().or_else(|| self.invalid(written, "a name"))?;
        self.may_hide |= constructs::named(&symbol.name).is_some();
        let ty = ty.map(|ty| self.ty(ty));
        Some(Binder { written, symbol, ty: ty.map(|ty| self.alloc(ty)) })
    }

    fn distinct(&mut self, binders: impl ExactSizeIterator<Item = Binder<'a>>) {
        if binders.len() < 2 {
            return;
        }
        let mut seen = HashMap::default();
        for Binder { symbol, written, .. } in binders.filter(|binder| &*binder.symbol.name != "_") {
            if let Some(first) = seen.insert(symbol, written.span) {
                self.pending.push(duplicate_name::twice(
                    "variable",
                    &symbol.name,
                    written.span,
                    first,
                ));
            }
        }
    }

    /// Reads `((name [type] e) …)`.
    fn initialisers(&mut self, list: &'a Datum) -> Option<&'a [Initialiser<'a>]> {
        const USAGE: &str = "((name e) (name type e) …)";
        let one = std::slice::from_ref;
        let items = list.as_list().or_else(|| self.misshapen(one(list), list.span, USAGE))?;
        let read = |item: &'a Datum| match item.as_list() {
            Some([name, init]) => Some((self.binder(name, None)?, init)),
            Some([name, ty, init]) => Some((self.binder(name, Some(ty))?, init)),
            parts => self.misshapen(parts.unwrap_or(one(item)), item.span, USAGE),
        };
        let pairs = items.iter().map(read).collect::<Option<SmallVec<[_; 4]>>>()?;
        Some(self.each(pairs, |p, (binder, init)| (binder, p.expr(init))))
    }

    pub(in crate::tree) fn let_form(
        &mut self,
        parts: Parts<'a>,
        in_order: bool,
    ) -> Option<Form<'a>> {
        let bindings = self.initialisers(parts.args[0])?;
        if !in_order {
            self.distinct(bindings.iter().map(|binding| binding.0));
        }
        let body = self.exprs(&parts.args[1..]);
        Some(Form::Let(self.alloc(Let { bindings, in_order, body })))
    }

    pub(in crate::tree) fn loop_form(&mut self, parts: Parts<'a>) -> Option<Form<'a>> {
        let vars = self.initialisers(parts.args[0])?;
        self.distinct(vars.iter().map(|var| var.0));
        let body = self.exprs(&parts.args[1..]);
        Some(Form::Loop(self.alloc(Loop { vars, keys: parts.keys, body })))
    }

    pub(in crate::tree) fn lambda_form(&mut self, whole: Parts<'a>) -> Shaped<&'a Lambda<'a>> {
        let parts = whole.all;
        match parts.split_first().and_then(|(params, body)| Some((params.as_list()?, body))) {
            Some((params, body)) => self.lambda(params, body, whole.span),
            None => self.shaped(|p| p.misshapen(parts, whole.span, "(lambda (name …) body …)")),
        }
    }

    /// `body` may start with `-> type`.
    pub(super) fn lambda(
        &mut self,
        params: &'a [Datum],
        body: &'a [Datum],
        span: Span,
    ) -> Shaped<&'a Lambda<'a>> {
        let (lambda, errors) = self.node(|p| {
            let param = |param: &'a Datum| match param.as_list() {
                Some([name, ty]) => p.binder(name, Some(ty)),
                _ => p.binder(param, None),
            };
            let params = params.iter().map(param).collect::<Option<SmallVec<[_; 4]>>>()?;
            p.distinct(params.iter().copied());
            let (output, body) = p.arrow(body);
            if body.is_empty() {
                return p.misshapen(
                    body,
                    span,
                    "(lambda (name …) body …)` or `(define (name name …) body …)",
                );
            }
            Some((&*p.arena.alloc_slice_copy(&params), output, p.each(body, Self::expr)))
        });
        let (params, output, body) = lambda.ok_or(errors)?;
        Ok(self.alloc(Lambda { span, params, output, body, errors }))
    }

    /// `(head body …)`
    fn clause(&mut self, datum: &'a Datum, usage: &str) -> Option<(&'a Datum, &'a [Expr<'a>])> {
        match datum.as_list() {
            Some([head, body @ ..]) if !body.is_empty() => {
                Some((head, self.each(body, Self::expr)))
            }
            parts => {
                self.misshapen(parts.unwrap_or(std::slice::from_ref(datum)), datum.span, usage)
            }
        }
    }

    pub(in crate::tree) fn cond(&mut self, parts: Parts<'a>) -> Form<'a> {
        Form::Cond(self.each(parts.args, |p, datum| {
            let parts = p.shaped(|p| p.clause(datum, "(test body …)"));
            Clause { span: datum.span, parts: parts.map(|(test, body)| (p.expr(test), body)) }
        }))
    }

    pub(in crate::tree) fn route(&mut self, parts: Parts<'a>) -> Form<'a> {
        let case = |p: &mut Self, datum: &&'a Datum| {
            let (head, body) = p.shaped(|p| p.clause(datum, "(case body …)"))?;
            Ok(Case { span: datum.span, head, body })
        };
        Form::Route(self.boxed(parts.args[0]), self.each(&parts.args[1..], case))
    }

    pub(in crate::tree) fn try_form(&mut self, parts: Parts<'a>) -> Form<'a> {
        Form::Try(
            self.boxed(parts.args[0]),
            self.each(&parts.args[1..], |p, datum| p.shaped(|p| p.catch(datum))),
        )
    }

    fn catch(&mut self, datum: &'a Datum) -> Option<CatchClause<'a>> {
        const USAGE: &str = "(catch class body …)` or `(catch (class name) body …)";
        let (head, body) = match datum.as_form() {
            Some(("catch", [head, body @ ..])) if !body.is_empty() => (head, body),
            _ => return self.misshapen(std::slice::from_ref(datum), datum.span, USAGE),
        };
        let (class, error) = match head.as_list() {
            Some([class, name]) => (class, Some(self.binder(name, None)?)),
            _ => (head, None),
        };
        let class = self.setting(Shape::Expr, class);
        Some(CatchClause { span: datum.span, class, error, body: self.each(body, Self::expr) })
    }

    pub(in crate::tree) fn with_memory(&mut self, Parts { args, keys, .. }: Parts<'a>) -> Form<'a> {
        let (name, body) = (self.boxed(args[0]), self.exprs(&args[1..]));
        Form::WithMemory { name, keys, body: self.alloc(body) }
    }

    /// The function comes first, and the list last.
    pub(in crate::tree) fn list_work(
        &mut self,
        Parts { args, keys, .. }: Parts<'a>,
    ) -> &'a ListWork<'a> {
        let (function, list) = (self.expr(args[0]), self.expr(args[args.len() - 1]));
        self.alloc(ListWork { function, list, keys })
    }

    pub(in crate::tree) fn record(&mut self, parts: Parts<'a>) -> Option<Form<'a>> {
        let entries = parts.args.iter().map(|entry| self.pair(entry)).collect::<Option<_>>()?;
        Some(self.record_of(entries))
    }

    fn record_of(&mut self, entries: Vec<(&'a Datum, &'a Datum)>) -> Form<'a> {
        let mut seen = HashMap::default();
        let named = |(name, value)| Some((self.fresh_name("field", name, &mut seen)?, value));
        let fields: Vec<_> = entries.into_iter().filter_map(named).collect();
        Form::Record(self.each(fields, |p, (name, value)| (name, p.expr(value))))
    }
}
