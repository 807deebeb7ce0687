//! Constructs that choose a branch: by a test, by a case, by a check or by an error.

use alc_ir::{Catch, ErrorClass, Expr, ExprId, Prim, Value};
use alc_syntax::{Datum, Kind, Span, Symbol};

use super::Site;
use crate::diagnostics::{non_exhaustive, unreachable};
use crate::elaborate::checker::Checker;
use crate::elaborate::env::{Binding, Env, Place, Variable};
use crate::hash::HashMap;
use crate::tree::{Binder, Case, CatchClause, Clause, ExprRef, Exprs, Form, Keys, Shaped};
use crate::types::{Ty, Typed, Union};

fn is_else(datum: &Datum) -> bool {
    datum.as_symbol().is_some_and(|symbol| &*symbol.name == "else")
}

/// Gives a variable the type that `to` makes of its own.
fn narrow(env: &mut Env, symbol: &Symbol, to: impl FnOnce(&Ty) -> Option<Ty>) {
    if let Some(Binding::Variable(variable)) = env.get(&symbol.name, symbol.mark)
        && let Some(ty) = to(&variable.ty)
    {
        let narrowed = Binding::Variable(Variable { ty, ..variable.clone() });
        env.bind(symbol.clone(), env.written(&symbol.name, symbol.mark), narrowed);
    }
}

impl<'a> Checker<'a> {
    /// `env`, with what it says of variables that `test` gave `outcome`: that they are not null.
    fn knowing(&self, test: ExprRef<'a>, outcome: bool, env: &Env<'a>) -> Env<'a> {
        let mut env = env.clone();
        let is = |head, prim| self.primitive_named(head, &env) == Some(prim);
        match (self.reading(test, &env).form, outcome) {
            (Form::Call(head, [inner]), _) if is(head, Prim::Not) => {
                return self.knowing(inner, !outcome, &env);
            }
            (Form::And(tests), true) | (Form::Or(tests), false) => {
                return tests.iter().fold(env, |env, test| self.knowing(test, outcome, &env));
            }
            (Form::Call(head, [only]), false)
                if let Form::Name(symbol) = only.form
                    && is(head, Prim::IsNull) =>
            {
                narrow(&mut env, symbol, |ty| Some(ty.present().clone()));
            }
            _ => {}
        }
        env
    }

    /// Nested `if`s. `branches` has one more than `tests`, for when none holds.
    fn ladder(&mut self, tests: Vec<ExprId>, branches: Vec<Typed>, site: Site) -> Option<Typed> {
        let (ty, mut ids) = self.unite(branches, site.want);
        let id = ids.pop()?;
        let id = tests.into_iter().zip(ids).rev().fold(id, |otherwise, (test, then)| {
            self.emit(Expr::If { test, then, otherwise }, ty.clone(), site.span)
        });
        Some(Typed { id, ty, from: None })
    }

    fn never_reached(&mut self, span: Span, cause: Span, why: &str) {
        if self.is_users(span) {
            self.report(unreachable::after(span, cause, why));
        }
    }

    /// The value of a `route`'s case, which the routed type must be able to hold.
    fn case(&mut self, label: &'a Datum, routed: &Typed) -> Option<Value> {
        let is_null = label.as_symbol().is_some_and(|symbol| &*symbol.name == "null");
        let value = if is_null { Value::Null } else { self.quoted(label)? };
        let is_inferred = matches!(routed.ty.shape(), Ty::Enum(cases) if cases.inferred);
        let ty = if routed.ty.present().is_void() {
            Ty::Any
        } else if is_inferred || is_null {
            Ty::optional(Ty::String)
        } else {
            routed.ty.clone()
        };
        if let (Ty::Enum(cases), Some(case)) = (ty.shape(), value.as_str())
            && !cases.has(case)
        {
            let unknown = self.unknown("case", case, label.span, cases.cases.iter().map(|c| &**c));
            return self.refuse(unknown.related(self.span(routed.id), format!("this is {ty}")));
        }
        let typed = self.typed(Expr::Const(value.clone()), Ty::of_quoted(&value), label.span);
        let id = self.coerce(typed, &ty);
        (!self.flags[id.index()].broken).then_some(value)
    }
}

pub(super) fn if_else<'a>(
    c: &mut Checker<'a>,
    test: ExprRef<'a>,
    [then, otherwise]: [ExprRef<'a>; 2],
    site: Site<'a, '_>,
) -> Option<Typed> {
    let id = c.check(test, site.env, &Ty::Bool);
    let branches = [(then, true), (otherwise, false)].map(|(branch, outcome)| {
        let env = c.knowing(test, outcome, site.env);
        c.expr(branch, &env, site.want)
    });
    c.ladder(vec![id], branches.into(), site)
}

pub(super) fn when<'a>(
    c: &mut Checker<'a>,
    test: ExprRef<'a>,
    holds: bool,
    body: Exprs<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let id = c.check(test, site.env, &Ty::Bool);
    let env = c.knowing(test, holds, site.env);
    let body = c.sequence(body, site.span, &env, site.want);
    let null = c.typed(Expr::Const(Value::Null), Ty::Null, site.span);
    c.ladder(vec![id], if holds { vec![body, null] } else { vec![null, body] }, site)
}

pub(super) fn cond<'a>(
    c: &mut Checker<'a>,
    clauses: &'a [Clause<'a>],
    site: Site<'a, '_>,
) -> Option<Typed> {
    let (mut env, mut tests, mut branches) = (site.env.clone(), Vec::new(), Vec::new());
    for (index, clause) in clauses.iter().enumerate() {
        let (test, body) = c.shaped(clause.parts.as_ref())?;
        if is_else(test) || matches!(test.kind, Kind::Bool(true)) {
            branches.push(c.sequence(body, clause.span, &env, site.want));
            if let Some(next) = clauses.get(index + 1) {
                c.never_reached(next.span, test.span, "this takes all that is left");
            }
            return c.ladder(tests, branches, site);
        }
        tests.push(c.check(test, &env, &Ty::Bool));
        let holding = c.knowing(test, true, &env);
        branches.push(c.sequence(body, clause.span, &holding, site.want));
        env = c.knowing(test, false, &env);
    }
    c.report(non_exhaustive::cond(site.span));
    branches.push(c.broken(site.span));
    c.ladder(tests, branches, site)
}

/// `and`, or else `or`.
pub(super) fn connect<'a, const AND: bool>(
    c: &mut Checker<'a>,
    parts: Exprs<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let (mut env, mut tests) = (site.env.clone(), Vec::new());
    for arg in parts {
        tests.push(c.check(arg, &env, &Ty::Bool));
        env = c.knowing(arg, AND, &env);
    }
    let last = tests.pop().unwrap_or_else(|| c.literal(AND, site.span));
    let id = tests.into_iter().rev().fold(last, |rest, test| {
        let decided = c.literal(!AND, site.span);
        let (then, otherwise) = if AND { (rest, decided) } else { (decided, rest) };
        c.emit(Expr::If { test, then, otherwise }, Ty::Bool, site.span)
    });
    Some(Typed { id, ty: Ty::Bool, from: None })
}

/// Every value of a type, if there are few enough to list.
fn values_of(ty: &Ty) -> Option<Vec<Value>> {
    match ty.bare() {
        Ty::Unknown | Ty::Never => Some(Vec::new()),
        Ty::Null => Some(vec![Value::Null]),
        Ty::Bool => Some(vec![true.into(), false.into()]),
        Ty::Enum(cases) => Some(cases.cases.iter().cloned().map(Value::Str).collect()),
        Ty::Optional(inner) => Some([values_of(inner)?, vec![Value::Null]].concat()),
        _ => None,
    }
}

pub(super) fn route<'a>(
    c: &mut Checker<'a>,
    value: ExprRef<'a>,
    clauses: &'a [Shaped<Case<'a>>],
    site: Site<'a, '_>,
) -> Option<Typed> {
    let mut routed = c.infer(value, site.env);
    let union = if let Ty::Union(union) = routed.ty.shape() { Some(union.clone()) } else { None };
    if let Some(union) = &union {
        let may_be_null = routed.ty != *routed.ty.present();
        routed = c.get(routed, &union.tag, value.span, value.span, may_be_null)?;
    }
    // The scope of a branch, in which a routed variable is what `to` makes of its union.
    let knowing = |to: &dyn Fn(&Union) -> Option<Ty>| {
        let mut env = site.env.clone();
        if let (Some(union), Form::Name(symbol)) = (&union, value.form) {
            narrow(&mut env, symbol, |_| to(union));
        }
        env
    };
    let (mut cases, mut branches, mut seen) = (Vec::new(), Vec::new(), HashMap::default());
    let (mut otherwise, mut damaged) = (None, false);
    for clause in clauses {
        let clause @ &Case { head, body, .. } = c.shaped(clause.as_ref())?;
        if let Some(at) = otherwise {
            c.never_reached(clause.span, at, "this takes all that is left");
        } else if is_else(head) {
            otherwise = Some(head.span);
            let is_taken = |case: Value| seen.contains_key(&case.to_json());
            let may_be_null = routed.ty != *routed.ty.present() && !is_taken(Value::Null);
            let env = knowing(&|union| {
                let rest = union.without(|case| is_taken(case.into()))?;
                Some(if may_be_null { Ty::optional(rest) } else { rest })
            });
            branches.push(c.sequence(body, clause.span, &env, site.want));
        } else {
            for label in head.as_list().unwrap_or(std::slice::from_ref(head)) {
                let case = c.case(label, &routed);
                damaged |= case.is_none();
                let case = case.unwrap_or_default();
                match seen.get(&case.to_json()) {
                    Some(first) if !damaged => c.never_reached(label.span, *first, "this takes it"),
                    _ => drop(seen.insert(case.to_json(), label.span)),
                }
                let unknown = damaged.then_some(Ty::Unknown);
                let env = knowing(&|union| {
                    case.as_str().map_or(unknown.clone(), |it| union.narrowed(it))
                });
                cases.push(case);
                branches.push(c.sequence(body, clause.span, &env, site.want));
            }
        }
    }
    let missing = values_of(&routed.ty).map(|all| {
        all.into_iter().filter(|v| !seen.contains_key(&v.to_json())).collect::<Vec<_>>()
    });
    match (otherwise, missing.as_deref()) {
        _ if damaged || routed.ty.is_void() => {}
        (Some(_), Some([])) if matches!(&routed.ty, Ty::Enum(cases) if cases.inferred) => {}
        (Some(at), Some([])) => {
            c.never_reached(at, c.span(routed.id), "each case of this is taken")
        }
        (Some(_), _) | (None, Some([])) => {}
        (None, missing) => {
            c.report(non_exhaustive::route(site.span, &routed.ty, c.span(routed.id), missing));
        }
    }
    let (ty, mut ids) = c.unite(branches, site.want);
    let otherwise = otherwise.and_then(|_| ids.pop());
    let cases = cases.into_iter().zip(ids).collect();
    Some(c.typed(Expr::Route { value: routed.id, cases, otherwise }, ty, site.span))
}

/// `:else` may be a function of the value that failed the check.
pub(super) fn guard<'a>(
    c: &mut Checker<'a>,
    body: ExprRef<'a>,
    keys: &Keys<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let Site { span, env, .. } = site;
    let body = c.infer(body, env);
    let value = c.slot(None);
    let checked = |c: &mut Checker| c.enclose(Expr::Local(value), body.clone(), c.span(body.id));
    let test = c.require(keys, "check", span)?.expr();
    let (callable, arg) = (c.callable(test, env), checked(c));
    let verdict = c.apply_to(&callable, [arg], test.span, Some((&Ty::Bool).into()));
    let check = c.coerce(verdict, &Ty::Bool);
    let retries = c.read(keys, "retries", |c, datum| c.whole(datum, env, 0)).unwrap_or(0);
    let otherwise = keys.expr("else").map(|datum| match c.maybe_callable(datum, env) {
        Some(callable) => {
            let arg = checked(c);
            c.apply_to(&callable, [arg], datum.span, site.want)
        }
        None => c.expr(datum, env, site.want),
    });
    // The check sees the body's own type, so the guard as a whole is what gets cast.
    let stand_in = checked(c);
    let (ty, ids) = c.unite([stand_in].into_iter().chain(otherwise).collect(), site.want);
    let otherwise = ids.get(1).copied();
    let needs_cast = matches!(c.out.program[ids[0]].expr, Expr::Cast { .. });
    let own = if needs_cast { Ty::loosest([&body.ty, &ty]) } else { ty.clone() };
    let id = c.emit(Expr::Guard { body: body.id, value, check, retries, otherwise }, own, span);
    Some(Typed { id: if needs_cast { c.cast(id, &ty) } else { id }, ty, from: body.from })
}

pub(super) fn attempt<'a>(
    c: &mut Checker<'a>,
    body: ExprRef<'a>,
    clauses: &'a [Shaped<CatchClause<'a>>],
    site: Site<'a, '_>,
) -> Option<Typed> {
    let classes = ErrorClass::ALL.iter().filter(|class| **class != ErrorClass::Irrecoverable);
    let classes: Vec<_> = classes.map(|c| (c.name(), Some(*c))).chain([("any", None)]).collect();
    let mut branches = vec![c.expr(body, site.env, site.want)];
    let mut catches: Vec<(Catch, Span)> = Vec::new();
    for clause in clauses {
        let clause @ &CatchClause { class: name, body, .. } = c.shaped(clause.as_ref())?;
        let (mut env, error) = (site.env.clone(), c.slot(None));
        if let Some(Binder { written, symbol, .. }) = clause.error {
            let ty = Ty::record_of(["class", "code", "message"].map(|field| (field, Ty::String)));
            env.bind(symbol.clone(), Some(written), Binding::at(Place::Slot(error), ty));
        }
        let class = c.choice(name, &classes);
        if let Some(class) = class
            && let Some(first) = catches.iter().find(|(c, _)| c.class.is_none() || c.class == class)
        {
            c.never_reached(name.span, first.1, "this catches it first");
        }
        branches.push(c.sequence(body, clause.span, &env, site.want));
        let class = class.unwrap_or(Some(ErrorClass::Irrecoverable));
        catches.push((Catch { class, error, body: ExprId(0) }, name.span));
    }

    let (ty, ids) = c.unite(branches, site.want);
    let catches =
        catches.into_iter().zip(&ids[1..]).map(|((catch, _), &body)| Catch { body, ..catch });
    Some(c.typed(Expr::Try { body: ids[0], catches: catches.collect() }, ty, site.span))
}
