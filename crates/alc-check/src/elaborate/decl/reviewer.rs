//! A reviewer: an agent, a worker or a workflow, as a function of a message and its answer.

use std::rc::Rc;

use alc_ir::{Expr, FnId, Prim, Slot};
use alc_syntax::Span;

use super::agent::Role;
use crate::checked::Referent;
use crate::diagnostics::type_mismatch;
use crate::elaborate::checker::Checker;
use crate::elaborate::expr::Callable;
use crate::tree::Setting;
use crate::types::{Signature, Ty, Typed};

const WANTED: &str = "the name of a worker, an agent or a workflow";

fn is_verdict(ty: &Ty) -> bool {
    *ty == Ty::Bool
        || ty.is_void()
        || ty.field("approved").is_some_and(|field| field.ty == Ty::Bool)
}

impl<'a> Checker<'a> {
    /// The agent that `name` means inside the agent `within`: the nearest worker, else a top-level one.
    fn agent_named(&self, name: &str, within: Option<usize>) -> Option<usize> {
        let mut scopes = std::iter::successors(within, |index| self.agents[*index].decl.parent);
        let worker = scopes.find_map(|index| self.agents[index].workers.get(name).copied());
        worker.or_else(|| self.names.values.decls[self.names.values.find(name)?.0].agent)
    }

    pub(super) fn reviewer(
        &mut self,
        name: &'a Setting<'a>,
        within: Option<usize>,
    ) -> Option<FnId> {
        let text = name.as_name()?;
        if let Some(index) = self.agent_named(text, within) {
            self.note_use(name.span, self.agents[index].decl.written, Referent::Other);
            return self.agent_as_reviewer(index, name.span);
        }
        if !self.names.values.has(text) {
            let agents = self.agents.iter().map(|agent| agent.decl.name);
            return self.refuse(self.undefined("reviewer", text, name.span, agents));
        }
        let workflow = self.declared(name, WANTED)?;
        Some(self.review_with(workflow, false, name.span))
    }

    fn agent_as_reviewer(&mut self, index: usize, needed_at: Span) -> Option<FnId> {
        let decl = self.agents[index].decl;
        self.once(
            |c| &mut c.agents[index].as_reviewer,
            decl.name,
            needed_at,
            |c| {
                c.owner = Some(decl.name);
                let parts = c.parts(index, needed_at)?;
                // A reviewer that names itself reviews once.
                let is_other = |name: &&Setting| {
                    name.as_name().and_then(|n| c.agent_named(n, Some(index))) != Some(index)
                };
                let named = parts.settings.reviewer.filter(is_other);
                let reviewer = named.and_then(|name| c.reviewer(name, Some(index)));
                let output = if is_verdict(&parts.output) {
                    parts.output.clone()
                } else {
                    Ty::record_of([("approved", Ty::Bool), ("feedback", Ty::String)])
                };
                let (variant, _) =
                    c.agent_function(&decl, &parts, &Role { output, reviewer, reviews: true });
                Some(c.review_with(variant, true, needed_at))
            },
        )
    }

    /// With two fields, the callee takes the message and the answer. With one, an agent that takes
    /// text gets both in it, and anything else gets the answer.
    fn review_with(&mut self, callee: Rc<Signature>, is_agent: bool, span: Span) -> FnId {
        if !is_verdict(&callee.output) {
            self.report(type_mismatch::no_verdict(&callee, span));
        }
        let body = |c: &mut Self| {
            let first = callee.input.fields().first().map_or(&callee.input, |field| &field.ty);
            let slots = if callee.input.fields().len() > 1 { 0..2 } else { 1..2 };
            let args: Vec<Typed> = if is_agent && slots.len() == 1 && Ty::String.fits(first) {
                let args = vec![
                    c.literal("Review the answer to this task.\n\nTask:\n", span),
                    c.emit(Expr::Local(Slot(0)), Ty::Any, span),
                    c.literal("\n\nAnswer:\n", span),
                    c.emit(Expr::Local(Slot(1)), Ty::Any, span),
                ];
                vec![c.typed(Expr::prim(Prim::Concat, args), Ty::String, span)]
            } else {
                let types = callee.input.fields().iter().map(|field| &field.ty).chain([first]);
                slots.zip(types).map(|(slot, ty)| c.review_argument(Slot(slot), ty, span)).collect()
            };
            c.apply_to(&Callable::Declared(callee.clone()), args, span, None)
        };
        self.function(&callee.name, 2, body).0
    }

    /// Where text is wanted, a typed message or answer arrives as its JSON.
    fn review_argument(&mut self, slot: Slot, wanted: &Ty, span: Span) -> Typed {
        let value = self.typed(Expr::Local(slot), Ty::Any, span);
        if *wanted.bare() != Ty::String {
            return value;
        }
        self.typed(Expr::prim(Prim::Concat, vec![value.id]), Ty::String, span)
    }
}
