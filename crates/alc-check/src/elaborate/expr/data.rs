//! Building lists and records, and taking them apart.

use alc_ir::{Expr, Others, Prim, Value};
use alc_syntax::{Datum, Kind, Span};

use super::Site;
use crate::diagnostics::type_mismatch;
use crate::elaborate::checker::Checker;
use crate::tree;
use crate::tree::{ExprRef, Exprs, TypeExpr};
use crate::types::{Field, Ty, Typed, Want};

impl<'a> Checker<'a> {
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
        let ty = match shape.bare() {
            _ if matches!(self.out.program[of.id].expr, Expr::Deps) => self.dep(name, at)?,
            Ty::Record(record) => match shape.field(name) {
                Some(field) => field.ty.clone(),
                None if lenient && record.others == Others::Kept => Ty::Any,
                None if lenient => Ty::Null,
                None => {
                    let unknown =
                        self.unknown("field", name, at, record.fields.iter().map(|f| &*f.name));
                    return self
                        .refuse(unknown.related(self.span(of.id), format!("this is {shape}")));
                }
            },
            Ty::Union(union) if &*union.tag == name => union.tags(),
            Ty::Union(union) => {
                let fields = union.cases.iter().filter_map(|case| case.1.field(name));
                let types = Vec::from_iter(fields.map(|field| field.ty.clone()));
                if types.len() < union.cases.len() && !lenient {
                    let wanted = format!("a record with the field `{name}`");
                    let wrong = type_mismatch::wrong_kind(&of, self.span(of.id), &wanted);
                    return self.refuse(wrong.hint(type_mismatch::TAKE_APART));
                }
                Ty::common(&types)
            }
            Ty::Map(item) => (**item).clone(),
            _ if shape.is_void() => shape.clone(),
            _ if shape.fits(&Ty::Dict) => Ty::Any,
            _ => return self.wrong_kind(&of, "a record"),
        };
        let field = name.to_owned();
        if !lenient || matches!(self.out.program[of.id].expr, Expr::Deps) {
            let record = self.coerce(of.clone(), &Ty::Dict);
            let expr = self.field_of(record, &of.ty, name, span);
            return Some(self.typed(expr, ty, span));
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
        let args = vec![self.emit(Expr::Local(slot), value.ty.clone(), span)];
        let test = self.emit(Expr::prim(Prim::IsNull, args), Ty::Bool, span);
        let present =
            self.typed(Expr::Local(slot), value.ty.present().clone(), self.span(value.id));
        let (ty, ids) = self.unite(vec![present, default], want);
        let body = self.typed(Expr::If { test, then: ids[1], otherwise: ids[0] }, ty, span);
        self.within(vec![(slot, value.id)], body, span)
    }
}

pub(super) fn list<'a>(c: &mut Checker<'a>, args: Exprs<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let (ids, ty) = match site.want.map(|want| (want, want.ty.shape())) {
        Some((want, ty @ Ty::List(item))) => {
            let check = |arg: ExprRef<'a>| c.check(arg, site.env, Want { ty: item, ..want });
            (args.iter().map(check).collect(), ty.clone())
        }
        Some((want, ty @ Ty::Tuple(items))) if items.len() == args.len() => {
            let check = |(arg, ty): (ExprRef<'a>, &Ty)| c.check(arg, site.env, Want { ty, ..want });
            (args.iter().zip(items.iter()).map(check).collect(), ty.clone())
        }
        _ => {
            let items: Vec<Typed> = args.iter().map(|arg| c.infer(arg, site.env)).collect();
            let items = c.beside_decimals(items);
            let item = Ty::loosest(items.iter().map(|item| &item.ty));
            (items.into_iter().map(|typed| c.coerce(typed, &item)).collect(), Ty::list(item))
        }
    };
    Some(c.typed(Expr::List(ids), ty, site.span))
}

/// If a union is wanted, the case that a record's tag spells out.
fn case_written(wanted: &Ty, entries: &[(&str, tree::Expr)]) -> Option<Ty> {
    let Ty::Union(union) = wanted.shape() else { return None };
    match &entries.iter().find(|entry| entry.0 == &*union.tag)?.1.kind {
        Kind::Quote(case) => union.narrowed(case.as_name()?),
        Kind::Str(case) => union.narrowed(case),
        _ => None,
    }
}

pub(super) fn record<'a>(
    c: &mut Checker<'a>,
    entries: &'a [(&'a str, tree::Expr<'a>)],
    site: Site<'a, '_>,
) -> Option<Typed> {
    let (mut fields, mut ids) =
        (Vec::with_capacity(entries.len()), Vec::with_capacity(entries.len()));
    let case = site.want.and_then(|want| case_written(want.ty, entries));
    for (name, value) in entries {
        let want = site.want.and_then(|want| {
            let ty = match case.as_ref().unwrap_or(want.ty.shape()) {
                Ty::Map(item) => item,
                record => record.field(name)?.takes(),
            };
            Some(Want { ty, ..want })
        });
        let (id, ty) = match want {
            Some(want) => (c.check(value, site.env, want), want.ty.clone()),
            None => {
                let typed = c.infer(value, site.env);
                (typed.id, typed.ty)
            }
        };
        fields.push(Field::new(*name, ty));
        ids.push(((*name).to_owned(), id));
    }
    Some(c.typed(Expr::Record(ids), Ty::record(fields), site.span))
}

pub(super) fn get<'a>(
    c: &mut Checker<'a>,
    record: ExprRef<'a>,
    fields: &[&'a Datum],
    default: Option<ExprRef<'a>>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let mut value = c.infer(record, site.env);
    for field in fields {
        let name = c.name(field)?;
        value = c.get(value, name, field.span, site.span, default.is_some())?;
    }
    let Some(default) = default else { return Some(value) };
    let default = c.expr(default, site.env, site.want);
    Some(c.or_else(value, default, site.span, site.want))
}

pub(super) fn or_else<'a>(
    c: &mut Checker<'a>,
    value: ExprRef<'a>,
    default: ExprRef<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let (value, default) = (c.infer(value, site.env), c.expr(default, site.env, site.want));
    Some(c.or_else(value, default, site.span, site.want))
}

/// A record or a list that is written out, part by part as the type has it, so that its literals can
/// be decimals, dates and cases. `None` if some part can only be checked in the run.
fn as_guided<'a>(
    c: &mut Checker<'a>,
    ty: &Ty,
    value: ExprRef<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let is_written_out =
        matches!(c.reading(value, site.env).form, tree::Form::Record(_) | tree::Form::List(_));
    if !is_written_out || ty.lower().is_plain() {
        return None;
    }
    let (findings, errors) = (c.reporter.current.len(), c.reporter.errors());
    let typed = c.expr(value, site.env, Some(ty.into()));
    if c.reporter.errors() == errors {
        return Some(typed);
    }
    c.reporter.take_back(findings);
    None
}

pub(super) fn cast<'a>(
    c: &mut Checker<'a>,
    ty: &'a TypeExpr<'a>,
    value: ExprRef<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let ty = c.ty(ty);
    let mut value = as_guided(c, &ty, value, site).unwrap_or_else(|| c.infer(value, site.env));
    if *ty.shape() == Ty::Decimal {
        value = c.exactly(value);
    }
    if value.ty.fits(&ty) {
        return Some(Typed { id: c.coerce(value, &ty), ty, from: None });
    }
    let converts = match (value.ty.shape(), ty.shape()) {
        (from, Ty::Decimal) => *from == Ty::Number || from.is_text(),
        (from, to) => (from, to) == (&Ty::Decimal, &Ty::Number),
    };
    if !converts && ty.join(&value.ty).is_none() {
        c.report(type_mismatch::hopeless_cast(&value.ty, &ty, site.span));
    }
    Some(Typed { id: c.cast(value.id, &ty), ty, from: None })
}
