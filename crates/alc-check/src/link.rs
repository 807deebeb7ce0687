//! Copies what the entry points and tests can reach into a program of its own, callees first.

use std::mem::{replace, take};

use alc_ir::{
    AgentId, Expr, ExprId, FnId, HarnessId, Location, ModelId, Node, Program, ToolBody, ToolId,
};
use alc_syntax::{FileId, Sources, Span};
use foldhash::HashMap;

use crate::checked::Checked;
use crate::paths;

struct Linker<'a> {
    from: Program,
    to: Program,
    spans: Vec<Span>,
    sources: &'a Sources,
    files: HashMap<FileId, u32>,
    functions: HashMap<FnId, FnId>,
    agents: HashMap<AgentId, AgentId>,
    tools: HashMap<ToolId, ToolId>,
    harnesses: HashMap<HarnessId, HarnessId>,
    models: HashMap<ModelId, ModelId>,
}

pub(crate) fn link(checked: Checked, sources: &Sources) -> Program {
    let (from, spans, test_spans) = {
        let Checked { program, nodes, test_spans, .. } = { checked };
        (program, nodes.iter().map(|node| node.span).collect(), test_spans)
    };
    let mut c = Linker {
        from,
        to: Program::default(),
        spans,
        sources,
        files: HashMap::default(),
        functions: HashMap::default(),
        agents: HashMap::default(),
        tools: HashMap::default(),
        harnesses: HashMap::default(),
        models: HashMap::default(),
    };

    c.to.nodes.reserve(c.from.nodes.len());
    for file in c.sources.files().filter(|file| !c.sources.is_library(*file)).collect::<Vec<_>>() {
        c.file(file);
    }
    for mut entry in take(&mut c.from.entries) {
        c.function(&mut entry.function);
        entry.harness.iter_mut().for_each(|harness| c.harness(harness));
        c.to.entries.push(entry);
    }
    for (mut test, span) in take(&mut c.from.tests).into_iter().zip(test_spans) {
        test.at = c.location(span);
        let stubs = test.stubs.iter_mut().map(|stub| &mut stub.1);
        stubs.chain([&mut test.run]).chain(&mut test.expect).for_each(|f| c.function(f));
        c.to.tests.push(test);
    }
    for mut eval in take(&mut c.from.evals) {
        c.function(&mut eval.run.function);
        c.function(&mut eval.score.function);
        c.to.evals.push(eval);
    }
    // Last, because two tools may undo each other. This may add tools, which come round in turn.
    let mut index = 0;
    while let Some(mut compensation) = c.to.tools.get(index).map(|tool| tool.compensate) {
        compensation.iter_mut().for_each(|tool| c.tool(tool));
        c.to.tools[index].compensate = compensation;
        index += 1;
    }
    c.to
}

impl Linker<'_> {
    fn file(&mut self, file: FileId) -> u32 {
        *self.files.entry(file).or_insert_with(|| {
            let name = self.sources.name(file);
            self.to.sources.push(if self.sources.is_library(file) {
                name.to_owned()
            } else {
                paths::relative(self.sources.name(FileId(0)), name)
            });
            self.to.sources.len() as u32 - 1
        })
    }

    fn location(&mut self, span: Span) -> Location {
        let span = self.sources.user_span(span);
        let position = self.sources.position(span);
        Location(self.file(span.file), position.line, position.column)
    }

    fn node(&mut self, id: &mut ExprId) {
        let mut expr = replace(&mut self.from.nodes[id.index()].expr, Expr::Now);
        crate::deeper(|| {
            crate::children::children(&mut expr).into_iter().for_each(|child| self.node(child));
            match &mut expr {
                Expr::Call { function, .. } => self.function(function),
                Expr::Agent { agent, .. } => self.agent(agent),
                Expr::Tool { tool, .. } => self.tool(tool),
                Expr::WithModel { model, .. } => self.model(model),
                Expr::Scoped { model, harness, .. } => {
                    model.iter_mut().for_each(|model| self.model(model));
                    harness.iter_mut().for_each(|harness| self.harness(harness));
                }
                _ => {}
            }
        });
        let at = self.location(self.spans[id.index()]);
        *id = self.to.add_node(Node { expr, at });
    }

    fn function(&mut self, id: &mut FnId) {
        if !self.functions.contains_key(id) {
            let mut function = self.from[*id].clone();
            self.node(&mut function.body);
            self.functions.insert(*id, self.to.add_function(function));
        }
        *id = self.functions[id];
    }

    fn agent(&mut self, id: &mut AgentId) {
        if !self.agents.contains_key(id) {
            let mut agent = self.from[*id].clone();
            agent.model.iter_mut().for_each(|model| self.model(model));
            agent.tools.retain(|tool| !matches!(self.from[*tool].body, ToolBody::Mcp(_)));
            agent.tools.iter_mut().for_each(|tool| self.tool(tool));
            self.harness(&mut agent.harness);
            self.agents.insert(*id, self.to.add_agent(agent));
        }
        *id = self.agents[id];
    }

    fn tool(&mut self, id: &mut ToolId) {
        if !self.tools.contains_key(id) {
            let mut tool = self.from[*id].clone();
            match &mut tool.body {
                ToolBody::Function(function) => self.function(function),
                ToolBody::Http(http) => http.body.iter_mut().for_each(|body| self.function(body)),
                _ => {}
            }
            self.tools.insert(*id, self.to.add_tool(tool));
        }
        *id = self.tools[id];
    }

    fn harness(&mut self, id: &mut HarnessId) {
        if !self.harnesses.contains_key(id) {
            let mut harness = self.from[*id].clone();
            let tests = harness.constrain.approvals.iter_mut().flat_map(|a| &mut a.when);
            tests.chain(&mut harness.verify.reviewer).for_each(|function| self.function(function));
            self.harnesses.insert(*id, self.to.add_harness(harness));
        }
        *id = self.harnesses[id];
    }

    fn model(&mut self, id: &mut ModelId) {
        *id = *self.models.entry(*id).or_insert_with(|| self.to.add_model(self.from[*id].clone()));
    }
}
