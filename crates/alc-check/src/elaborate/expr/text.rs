//! Text with holes, and text that must have none because it is part of a prompt's prefix.

use alc_ir::{Expr, Prim};
use alc_syntax::{Datum, Mark, Span};

use super::Site;
use crate::diagnostics::{invalid_value, kv_alignment, type_mismatch};
use crate::elaborate::checker::Checker;
use crate::elaborate::env::{Binding, Env, Place};
use crate::hash::HashSet;
use crate::template::{Part, hole_span, parts};
use crate::tree::{ExprRef, Exprs, Setting};
use crate::types::{Ty, Typed};

/// What a prompt's author means by these is the clock or the turn.
const CLOCKS: &[&str] = &[
    "now",
    "time",
    "date",
    "today",
    "datetime",
    "timestamp",
    "current-time",
    "current-date",
    "step-count",
    "call.key",
];

impl<'a> Checker<'a> {
    /// Fills `text`, which `source` gave. Without `values`, a `{}` is text.
    pub(crate) fn interpolate(
        &mut self,
        text: &str,
        source: &Datum,
        mark: Mark,
        mut values: Option<&mut dyn Iterator<Item = Typed>>,
        env: &Env<'a>,
    ) -> Typed {
        let mut args = Vec::new();
        for part in parts(text) {
            let filled = match (part, &mut values) {
                (Part::Text(text), _) => Some(self.literal(text, source.span)),
                (Part::Hole(""), None) => Some(self.literal("{}", source.span)),
                (Part::Hole(""), Some(values)) => values.next().map(|value| value.id),
                (Part::Hole(path), _) => {
                    // Finding a hole scans the string, which is worth it only while that is short.
                    let at = if args.len() < 200 {
                        hole_span(self.sources, source, path)
                    } else {
                        source.span
                    };
                    self.path(path, mark, at, env).map(|value| value.id)
                }
            };
            args.push(filled.unwrap_or_else(|| self.broken(source.span).id));
        }
        self.typed(Expr::prim(Prim::Concat, args), Ty::String, source.span)
    }

    /// `name`, or `name.field.field`.
    fn path(&mut self, path: &str, mark: Mark, at: Span, env: &Env<'a>) -> Option<Typed> {
        let is_one_name = env.get(path, mark).is_some() || self.names.values.has(path);
        let mut steps = path.split(|c| c == '.' && !is_one_name);
        let first = steps.next()?;
        if first == "secret" && env.get(first, mark).is_none() {
            return self.refuse(invalid_value::misplaced_secret(at));
        }
        let start = self.value_named(first, mark, at, env)?;
        steps.try_fold(start, |value, field| self.get(value, field, at, at, false))
    }

    /// A constant string for `place`, which is part of the prompt's prefix.
    pub(crate) fn static_text(
        &mut self,
        datum: &Setting<'a>,
        env: &Env<'a>,
        place: &str,
    ) -> Option<String> {
        let text = match datum.as_str() {
            Some(text) => text.to_owned(),
            None => {
                let id = self.check(datum.expr(), env, &Ty::String);
                self.fixed(id, |at| kv_alignment::varying(place, at, datum.span))?.to_text()
            }
        };
        self.refuse_holes(&text, datum, env, place);
        Some(text)
    }

    /// Reports each `{name}` whose author expects it to be filled with something that varies.
    pub(crate) fn refuse_holes(&mut self, text: &str, source: &Datum, env: &Env<'a>, place: &str) {
        if !text.contains('{') {
            return;
        }
        let mut seen = HashSet::default();
        for part in parts(text) {
            let Part::Hole(path) = part else { continue };
            let first = path.split('.').next().unwrap_or(path);
            let varies = match env.get(first, Mark::default()) {
                Some(Binding::Variable(variable)) => !matches!(variable.place, Place::Constant(_)),
                _ => first == "deps" || CLOCKS.contains(&path.replace('_', "-").as_str()),
            };
            if varies && seen.insert(path) {
                self.report(kv_alignment::hole(place, path, hole_span(self.sources, source, path)));
            }
        }
    }
}

pub(super) fn format<'a>(
    c: &mut Checker<'a>,
    template: ExprRef<'a>,
    values: Exprs<'a>,
    mark: Mark,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let text = c.constant(template, site.env)?;
    let text = text.as_str().or_else(|| c.invalid(template, "a string"))?;
    let values: Vec<Typed> = values.iter().map(|arg| c.infer(arg, site.env)).collect();
    let holes = parts(text).iter().filter(|part| **part == Part::Hole("")).count();
    if holes != values.len() {
        let wrong = type_mismatch::arity("this template", holes..=holes, values.len(), site.span);
        c.report(wrong.hint("each `{}` takes one value; `{{` is a brace"));
    }
    Some(c.interpolate(text, template, mark, Some(&mut values.into_iter()), site.env))
}
