//! An agent or a worker: its parts, and the function that runs it.

use std::rc::Rc;

use alc_ir::{
    Agent, Budget, Context, Expr, FnId, Harness, HarnessId, ModelId, Slot, StatusBar, Verify,
};
use alc_syntax::{Datum, Mark, Span, Symbol};

use super::examples::Sample;
use super::harness::Settings;
use super::toolbox::Toolbox;
use crate::checked::HarnessSite;
use crate::diagnostics::{kv_alignment, no_effect};
use crate::elaborate::checker::{Checker, Progress};
use crate::elaborate::env::{Binding, Env, Place};
use crate::elaborate::expr::{Arg, Callable};
use crate::hash::HashMap;
use crate::tree::{Content, Keys, TypeExpr};
use crate::types::{Signature, Target, Ty, Typed};

#[derive(Clone, Copy)]
pub(super) struct AgentDecl<'a> {
    pub name: &'a str,
    pub written: &'a Datum,
    pub keys: &'a Keys<'a>,
    /// For a worker, the index of the agent that has it.
    pub parent: Option<usize>,
}

/// An agent or a worker, and how far each of its uses has been checked.
pub(crate) struct AgentState<'a> {
    pub(super) decl: AgentDecl<'a>,
    pub(super) workers: HashMap<&'a str, usize>,
    parts: Progress<Rc<Parts<'a>>>,
    signature: Progress<Rc<Signature>>,
    pub(super) as_reviewer: Progress<FnId>,
}

/// What an agent and its variant as a reviewer share.
pub(super) struct Parts<'a> {
    pub keys: Keys<'a>,
    pub input: Ty,
    pub output: Ty,
    description: String,
    model: Option<ModelId>,
    system_prompt: String,
    examples: Vec<Sample>,
    pub toolbox: Toolbox<'a>,
    pub settings: Settings<'a>,
    status_bar: StatusBar,
    context: Context,
}

/// How one variant of an agent differs from another.
pub(super) struct Role {
    pub output: Ty,
    pub reviewer: Option<FnId>,
    pub reviews: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn declare_agent(
        &mut self,
        name: &'a str,
        written: &'a Datum,
        keys: &'a Keys<'a>,
        parent: Option<usize>,
    ) -> usize {
        let index = self.agents.len();
        let (workers, parts, signature, as_reviewer) = Default::default();
        let decl = AgentDecl { name, written, keys, parent };
        self.agents.push(AgentState { decl, workers, parts, signature, as_reviewer });
        self.declare_workers(index);
        index
    }

    /// Binds the fields of the input in `slot`, under the symbols that `declared` gives them.
    /// Templates have no marks, so with `plainly` each is bound under its plain name too.
    pub(super) fn bind_fields(
        env: &mut Env<'a>,
        slot: Slot,
        input: &Ty,
        declared: Option<&'a TypeExpr<'a>>,
        plainly: bool,
    ) {
        let written = declared.and_then(|ty| ty.datum.as_list()).unwrap_or_default().iter();
        let symbols = written.filter_map(|f| f.as_list().map_or(Some(f), <[_]>::first));
        let marks: HashMap<&str, (Mark, Option<&Datum>)> = symbols
            .filter_map(|datum| datum.as_symbol().map(|s| (&*s.name, (s.mark, Some(datum)))))
            .collect();
        for field in input.fields() {
            let (own, at) = marks.get(&*field.name).copied().unwrap_or_default();
            for mark in [Some(own), (plainly && own != Mark::default()).then(Mark::default)]
                .into_iter()
                .flatten()
            {
                let binding = Binding::at(
                    Place::Field(slot, input.clone(), field.name.clone()),
                    field.ty.clone(),
                );
                env.bind(Symbol { name: field.name.clone(), mark }, at, binding);
            }
        }
    }

    /// The scope of an agent's prompts or a tool's body: the fields, and all of them as `whole`.
    pub(super) fn input_scope(
        whole: &str,
        slot: Slot,
        input: &Ty,
        declared: Option<&'a TypeExpr<'a>>,
    ) -> Env<'a> {
        let mut env = Env::default();
        let symbol = Symbol { name: whole.into(), mark: Mark::default() };
        env.bind(symbol, None, Binding::at(Place::Slot(slot), input.clone()));
        Self::bind_fields(&mut env, slot, input, declared, true);
        env
    }

    pub(super) fn parts(&mut self, index: usize, needed_at: Span) -> Option<Rc<Parts<'a>>> {
        let decl = self.agents[index].decl;
        self.once(
            |c| &mut c.agents[index].parts,
            decl.name,
            needed_at,
            |c| {
                c.owner = Some(decl.name);
                let keys = c.open(decl.keys);
                c.check_order(&keys);
                let unstated = if decl.parent.is_some() {
                    Ty::record_of([("task", Ty::String)])
                } else {
                    Ty::Any
                };
                let input = keys.get("input").map_or(unstated, |datum| c.ty(datum.ty()));
                let output = keys.get("output").map_or(Ty::String, |datum| c.ty(datum.ty()));
                // The input is in scope so that a prompt that uses it is told why it must not.
                let env = Self::input_scope("input", c.slot(None), &input, keys.ty("input"));
                let description =
                    c.read(&keys, "description", |c, d| c.static_text(d, &env, "a description"));
                let (model, model_keys) = c.model_block(&keys, &env);
                let system_prompt = c.read(&model_keys, "system-prompt", |c, d| {
                    c.static_text(d, &env, "the system prompt")
                });
                let examples = model_keys.get("examples").map(|datum| c.examples(datum, &env));
                let mut settings = c.harness_block(&keys);
                settings.damaged |= keys.damaged;
                c.fit_to_agent(&mut settings, &output, model, model_keys.damaged);
                let mut toolbox = c.toolbox(&keys, &env);
                c.add_workers(index, &keys, &settings, &mut toolbox);
                let (mut context, status_bar) = c.context(&keys, &mut toolbox);
                context.conversation = c.read(&model_keys, "conversation", Self::flag);
                c.add_stand_ins(&mut toolbox, &settings);
                c.add_gates(&mut settings, Some(&toolbox));
                Some(Rc::new(Parts {
                    status_bar,
                    context,
                    description: description.unwrap_or_default(),
                    system_prompt: system_prompt.unwrap_or_default(),
                    examples: examples.unwrap_or_default(),
                    keys,
                    input,
                    output,
                    model,
                    toolbox,
                    settings,
                }))
            },
        )
    }

    pub(super) fn agent(&mut self, index: usize, needed_at: Span) -> Option<Rc<Signature>> {
        let decl = self.agents[index].decl;
        self.once(
            |c| &mut c.agents[index].signature,
            decl.name,
            needed_at,
            |c| {
                c.owner = Some(decl.name);
                let parts = c.parts(index, needed_at)?;
                let reviewer =
                    parts.settings.reviewer.and_then(|name| c.reviewer(name, Some(index)));
                let role = Role { output: parts.output.clone(), reviewer, reviews: false };
                let (signature, harness) = c.agent_function(&decl, &parts, &role);
                let Target::Function(function) = signature.target else { return None };
                if !parts.toolbox.is_partial {
                    c.note_named_tools(function, &parts.settings);
                }
                if decl.parent.is_some() {
                    c.ignore(&parts.keys, &["internal"], "a worker is never an entry point");
                } else if c.read(&parts.keys, "internal", Self::flag) != Some(true) {
                    c.entry_harnesses.insert(function, Some(harness));
                }
                Some(signature)
            },
        )
    }

    /// The agent within its wrappers, and the outermost harness.
    pub(super) fn agent_function(
        &mut self,
        decl: &AgentDecl<'a>,
        parts: &Parts<'a>,
        role: &Role,
    ) -> (Rc<Signature>, HarnessId) {
        let wrappers: Vec<_> =
            parts.keys.given.iter().filter(|given| given.key.name == "wrap").collect();
        let mut own = parts.settings.harness.clone();
        own.verify.reviewer = role.reviewer;
        let site = parts.settings.site(decl.name, decl.written.span, &own);
        let outer = Harness { verify: Verify::default(), ..own.clone() };
        if !wrappers.is_empty() {
            // It binds all that runs within the wrappers, so it is kept there alone.
            own.budget = Budget::default();
        }
        let mut harness = self.out.program.add_harness(own);
        let (function, output) =
            self.function(decl.name, 1, |c| c.agent_body(decl, parts, role, harness, &site));
        let deps = self.read(&parts.keys, "deps", Self::deps).unwrap_or_default();
        let span_of = |key| parts.keys.get(key).map_or(decl.written.span, |datum| datum.span);
        let sign = |c: &mut Self, (function, output): (FnId, Ty), output_at| {
            c.note_input(function, &parts.input, span_of("input"));
            if !deps.is_empty() {
                c.declared_deps.insert(c.out.program[function].body, deps.clone());
            }
            Rc::new(Signature {
                name: decl.name.to_owned(),
                description: parts.description.clone(),
                input: parts.input.clone(),
                input_at: span_of("input"),
                target: Target::Function(function),
                output,
                output_at,
            })
        };
        let mut signature = sign(self, (function, output), span_of("output"));
        if !wrappers.is_empty() {
            harness = self.out.program.add_harness(outer);
        }
        for wrapper in wrappers.into_iter().rev() {
            let span = wrapper.value.span;
            let datum = match wrapper.value.content {
                Content::Malformed(errors) => {
                    self.report_shape(errors);
                    continue;
                }
                _ => &wrapper.value,
            };
            let built = self.function(decl.name, 1, |c| {
                let mut env = Env::default();
                env.tools = Some(parts.toolbox.by_name.clone());
                let callable = c.callable(datum.expr(), &env);
                let input = c.typed(Expr::Local(Slot(0)), parts.input.clone(), span);
                let args =
                    vec![Arg::Function(Callable::Next(signature.clone()), span), Arg::Value(input)];
                let body = c.apply(&callable, args, span, None).unwrap_or_else(|| c.broken(span));
                let (name, model) = (decl.name.to_owned(), parts.model);
                let scoped = c.enclose(
                    Expr::Scoped { name, model, harness: Some(harness), body: body.id },
                    body,
                    span,
                );
                c.out.harness_sites.insert(scoped.id, site.clone());
                scoped
            });
            signature = sign(self, built, span);
        }
        (signature, harness)
    }

    fn agent_body(
        &mut self,
        decl: &AgentDecl<'a>,
        parts: &Parts<'a>,
        role: &Role,
        harness: HarnessId,
        site: &HarnessSite,
    ) -> Typed {
        let env = Self::input_scope("input", Slot(0), &parts.input, parts.keys.ty("input"));
        let message = match (parts.keys.get("user-prompt"), parts.input.fields()) {
            (Some(datum), _) => match datum.as_str() {
                Some(text) => self.interpolate(text, datum, Mark::default(), None, &env).id,
                None => match self.infer(datum.expr(), &env).id {
                    // A constant that holds a template is that template.
                    id if datum.as_symbol().is_some_and(|s| {
                        env.get(&s.name, s.mark).is_none() && self.names.is_constant(&s.name)
                    }) =>
                    {
                        match self.evaluate(id, &[]).ok().as_ref().and_then(|value| value.as_str())
                        {
                            Some(text) => {
                                self.interpolate(text, datum, Mark::default(), None, &env).id
                            }
                            None => id,
                        }
                    }
                    id => id,
                },
            },
            (None, [only]) if only.ty.is_text() => {
                self.input_field(&parts.input, only, decl.written.span).id
            }
            (None, _) => self.emit(Expr::Local(Slot(0)), parts.input.clone(), decl.written.span),
        };
        let is_optional = role.reviews && role.output != parts.output;
        let examples = self.fit_examples(
            &parts.examples,
            &parts.input,
            &role.output,
            Some((Slot(0), message)),
            is_optional,
        );
        let agent = self.out.program.add_agent(Agent {
            name: decl.name.to_owned(),
            output: role.output.lower(),
            system_prompt: parts.system_prompt.clone(),
            examples,
            model: parts.model,
            tools: parts.toolbox.listed.iter().map(|listed| listed.tool).collect(),
            harness,
            status_bar: parts.status_bar.clone(),
            context: parts.context.clone(),
            servers: parts.toolbox.servers.iter().map(|import| import.server.clone()).collect(),
        });
        let call = |c: &mut Self, message| {
            let typed =
                c.typed(Expr::Agent { agent, message }, role.output.clone(), decl.written.span);
            let tool_spans = parts.toolbox.listed.iter().map(|listed| listed.at).collect();
            c.out.harness_sites.insert(typed.id, HarnessSite { tool_spans, ..site.clone() });
            typed
        };
        match parts.settings.check.filter(|_| role.output == parts.output) {
            Some(check) => self.checking_agent(check, &parts.input, message, call),
            None => call(self, message),
        }
    }

    /// What is the same in every request comes before what changes.
    fn check_order(&mut self, agent: &Keys) {
        let mut rest = agent.given.iter().skip_while(|given| given.key.name != "context");
        let Some(context) = rest.next() else { return };
        for late in rest.filter(|given| ["model", "tools"].contains(&given.key.name)) {
            self.report(kv_alignment::late_block(late.key.name, late.at, context.at));
        }
    }

    /// Warns of the settings of a harness that mean nothing for this agent.
    fn fit_to_agent(
        &mut self,
        settings: &mut Settings,
        output: &Ty,
        model: Option<ModelId>,
        is_damaged: bool,
    ) {
        match (settings.json_schema, output) {
            (_, Ty::Unknown) | (None | Some((false, _)), Ty::String) | (None, _) => {}
            (Some((true, at)), Ty::String) => {
                let warning = no_effect::here(at, "`:json-schema #t`", "the answer is plain text");
                self.report(
                    warning
                        .hint("give the agent an `:output` type; a typed answer is always checked"),
                );
            }
            (Some((false, at)), _) => {
                self.report(no_effect::here(
                    at,
                    "`:json-schema #f`",
                    "a typed answer is always checked",
                ));
            }
            (Some((true, _)), _) => {}
        }
        let correct = &mut settings.harness.correct;
        let has_fallback = model.is_some_and(|model| self.out.program[model].endpoints.len() > 1);
        if correct.on_failure == alc_ir::OnFailure::FallbackModel && !has_fallback {
            correct.on_failure = alc_ir::OnFailure::Abort;
            if let Some(at) = settings.on_failure_at.filter(|_| !is_damaged) {
                let warning = no_effect::here(
                    at,
                    "`fallback-model`",
                    "the model has no `:fallback`, so a failure aborts",
                );
                self.report(warning.hint("add `:fallback (\"provider/name\")` to `:model`"));
            }
        }
    }
}
