//! `:multiagent`: the workers that an agent has as tools.

use std::rc::Rc;

use alc_ir::ToolBody;
use alc_syntax::{Datum, Span};

use super::agent::Parts;
use super::harness::Settings;
use super::toolbox::{Listed, Toolbox, tool_entries};
use crate::diagnostics::{context_leakage, duplicate_name, invalid_value};
use crate::elaborate::checker::Checker;
use crate::hash::HashMap;
use crate::tree::{Content, Keys, ToolEntry, ToolItem};
use crate::types::{Signature, Target, Ty};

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

/// The workers that an agent defines. It reports nothing: checking the agent does.
pub(super) fn defined_workers<'a>(
    agent: &Keys<'a>,
) -> impl Iterator<Item = (&'a Datum, &'a Keys<'a>)> + use<'a> {
    let workers =
        agent.get("multiagent").and_then(|block| block.keys().ok()?.get("workers")?.items().ok());
    workers.into_iter().flatten().filter_map(|worker| match worker.content {
        Content::Worker(name, keys) => Some((name, keys)),
        _ => None,
    })
}

impl<'a> Checker<'a> {
    pub(super) fn declare_workers(&mut self, parent: usize) {
        for (name, keys) in defined_workers(self.agents[parent].decl.keys) {
            let Some(text) = self.name(name) else { continue };
            for entry in tool_entries(keys) {
                if let ToolEntry::Defined(ToolItem { written, .. }) = entry {
                    self.names
                        .private
                        .extend(written.as_name().map(|tool| (tool, (text, written.span))));
                }
            }
            if let Some(&first) = self.agents[parent].workers.get(text) {
                let first = self.agents[first].decl.written.span;
                self.report(duplicate_name::twice("worker", text, name.span, first));
            } else {
                let index = self.declare_agent(text, name, keys, Some(parent));
                self.agents[parent].workers.insert(text, index);
            }
        }
    }

    /// A tool that a worker defines is its own, so nobody else in the team may have one of its name.
    fn check_leaks(&mut self, parent: &str, own: &[Listed], workers: &[(&str, Rc<Parts>)]) {
        let mut first: HashMap<&str, (&str, Span, bool)> =
            own.iter().map(|tool| (tool.name, (parent, tool.at, false))).collect();
        for (worker, parts) in workers {
            for tool in &parts.toolbox.listed {
                let (other, at, is_private) =
                    *first.entry(tool.name).or_insert((worker, tool.at, tool.is_own));
                if at != tool.at && (tool.is_own || is_private) {
                    self.report(context_leakage::shared_name(
                        tool.name,
                        (worker, tool.at),
                        (other, at),
                    ));
                }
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
        let keys = self.block(block);
        let topology = self.read(&keys, "topology", |c, datum| c.choice(datum, TOPOLOGIES));
        let topology_at = keys.get("topology").map_or(block.at, |datum| datum.span);
        let judge = settings.reviewer.and_then(|name| name.as_name());
        if topology == Some(Topology::JudgeDriven) && judge.is_none() && !settings.damaged {
            self.report(invalid_value::no_judge(topology_at));
        }
        self.ignore(&keys, &["scheduler", "max-rounds", "until"], "it is for the topology `peer`");
        self.ignore(&keys, &["selector", "max-hops"], "it is for the topology `decentralised`");
        let judge = judge.filter(|_| topology == Some(Topology::JudgeDriven));

        let own_tools = toolbox.listed.clone();
        let mut teams = Vec::new();
        for worker in keys.get("workers").map_or(&[][..], |datum| self.items(datum)) {
            let defined =
                if let Content::Worker(name, _) = worker.content { Some(name) } else { None };
            let name = defined.unwrap_or(worker.datum);
            let Some(text) = name.as_name().or_else(|| self.invalid(worker, WANTED)) else {
                continue;
            };
            let index = defined.and(self.agents[parent].workers.get(text).copied());
            if let Some(index) = index {
                if self.agents[index].decl.written.span != name.span {
                    continue;
                }
                teams.extend(self.parts(index, name.span).map(|parts| (text, parts)));
            }
            let signature = match index {
                _ if Some(text) == judge => continue,
                Some(index) => self.agent(index, name.span),
                None if self.names.values.has(text) => self.declared(name, WANTED),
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
        self.check_leaks(self.agents[parent].decl.name, &own_tools, &teams);
    }

    /// An agent or a workflow as a tool. An input that is no record becomes the argument `task`.
    pub(super) fn as_tool(&mut self, callee: Rc<Signature>, span: Span) -> Rc<Signature> {
        let Target::Function(function) = callee.target else { return callee };
        if let Some(tool) = self.tools.as_tools.get(&function) {
            return tool.clone();
        }
        let (input, body) = if callee.input.is_record() {
            (callee.input.clone(), function)
        } else {
            let task = if callee.input == Ty::Any { Ty::String } else { callee.input.clone() };
            let input = Ty::record_of([("task", task)]);
            let (body, _) = self.function(&callee.name, 1, |c| {
                let task = c.input_field(&input, &input.fields()[0], span);
                c.call_whole(&callee, task, span)
            });
            (input, body)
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
        self.tools.as_tools.insert(function, tool.clone());
        tool
    }
}
