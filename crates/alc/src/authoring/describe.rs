//! `alc describe`.

use std::path::PathBuf;

use alc_ir::{Bounds, Described, Entry, EntryKind, described};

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
    lines.extend(super::unattended::lines(&described.unattended));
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
    let entries = Vec::from_iter(program.entries.iter().filter(|entry| !entry.imported));
    let all = described(&program, &entries);
    if args.json {
        return print_json(&all);
    }
    let mut bounds = Bounds::new(&program);
    print(inert(
        &entries
            .iter()
            .zip(&all)
            .map(|(entry, described)| text(entry, described, &mut bounds))
            .collect::<Vec<_>>()
            .join("\n\n"),
    ))
}
