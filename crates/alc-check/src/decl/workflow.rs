//! `define-workflow`.

use std::rc::Rc;

use alc_ir::{Expr, Slot};
use alc_syntax::Kind;

use super::{Decl, Global};
use crate::checker::Checker;
use crate::env::Env;
use crate::expr::{Signature, Target, Typed, Want};
use crate::rules::{Gated, no_effect};
use crate::tables;
use crate::types::Ty;

const USAGE: &str = "(define-workflow name ((field type) …) -> type body …)";

impl<'a> Checker<'a> {
    pub(super) fn workflow(&mut self, decl: &Decl<'a, Global<'a>>) -> Option<Rc<Signature>> {
        self.owner = Some(decl.name);
        let Some((params, rest)) = decl.items.split_first() else {
            return self.misshapen(decl.items, decl.span, USAGE);
        };
        let input = match (&params.kind, params.as_block()) {
            (Kind::List(fields), None) => self.record_type(fields, params.span),
            _ => return self.misshapen(decl.items, decl.span, USAGE),
        };
        let (declared, rest) = self.arrow(rest);
        let keys = self.keys(&tables::WORKFLOW, rest);
        if keys.rest.is_empty() {
            return if keys.damaged { None } else { self.misshapen(rest, decl.span, USAGE) };
        }
        let mut env = Env::default();
        Self::bind_fields(&mut env, Slot(0), &input, Some(params), false);
        // The settings are checked in this frame, where the input is as unknown as it is in the body.
        self.slot(None);
        let description =
            self.read(&keys, "description", |c, d| c.static_text(d, &env, "a description"));
        let (model, model_keys) = self.model_block(&keys, &env);
        self.ignore(
            &model_keys,
            &["system-prompt", "examples", "conversation"],
            "each agent and each `llm` has its own",
        );

        let mut settings = self.harness_block(&keys);
        settings.damaged |= keys.damaged;
        self.add_approvals(&mut settings, None);
        for (key, at) in &settings.for_agents {
            self.report(no_effect::here(
                *at,
                &format!("`:{key}`"),
                "a workflow has no turns; it is for an agent's harness",
            ));
        }
        let mut own = settings.harness.clone();
        own.verify.reviewer = settings.reviewer.and_then(|name| self.reviewer(name, None));
        let gated = Gated::new(decl.name, decl.at, &settings.gate_facts(&own));
        let harness = keys.find("harness").map(|_| self.program.add_harness(own));
        let is_entry = self.read(&keys, "internal", Self::flag) != Some(true);

        let (function, output) = self.function(decl.name, 1, |c| {
            let want = declared.as_ref().map(|(ty, at)| Want { ty, by: Some((decl.name, *at)) });
            let body = c.sequence(keys.rest.iter().copied(), decl.span, &env, want);
            let ty: Ty = want.map_or(&body.ty, |want| want.ty).clone();
            let body = c.coerce(body, want.unwrap_or((&ty).into()));
            let id =
                c.emit(Expr::Scoped { name: decl.name.to_owned(), model, harness, body }, decl.at);
            Typed { id, ty, from: None }
        });
        let body = self.program[function].body;
        self.notes.note_input(function, &input, params.span);
        self.facts[body.index()].marked = output.has_mark();
        // With no harness and no way to run alone, it is gated by its callers.
        if is_entry || harness.is_some() {
            self.notes.gated.insert(body, gated);
        }
        if is_entry {
            self.notes.entries.insert(function, harness);
        }
        if let Some(deps) = self.read(&keys, "deps", Self::deps) {
            self.notes.declared_deps.insert(body, deps);
        }
        self.note_named_tools(function, decl.name, &settings);
        Some(Rc::new(Signature {
            name: decl.name.to_owned(),
            description: description.unwrap_or_default(),
            input_at: params.span,
            output_at: declared.map_or(decl.at, |declared| declared.1),
            target: Target::Function(function),
            input,
            output,
        }))
    }
}
