//! Expands the macros and patterns within a form.

use alc_syntax::{Datum, Kind, MAX_DEPTH};

use super::code::{Code, items};
use super::context::Context;
use super::definitions::{Definition, Space};
use super::walk::{Scope, Walker, walk};
use super::{patterns, topologies};

/// How many times in a row one form may expand to another use of a macro.
const MAX_CHAIN: usize = 10_000;

pub(super) fn macro_at_head(cx: &mut Context, form: &Datum) -> Option<Definition> {
    let (head, _) = form.as_form()?;
    if cx.definitions.may_be_macro(head) { cx.find(Space::Head, &items(form)[0]) } else { None }
}

/// Expands a form that stands outside every local scope, until its head is no macro.
pub(super) fn expand_head(cx: &mut Context, form: &Datum) -> Datum {
    Expander::new(cx).head(form)
}

pub(super) struct Expander<'c, 'a> {
    cx: &'c mut Context<'a>,
    scope: Scope,
    depth: usize,
}

impl<'c, 'a> Expander<'c, 'a> {
    pub(super) fn new(cx: &'c mut Context<'a>) -> Self {
        Expander { cx, scope: Scope::default(), depth: 0 }
    }

    pub(super) fn top_level(&mut self, form: &Datum) -> Datum {
        match macro_at_head(self.cx, form) {
            Some(Definition::Pattern(pattern)) => {
                let agent = patterns::agent_from_macro(self.cx, &pattern, form);
                self.expression(&agent)
            }
            _ => self.expression(form),
        }
    }

    fn head(&mut self, form: &Datum) -> Datum {
        let mut form = form.clone();
        for _ in 0..MAX_CHAIN {
            let head = items(&form).first().and_then(Datum::as_symbol);
            if head.is_none_or(|head| self.scope.get(head).is_some()) {
                return form;
            }
            match macro_at_head(self.cx, &form) {
                Some(Definition::Macro(found)) => form = found.expand(self.cx, &form),
                _ => return form,
            }
        }
        self.cx.exhaust(form.span, &format!("this macro still expands after {MAX_CHAIN} steps"));
        Code::at(&form).datum(Kind::Error)
    }

    /// Expands the macros that stand for blocks, and splices each `begin` that they give.
    fn blocks(&mut self, agent: &Datum) -> Datum {
        let mut waiting: Vec<_> = items(agent).iter().rev().cloned().collect();
        let mut parts: Vec<Datum> = Vec::with_capacity(waiting.len());
        while let Some(part) = waiting.pop() {
            let is_value = parts.last().is_some_and(|last| last.as_keyword().is_some());
            let part = if is_value { part } else { self.head(&part) };
            let part = topologies::as_macro(agent, &part).map_or(part, |team| self.head(&team));
            match part.as_form() {
                Some(("begin", blocks)) if !is_value => {
                    waiting.extend(blocks.iter().rev().cloned())
                }
                _ => parts.push(part),
            }
        }
        Code::at(agent).list(parts)
    }
}

impl Walker for Expander<'_, '_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expression(&mut self, datum: &Datum) -> Datum {
        if datum.as_list().is_none() {
            return datum.clone();
        }
        if self.depth >= MAX_DEPTH {
            self.cx.too_deep(datum.span);
            return Code::at(datum).datum(Kind::Error);
        }
        let mut form = self.head(datum);
        if let Some(("define-agent" | "defagent" | "scoped-worker", [_, ..])) = form.as_form() {
            form = self.blocks(&form);
            form = patterns::apply_all(self.cx, &form);
        }
        self.depth += 1;
        let walked = stacker::maybe_grow(256 << 10, 4 << 20, || walk(self, &form));
        self.depth -= 1;
        walked
    }
}
