//! A checked program as an indented tree.

use alc_ir::{Expr, ExprId, Program};

/// Deeper nodes are indented no further, so that the text stays linear in the program.
const MAX_INDENT: usize = 40;

pub(crate) fn tree(program: &Program) -> String {
    let mut lines = Vec::new();
    for entry in &program.entries {
        let (name, input, output) = (&entry.name, &entry.input, &entry.output);
        lines.push(format!("entry {name}: {input} -> {output} = function {}", entry.function.0));
    }
    for tool in &program.tools {
        let (name, input, output) = (&tool.name, &tool.input, &tool.output);
        lines.push(format!("tool {name}: {input} -> {output}, {}", tool.effect.name()));
    }
    for (index, agent) in program.agents.iter().enumerate() {
        let tools: Vec<&str> = agent.tools.iter().map(|tool| &*program[*tool].name).collect();
        let (name, output) = (&agent.name, &agent.output);
        lines.push(format!("agent {index} {name} -> {output}, tools ({})", tools.join(" ")));
    }
    for (index, function) in program.functions.iter().enumerate() {
        lines.push(format!("function {index} {}/{}", function.name, function.params));
        let mut stack: Vec<(ExprId, usize)> = vec![(function.body, 1)];
        while let Some((id, depth)) = stack.pop() {
            let expr = &program[id].expr;
            lines.push(format!("{}{}", "  ".repeat(depth.min(MAX_INDENT)), label(program, expr)));
            stack.extend(expr.children().into_iter().rev().map(|child| (child, depth + 1)));
        }
    }
    lines.join("\n") + "\n"
}

/// The node's kind, and what it holds besides its children.
fn label(program: &Program, expr: &Expr) -> String {
    let debug = format!("{expr:?}");
    let kind = debug.split(['(', ' ']).next().unwrap_or_default().to_owned();
    let details: Vec<String> = match expr {
        Expr::Const(value) => vec![value.to_json()],
        Expr::Local(slot) | Expr::Guard { value: slot, .. } => vec![format!("%{}", slot.0)],
        Expr::Let { bindings: vars, .. } | Expr::Loop { vars, .. } => {
            vars.iter().map(|var| format!("%{}", var.0.0)).collect()
        }
        Expr::Map(each) | Expr::Filter(each) => vec![format!("%{}", each.item.0)],
        Expr::Fold { each, acc, .. } => vec![format!("%{} %{}", each.item.0, acc.0)],
        Expr::Route { cases, .. } => cases.iter().map(|case| case.0.to_json()).collect(),
        Expr::Record(fields) => fields.iter().map(|field| field.0.clone()).collect(),
        Expr::Get { field: name, .. } | Expr::Emit { kind: name, .. } => vec![name.clone()],
        Expr::Scoped { name, .. } => vec![name.clone()],
        Expr::Prim { op, .. } => vec![op.name().to_owned()],
        Expr::Cast { to: ty, .. } | Expr::AskHuman { output: ty, .. } => vec![ty.to_string()],
        Expr::Call { function: id, .. } => vec![id.0.to_string(), program[*id].name.clone()],
        Expr::Agent { agent: id, .. } => vec![id.0.to_string(), program[*id].name.clone()],
        Expr::Tool { tool, .. } => vec![program[*tool].name.clone()],
        _ => Vec::new(),
    };
    [vec![kind], details].concat().join(" ")
}
