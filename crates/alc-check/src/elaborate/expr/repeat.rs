//! `loop`, `map`, `filter` and `foldl`.

use alc_ir::{Constraint, Each, Expr, ExprId, Prim, Slot};
use alc_syntax::Span;

use super::Site;
use super::binding::TypedBinder;
use crate::diagnostics::{type_mismatch, unbounded};
use crate::elaborate::checker::Checker;
use crate::elaborate::env::{Binding, Place};
use crate::tree::{ExprRef, Exprs, ListWork, Loop};
use crate::types::{Ty, Typed, Want};

/// How often a body is checked again with wider variables.
const MAX_WIDENINGS: usize = 8;

/// A loop whose body is being checked.
pub(crate) struct Repeat<'a> {
    /// The variables, with the types that the body is checked for.
    vars: Vec<TypedBinder<'a>>,
    /// For those that state no type, the join of all that `recur` has passed.
    passed: Vec<Option<Ty>>,
}

/// `ty`, widened to take `more` too.
fn widen(ty: &Ty, more: &Ty) -> Ty {
    ty.join(&more.known()).filter(Ty::is_within_limits).unwrap_or_else(|| ty.clone())
}

impl<'a> Checker<'a> {
    /// Checks a body until the types that it carries round stop growing. `round` gives its result
    /// and those types; only the last round's findings count.
    fn settle<T>(
        &mut self,
        mut types: Vec<Ty>,
        span: Span,
        mut round: impl FnMut(&mut Self, &[Ty]) -> (T, Vec<Ty>),
    ) -> Option<(T, Vec<Ty>)> {
        let findings = self.reporter.current.len();
        for _ in 0..=MAX_WIDENINGS {
            let (result, wider) = round(self, &types);
            if wider == types {
                return Some((result, types));
            }
            self.reporter.take_back(findings);
            types = wider;
        }
        self.refuse(type_mismatch::ever_growing(span))
    }

    fn each(
        &mut self,
        work: &ListWork<'a>,
        site: Site<'a, '_>,
        list: ExprId,
        item: Slot,
        body: ExprId,
    ) -> Each {
        let max = self.read(work.keys, "max", |c, max| c.whole(max, site.env, 0).or(Some(0)));
        let max = max.or(self.out.ty(list).max_length());
        if max.is_none() && self.flags[body.index()].effect && !work.keys.damaged {
            self.report(unbounded::list_work(site.span, work.function.span));
        }
        let concurrency = self.read(work.keys, "concurrency", |c, k| c.whole(k, site.env, 1));
        Each { list, item, body, max, concurrency: concurrency.unwrap_or(1), only_last: false }
    }

    /// A list of `item` that is no longer than the type of the work's own list allows.
    fn no_longer(&self, each: &Each, item: Ty) -> Ty {
        let longest = self.out.ty(each.list).max_length();
        Ty::list(item).refined(Vec::from_iter(longest.map(Constraint::MaxLength)))
    }

    /// Applies the function to an item of the list. Gives the types of the item and the result.
    fn over_items(
        &mut self,
        work: &'a ListWork<'a>,
        site: Site<'a, '_>,
        want: Option<Want>,
    ) -> (Each, Ty, Ty) {
        let callable = self.callable(&work.function, site.env);
        let items = self.infer(&work.list, site.env);
        let ((list, item_ty), item) = (self.list_of(items), self.slot(None));
        let arg = self.typed(Expr::Local(item), item_ty.clone(), work.list.span);
        let body = self.apply_to(&callable, [arg], work.function.span, want);
        let ty = want.map_or_else(|| body.ty.clone(), |want| want.ty.clone());
        let body = self.coerce(body, want.unwrap_or((&ty).into()));
        (self.each(work, site, list, item, body), item_ty, ty)
    }
}

pub(super) fn looped<'a>(
    c: &mut Checker<'a>,
    form: &Loop<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let (Site { span, want, .. }, keys) = (site, form.keys);
    let (binders, inits): (Vec<_>, Vec<_>) =
        form.vars.iter().map(|(binder, init)| (c.binder(*binder), init)).unzip();
    let inits: Vec<_> =
        binders.iter().zip(inits).map(|(b, e)| c.expr(e, site.env, b.want())).collect();
    if keys.get("max").is_none() && !keys.damaged {
        c.report(unbounded::endless_loop(span));
    }
    let max = c.read(keys, "max", |c, max| c.whole(max, site.env, 1)).unwrap_or(1);
    let slots: Vec<Slot> = binders.iter().map(|_| c.slot(None)).collect();
    let start =
        binders.iter().zip(&inits).map(|(b, init)| b.ty.as_ref().unwrap_or(&init.ty).clone());
    let ((body, mut env), types) = c.settle(start.collect(), span, |c, types| {
        let mut env = site.env.clone();
        let mut repeat = Repeat { vars: Vec::new(), passed: Vec::new() };
        for ((binder, slot), ty) in binders.iter().zip(&slots).zip(types) {
            env.bind(
                binder.symbol.clone(),
                Some(binder.written),
                Binding::at(Place::Slot(*slot), ty.clone()),
            );
            repeat.vars.push(TypedBinder { ty: Some(ty.clone()), ..binder.clone() });
            repeat.passed.push(binder.ty.is_none().then(|| ty.clone()));
        }
        env.repeats = Some(c.frame.loops.len());
        c.frame.loops.push(repeat);
        let body = c.sequence(form.body, span, &env, want);
        let passed = c.frame.loops.pop().into_iter().flat_map(|repeat| repeat.passed);
        ((body, env), passed.zip(types).map(|(wider, ty)| wider.unwrap_or(ty.clone())).collect())
    })?;
    env.repeats = None;
    let otherwise = keys.expr("else").map(|datum| c.expr(datum, &env, want));
    let (ty, ids) = c.unite([body].into_iter().chain(otherwise).collect(), want);
    let inits = inits.into_iter().zip(&binders).zip(&types);
    let inits = inits.map(|((init, b), ty)| c.coerce(init, b.want().unwrap_or(ty.into())));
    let vars = slots.iter().copied().zip(inits).collect();
    Some(c.typed(Expr::Loop { vars, max, body: ids[0], otherwise: ids.get(1).copied() }, ty, span))
}

pub(super) fn recur<'a>(c: &mut Checker<'a>, args: Exprs<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let index = site.env.repeats.or_else(|| c.refuse(unbounded::stray_recur(site.span)))?;
    let vars = c.frame.loops[index].vars.clone();
    if vars.len() != args.len() {
        let takes = vars.len()..=vars.len();
        return c.refuse(type_mismatch::arity("this loop", takes, args.len(), site.span));
    }
    let mut ids = Vec::new();
    for (position, (var, arg)) in vars.iter().zip(args).enumerate() {
        let is_stated = c.frame.loops[index].passed[position].is_none();
        let typed = c.expr(arg, site.env, var.want().filter(|_| is_stated));
        if let Some(passed) = &mut c.frame.loops[index].passed[position] {
            *passed = widen(passed, &typed.ty);
        }
        ids.push(c.coerce(typed, var.want()?));
    }
    Some(c.typed(Expr::Recur(ids), Ty::Never, site.span))
}

pub(super) fn map<'a>(
    c: &mut Checker<'a>,
    work: &'a ListWork<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let want = site.want.and_then(|want| match want.ty.shape() {
        Ty::List(item) => Some(Want { ty: item, ..want }),
        _ => None,
    });
    let (each, _, ty) = c.over_items(work, site, want);
    let ty = c.no_longer(&each, ty);
    Some(c.typed(Expr::Map(each), ty, site.span))
}

pub(super) fn filter<'a>(
    c: &mut Checker<'a>,
    work: &'a ListWork<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let (each, item, _) = c.over_items(work, site, Some((&Ty::Bool).into()));
    let ty = c.no_longer(&each, item);
    Some(c.typed(Expr::Filter(each), ty, site.span))
}

/// Whether no item fails the test, or else whether some item passes it. Every item is tested.
pub(super) fn quantify<'a>(
    c: &mut Checker<'a>,
    work: &'a ListWork<'a>,
    every: bool,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let (mut each, item, _) = c.over_items(work, site, Some((&Ty::Bool).into()));
    let test = |c: &mut Checker, op, arg| c.typed(Expr::prim(op, vec![arg]), Ty::Bool, site.span);
    if every {
        each.body = test(c, Prim::Not, each.body).id;
    }
    // The call that a rule looks for is mostly a recent one, and a run may have thousands.
    each.only_last = matches!(c.out.program[each.list].expr, Expr::Earlier(_));
    let found = c.emit(Expr::Filter(each), Ty::list(item), site.span);
    let none = test(c, Prim::IsEmpty, found);
    Some(if every { none } else { test(c, Prim::Not, none.id) })
}

pub(super) fn fold<'a>(
    c: &mut Checker<'a>,
    work: &'a ListWork<'a>,
    start: ExprRef<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let ListWork { function, list: items, .. } = work;
    let callable = c.callable(function, site.env);
    let init = c.infer(start, site.env);
    let listed = c.infer(items, site.env);
    let ((list, item_ty), item, acc) = (c.list_of(listed), c.slot(None), c.slot(None));
    let (body, mut types) = c.settle(vec![init.ty.clone()], site.span, |c, types| {
        let args = [(item, &item_ty, items), (acc, &types[0], start)];
        let args = args.map(|(slot, ty, at)| c.typed(Expr::Local(slot), ty.clone(), at.span));
        let body = c.apply_to(&callable, args, function.span, None);
        let wider = widen(&types[0], &body.ty);
        (body, vec![wider])
    })?;
    let ty = types.pop()?;
    let body = c.coerce(body, Want { ty: &ty, by: Some(("foldl", start.span)) });
    let (init, each) = (c.coerce(init, &ty), c.each(work, site, list, item, body));
    Some(c.typed(Expr::Fold { each, acc, init }, ty, site.span))
}
