//! `alc describe`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use alc_ir::{
    Bounds, Entry, EntryKind, Expr, Gate, Harness, Linter, ModelScope, Program, Tool, ToolBody,
    ToolId,
};
use serde::Serialize;
use serde_json::value::RawValue;

use super::cost::sentence;
use crate::compiler::load;
use crate::console::{Ended, count, inert, print, print_json};

#[derive(clap::Args, Debug)]
pub(crate) struct DescribeArgs {
    /// An .al source or an .alb bundle
    file: PathBuf,
    /// Print a JSON array, with the types as JSON Schema
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Described<'a> {
    name: &'a str,
    kind: EntryKind,
    description: &'a str,
    input: Option<Box<RawValue>>,
    output: Option<Box<RawValue>>,
    deps: Option<Box<RawValue>>,
    secrets: BTreeSet<&'a str>,
    /// Each agent or workflow within it that has a model or a tool.
    parts: Vec<Part<'a>>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Part<'a> {
    name: &'a str,
    models: Vec<String>,
    max_turns: Option<u64>,
    checks: Vec<String>,
    /// Their tools are known only once a run has started them.
    mcp_servers: usize,
    tools: Vec<ToolUse<'a>>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct ToolUse<'a> {
    name: &'a str,
    body: &'static str,
    effect: &'static str,
    gate: &'static str,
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
    let always = harness
        .constrain
        .approvals
        .iter()
        .any(|approval| approval.when.is_none() && tool.answers_to(&approval.tool));
    let gate = match harness.gate(tool) {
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

fn described<'a>(program: &'a Program, entry: &'a Entry) -> Described<'a> {
    let schema = |ty: &alc_ir::Type| RawValue::from_string(ty.json_schema()).ok();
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
        parts: parts(program, entry),
    }
}

fn text(entry: &Entry, described: &Described<'_>, bounds: &mut Bounds<'_>) -> String {
    let kind = if entry.kind == EntryKind::Agent { "agent" } else { "workflow" };
    let mut lines = vec![format!("{kind} {}: {} -> {}", entry.name, entry.input, entry.output)];
    lines.extend((!entry.description.is_empty()).then(|| format!("  {}", entry.description)));
    lines.extend((!entry.deps.fields().is_empty()).then(|| format!("  deps: {}", entry.deps)));
    lines.extend(
        (!described.secrets.is_empty()).then(|| {
            format!("  secrets: {}", Vec::from_iter(described.secrets.clone()).join(", "))
        }),
    );
    lines.push(format!("  at most {}", sentence(bounds.of(entry.function))));
    for part in &described.parts {
        let models = if part.models.is_empty() {
            "the model of --model".to_owned()
        } else {
            part.models.join(", then ")
        };
        lines.push(match part.max_turns {
            Some(1) => format!("  {}: one call of {models}", part.name),
            Some(turns) => format!("  {}: up to {turns} turns of {models}", part.name),
            None => format!("  {}:", part.name),
        });
        lines.extend(part.tools.iter().map(|tool| {
            format!("    tool {} ({}, {}): {}", tool.name, tool.body, tool.effect, tool.gate)
        }));
        lines.extend((part.mcp_servers > 0).then(|| {
            format!("    and the tools of {}", count(part.mcp_servers as u64, "MCP server"))
        }));
        lines.extend(part.checks.iter().map(|check| format!("    check: {check}")));
    }
    lines.join("\n")
}

pub(crate) fn describe(args: &DescribeArgs) -> Ended {
    let program = load(&args.file, false)?.program;
    let entries = program.entries.iter().filter(|entry| !entry.imported);
    let all: Vec<_> = entries.clone().map(|entry| described(&program, entry)).collect();
    if args.json {
        return print_json(&all);
    }
    let mut bounds = Bounds::new(&program);
    print(inert(
        &entries
            .zip(&all)
            .map(|(entry, described)| text(entry, described, &mut bounds))
            .collect::<Vec<_>>()
            .join("\n\n"),
    ))
}
