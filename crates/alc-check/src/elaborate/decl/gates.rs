//! `(:constrain …)`.

use std::rc::Rc;

use alc_ir::{Answerer, Approval, Builtin, Expr, ExprId, FnId, SandboxPolicy};
use alc_syntax::{Datum, Kind, Span};

use super::harness::Settings;
use super::toolbox::Toolbox;
use crate::diagnostics::{context_leakage, invalid_value};
use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::elaborate::expr::Callable;
use crate::elaborate::names::Global;
use crate::hash::HashMap;
use crate::tree::{Content, Given, Keys, Setting};
use crate::types::{Signature, Ty, Typed};

/// An approval, whose test waits for the tool's input type.
#[derive(Clone)]
pub(crate) struct Ask<'a> {
    tool: &'a str,
    at: Span,
    when: Option<&'a Setting<'a>>,
    by: Answerer,
}

impl<'a> Checker<'a> {
    /// Approvals, rules and forbidden commands add to those of a named harness, so no gate is lost unseen.
    pub(super) fn constrain(&mut self, block: &Given<'a>, settings: &mut Settings<'a>) {
        let keys = self.block(block);
        settings.damaged |= keys.damaged;
        if let Some(datum) = keys.get("require-human-approval") {
            let asks: Vec<Ask> = match datum.kind {
                Kind::Bool(all) => all
                    .then_some(Ask {
                        tool: "*",
                        at: datum.span,
                        when: None,
                        by: Answerer::Operator,
                    })
                    .into_iter()
                    .collect(),
                _ => self.items(datum).iter().filter_map(|item| self.ask(item)).collect(),
            };
            settings.named_tools.extend(asks.iter().map(|ask| (ask.tool.to_owned(), ask.at)));
            settings.asks.extend(asks);
        }
        for datum in keys.get("rules").map(|datum| self.items(datum)).unwrap_or_default() {
            let rule = self.written_rule(datum, settings);
            settings.rules.extend(rule);
        }
        let constrain = &mut settings.harness.constrain;
        let timeout = self.read(&keys, "approval-timeout", Self::millis);
        constrain.approval_timeout_millis = timeout.or(constrain.approval_timeout_millis);
        if let Some(datum) = keys.get("forbidden-commands") {
            let commands = self.words(datum).unwrap_or_default();
            if commands.iter().any(|command| command.trim().is_empty()) {
                self.invalid::<()>(datum, "commands that are not empty");
            }
            constrain.forbidden_commands.extend(commands);
        }
        if let Some(datum) = keys.get("workspace-root") {
            let root = self.text(datum);
            constrain.workspace_root = root.and_then(|root| {
                if root.is_empty() {
                    self.invalid(datum, "a folder, such as \".\"")
                } else {
                    Some(root)
                }
            });
        }
        if let Some(datum) = keys.get("allow") {
            let names = self.items(datum).iter();
            let names: Vec<_> = names
                .filter_map(|name| Some((self.reference(name)?.to_owned(), name.span)))
                .collect();
            constrain.allow = names.iter().map(|name| name.0.clone()).collect();
            settings.named_tools.extend(names);
        }
        constrain
            .env_files
            .extend(self.read(&keys, "env-files", Self::words).into_iter().flatten());
        let taint =
            self.read(&keys, "taint", |c, d| c.choice(d, &[("warn", false), ("strict", true)]));
        settings.is_strict = taint.unwrap_or(settings.is_strict);
        if let Some(datum) = keys.get("sandbox") {
            let sandbox = self.sandbox(datum, SandboxPolicy::Default);
            settings.damaged |= sandbox.is_none();
            constrain.sandbox = sandbox.flatten();
        }
    }

    fn ask(&mut self, datum: &'a Setting<'a>) -> Option<Ask<'a>> {
        let Content::Headed(name, keys) = datum.content else { datum.is_not("an approval") };
        let tool =
            name.as_name().or_else(|| self.invalid(name, "a tool, or `(tool :when test)`"))?;
        self.note_global(tool, name.span);
        let keys = self.open(keys);
        Some(Ask { tool, at: name.span, when: keys.get("when"), by: self.answerer(&keys) })
    }

    pub(crate) fn answerer(&mut self, keys: &Keys<'a>) -> Answerer {
        let choices = [("operator", Answerer::Operator), ("user", Answerer::User)];
        self.read(keys, "by", |c, datum| c.choice(datum, &choices)).unwrap_or_default()
    }

    pub(super) fn add_gates(&mut self, settings: &mut Settings<'a>, toolbox: Option<&Toolbox<'a>>) {
        for Ask { tool, at, when, by } in settings.asks.clone() {
            let when = when.map(|test| self.approval_test(tool, at, test, toolbox));
            settings.harness.constrain.approvals.push(Approval { tool: tool.to_owned(), when, by });
        }
        self.add_rules(settings, toolbox);
        settings.named_tools.retain(|(name, at)| {
            let is_in_reach = toolbox.is_some_and(|toolbox| toolbox.by_name.contains_key(name))
                || self.names.values.has(name)
                || Builtin::named(name).is_some();
            let private = self.names.private.get(&**name).copied().filter(|_| !is_in_reach);
            if let Some((worker, defined)) = private {
                self.report(context_leakage::reference(name, *at, worker, defined));
            }
            private.is_none()
        });
    }

    /// The tool that a gate names: one of the agent's `own`, a definition or a built-in.
    pub(super) fn gated_tool(
        &mut self,
        name: &str,
        at: Span,
        own: &HashMap<String, Rc<Signature>>,
    ) -> Option<Rc<Signature>> {
        own.get(name).cloned().or_else(|| match self.global(name, at) {
            Some(Global::Function(Callable::Declared(signature))) => Some(signature),
            _ => self.builtin_tool(name, at),
        })
    }

    fn approval_test(
        &mut self,
        tool: &'a str,
        at: Span,
        test: &'a Setting<'a>,
        toolbox: Option<&Toolbox<'a>>,
    ) -> FnId {
        let tools = toolbox.map(|toolbox| toolbox.by_name.clone()).unwrap_or_default();
        let signature = self.gated_tool(tool, at, &tools);
        // With no such tool, the names of its arguments cannot be known.
        let may_be_imported = toolbox.is_some_and(|toolbox| !toolbox.servers.is_empty());
        if signature.is_none() && tool != "*" && !may_be_imported {
            let always =
                |c: &mut Self| Typed { id: c.literal(true, test.span), ty: Ty::Bool, from: None };
            return self.function(tool, 1, always).0;
        }
        let input = signature.map_or(Ty::Dict, |signature| self.whole_input(&signature));
        let function = self.test_of_call(tool, &input, &tools, test);
        const WHAT: &str = "the test of an approval";
        match self.first_effect(self.out.program[function].body) {
            Some(effect) if matches!(self.out.program[effect].expr, Expr::Recall(_)) => {
                self.report(invalid_value::recall_in_approval(WHAT, self.span(effect)));
            }
            _ => self.must_be_pure(function, WHAT),
        }
        function
    }

    /// A macro that writes a test cannot declare the names in it, so they are bound under its marks too.
    pub(super) fn bind_marked(env: &mut Env<'a>, datum: &Datum) {
        if let Some(symbol) =
            datum.as_symbol().filter(|symbol| env.get(&symbol.name, symbol.mark).is_none())
            && let Some(binding) = env.get(&symbol.name, Default::default()).cloned()
        {
            env.bind(symbol.clone(), None, binding);
        }
        datum.as_list().into_iter().flatten().for_each(|item| Self::bind_marked(env, item));
    }

    fn first_effect(&self, body: ExprId) -> Option<ExprId> {
        let has_effect = |id: &ExprId| self.flags[id.index()].effect;
        let body = Some(body).filter(has_effect);
        let inward = std::iter::successors(body, |id| {
            self.out.program[*id].expr.children().into_iter().find(has_effect)
        });
        inward.last()
    }

    pub(crate) fn must_be_pure(&mut self, function: FnId, what: &str) {
        self.must_have_no_effect(self.out.program[function].body, what);
    }

    pub(crate) fn must_have_no_effect(&mut self, body: ExprId, what: &str) {
        if let Some(effect) = self.first_effect(body) {
            self.report(invalid_value::impure(what, self.span(effect)));
        }
    }

    pub(super) fn note_named_tools(&mut self, function: FnId, settings: &Settings) {
        let named =
            settings.named_tools.iter().filter(|(_, at)| self.is_users(*at)).cloned().collect();
        let program = &self.out.program;
        // A `:check` stands around an agent's node.
        let inward = |id: &ExprId| match program[*id].expr {
            Expr::Let { body, .. } | Expr::WithHooks { body, .. } => Some(body),
            _ => None,
        };
        let node = std::iter::successors(Some(program[function].body), inward).last();
        if let Some(site) = node.and_then(|node| self.out.harness_sites.get_mut(&node)) {
            site.named_tools = named;
        }
    }
}
