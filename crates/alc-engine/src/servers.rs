//! Links the tools of MCP servers into a program, so that they are fixed for a run.

use std::collections::BTreeSet;

use alc_ir::{AgentId, Builtin, Expr, FnId, Program, Server, Source, Test, Tool, ToolBody, Value};
use alc_ports::Code;

use crate::Error;
use crate::backends::Backends;
use crate::sandboxes::Sandboxes;

const ANY_OBJECT: &str = r#"{"properties":{},"type":"object"}"#;

/// The agents with servers that `function` can reach.
pub(crate) fn importers(program: &Program, function: FnId) -> Vec<AgentId> {
    let reached = program.reach(function).agents.into_iter().map(|found| found.0);
    reached
        .filter(|agent| !program[*agent].servers.is_empty())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// Whether what the servers list may differ from one run to the next.
pub(crate) fn depend_on_deps(program: &Program) -> bool {
    program.agents.iter().flat_map(|agent| &agent.servers).any(Server::has_deps)
}

fn add(program: &mut Program, agent: AgentId, tools: Vec<Tool>) -> Result<(), Error> {
    program.agents[agent.index()].servers.clear();
    for tool in tools {
        if program[agent].tools.iter().any(|own| program[*own].name == tool.name) {
            let message = format!(
                "`{}` has two tools named `{}`, one of them from an MCP server: give `import-mcp` a `:prefix`, or leave one out with `:only`",
                program[agent].name, tool.name
            );
            return Err(Error::new(Code::Usage, message));
        }
        let id = program.add_tool(tool);
        program.agents[agent.index()].tools.push(id);
    }
    Ok(())
}

pub(crate) async fn link(
    mut program: Program,
    function: FnId,
    sandboxes: &Sandboxes,
    backends: &Backends,
    deps: &Value,
) -> Result<Program, Error> {
    for agent in importers(&program, function) {
        let confinement = sandboxes.around(agent);
        let listed = futures_util::future::try_join_all(
            program[agent]
                .servers
                .iter()
                .map(|server| backends.list_tools(server, &confinement, deps)),
        )
        .await?;
        add(&mut program, agent, listed.concat())?;
    }
    check_approvals(&program)?;
    check_ruled_names(&program, function)?;
    Ok(program)
}

/// The compiler cannot see a server's names, and under `:allow` a misspelt approval gates nothing.
fn check_approvals(program: &Program) -> Result<(), Error> {
    let letters = |name: &str| name.replace(['-', '_', '.'], "").to_lowercase();
    let approvals = program.harnesses.iter().flat_map(|harness| &harness.constrain.approvals);
    for name in approvals.map(|approval| &approval.tool) {
        let is_meant = |tool: &&Tool| match &tool.body {
            ToolBody::Mcp(remote) if !remote.is_typed() => {
                [letters(&tool.name), letters(&remote.name)].contains(&letters(name))
            }
            _ => false,
        };
        if !program.tools.iter().any(|tool| tool.answers_to(name))
            && let Some(meant) = program.tools.iter().find(is_meant)
        {
            let message = format!(
                "`:require-human-approval` names `{name}`, which is no tool: did you mean `{}`?",
                meant.name
            );
            return Err(Error::new(Code::Usage, message));
        }
    }
    Ok(())
}

/// A rule for a misspelt tool would hold nothing back, and `earlier` would find nothing.
fn check_ruled_names(program: &Program, function: FnId) -> Result<(), Error> {
    let (mut stack, mut seen) = (vec![program[function].body], BTreeSet::new());
    while let Some(id) = stack.pop() {
        let expr = &program[id].expr;
        let rules =
            program.harness_of(expr).into_iter().flat_map(|id| &program[id].constrain.rules);
        let sources = rules.clone().flat_map(|rule| rule.sources());
        let sources =
            sources.filter_map(|it| if let Source::Tool(name) = it { Some(name) } else { None });
        let recalled = if let Expr::Earlier(name) = expr { Some(name) } else { None };
        let is_unknown = |name: &&String| {
            Builtin::named(name).is_none()
                && !program.tools.iter().any(|tool| tool.answers_to(name))
        };
        if let Some(name) =
            rules.map(|rule| &rule.tool).chain(sources).chain(recalled).find(is_unknown)
        {
            let message = format!(
                "a rule names `{name}`, and neither the program nor its servers have that tool"
            );
            return Err(Error::new(Code::Usage, message));
        }
        stack.extend(expr.children());
        let callees = program.callees(expr).into_iter().filter(|callee| seen.insert(*callee));
        stack.extend(callees.map(|callee| program[callee].body));
    }
    Ok(())
}

/// A test starts no server, so each has the tools that the program or the test's stubs name.
pub(crate) fn link_for_test(program: &mut Program, test: &Test) -> Result<(), Error> {
    link_named(program, test.run, test.stubs.iter().map(|stub| stub.0.as_str()).collect())
}

/// Gives each server the tools that it names, and those of `unknown` that are no other tool's.
pub(crate) fn link_named(
    program: &mut Program,
    function: FnId,
    mut unknown: Vec<&str>,
) -> Result<(), Error> {
    unknown.retain(|name| !program.tools.iter().any(|tool| tool.answers_to(name)));
    for agent in importers(program, function) {
        let servers = &program[agent].servers;
        let named = |server: &Server| server.only.clone().unwrap_or(server.read_only.clone());
        let mut names: Vec<BTreeSet<String>> =
            servers.iter().map(|server| named(server).into_iter().collect()).collect();
        for stub in &unknown {
            let owners = servers.iter().zip(&mut names).filter_map(|(server, names)| {
                let name = stub.strip_prefix(&server.prefix)?;
                let is_named = names.contains(name);
                (is_named || server.only.is_none()).then_some((is_named, name, names))
            });
            // A server that names it; else the one with the longest prefix.
            if let Some((_, name, names)) = owners.min_by_key(|it| (!it.0, it.1.len())) {
                names.insert(name.to_owned());
            }
        }
        let tools = servers.iter().zip(&names).flat_map(|(server, names)| {
            names.iter().map(|name| server.tool(name, String::new(), ANY_OBJECT.to_owned()))
        });
        let tools = tools.collect();
        add(program, agent, tools)?;
    }
    Ok(())
}

/// Gives an edited program the tools that the stored one's servers had, with no server.
pub(crate) fn relink(program: &mut Program, stored: &Program) -> Result<(), Error> {
    for id in (0..program.agents.len() as u32).map(AgentId) {
        if let Some(before) = stored
            .agents
            .iter()
            .find(|before| before.name == program[id].name && before.servers.is_empty())
        {
            let is_imported = |tool: &&Tool| matches!(&tool.body, ToolBody::Mcp(remote) if !remote.is_typed() && program[id].servers.contains(&remote.server));
            let tools = before
                .tools
                .iter()
                .map(|tool| &stored[*tool])
                .filter(is_imported)
                .cloned()
                .collect();
            add(program, id, tools)?;
        }
    }
    Ok(())
}
