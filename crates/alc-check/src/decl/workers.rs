//! `:multiagent`: the workers that an agent has as tools.

use std::rc::Rc;

use alc_ir::{Expr, Slot, ToolBody};
use alc_syntax::{Datum, Span};

use super::harness::Settings;
use super::toolbox::Toolbox;
use crate::checker::Checker;
use crate::expr::{Signature, Target};
use crate::keys::Keys;
use crate::rules::{context_leakage, duplicate_name, invalid_value};
use crate::tables;
use crate::types::Ty;

#[derive(Clone, Copy, PartialEq)]
enum Topology {
    Orchestration,
    JudgeDriven,
    Wrap,
}

const TOPOLOGIES: &[(&str, Topology)] = &[
    ("orchestration", Topology::Orchestration),
    ("judge-driven", Topology::JudgeDriven),
    ("wrap", Topology::Wrap),
    // The library turns these two into `wrap`. They are here for the messages.
    ("peer", Topology::Wrap),
    ("decentralised", Topology::Wrap),
];

fn block<'a>(items: &'a [Datum], name: &str) -> &'a [Datum] {
    items
        .iter()
        .filter_map(Datum::as_block)
        .find(|block| block.0 == name)
        .map_or(&[], |block| block.1)
}

/// The name and the rest of a form that starts with `head`.
fn definition<'a>(datum: &'a Datum, head: &str) -> Option<(&'a Datum, &'a [Datum])> {
    datum.as_form().filter(|form| form.0 == head)?.1.split_first()
}

/// The workers that an agent defines. It reports nothing: checking the agent does.
pub(super) fn defined_workers(agent: &[Datum]) -> impl Iterator<Item = (&Datum, &[Datum])> {
    let pair =
        block(agent, "multiagent").windows(2).find(|pair| pair[0].as_keyword() == Some("workers"));
    let workers = pair.and_then(|pair| pair[1].as_list()).unwrap_or_default();
    workers.iter().filter_map(|worker| definition(worker, "scoped-worker"))
}

impl<'a> Checker<'a> {
    pub(super) fn declare_workers(&mut self, parent: usize) {
        let decl = self.notes.agents[parent].clone();
        for (name, items) in defined_workers(decl.items) {
            let Some(text) = self.name(name) else { continue };
            for (tool, _) in
                block(items, "tools").iter().filter_map(|tool| definition(tool, "define-tool"))
            {
                self.names.private.extend(tool.as_name().map(|name| (name, (text, tool.span))));
            }
            let first = decl.workers.borrow().get(text).map(|first| self.notes.agents[*first].at);
            if let Some(first) = first {
                self.report(duplicate_name::twice("worker", text, name.span, first));
            } else {
                let index = self.declare_agent(text, name.span, items, Some(parent));
                decl.workers.borrow_mut().insert(text, index);
            }
        }
    }

    pub(super) fn add_workers(
        &mut self,
        parent: usize,
        agent: &Keys<'a>,
        settings: &Settings<'a>,
        toolbox: &mut Toolbox<'a>,
    ) {
        const WANTED: &str = "`(scoped-worker name …)`, or the name of an agent";
        let Some(block) = agent.find("multiagent") else { return };
        let keys = self.keys(&tables::MULTIAGENT, block.items());
        let topology = self.read(&keys, "topology", |c, datum| c.choice(datum, TOPOLOGIES));
        let topology_at = keys.get("topology").map_or(block.at, |datum| datum.span);
        let judge = settings.reviewer.and_then(Datum::as_name);
        if topology == Some(Topology::JudgeDriven) && judge.is_none() && !settings.damaged {
            self.report(invalid_value::no_judge(topology_at));
        }
        self.ignore(&keys, &["scheduler", "max-rounds", "until"], "it is for the topology `peer`");
        self.ignore(&keys, &["selector", "max-hops"], "it is for the topology `decentralised`");
        let judge = judge.filter(|_| topology == Some(Topology::JudgeDriven));
        let decl = self.notes.agents[parent].clone();
        let own_tools = toolbox.listed.clone();
        let mut teams = Vec::new();
        for worker in
            keys.get("workers").map_or(&[][..], |datum| self.items(datum, "a list of workers"))
        {
            let defined = definition(worker, "scoped-worker").map(|(name, _)| name);
            let name = defined.unwrap_or(worker);
            let Some(text) = name.as_name().or_else(|| self.invalid(worker, WANTED)) else {
                continue;
            };
            let index = defined.and(decl.workers.borrow().get(text).copied());
            if let Some(index) = index {
                if self.notes.agents[index].at != name.span {
                    continue;
                }
                teams.extend(self.parts(index, name.span).map(|parts| (text, parts)));
            }
            let signature = match index {
                _ if Some(text) == judge => continue,
                Some(index) => self.agent(index, name.span),
                None if self.names.values.contains_key(text) => self.declared(name, WANTED),
                None => Some(self.unbound(
                    text,
                    name.span,
                    Ty::record_of([("task", Ty::String)]),
                    Ty::String,
                )),
            };
            let tool = signature.map(|signature| self.as_tool(signature, name.span));
            self.list_tool(toolbox, tool, text, name.span, false);
        }
        if topology == Some(Topology::Wrap) {
            // They keep their names, for a wrapper to call, and the model is not offered them.
            toolbox.listed.truncate(own_tools.len());
        }
        let teams = teams.iter().map(|(name, parts)| (*name, &parts.toolbox.listed[..]));
        context_leakage::check(self, (decl.name, &own_tools), &teams.collect::<Vec<_>>());
    }

    /// An agent or a workflow as a tool. An input that is no record becomes the argument `task`.
    pub(super) fn as_tool(&mut self, callee: Rc<Signature>, span: Span) -> Rc<Signature> {
        let Target::Function(function) = callee.target else { return callee };
        if let Some(tool) = self.notes.as_tools.get(&function) {
            return tool.clone();
        }
        let (input, body) = if let Ty::Record(_) = callee.input {
            (callee.input.clone(), function)
        } else {
            let task = if callee.input == Ty::Any { Ty::String } else { callee.input.clone() };
            let (body, _) = self.function(&callee.name, 1, |c| {
                let record = c.emit(Expr::Local(Slot(0)), span);
                let task =
                    c.typed(Expr::Get { record, field: "task".to_owned() }, task.clone(), span);
                c.call_whole(&callee, task, span)
            });
            (Ty::record_of([("task", task)]), body)
        };
        let mut tool =
            self.plain_tool(&callee.name, &input, &callee.output, ToolBody::Function(body));
        tool.description = match &*callee.description {
            "" => format!("Hand a task to `{}`, and get its answer.", callee.name),
            description => description.to_owned(),
        };
        let tool = self.add_tool(
            tool,
            (input, callee.input_at),
            (callee.output.clone(), callee.output_at),
        );
        self.notes.as_tools.insert(function, tool.clone());
        tool
    }
}
