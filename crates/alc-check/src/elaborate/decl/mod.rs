//! The top level: finds every definition, then checks each.

mod agent;
mod answer_check;
mod constant;
mod context;
mod deps;
mod eval;
mod examples;
mod executor;
mod fix;
mod gates;
mod harness;
mod knowledge;
mod model;
mod openapi;
mod parameters;
mod reviewer;
mod rules;
mod sandbox;
mod servers;
mod sql;
mod test;
mod tool;
mod tool_body;
mod toolbox;
mod workers;
mod workflow;

use std::rc::Rc;

use alc_ir::{Entry, EntryKind, Type};
use alc_syntax::{Datum, Span};

use super::checker::Checker;
use super::env::Env;
use super::expr::Callable;
use super::names::{Decl, Global};
use crate::checked::Referent;
use crate::diagnostics::{duplicate_name, unused};
use crate::expand::Origin;
use crate::tree::{Item, ItemKind, WorkflowItem};
use crate::types::{Signature, Target};

pub(super) use agent::AgentState;
pub(super) use harness::Settings;
pub(super) use toolbox::ToolTable;

impl<'a> Checker<'a> {
    pub(super) fn program(&mut self) {
        self.report_shape(self.tree.stray);
        self.tree.items.iter().for_each(|item| self.declare(item));
        let values = self.names.values.items();
        for item in &values {
            match item.kind {
                ItemKind::Agent(keys) | ItemKind::Workflow(Ok(WorkflowItem { keys, .. })) => {
                    self.declare_deps(keys)
                }
                _ => {}
            }
        }
        for item in self.names.types.items() {
            self.named_type(item.name, item.written.span);
        }
        for item in self.names.harnesses.items() {
            self.named_harness(item.name, item.written.span);
        }
        for (index, item) in values.iter().enumerate().filter(|it| it.1.origin != Origin::Library) {
            let global = self.define(index, item.written.span);
            let referent = match &global {
                Some(Global::Constant(_, ty)) => Referent::Value(ty.clone()),
                Some(Global::Function(Callable::Declared(f))) => Referent::Callable(f.clone()),
                _ => Referent::Other,
            };
            self.note_use(item.written.span, item.written, referent);
            self.add_entry(item, global);
        }
        for item in [self.names.tests.items(), self.names.evals.items()].concat() {
            self.afresh(item.name, item.written.span, |c| match item.kind {
                ItemKind::Test(keys) => c.test(item, keys),
                ItemKind::Eval(keys) if item.origin == Origin::Main => c.eval(item, keys),
                _ => None,
            });
        }
        self.link_compensations();
        (0..values.len()).for_each(|index| self.check_unused(index));
        self.fill_deps();
    }

    fn declare(&mut self, item: &'a Item<'a>) {
        let first = match item.kind {
            ItemKind::Type(_) => self.names.types.add(item, None),
            ItemKind::Harness(_) => self.names.harnesses.add(item, None),
            ItemKind::Test(_) => self.names.tests.add(item, None),
            ItemKind::Eval(_) => self.names.evals.add(item, None),
            ItemKind::Agent(keys) => {
                let agent = self.declare_agent(item.name, item.written, keys, None);
                self.names.values.add(item, Some(agent))
            }
            _ => self.names.values.add(item, None),
        };
        if let Some(first) = first {
            self.report(duplicate_name::twice("name", item.name, item.written.span, first));
        }
    }

    /// What a top-level name stands for.
    pub(super) fn global(&mut self, name: &str, needed_at: Span) -> Option<Global<'a>> {
        let (index, _) = self.names.values.find(name)?;
        self.names.values.decls[index].is_used = true;
        self.define(index, needed_at)
    }

    /// The agent, workflow or tool that a top-level name stands for.
    fn declared(&mut self, name: &Datum, wanted: &str) -> Option<Rc<Signature>> {
        self.note_global(name.as_name()?, name.span);
        match self.global(name.as_name()?, name.span)? {
            Global::Function(Callable::Declared(signature)) => Some(signature),
            Global::Function(Callable::Broken) => None,
            _ => self.invalid(name, wanted),
        }
    }

    fn define(&mut self, index: usize, needed_at: Span) -> Option<Global<'a>> {
        let Decl { item, agent, .. } = self.names.values.decls[index];
        self.once(
            |c| &mut c.names.values.decls[index].progress,
            item.name,
            needed_at,
            |c| {
                let signature = match item.kind {
                    ItemKind::Tool(tool) => {
                        let (tool, unused_ok) = c.tool(item.name, tool, &Env::default());
                        c.names.values.decls[index].is_used |= unused_ok;
                        tool
                    }
                    ItemKind::Operation(api, imported) => c.operation(api, imported),
                    ItemKind::Workflow(workflow) => c.workflow(item, workflow)?,
                    ItemKind::Constant(value) => return c.define_constant(item, value),
                    ItemKind::Function(lambda) => {
                        let function = c.lambda(lambda, &Env::default());
                        return Some(Global::Function(
                            c.specialisations.define(item.name, function),
                        ));
                    }
                    _ => c.agent(agent?, needed_at)?,
                };
                Some(Global::Function(Callable::Declared(signature)))
            },
        )
    }

    fn add_entry(&mut self, item: &Item, global: Option<Global<'a>>) -> Option<()> {
        let kind = match item.kind {
            ItemKind::Agent(_) => EntryKind::Agent,
            ItemKind::Workflow(_) => EntryKind::Workflow,
            _ => return None,
        };
        let Global::Function(Callable::Declared(signature)) = global? else { return None };
        let Target::Function(function) = signature.target else { return None };
        self.out.program.entries.push(Entry {
            name: item.name.to_owned(),
            kind,
            description: signature.description.clone(),
            function,
            input: signature.input.lower(),
            output: signature.output.lower(),
            deps: Type::record([]),
            harness: *self.entry_harnesses.get(&function)?,
            imported: item.origin != Origin::Main,
        });
        Some(())
    }

    fn check_unused(&mut self, index: usize) {
        let Decl { item, is_used, .. } = self.names.values.decls[index];
        if is_used || item.origin == Origin::Library {
            return;
        }
        let is_plain = matches!(item.kind, ItemKind::Constant(_) | ItemKind::Function(_));
        let (at, is_sound) =
            (item.written.span, self.reporter.errors() == 0 && !self.tree.is_damaged);
        if is_plain && let Some(Global::Function(callable)) = self.define(index, at) {
            self.rehearse(&callable, at);
        }
        // A file with nothing to run is a library, and code with errors may have meant to use it.
        if (is_plain || matches!(item.kind, ItemKind::Tool(_)))
            && (is_sound && !self.out.program.entries.is_empty())
            && (item.origin == Origin::Main && self.is_users(item.span))
        {
            self.report(unused::definition(item.name, at, !is_plain));
        }
    }
}
