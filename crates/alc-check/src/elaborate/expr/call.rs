//! Calls: of functions, and of agents, workflows and tools, which take fields.

use std::rc::Rc;

use alc_ir::{Expr, ExprId};
use alc_syntax::Span;

use super::{Arg, Callable, Site};
use crate::diagnostics::{duplicate_name, type_mismatch, unknown_key};
use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::hash::HashMap;
use crate::tree::{ExprRef, Exprs, Form};
use crate::types::{Signature, Target, Ty, Typed, Want};

impl<'a> Checker<'a> {
    /// Calls with `first`, if there is one, and then `parts` as they are written.
    pub(super) fn call(
        &mut self,
        callable: &Callable<'a>,
        first: Option<Typed>,
        parts: Exprs<'a>,
        span: Span,
        env: &Env<'a>,
        want: Option<Want>,
    ) -> Option<Typed> {
        let mut args: Vec<Arg> = first.map(Arg::Value).into_iter().collect();
        let keywords = parts.iter().position(|part| part.as_keyword().is_some());
        let (plain, named) = match callable {
            Callable::Declared(_) | Callable::Next(_) | Callable::Broken => {
                parts.split_at(keywords.unwrap_or(parts.len()))
            }
            _ => (parts, &[][..]),
        };
        let is_lone = args.len() + parts.len() == 1;
        for part in plain {
            let want = match callable {
                Callable::Declared(f) if is_lone && f.takes_one_whole() => Some(f.wants(&f.input)),
                Callable::Declared(f) => {
                    f.input.fields().get(args.len()).map(|p| f.wants(p.takes()))
                }
                _ => callable.params().and_then(|params| params.get(args.len())?.want()),
            };
            args.push(self.argument(part, env, want));
        }
        match callable {
            Callable::Declared(f) | Callable::Next(f) if !named.is_empty() => {
                let named = self.named_arguments(f, args.len(), named, env)?;
                self.call_with_fields(f, args, named, span)
            }
            _ => self.apply(callable, args, span, want),
        }
    }

    pub(crate) fn apply(
        &mut self,
        callable: &Callable<'a>,
        args: Vec<Arg<'a>>,
        span: Span,
        want: Option<Want>,
    ) -> Option<Typed> {
        self.spend(1, span)?;
        match callable {
            Callable::Broken => None,
            Callable::Closure(lambda) => self.inline(lambda, args, span, want),
            Callable::Defined(define) => self.call_defined(define, args, span),
            Callable::Composed(steps) => {
                let mut args = args;
                for (step, at) in steps.iter() {
                    let result = crate::deeper(|| self.apply(step, args, *at, None));
                    args = vec![Arg::Value(result.unwrap_or_else(|| self.broken(*at)))];
                }
                args.pop().map(|result| self.as_value(result))
            }
            Callable::Declared(f) | Callable::Next(f) => {
                let is_whole = |ty: &Ty| {
                    let fits_first = f.input.fields().first().is_some_and(|p| ty.fits(&p.ty));
                    let is_next = matches!(callable, Callable::Next(_)) && !ty.is_any();
                    f.takes_one_whole() || (ty.fits(&f.input) && (is_next || !fits_first))
                };
                match <[Arg; 1]>::try_from(args) {
                    Ok([Arg::Value(whole)]) if is_whole(&whole.ty) => {
                        Some(self.call_whole(f, whole, span))
                    }
                    Ok(one) => self.call_with_fields(f, one.into(), Vec::new(), span),
                    Err(args) => self.call_with_fields(f, args, Vec::new(), span),
                }
            }
            Callable::Prim(_) | Callable::Second | Callable::Pair => {
                let args = args.into_iter().map(|arg| self.as_value(arg)).collect();
                self.primitive(callable, args, span, want)
            }
        }
    }

    /// Applies a function to values, and gives a stand-in if that goes wrong.
    pub(crate) fn apply_to(
        &mut self,
        callable: &Callable<'a>,
        values: impl IntoIterator<Item = Typed>,
        span: Span,
        want: Option<Want>,
    ) -> Typed {
        let result = self.apply(callable, values.into_iter().map(Arg::Value).collect(), span, want);
        result.unwrap_or_else(|| self.broken(span))
    }

    pub(crate) fn call_whole(&mut self, f: &Rc<Signature>, input: Typed, span: Span) -> Typed {
        let input = self.coerce(input, f.wants(&f.input));
        let expr = match f.target {
            Target::Function(function) => Expr::Call { function, args: vec![input] },
            Target::Tool(tool) => Expr::Tool { tool, args: input },
        };
        Typed {
            id: self.emit(expr, f.output.clone(), span),
            ty: f.output.clone(),
            from: Some(f.clone()),
        }
    }

    fn named_arguments(
        &mut self,
        f: &Signature,
        positional: usize,
        parts: Exprs<'a>,
        env: &Env<'a>,
    ) -> Option<Vec<(String, ExprId)>> {
        let fields = f.input.fields();
        let mut seen: HashMap<String, Span> = HashMap::default();
        let mut argument = |pair: Exprs<'a>| {
            let (Some(key), [name, value]) = (pair[0].as_keyword(), pair) else {
                return self.invalid(&pair[0], "`:field value`");
            };
            let index = fields.iter().position(|field| field.name.replace('_', "-") == key);
            let (field, ty) = match index {
                Some(index) => (fields[index].name.to_string(), fields[index].takes()),
                None if f.input.fits(&Ty::Dict) && !f.input.is_record() => {
                    // With no declared field to match, the key keeps the spelling that it was given.
                    let typed = self.sources.slice(name.span).trim_start_matches(['#', ':']);
                    (if typed.replace('_', "-") == key { typed } else { key }.to_owned(), &Ty::Any)
                }
                None => return self.refuse(unknown_key::argument(f, key, name.span)),
            };
            let by_position = index.filter(|index| *index < positional).map(|_| f.input_at);
            if let Some(first) = seen.insert(field.clone(), name.span).or(by_position) {
                return self.refuse(duplicate_name::key_twice(
                    &format!(":{key}"),
                    name.span,
                    first,
                ));
            }
            Some((field, self.check(value, env, f.wants(ty))))
        };
        let arguments: Vec<_> = parts.chunks(2).map(&mut argument).collect();
        arguments.into_iter().collect()
    }

    fn call_with_fields(
        &mut self,
        f: &Rc<Signature>,
        args: Vec<Arg<'a>>,
        named: Vec<(String, ExprId)>,
        span: Span,
    ) -> Option<Typed> {
        let declared = f.input.fields();
        if args.len() > declared.len() {
            let most = if f.input.is_record() { declared.len() } else { 1 };
            let name = format!("`{}`", f.name);
            let wrong = type_mismatch::arity(&name, most..=most, args.len(), span);
            let is_function = most == 1 && args.len() == 1 && named.is_empty();
            if is_function {
                args.into_iter().for_each(|arg| drop(self.as_value(arg)));
            } else if f.input != Ty::Unknown {
                self.report(wrong.related(f.input_at, format!("it takes {}", f.input)));
            }
            return None;
        }
        let mut fields = Vec::new();
        for (field, arg) in declared.iter().zip(args) {
            let value = self.as_value(arg);
            fields.push((field.name.to_string(), self.coerce(value, f.wants(field.takes()))));
        }
        let unfilled = &declared[fields.len()..];
        fields.extend(named);
        for field in unfilled {
            if !field.may_be_absent() && fields.iter().all(|given| *given.0 != *field.name) {
                if field.is_required() {
                    self.report(type_mismatch::missing_argument(f, field, span));
                }
                fields.push((field.name.to_string(), self.literal(field.default.clone(), span)));
            }
        }
        let ty = if f.input.is_record() { f.input.bare().clone() } else { Ty::Dict };
        let input = self.typed(Expr::Record(fields), ty, span);
        Some(self.call_whole(f, input, span))
    }
}

/// A step such as `(f y)` takes the value first.
pub(super) fn thread<'a>(
    c: &mut Checker<'a>,
    first: ExprRef<'a>,
    steps: Exprs<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let mut value = c.infer(first, site.env);
    for step in steps {
        let (callable, more) =
            match (c.maybe_callable(step, site.env), c.reading(step, site.env).form) {
                (Some(callable), _) => (callable, &[][..]),
                (None, Form::Call(head, more)) => (c.callable(head, site.env), more),
                (None, _) if let Some([construct, ..]) = step.as_list() => {
                    c.report(type_mismatch::not_a_function(construct));
                    (Callable::Broken, &[][..])
                }
                (None, _) => (c.callable(step, site.env), &[][..]),
            };
        let result = c.call(&callable, Some(value), more, step.span, site.env, None);
        value = result.unwrap_or_else(|| c.broken(step.span));
        value.ty = c.limited(value.ty, step.span);
    }
    Some(value)
}

pub(super) fn apply<'a>(
    c: &mut Checker<'a>,
    function: ExprRef<'a>,
    input: ExprRef<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    match c.callable(function, site.env) {
        Callable::Declared(f) | Callable::Next(f) => {
            let input = c.expr(input, site.env, Some(f.wants(&f.input)));
            Some(c.call_whole(&f, input, site.span))
        }
        other => {
            let input = c.infer(input, site.env);
            Some(c.apply_to(&other, [input], site.span, site.want))
        }
    }
}
