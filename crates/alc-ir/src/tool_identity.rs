//! What makes a tool the same one in two programs, whose tables are numbered differently.

use std::collections::{BTreeMap, BTreeSet};

use crate::{AgentId, Expr, ExprId, FnId, ModelId, Program, Tool, ToolBody, ToolId};
use crate::{children_mut, short_hash};

fn hash(parts: &impl serde::Serialize) -> String {
    short_hash(serde_json::to_string(parts).expect("a program has only string keys"))
}

fn unnumbered(tool: &Tool) -> Tool {
    let mut tool = Tool { compensate: None, ..tool.clone() };
    match &mut tool.body {
        ToolBody::Function(function) => *function = FnId(0),
        ToolBody::Http(http) => http.body = None,
        _ => {}
    }
    tool
}

impl Program {
    /// For each name, a hash of each tool that has it, with all the code that a call of it runs.
    pub fn tool_identities(&self) -> BTreeMap<&str, BTreeSet<String>> {
        let nodes = self.summarise(|expr, below: &[String]| {
            let (mut expr, mut agent_name, mut tools) = (expr.clone(), "", Vec::new());
            children_mut(&mut expr).into_iter().for_each(|child| *child = ExprId(0));
            match &mut expr {
                Expr::Call { function, .. } => *function = FnId(0),
                Expr::Tool { tool, .. } => tools.push(std::mem::replace(tool, ToolId(0))),
                Expr::Agent { agent, .. } => {
                    let agent = &self[std::mem::replace(agent, AgentId(0))];
                    agent_name = &agent.name;
                    tools.extend(&agent.tools);
                }
                Expr::WithModel { model, .. } => *model = ModelId(0),
                Expr::Scoped { model, harness, .. } => (*model, *harness) = (None, None),
                _ => {}
            }
            let tools = Vec::from_iter(tools.into_iter().map(|tool| unnumbered(&self[tool])));
            hash(&(expr, agent_name, tools, below))
        });
        let mut identities = BTreeMap::<_, BTreeSet<_>>::new();
        for tool in &self.tools {
            let code = tool.function().map(|function| &nodes[self[function].body.index()]);
            identities.entry(&*tool.name).or_default().insert(hash(&(unnumbered(tool), code)));
        }
        identities
    }
}
