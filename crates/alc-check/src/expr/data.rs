//! Building lists and records, and taking them apart.

use std::collections::HashMap;

use alc_ir::{Expr, Prim, Value};
use alc_syntax::{Datum, Span};

use super::constructs::Site;
use super::{Typed, Want};
use crate::checker::Checker;
use crate::env::Env;
use crate::rules::type_mismatch;
use crate::types::{Field, Ty};

impl<'a> Checker<'a> {
    pub(super) fn record(
        &mut self,
        entries: Vec<(&'a Datum, &'a Datum)>,
        span: Span,
        env: &Env<'a>,
        want: Option<Want>,
    ) -> Option<Typed> {
        let (mut seen, mut fields, mut ids) = (HashMap::new(), Vec::new(), Vec::new());
        for (name, value) in entries {
            let Some(name) = self.fresh_name("field", name, &mut seen) else { continue };
            let want = want.and_then(|w| Some(Want { ty: &w.ty.present().field(name)?.ty, ..w }));
            let (id, ty) = match want {
                Some(want) => (self.check(value, env, want), want.ty.clone()),
                None => {
                    let typed = self.infer(value, env);
                    (typed.id, typed.ty)
                }
            };
            fields.push(Field::new(name, ty));
            ids.push((name.to_owned(), id));
        }
        Some(self.typed(Expr::Record(ids), Ty::record(fields), span))
    }

    /// With `lenient`, a null record or a missing field gives null.
    pub(super) fn get(
        &mut self,
        of: Typed,
        name: &str,
        at: Span,
        span: Span,
        lenient: bool,
    ) -> Option<Typed> {
        let shape = if lenient { of.ty.present() } else { &of.ty };
        let ty = match shape {
            _ if matches!(self.program[of.id].expr, Expr::Deps) => self.dep(name, at)?,
            Ty::Record(record) => match shape.field(name) {
                Some(field) => field.ty.clone(),
                None if lenient => Ty::Null,
                None => {
                    let unknown =
                        self.unknown("field", name, at, record.fields.iter().map(|f| &*f.name));
                    return self
                        .refuse(unknown.related(self.span(of.id), format!("this is {shape}")));
                }
            },
            _ if shape.is_void() => shape.clone(),
            _ if shape.fits(&Ty::Dict) => Ty::Any,
            _ => return self.wrong_kind(&of, "a record"),
        };
        let field = name.to_owned();
        if !lenient || matches!(self.program[of.id].expr, Expr::Deps) {
            let record = self.coerce(of, &Ty::Dict);
            return Some(self.typed(Expr::Get { record, field }, ty, span));
        }
        let may_be_null = of.ty.is_any() || of.ty != *of.ty.present();
        let empty = self.typed(Expr::Const(Value::empty_record()), Ty::Dict, span);
        let record =
            if may_be_null { self.or_else(of, empty, span, Some((&Ty::Dict).into())) } else { of };
        let args = vec![self.coerce(record, &Ty::Dict), self.literal(field, at)];
        Some(self.typed(Expr::prim(Prim::Lookup, args), Ty::optional(ty), span))
    }

    fn or_else(&mut self, value: Typed, default: Typed, span: Span, want: Option<Want>) -> Typed {
        let slot = self.slot(Some(value.id));
        let args = vec![self.emit(Expr::Local(slot), span)];
        let test = self.emit(Expr::prim(Prim::IsNull, args), span);
        let present =
            self.typed(Expr::Local(slot), value.ty.present().clone(), self.span(value.id));
        let (ty, ids) = self.unite(vec![present, default], want);
        let body = self.typed(Expr::If { test, then: ids[1], otherwise: ids[0] }, ty, span);
        self.within(vec![(slot, value.id)], body, span)
    }
}

pub(super) fn list<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let (ids, ty) = match site.want.map(|want| (want, want.ty.present())) {
        Some((want, ty @ Ty::List(item))) => {
            let check = |arg: &&'a Datum| c.check(arg, site.env, Want { ty: item, ..want });
            (site.args.iter().map(check).collect(), ty.clone())
        }
        Some((want, ty @ Ty::Tuple(items))) if items.len() == site.args.len() => {
            let check = |(arg, ty): (&&'a Datum, &Ty)| c.check(arg, site.env, Want { ty, ..want });
            (site.args.iter().zip(items.iter()).map(check).collect(), ty.clone())
        }
        _ => {
            let items: Vec<Typed> = site.args.iter().map(|arg| c.infer(arg, site.env)).collect();
            let item = Ty::loosest(items.iter().map(|item| &item.ty));
            (items.into_iter().map(|typed| c.coerce(typed, &item)).collect(), Ty::list(item))
        }
    };
    Some(c.typed(Expr::List(ids), ty, site.span))
}

pub(super) fn record<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let entries = site.args.iter().map(|entry| c.pair(entry)).collect::<Option<_>>()?;
    c.record(entries, site.span, site.env, site.want)
}

pub(super) fn get<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let default = site.keys.get("default");
    let mut value = c.infer(site.args[0], site.env);
    for field in &site.args[1..] {
        let name = c.name(field)?;
        value = c.get(value, name, field.span, site.span, default.is_some())?;
    }
    let Some(default) = default else { return Some(value) };
    let default = c.expr(default, site.env, site.want);
    Some(c.or_else(value, default, site.span, site.want))
}

pub(super) fn or_else<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let (value, default) =
        (c.infer(site.args[0], site.env), c.expr(site.args[1], site.env, site.want));
    Some(c.or_else(value, default, site.span, site.want))
}

pub(super) fn cast<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let (ty, value) = (c.shape(site.args[0]), c.infer(site.args[1], site.env));
    if value.ty.fits(&ty) {
        return Some(Typed { id: c.coerce(value, &ty), ty, from: None });
    }
    if ty.join(&value.ty).is_none() {
        c.report(type_mismatch::hopeless_cast(&value.ty, &ty, site.span));
    }
    Some(Typed { id: c.cast(value.id, &ty.lower()), ty, from: None })
}
