//! Moves what the entry points and tests can reach into a program of its own, callees first.

use std::mem::replace;

use alc_ir::{
    Agent, AgentId, Expr, ExprId, FnId, Function, Harness, HarnessId, Location, ModelConfig,
    ModelId, Node, Program, Tool, ToolBody, ToolId,
};
use alc_syntax::{FileId, Sources, Span};

use crate::checked::Checked;
use crate::hash::HashMap;
use crate::paths;

struct Linker<'a> {
    nodes: Vec<Node>,
    to: Program,
    spans: Vec<Span>,
    sources: &'a Sources,
    files: HashMap<FileId, u32>,
    functions: Moving<Function, FnId>,
    agents: Moving<Agent, AgentId>,
    tools: Moving<Tool, ToolId>,
    harnesses: Moving<Harness, HarnessId>,
    models: Moving<ModelConfig, ModelId>,
}

/// A table whose entries move to the new program, each when it is first reached.
struct Moving<T, Id> {
    waiting: Vec<Option<T>>,
    moved: Vec<Option<Id>>,
}

impl<T, Id: Copy> Moving<T, Id> {
    fn new(table: Vec<T>) -> Self {
        Moving { moved: vec![None; table.len()], waiting: table.into_iter().map(Some).collect() }
    }

    fn id(&self, index: usize) -> Id {
        self.moved[index].expect("a checked program has no cycle")
    }
}

pub(crate) fn link(checked: Checked, sources: &Sources) -> Program {
    let (from, spans, test_spans): (Program, _, _) = {
        let Checked { program, nodes, test_spans, .. } = { checked };
        (program, nodes.iter().map(|node| node.span).collect(), test_spans)
    };
    let mut to = Program { secret_deps: from.secret_deps, ..Program::default() };
    to.nodes.reserve(from.nodes.len());
    to.functions.reserve(from.functions.len());
    to.agents.reserve(from.agents.len());
    to.tools.reserve(from.tools.len());
    to.harnesses.reserve(from.harnesses.len());
    to.models.reserve(from.models.len());
    let mut c = Linker {
        nodes: from.nodes,
        to,
        spans,
        sources,
        files: HashMap::default(),
        functions: Moving::new(from.functions),
        agents: Moving::new(from.agents),
        tools: Moving::new(from.tools),
        harnesses: Moving::new(from.harnesses),
        models: Moving::new(from.models),
    };
    for file in c.sources.files().filter(|file| !c.sources.is_library(*file)).collect::<Vec<_>>() {
        c.file(file);
    }
    let mut entries = from.entries;
    for entry in &mut entries {
        c.function(&mut entry.function);
        entry.harness.iter_mut().for_each(|harness| c.harness(harness));
    }
    c.to.entries = entries;
    for (mut test, span) in from.tests.into_iter().zip(test_spans) {
        test.at = c.location(span);
        let stubs = test.stubs.iter_mut().map(|stub| &mut stub.1);
        stubs.chain([&mut test.run]).chain(&mut test.expect).for_each(|f| c.function(f));
        c.to.tests.push(test);
    }
    for mut eval in from.evals {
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
        let mut expr = replace(&mut self.nodes[id.index()].expr, Expr::Now);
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
        if let Some(mut function) = self.functions.waiting[id.index()].take() {
            self.node(&mut function.body);
            self.functions.moved[id.index()] = Some(self.to.add_function(function));
        }
        *id = self.functions.id(id.index());
    }

    fn agent(&mut self, id: &mut AgentId) {
        if let Some(mut agent) = self.agents.waiting[id.index()].take() {
            agent.model.iter_mut().for_each(|model| self.model(model));
            agent.tools.retain(|tool| {
                !matches!(
                    &self.tools.waiting[tool.index()],
                    Some(Tool { body: ToolBody::Mcp(remote), .. }) if remote.is_stand_in()
                )
            });
            agent.tools.iter_mut().for_each(|tool| self.tool(tool));
            self.harness(&mut agent.harness);
            self.agents.moved[id.index()] = Some(self.to.add_agent(agent));
        }
        *id = self.agents.id(id.index());
    }

    fn tool(&mut self, id: &mut ToolId) {
        if let Some(mut tool) = self.tools.waiting[id.index()].take() {
            match &mut tool.body {
                ToolBody::Function(function) => self.function(function),
                ToolBody::Http(http) => http.body.iter_mut().for_each(|body| self.function(body)),
                _ => {}
            }
            self.tools.moved[id.index()] = Some(self.to.add_tool(tool));
        }
        *id = self.tools.id(id.index());
    }

    fn harness(&mut self, id: &mut HarnessId) {
        if let Some(mut harness) = self.harnesses.waiting[id.index()].take() {
            let tests = harness.constrain.approvals.iter_mut().flat_map(|a| &mut a.when);
            let of_rules = harness.constrain.rules.iter_mut().flat_map(alc_ir::Rule::functions_mut);
            tests
                .chain(of_rules)
                .chain(&mut harness.verify.reviewer)
                .for_each(|function| self.function(function));
            self.harnesses.moved[id.index()] = Some(self.to.add_harness(harness));
        }
        *id = self.harnesses.id(id.index());
    }

    fn model(&mut self, id: &mut ModelId) {
        if let Some(model) = self.models.waiting[id.index()].take() {
            self.models.moved[id.index()] = Some(self.to.add_model(model));
        }
        *id = self.models.id(id.index());
    }
}

/// A program of just this pure function, which comes last, and those that it calls.
pub(crate) fn alone(from: &Program, function: FnId) -> Program {
    let mut copier = Copier { from, to: Program::default(), copied: HashMap::default() };
    copier.function(function);
    copier.to
}

struct Copier<'a> {
    from: &'a Program,
    to: Program,
    copied: HashMap<FnId, FnId>,
}

impl Copier<'_> {
    fn function(&mut self, id: FnId) -> FnId {
        if !self.copied.contains_key(&id) {
            let function =
                Function { body: self.node(self.from[id].body), ..self.from[id].clone() };
            self.copied.insert(id, self.to.add_function(function));
        }
        self.copied[&id]
    }

    fn node(&mut self, id: ExprId) -> ExprId {
        let mut expr = self.from[id].expr.clone();
        crate::deeper(|| {
            crate::children::children(&mut expr)
                .into_iter()
                .for_each(|child| *child = self.node(*child));
            if let Expr::Call { function, .. } = &mut expr {
                *function = self.function(*function);
            }
        });
        self.to.add_node(Node { expr, at: Location::default() })
    }
}
