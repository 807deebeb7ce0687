//! Finds what a run lacks before it does any work.

use std::collections::BTreeSet;

use alc_ir::{
    Agent, Entry, FnId, MemoryScope, Program, Server, Source, Tool, ToolBody, ToolId, Type,
};
use alc_ports::{Code, Policy};
use alc_providers::Providers;

use crate::Error;
use crate::backends::require;
use crate::options::Env;

/// This build has all that the program needs, and can run a command if a tool is bound to one.
pub(crate) fn check_features(program: &Program, has_bindings: bool) -> Result<(), Error> {
    program.features().into_iter().try_for_each(|(feature, user)| require(feature, &user))?;
    if has_bindings { require(alc_ir::Feature::Commands, "`Options::bind`") } else { Ok(()) }
}

/// Every model that `function` can call has a key, and a price if a budget in dollars covers it.
pub(crate) fn check_models(
    program: &Program,
    function: FnId,
    run_has_dollars: bool,
    providers: &Providers,
) -> Result<(), Error> {
    for (agent, scope, budgeted) in program.reach(function).agents {
        let (name, endpoints) = (&program[agent].name, scope.endpoints(program));
        if endpoints.is_empty() {
            let message = format!(
                "`{name}` names no model: give one with `Options::model(\"PROVIDER/NAME\")`, or set `ALC_MODEL`"
            );
            return Err(Error::new(Code::NoModel, message));
        }
        for endpoint in endpoints {
            providers.check(endpoint)?;
            if endpoint.price.is_none() && (budgeted || run_has_dollars) {
                let message = format!(
                    "a budget in dollars covers `{name}`, and the price of {} is unknown: give its model `:price (:input USD :output USD)`",
                    endpoint.label()
                );
                return Err(Error::new(Code::UnknownPrice, message));
            }
        }
    }
    Ok(())
}

/// The tools that can undo those that `function` can call.
pub(crate) fn compensations(program: &Program, function: FnId) -> BTreeSet<ToolId> {
    program.reach(function).tools.into_iter().filter_map(|tool| program[tool].compensate).collect()
}

/// Every one of `tools` has a body, and its secrets are set.
pub(crate) fn check_tools<'a>(
    tools: impl Iterator<Item = &'a Tool> + Clone,
    is_bound: impl Fn(&str) -> bool,
    env: &Env,
) -> Result<(), Error> {
    let unbound =
        tools.clone().filter(|tool| tool.body == ToolBody::External && !is_bound(&tool.name));
    let unbound: BTreeSet<&str> = unbound.map(|tool| tool.name.as_str()).collect();
    if let Some(first) = unbound.first() {
        let names: Vec<String> = unbound.iter().map(|name| format!("`{name}`")).collect();
        let message = format!(
            "nothing implements {}: give the tool a command with `Options::bind(\"{first}\", \"COMMAND\")`, or a body. If it is a function in your Python, TypeScript or Rust, continue the run from there",
            names.join(", ")
        );
        return Err(Error::new(Code::UnboundTool, message));
    }
    for tool in tools {
        if let Some(secret) = tool.secrets().into_iter().find(|secret| env(secret).is_none()) {
            return Err(Error::new(
                Code::MissingKey,
                format!("`{}` needs the secret {secret}: set that environment variable", tool.name),
            ));
        }
    }
    Ok(())
}

/// A build that runs no command keeps every such rule.
#[cfg(not(feature = "commands"))]
pub(crate) fn check_forbidden_commands(_: &Program, _: &Policy) -> Result<(), Error> {
    Ok(())
}

#[cfg(feature = "commands")]
pub(crate) fn check_forbidden_commands(program: &Program, policy: &Policy) -> Result<(), Error> {
    let declared =
        program.harnesses.iter().flat_map(|harness| &harness.constrain.forbidden_commands);
    declared.chain(&policy.forbidden_commands).try_for_each(|pattern| {
        alc_tools::check_forbidden_command(pattern).map_err(|problem| {
            Error::new(Code::Usage, format!("the forbidden command `{pattern}`: {problem}"))
        })
    })
}

pub(crate) fn check_servers(program: &Program, function: FnId, env: &Env) -> Result<(), Error> {
    for agent in crate::servers::importers(program, function) {
        if let Some(secret) = program[agent]
            .servers
            .iter()
            .flat_map(Server::secrets)
            .find(|secret| env(secret).is_none())
        {
            let message = format!(
                "an MCP server of `{}` needs the secret {secret}: set that environment variable",
                program[agent].name
            );
            return Err(Error::new(Code::MissingKey, message));
        }
    }
    Ok(())
}

/// A session that nothing would read is a mistake.
pub(crate) fn check_history(
    program: &Program,
    entry: &Entry,
    has_session: bool,
) -> Result<(), Error> {
    let reads_it = |agent: &Agent| agent.context.conversation.unwrap_or(agent.name == entry.name);
    let problem = if has_session {
        "it takes the place of a session, so give only one of the two".to_owned()
    } else if !program.reach(entry.function).agents.iter().any(|found| reads_it(&program[found.0]))
    {
        format!("no agent in `{}` would read it: give one `(:model :conversation #t)`", entry.name)
    } else {
        return Ok(());
    };
    Err(Error::new(Code::InvalidInput, format!("`history`: {problem}")))
}

pub(crate) fn check_session(
    program: &Program,
    entry: &Entry,
    session: Option<&str>,
) -> Result<(), Error> {
    let reads_it = |agent: &Agent| {
        agent.context.conversation.unwrap_or(agent.name == entry.name)
            || agent
                .context
                .memory
                .as_ref()
                .is_some_and(|memory| memory.scope == Some(MemoryScope::Session))
    };
    match session {
        Some("") => Err(Error::new(Code::Usage, "a session's id cannot be empty")),
        Some(_)
            if program.nodes.iter().any(|node| {
                matches!(node.expr, alc_ir::Expr::WithMemory { per_session: true, .. })
            }) =>
        {
            Ok(())
        }
        Some(_)
            if !program
                .reach(entry.function)
                .agents
                .iter()
                .any(|found| reads_it(&program[found.0])) =>
        {
            Err(Error::new(
                Code::Usage,
                format!(
                    "no agent in `{}` takes part in a session: give one `(:model :conversation #t)`",
                    entry.name
                ),
            ))
        }
        _ => Ok(()),
    }
}

pub(crate) fn check_run_id(id: &str) -> Result<(), Error> {
    let allowed = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.' | ':' | '@');
    if id.len() <= 128 && id.starts_with(char::is_alphanumeric) && id.chars().all(allowed) {
        return Ok(());
    }
    let message = format!(
        "`{}` cannot be a run's id: use up to 128 bytes of letters, digits and `-_.:@`",
        id.escape_debug()
    );
    Err(Error::new(Code::Usage, message))
}

fn has_argument(tool: &Tool, name: &str) -> bool {
    match &tool.body {
        ToolBody::Mcp(remote) => {
            let schema = alc_ir::Value::from_json(&remote.schema).unwrap_or_default();
            schema.get("properties").is_none_or(|named| named.get(name).is_some())
        }
        _ => !matches!(tool.input.bare(), Type::Record { .. }) || tool.input.field(name).is_some(),
    }
}

/// What the compiler could not check: a policy's rules, and those for a server's tools. An
/// `:origin` for a misspelt argument would always hold.
pub(crate) fn check_rules(program: &Program, policy: &Policy) -> Result<(), Error> {
    let of_policy = program.under_policy(&[], &policy.rules).rules;
    let own = program.harnesses.iter().flat_map(|harness| &harness.constrain.rules);
    let named = |name: &str| Vec::from_iter(program.tools.iter().filter(|it| it.answers_to(name)));
    for (rule, is_own) in own.map(|it| (it, true)).chain(of_policy.iter().map(|it| (it, false))) {
        let refuse = |problem: String| {
            Err(Error::new(Code::Usage, format!("the rule `({} {rule})`: {problem}", rule.tool)))
        };
        let is_unchecked = |tool: &&Tool| !is_own || matches!(tool.body, ToolBody::Mcp(_));
        let tools = named(&rule.tool);
        if let Some(name) = rule.argument()
            && tools.iter().copied().filter(is_unchecked).any(|tool| !has_argument(tool, name))
        {
            return refuse(format!("the tool has no argument `{name}`"));
        }
        let sources =
            rule.sources().iter().filter(|it| matches!(it, Source::Tool(_)) && !tools.is_empty());
        for tool in sources.flat_map(|source| named(source.name())).filter(is_unchecked) {
            if let Some(why) = program.why_untrusted(tool) {
                return refuse(format!("`{}` cannot be a source: {why}", tool.name));
            }
        }
    }
    Ok(())
}
