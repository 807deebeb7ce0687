//! What an entry point is made of: its models, its tools, and the gate of each.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::value::RawValue;

use crate::{
    Bounds, Entry, EntryKind, Expr, Gate, Harness, Linter, ModelScope, Program, Tool, ToolBody,
    ToolId,
};

#[derive(Serialize)]
pub struct Described<'a> {
    pub name: &'a str,
    pub kind: EntryKind,
    pub description: &'a str,
    pub input: Option<Box<RawValue>>,
    pub output: Option<Box<RawValue>>,
    pub deps: Option<Box<RawValue>>,
    pub secrets: BTreeSet<&'a str>,
    pub unattended: Vec<crate::Unattended>,
    /// Each agent or workflow within it that has a model or a tool.
    pub parts: Vec<Part<'a>>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Part<'a> {
    pub name: &'a str,
    pub models: Vec<String>,
    pub max_turns: Option<u64>,
    pub checks: Vec<String>,
    /// Their tools are known only once a run has started them.
    pub mcp_servers: usize,
    pub tools: Vec<ToolUse<'a>>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct ToolUse<'a> {
    pub name: &'a str,
    pub body: &'static str,
    pub effect: &'static str,
    pub gate: &'static str,
}

fn tool_use<'a>(program: &Program, tool: &'a Tool, harness: &Harness) -> ToolUse<'a> {
    let called = match tool.body {
        ToolBody::Function(function) => Vec::from_iter(program.reach(function).tools),
        _ => Vec::new(),
    };
    let effect = called.into_iter().map(|id| program[id].effect).fold(tool.effect, Ord::max);
    let body = match tool.body {
        ToolBody::A2a { .. } => "remote agent",
        ToolBody::Builtin(_) | ToolBody::Context(_) => "built-in",
        ToolBody::Command { .. } => "command",
        ToolBody::Http(_) => "http",
        ToolBody::Sql { .. } => "sql",
        ToolBody::Executor(_) => "executor",
        ToolBody::Function(_) => "in the program",
        ToolBody::External => "external",
        ToolBody::Mcp(_) => "MCP",
    };
    let approvals = || harness.constrain.approvals.iter().filter(|it| tool.answers_to(&it.tool));
    let always = approvals().any(|approval| approval.when.is_none() && approval.by.is_operator());
    let asks = |by| approvals().any(|approval| approval.by == by);
    let has_rules = harness.constrain.rules.iter().any(|rule| tool.answers_to(&rule.tool));
    let gate = match harness.gate(tool) {
        Gate::Approval if !asks(crate::Answerer::Operator) => {
            "approval by the user, and by no operator"
        }
        Gate::Approval if !always && asks(crate::Answerer::User) => {
            "approval by the user, and by the operator when its test holds"
        }
        Gate::Approval if !always && has_rules => "rules, and approval when its test holds",
        Gate::Approval if !always => "approval when its test holds",
        Gate::NotNeeded if matches!(tool.body, ToolBody::Function(_)) => {
            "whatever it calls passes its own gate"
        }
        gate => gate.describe(),
    };
    ToolUse { name: &tool.name, body, effect: effect.name(), gate }
}

fn checks(program: &Program, harness: &Harness) -> Vec<String> {
    let verify = &harness.verify;
    let linter = verify.linter.iter().map(|linter| match linter {
        Linter::Syntax => "syntax of changed files".to_owned(),
        Linter::Command(line) => format!("`{line}`"),
    });
    let reviewer = verify.reviewer.map(|reviewer| format!("reviewer {}", program[reviewer].name));
    linter
        .chain(verify.test_runner.iter().map(|line| format!("`{line}`")))
        .chain(reviewer)
        .collect()
}

/// Walks the entry as a run would, to pair each tool with the harness that gates it.
fn parts<'a>(program: &'a Program, entry: &'a Entry) -> Vec<Part<'a>> {
    let bare = Harness::default();
    let mut parts = vec![(
        Part {
            name: &entry.name,
            models: vec![],
            max_turns: None,
            checks: vec![],
            mcp_servers: 0,
            tools: vec![],
        },
        &bare,
    )];
    let mut seen = std::collections::HashSet::new();
    let mut stack = vec![(program[entry.function].body, ModelScope::outermost(program), 0)];
    let add_tool = |part: &mut (Part<'a>, &Harness), id: ToolId| {
        if part.0.tools.iter().all(|tool| tool.name != program[id].name) {
            part.0.tools.push(tool_use(program, &program[id], part.1));
        }
    };
    while let Some((id, mut scope, mut owner)) = stack.pop() {
        let expr = &program[id].expr;
        let outer = (scope, owner);
        let own = match expr {
            Expr::Agent { agent, .. } => {
                Some((&program[*agent].name, program[*agent].model, Some(program[*agent].harness)))
            }
            Expr::Scoped { name, model, harness, .. } => Some((name, *model, *harness)),
            _ => None,
        };
        if let Some((name, model, harness)) = own {
            scope = scope.within(program, model);
            let harness = harness.map_or(parts[owner].1, |id| &program[id]);
            parts.push((
                Part {
                    name,
                    models: vec![],
                    max_turns: None,
                    checks: checks(program, harness),
                    mcp_servers: 0,
                    tools: vec![],
                },
                harness,
            ));
            owner = parts.len() - 1;
        }
        match expr {
            Expr::Agent { agent, .. } => {
                parts[owner].0.models =
                    scope.endpoints(program).iter().map(|model| model.label()).collect();
                parts[owner].0.mcp_servers = program[*agent].servers.len();
                parts[owner].0.max_turns = Some(Bounds::new(program).most_turns(*agent, scope));
                program[*agent].tools.iter().for_each(|tool| add_tool(&mut parts[owner], *tool));
            }
            Expr::Tool { tool, .. } => add_tool(&mut parts[owner], *tool),
            Expr::WithModel { model, .. } => scope = scope.forcing(program, *model),
            _ => {}
        }
        let callees =
            program.callees(expr).into_iter().filter(|callee| seen.insert((*callee, scope)));
        stack.extend(
            callees
                .map(|callee| (program[callee].body, scope, owner))
                .collect::<Vec<_>>()
                .into_iter()
                .rev(),
        );
        let (scope, owner) = if let Expr::Agent { .. } = expr { outer } else { (scope, owner) };
        stack.extend(expr.children().into_iter().rev().map(|child| (child, scope, owner)));
    }
    let mut shown = std::collections::HashSet::new();
    parts
        .into_iter()
        .map(|part| part.0)
        .filter(|part| {
            part.max_turns.is_some() || !part.tools.is_empty() || !part.checks.is_empty()
        })
        .filter(|part| shown.insert(part.clone()))
        .collect()
}

pub fn described<'a>(program: &'a Program, entries: &[&'a Entry]) -> Vec<Described<'a>> {
    let functions = entries.iter().map(|entry| entry.function);
    let unattended = crate::unattended_of_each(program, functions, &[], &[]);
    entries.iter().zip(unattended).map(|(entry, it)| describe(program, entry, it)).collect()
}

fn describe<'a>(
    program: &'a Program,
    entry: &'a Entry,
    unattended: Vec<crate::Unattended>,
) -> Described<'a> {
    let schema = |ty: &crate::Type| RawValue::from_string(ty.json_schema()).ok();
    Described {
        name: &entry.name,
        kind: entry.kind,
        description: &entry.description,
        input: schema(&entry.input),
        output: schema(&entry.output),
        deps: schema(&entry.deps),
        secrets: program
            .reach(entry.function)
            .tools
            .into_iter()
            .flat_map(|tool| program[tool].secrets())
            .collect(),
        unattended,
        parts: parts(program, entry),
    }
}

/// What a run calls whose own spending its bound leaves out.
pub fn outside_the_bound<'a>(program: &'a Program, entry: &Entry) -> BTreeSet<&'a str> {
    let reach = program.reach(entry.function);
    let remote = reach.tools.iter().filter_map(|tool| match &program[*tool].body {
        ToolBody::A2a { url, .. } => Some(url.as_str()),
        _ => None,
    });
    let providers = reach
        .agents
        .iter()
        .flat_map(|found| found.1.endpoints(program))
        .map(|model| model.provider.as_str());
    remote.chain(providers.filter(|provider| *provider == "claude-code")).collect()
}
