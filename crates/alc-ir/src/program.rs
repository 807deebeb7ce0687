//! A whole program: flat tables that refer to one another by index.

use std::ops::Index;

use serde::{Deserialize, Serialize};

use crate::{Agent, ErrorClass, Harness, ModelConfig, Node, Tool, Type, Value};

/// A checked program.
///
/// [`Program::validate`] holds it to the rules that make every run end: a node's children come
/// before it, and a function refers only to earlier functions, also through its agents and tools.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Program {
    /// File names with `/`, relative to the folder of the main file, which comes first.
    pub sources: Vec<String>,
    pub entries: Vec<Entry>,
    pub agents: Vec<Agent>,
    pub tools: Vec<Tool>,
    pub models: Vec<ModelConfig>,
    pub harnesses: Vec<Harness>,
    pub functions: Vec<Function>,
    pub nodes: Vec<Node>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<Test>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evals: Vec<crate::Eval>,
    /// For agents that name no model. A run sets it from `--model` or `ALC_MODEL`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_model: Option<ModelId>,
    /// The deps with `:secret #t`. A run stores a mask in the place of each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub secret_deps: Vec<String>,
}

macro_rules! tables {
    ($($id:ident, $table:ident, $item:ty, $add:ident;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $id(pub u32);

        impl $id {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Program {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$table[id.index()]
            }
        }

        impl Program {
            pub fn $add(&mut self, item: $item) -> $id {
                self.$table.push(item);
                $id(self.$table.len() as u32 - 1)
            }
        }
    )*};
}

tables! {
    AgentId, agents, Agent, add_agent;
    ToolId, tools, Tool, add_tool;
    ModelId, models, ModelConfig, add_model;
    HarnessId, harnesses, Harness, add_harness;
    FnId, functions, Function, add_function;
    ExprId, nodes, Node, add_node;
}

/// A variable: an index into the frame of the function that is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Slot(pub u32);

impl Slot {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A place in a source: an index into [`Program::sources`], then a line and a column from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location(pub u32, pub u32, pub u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// The arguments arrive in the first slots.
    pub params: u32,
    pub slots: u32,
    pub body: ExprId,
}

/// An agent or a workflow that a caller can run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub kind: EntryKind,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// Takes one argument, of type `input`.
    pub function: FnId,
    pub input: Type,
    pub output: Type,
    /// A record of every `:deps` field that the entry can reach.
    pub deps: Type,
    /// The entry's own harness, whose budget `--budget-usd` replaces.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub harness: Option<HarnessId>,
    /// From an imported file: it runs when named, and is never the default.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub imported: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    Agent,
    Workflow,
}

/// A `define-test`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Test {
    pub name: String,
    pub at: Location,
    /// Takes no arguments.
    pub run: FnId,
    pub deps: Value,
    /// The model's replies, as in a `--script` file.
    pub script: Vec<Value>,
    /// The text of an exported run, whose replies, tool results and answers play instead.
    pub recording: Option<String>,
    /// For a tool, a pure function from its record of arguments to its result.
    pub stubs: Vec<(String, FnId)>,
    /// What people say, in order: a value for `ask-human`; true, false or a reason for an approval.
    pub answers: Vec<Value>,
    /// A pure test of two arguments: the result (null after a failure) and the trace.
    pub expect: Option<FnId>,
    /// The run must fail with this code, or with this [`ErrorClass`].
    pub expect_error: Option<String>,
}

impl Test {
    pub fn expects_failure(&self, code: &str, class: ErrorClass) -> bool {
        self.expect_error.as_deref().is_some_and(|wanted| wanted == code || wanted == class.name())
    }
}

impl Program {
    /// `file:line:column`.
    pub fn place(&self, Location(source, line, column): Location) -> String {
        let file = self.sources.get(source as usize).map_or("?", String::as_str);
        format!("{file}:{line}:{column}")
    }

    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    /// The main file's only entry point, else the one named `main`.
    pub fn default_entry(&self) -> Option<&Entry> {
        let mut own = self.entries.iter().filter(|entry| !entry.imported);
        match (own.next(), own.next()) {
            (Some(only), None) => Some(only),
            _ => self.entry("main"),
        }
    }
}
