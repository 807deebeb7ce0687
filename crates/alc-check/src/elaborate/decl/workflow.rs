//! `define-workflow`.

use std::rc::Rc;

use alc_ir::{Expr, Slot};

use crate::diagnostics::no_effect;
use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::tree::{Item, Shaped, WorkflowItem};
use crate::types::{Signature, Target, Ty, Want};

impl<'a> Checker<'a> {
    pub(super) fn workflow(
        &mut self,
        item: &Item<'a>,
        workflow: Shaped<&'a WorkflowItem<'a>>,
    ) -> Option<Rc<Signature>> {
        self.owner = Some(item.name);
        let WorkflowItem { input: params, output, keys, body } = self.shaped(workflow)?;
        let (input, at) = (self.ty(params), item.written.span);
        let declared = output.map(|ty| (self.ty(ty), ty.datum.span));
        let keys = self.open(keys);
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
        self.add_gates(&mut settings, None);
        for (key, at) in &settings.for_agents {
            self.report(no_effect::here(
                *at,
                &format!("`:{key}`"),
                "a workflow has no turns; it is for an agent's harness",
            ));
        }
        let mut own = settings.harness.clone();
        own.verify.reviewer = settings.reviewer.and_then(|name| self.reviewer(name, None));
        let site = settings.site(item.name, at, &own);
        let harness = keys.find("harness").map(|_| self.out.program.add_harness(own));
        let is_entry = self.read(&keys, "internal", Self::flag) != Some(true);

        let (function, output) = self.function(item.name, 1, |c| {
            let want = declared.as_ref().map(|(ty, at)| Want { ty, by: Some((item.name, *at)) });
            let body = c.sequence(body, item.span, &env, want);
            let ty: Ty = want.map_or(&body.ty, |want| want.ty).clone();
            let body = c.coerce(body, want.unwrap_or((&ty).into()));
            let body = settings.check.map_or(body, |it| c.checking_workflow(it, body, &ty, &input));
            c.typed(Expr::Scoped { name: item.name.to_owned(), model, harness, body }, ty, at)
        });
        let body = self.out.program[function].body;
        self.note_input(function, &input, params.datum.span);

        // With no harness and no way to run alone, it is gated by its callers.
        if is_entry || harness.is_some() {
            self.out.harness_sites.insert(body, site);
        }
        if is_entry {
            self.entry_harnesses.insert(function, harness);
        }
        if let Some(deps) = self.read(&keys, "deps", Self::deps) {
            self.declared_deps.insert(body, deps);
        }
        self.note_named_tools(function, &settings);
        Some(Rc::new(Signature {
            name: item.name.to_owned(),
            description: description.unwrap_or_default(),
            input_at: params.datum.span,
            output_at: declared.map_or(at, |declared| declared.1),
            target: Target::Function(function),
            input,
            output,
        }))
    }
}
