//! Functions as values. They exist only while compiling: a lambda is inlined where it is called,
//! and a definition is built once for each list of argument types.

use std::hash::Hash;
use std::rc::Rc;

use alc_ir::{Expr, FnId, Prim, Slot};
use alc_syntax::{Datum, Span};

use super::binding::TypedBinder;
use super::resolve::Meaning;
use crate::diagnostics::{type_mismatch, unbounded};
use crate::elaborate::checker::Checker;
use crate::elaborate::env::{Binding, Env};
use crate::elaborate::names::Global;
use crate::elaborate::reporter::Finding;
use crate::hash::{HashMap, HashSet};
use crate::tree::{ExprRef, Exprs, Form, Lambda, Shaped};
use crate::types::{Signature, Ty, Typed, Want};

/// A lambda that is inlined within itself this often is taken to be recursive.
const MAX_REENTRY: usize = 200;

#[derive(Clone)]
pub(crate) enum Callable<'a> {
    Prim(Prim),
    Second,
    Pair,
    /// An agent, a workflow or a tool.
    Declared(Rc<Signature>),
    /// The agent within a wrapper, which takes its input whole.
    Next(Rc<Signature>),
    Defined(Rc<Define<'a>>),
    Closure(Rc<Closure<'a>>),
    Composed(Rc<[(Callable<'a>, Span)]>),
    /// It has been reported.
    Broken,
}

pub(crate) struct Closure<'a> {
    span: Span,
    params: Vec<TypedBinder<'a>>,
    output: Option<(Ty, Span)>,
    body: Exprs<'a>,
    env: Env<'a>,
}

/// A function defined at the top level.
pub(crate) struct Define<'a> {
    name: &'a str,
    function: Callable<'a>,
    /// An index into [`Specialisations::defines`].
    index: usize,
}

#[derive(Clone, Copy, Default)]
struct DefineState {
    /// Its parameters reach a prompt or a limit, which only a call's constants can fill.
    inlined: bool,
    /// Its index in the chain, while it is being built for values alone.
    building: Option<usize>,
}

pub(crate) enum Arg<'a> {
    Value(Typed),
    Function(Callable<'a>, Span),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum ArgKey {
    Type(Ty),
    Prim(Prim),
    Function(*const ()),
}

#[derive(Clone)]
enum Specialisation {
    Started(usize),
    Built(FnId, Ty, Rc<[Finding]>),
}

#[derive(Default)]
pub(crate) struct Specialisations {
    defines: Vec<DefineState>,
    by_arguments: HashMap<(*const (), Vec<ArgKey>), Specialisation>,
    /// The bodies of lambdas that have been reported as recursive.
    recursive: HashSet<usize>,
}

impl Specialisations {
    /// Gives a function a top-level name.
    pub(crate) fn define<'a>(&mut self, name: &'a str, function: Callable<'a>) -> Callable<'a> {
        let (Callable::Closure(_) | Callable::Composed(_)) = function else { return function };
        self.defines.push(DefineState::default());
        Callable::Defined(Rc::new(Define { name, function, index: self.defines.len() - 1 }))
    }
}

impl<'a> Callable<'a> {
    /// Its parameters, if it is written as a lambda.
    pub(super) fn params(&self) -> Option<&[TypedBinder<'a>]> {
        match self {
            Callable::Closure(lambda) => Some(&lambda.params),
            Callable::Defined(define) => define.function.params(),
            _ => None,
        }
    }

    /// One whose body is checked where it is called, and so knows what is wanted of it.
    pub(crate) fn inlined(&self) -> &Callable<'a> {
        if let Callable::Defined(define) = self { define.function.inlined() } else { self }
    }

    pub(crate) fn arity(&self) -> Option<usize> {
        self.params().map(<[TypedBinder]>::len)
    }
}

impl Arg<'_> {
    /// `None` for a closure, whose variables only its own frame can read.
    fn key(&self) -> Option<ArgKey> {
        Some(match self {
            Arg::Value(typed) => ArgKey::Type(typed.ty.clone()),
            Arg::Function(Callable::Prim(prim), _) => ArgKey::Prim(*prim),
            Arg::Function(Callable::Declared(f), _) => ArgKey::Function(Rc::as_ptr(f).cast()),
            Arg::Function(Callable::Defined(f), _) => ArgKey::Function(Rc::as_ptr(f).cast()),
            Arg::Function(..) => return None,
        })
    }
}

impl<'a> Checker<'a> {
    pub(crate) fn argument(
        &mut self,
        datum: ExprRef<'a>,
        env: &Env<'a>,
        want: Option<Want>,
    ) -> Arg<'a> {
        match self.maybe_callable(datum, env) {
            Some(callable) => Arg::Function(callable, datum.span),
            None => Arg::Value(self.expr(datum, env, want)),
        }
    }

    pub(super) fn as_value(&mut self, arg: Arg<'a>) -> Typed {
        match arg {
            Arg::Value(typed) => typed,
            Arg::Function(callable, span) => {
                if !matches!(callable, Callable::Broken) {
                    self.report(type_mismatch::function_as_value(span));
                }
                self.broken(span)
            }
        }
    }

    pub(crate) fn callable(&mut self, datum: ExprRef<'a>, env: &Env<'a>) -> Callable<'a> {
        if let Some(symbol) = datum.as_symbol() {
            let meaning = self.meaning(&symbol.name, symbol.mark, datum.span, env, true);
            return self.as_function(meaning, datum);
        }
        self.maybe_callable(datum, env).unwrap_or_else(|| {
            let typed = self.infer(datum, env);
            self.wrong_kind(&typed, "a function").unwrap_or(Callable::Broken)
        })
    }

    pub(super) fn as_function(
        &mut self,
        meaning: Option<Meaning<'a>>,
        name: &Datum,
    ) -> Callable<'a> {
        match meaning {
            Some(Meaning::Global(Global::Function(callable))) => return callable,
            Some(Meaning::Variable(variable)) if variable.ty == Ty::Unknown => {}
            Some(_) => self.report(type_mismatch::not_a_function(name)),
            None => {}
        }
        Callable::Broken
    }

    /// The function that `datum` is, if it is one.
    pub(crate) fn maybe_callable(
        &mut self,
        expr: ExprRef<'a>,
        env: &Env<'a>,
    ) -> Option<Callable<'a>> {
        match self.reading(expr, env).form {
            Form::Name(_) => self.function_named(expr, env),
            Form::Lambda(lambda) => Some(self.lambda(lambda, env)),
            Form::Compose(steps @ [_, ..]) => Some(Callable::Composed(
                steps.iter().map(|f| (self.callable(f, env), f.span)).collect(),
            )),
            Form::Call(head, args) if self.primitive_named(head, env).is_none() => {
                crate::deeper(|| self.returned_function(head, args, expr.span, env))
            }
            _ => None,
        }
    }

    fn function_named(&mut self, datum: ExprRef<'a>, env: &Env<'a>) -> Option<Callable<'a>> {
        let symbol = datum.as_symbol()?;
        let name = &*symbol.name;
        match env.get(name, symbol.mark) {
            Some(binding @ Binding::Function(callable)) => {
                self.note_local(datum.span, env.written(name, symbol.mark), binding);
                return Some(callable.clone());
            }
            Some(Binding::Variable(_)) => return None,
            None => {}
        }
        let is_known = self.names.values.has(name)
            || super::prim::named(name).is_some()
            || env.tools.as_ref().is_some_and(|tools| tools.contains_key(name))
            || alc_ir::Builtin::named(name).is_some();
        match is_known.then(|| self.meaning(name, symbol.mark, datum.span, env, false))? {
            Some(Meaning::Global(Global::Function(callable))) => Some(callable),
            Some(_) => None,
            None => Some(Callable::Broken),
        }
    }

    /// A call such as `(twice f)`, of a function whose whole body is a lambda or a composition.
    fn returned_function(
        &mut self,
        head: ExprRef<'a>,
        args: Exprs<'a>,
        span: Span,
        env: &Env<'a>,
    ) -> Option<Callable<'a>> {
        let mut maker = self.maybe_callable(head, env)?;
        if let Callable::Defined(define) = maker {
            maker = define.function.clone();
        }
        let Callable::Closure(maker) = maker else { return None };
        let [made] = maker.body else { return None };
        if !matches!(self.reading(made, &maker.env).form, Form::Lambda(_) | Form::Compose(_)) {
            return None;
        }
        let closure = self.inlining(&maker, span, |c| {
            let args = args.iter().map(|arg| c.argument(arg, env, None)).collect();
            let (inner, lets) = c.enter(&maker, args, span)?;
            match lets.first() {
                Some((_, computed)) => c.refuse(type_mismatch::computed_closure(c.span(*computed))),
                None => c.maybe_callable(made, &inner),
            }
        });
        Some(closure.unwrap_or(Callable::Broken))
    }

    pub(crate) fn lambda(&mut self, lambda: Shaped<&Lambda<'a>>, env: &Env<'a>) -> Callable<'a> {
        let Some(&Lambda { span, params, output, body, errors }) = self.shaped(lambda) else {
            return Callable::Broken;
        };
        self.report_shape(errors);
        let params = params.iter().map(|param| self.binder(*param)).collect();
        let output = output.map(|ty| (self.ty(ty), ty.datum.span));
        let mut env = env.clone();
        env.repeats = None;
        Callable::Closure(Rc::new(Closure { span, params, output, body, env }))
    }

    fn state(&mut self, define: &Define) -> &mut DefineState {
        &mut self.specialisations.defines[define.index]
    }

    fn inlining<T>(
        &mut self,
        lambda: &Closure<'a>,
        span: Span,
        inline: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let source = lambda.body.as_ptr().addr();
        self.spend(1 + self.frame.inlining.len() / 256, span)?;
        if self.specialisations.recursive.contains(&source)
            || self.frame.inlining.iter().filter(|open| **open == source).count() > MAX_REENTRY
        {
            self.specialisations.recursive.insert(source);
            return self.refuse(unbounded::self_application(lambda.span));
        }
        self.frame.inlining.push(source);
        let result = crate::deeper(|| inline(self));
        self.frame.inlining.pop();
        result
    }

    fn enter(
        &mut self,
        lambda: &Closure<'a>,
        args: Vec<Arg<'a>>,
        span: Span,
    ) -> Option<(Env<'a>, Vec<(Slot, alc_ir::ExprId)>)> {
        if args.len() != lambda.params.len() {
            let takes = lambda.params.len()..=lambda.params.len();
            let wrong = type_mismatch::arity("this function", takes, args.len(), span);
            return self.refuse(wrong.related(lambda.span, "it is defined here"));
        }
        let (mut env, mut lets) = (lambda.env.clone(), Vec::new());
        for (param, arg) in lambda.params.iter().zip(args) {
            self.bind(param, arg, &mut env, &mut lets);
        }
        Some((env, lets))
    }

    pub(super) fn inline(
        &mut self,
        lambda: &Closure<'a>,
        args: Vec<Arg<'a>>,
        span: Span,
        want: Option<Want>,
    ) -> Option<Typed> {
        self.inlining(lambda, span, |c| {
            let (env, lets) = c.enter(lambda, args, span)?;
            let output = lambda.output.as_ref();
            let declared = output.map(|(ty, at)| Want { ty, by: Some(("->", *at)) });
            let mut body = c.sequence(lambda.body, lambda.span, &env, declared.or(want));
            if let Some(declared) = declared {
                body = Typed { id: c.coerce(body, declared), ty: declared.ty.clone(), from: None };
            }
            Some(c.within(lets, body, span))
        })
    }

    pub(super) fn call_defined(
        &mut self,
        define: &Rc<Define<'a>>,
        mut args: Vec<Arg<'a>>,
        span: Span,
    ) -> Option<Typed> {
        match define.function.params() {
            Some(params) if params.len() != args.len() => {
                let (name, takes) = (format!("`{}`", define.name), params.len()..=params.len());
                return self.refuse(type_mismatch::arity(&name, takes, args.len(), span));
            }
            Some(params) => {
                args = params.iter().zip(args).map(|(p, arg)| self.as_declared(p, arg)).collect();
            }
            None => {}
        }
        let key = args.iter().map(Arg::key).collect::<Option<Vec<_>>>();
        if let Some(key) = key.filter(|_| !self.state(define).inlined) {
            let (function, ty) = self.specialise(define, key, &args, span)?;
            if !self.state(define).inlined {
                let values = args.iter().filter_map(|arg| match arg {
                    Arg::Value(typed) => Some(typed.id),
                    Arg::Function(..) => None,
                });
                return Some(self.typed(Expr::Call { function, args: values.collect() }, ty, span));
            }
        }
        self.apply(&define.function, args, span, None)
    }

    fn specialise(
        &mut self,
        define: &Rc<Define<'a>>,
        key: Vec<ArgKey>,
        args: &[Arg<'a>],
        span: Span,
    ) -> Option<(FnId, Ty)> {
        let values = key.iter().filter(|key| matches!(key, ArgKey::Type(_))).count();
        let key_is_known = !key.contains(&ArgKey::Type(Ty::Unknown));
        let key = (Rc::as_ptr(define).cast(), key);
        let known = self.specialisations.by_arguments.get(&key).cloned();
        let building = self.state(define).building.filter(|_| values == args.len());
        let specialisation = building.map(Specialisation::Started).or(known).or_else(|| {
            let start = self.chain.len();
            self.specialisations.by_arguments.insert(key.clone(), Specialisation::Started(start));
            let outer = self.state(define).building;
            self.state(define).building = (values == args.len()).then_some(start).or(outer);
            let (built, findings) = self.apart(define.name, span, |c| {
                Some(c.function(define.name, values as u32, |c| {
                    c.specialised_body(define, args, span)
                }))
            });
            self.state(define).building = outer;
            let built = built.map(|(id, ty)| Specialisation::Built(id, ty, findings.into()));
            let built = built.unwrap_or(Specialisation::Started(0));
            self.specialisations.by_arguments.insert(key, built.clone());
            Some(built)
        })?;
        match specialisation {
            Specialisation::Started(from) => {
                self.refuse(unbounded::recursion(&self.chain[from.min(self.chain.len())..], span))
            }
            Specialisation::Built(function, ty, findings) => {
                if !findings.is_empty() && !self.state(define).inlined {
                    // Where every parameter states its type, the call is no part of the cause.
                    let params = define.function.params().unwrap_or_default();
                    let matters = params.iter().any(|param| param.ty.is_none()) && key_is_known;
                    let finding = Finding::InCall(findings, matters.then_some(span));
                    self.reporter.current.push(finding);
                }
                Some((function, ty))
            }
        }
    }

    fn specialised_body(&mut self, define: &Define<'a>, args: &[Arg<'a>], span: Span) -> Typed {
        self.frame.may_inline = true;
        let mut slots = (0..).map(Slot);
        let params = args.iter().map(|arg| match arg {
            Arg::Function(callable, at) => Arg::Function(callable.clone(), *at),
            Arg::Value(typed) => {
                let slot = slots.next().unwrap_or(Slot(0));
                Arg::Value(self.typed(Expr::Local(slot), typed.ty.clone(), self.span(typed.id)))
            }
        });
        let params = params.collect();
        let body = self.apply(&define.function, params, span, None);
        self.state(define).inlined |= self.frame.must_inline;
        body.unwrap_or_else(|| self.broken(span))
    }

    /// Checks what can be checked of a function that nothing may ever call.
    pub(crate) fn rehearse(&mut self, callable: &Callable<'a>, span: Span) {
        let Some(params) = callable.params() else { return };
        let unknown = |param: &TypedBinder| {
            Arg::Value(Typed { ty: param.ty.clone().unwrap_or(Ty::Unknown), ..self.broken(span) })
        };
        let args = params.iter().map(unknown).collect();
        if let Callable::Defined(define) = callable {
            if let Callable::Closure(lambda) = &define.function
                && let [made] = lambda.body
                && matches!(made.as_form(), Some(("lambda" | "compose", _)))
            {
                return;
            }
            self.call_defined(define, args, span);
        }
    }
}
