//! `alc graph`: which workflow, agent and tool calls which, and under what construct.

use std::path::PathBuf;

use alc_ir::{Graph, Shape};

use crate::compiler::load;
use crate::console::{Ended, print};

#[derive(clap::Args, Debug)]
pub(crate) struct GraphArgs {
    /// An .al source or an .alb bundle
    file: PathBuf,
    #[arg(long, value_enum, default_value = "mermaid", ignore_case = true)]
    format: Format,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Format {
    Mermaid,
    Dot,
}

fn mermaid(graph: &Graph) -> String {
    // Mermaid reads `#35;` as a character, so nothing in a name can be taken for its syntax.
    let escape = |text: &str| -> String {
        text.chars()
            .map(|c| {
                if c.is_alphanumeric() || " -_×,".contains(c) {
                    c.to_string()
                } else {
                    format!("#{};", c as u32)
                }
            })
            .collect()
    };
    let nodes = graph.nodes.iter().enumerate().map(|(number, (shape, name))| match shape {
        Shape::Workflow => format!("  n{number}[[\"{}\"]]\n", escape(name)),
        Shape::Agent => format!("  n{number}([\"{}\"])\n", escape(name)),
        Shape::Tool => format!("  n{number}[\"{}\"]\n", escape(name)),
    });
    let edges = graph.edges.iter().map(|(from, to, label)| match label.as_str() {
        "" => format!("  n{from} --> n{to}\n"),
        label => format!("  n{from} -->|\"{}\"| n{to}\n", escape(label)),
    });
    format!("flowchart TD\n{}", nodes.chain(edges).collect::<String>())
}

fn dot(graph: &Graph) -> String {
    let escape = |text: &str| {
        text.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;")
            .replace(char::is_control, " ")
    };
    let nodes = graph.nodes.iter().enumerate().map(|(number, (shape, name))| {
        let shape = match shape {
            Shape::Workflow => "box3d",
            Shape::Agent => "ellipse",
            Shape::Tool => "box",
        };
        format!("  n{number} [label=\"{}\", shape={shape}];\n", escape(name))
    });
    let edges = graph
        .edges
        .iter()
        .map(|(from, to, label)| format!("  n{from} -> n{to} [label=\"{}\"];\n", escape(label)));
    format!("digraph {{\n{}}}", nodes.chain(edges).collect::<String>())
}

pub(crate) fn graph(args: &GraphArgs) -> Ended {
    let program = load(&args.file, false)?.program;
    let graph = Graph::of(&program, program.entries.iter().filter(|entry| !entry.imported));
    print(match args.format {
        Format::Mermaid => mermaid(&graph),
        Format::Dot => dot(&graph),
    })
}
