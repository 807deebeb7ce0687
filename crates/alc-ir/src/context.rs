//! What an agent is given besides its task: memory, skills and indexes.

use serde::{Deserialize, Serialize};

use crate::{Effect, Field, Tool, ToolBody, Type};

/// Paths are relative to the program's folder, unless absolute.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    pub memory: Option<MarkdownMemory>,
    pub skills: Skills,
    /// With a rolling summary, how many of the latest turns stay word for word. At least 1.
    pub summary_window: Option<u32>,
    /// Whether it sees the earlier runs of a session. By default, only if it is the entry point.
    pub conversation: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MarkdownMemory {
    /// A folder with a file for each layer, or one `.md` file with a section for each.
    pub path: String,
    /// Those that are in the prompt. The abstract always is.
    pub layers: Vec<Layer>,
    pub auto_append: bool,
    pub scope: Option<MemoryScope>,
    /// What one session learns, every other sees.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
}

impl MarkdownMemory {
    /// Whether each session or user has entries of its own, beside the text that all share.
    pub fn learns_apart(&self) -> bool {
        self.auto_append && self.scope.is_none() && !self.shared
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Layer {
    #[serde(rename = "L0-Abstract")]
    Abstract,
    #[serde(rename = "L1-Overview")]
    Overview,
    #[serde(rename = "L2-FullText")]
    FullText,
}

impl Layer {
    pub const ALL: [Layer; 3] = [Layer::Abstract, Layer::Overview, Layer::FullText];

    pub fn name(self) -> &'static str {
        match self {
            Layer::Abstract => "L0-Abstract",
            Layer::Overview => "L1-Overview",
            Layer::FullText => "L2-FullText",
        }
    }

    /// Whatever its letter case, and with `_` or a space for `-`.
    pub fn named(name: &str) -> Option<Layer> {
        let name = name.trim().replace(['_', ' '], "-");
        Layer::ALL.into_iter().find(|layer| layer.name().eq_ignore_ascii_case(&name))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MemoryScope {
    Session,
    User,
    /// A field of `:deps`.
    Dep(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Skills {
    /// Each must be there: as `skills/NAME/SKILL.md`, or as a path to a skill's folder.
    pub named: Vec<String>,
    /// A folder of skills, all of which load. It may be missing.
    pub folder: Option<String>,
}

impl Skills {
    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && self.folder.is_none()
    }
}

/// The body of a tool that serves an agent's context.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ContextTool {
    ReadMemory(MarkdownMemory),
    LoadSkill(Skills),
    /// The status bar shows the arguments of its latest call.
    UpdateTodos,
    Retrieve {
        index: String,
        top_k: u32,
    },
    /// Writes a skill into this folder, in place of any of that name.
    SaveSkill(String),
    /// The harness alone calls these two.
    AppendMemory(MarkdownMemory),
    CurrentBranch,
}

impl ContextTool {
    pub fn name(&self) -> &'static str {
        match self {
            ContextTool::ReadMemory(_) => "read-memory",
            ContextTool::LoadSkill(_) => "load-skill",
            ContextTool::UpdateTodos => "update-todos",
            ContextTool::Retrieve { .. } => "retrieve",
            ContextTool::SaveSkill(_) => "save-skill",
            ContextTool::AppendMemory(_) => "append-memory",
            ContextTool::CurrentBranch => "current-branch",
        }
    }

    pub fn tool(self) -> Tool {
        let text = |name: &str, doc: &str| Field::new(name, Type::String, doc);
        let (description, input, output) = match &self {
            ContextTool::ReadMemory(_) => {
                let cases = Layer::ALL.iter().map(|layer| layer.name().to_owned()).collect();
                let layer = Field::new("layer", Type::Enum { name: None, cases }, "");
                ("Read a whole layer of your memory.", vec![layer], Type::String)
            }
            ContextTool::LoadSkill(_) => {
                let file = Field::new(
                    "file",
                    Type::optional(Type::String),
                    "Another file of the skill's folder",
                );
                (
                    "Read a skill's instructions, before you use it.",
                    vec![text("name", ""), file],
                    Type::String,
                )
            }
            ContextTool::UpdateTodos => {
                let item = Type::record([text("text", ""), Field::new("done", Type::Bool, "")]);
                (
                    "Replace your to-do list.",
                    vec![Field::new("items", Type::list(item), "")],
                    Type::String,
                )
            }
            ContextTool::Retrieve { .. } => {
                let line = |name: &str| Field::new(name, Type::Int, "");
                let hit = [
                    text("id", ""),
                    text("file", ""),
                    line("start_line"),
                    line("end_line"),
                    text("text", ""),
                    Field::new("score", Type::Number, ""),
                ];
                (
                    "Search the documents. Cite a passage by its id.",
                    vec![text("query", "")],
                    Type::list(Type::record(hit)),
                )
            }
            ContextTool::AppendMemory(_) => {
                ("", vec![text("task", ""), text("answer", "")], Type::Any)
            }
            ContextTool::SaveSkill(_) => (
                "",
                ["name", "description", "body"].map(|name| text(name, "")).into(),
                Type::String,
            ),
            ContextTool::CurrentBranch => ("", vec![], Type::Any),
        };
        Tool {
            name: self.name().to_owned(),
            description: description.to_owned(),
            input: Type::record(input),
            output,
            effect: if let ContextTool::SaveSkill(_) = self {
                Effect::NonRevertible
            } else {
                Effect::Read
            },
            fixed: Vec::new(),
            idempotent: true,
            compensate: None,
            timeout_millis: None,
            untrusted: matches!(self, ContextTool::Retrieve { .. }),
            private: None,
            nothing_happened: Vec::new(),
            show: false,
            body: ToolBody::Context(self),
        }
    }
}

impl Context {
    /// How many calls an agent may spend on summaries: one for each window of its turns, and one
    /// for a session's earlier runs. Past that, it compresses without a model.
    pub fn most_summaries(&self, max_turns: u32) -> u64 {
        self.summary_window.map_or(0, |window| u64::from(max_turns / window.max(1)) + 1)
    }

    /// The tools that an agent needs for this context. The compiler adds them to its own.
    pub fn tools(&self) -> Vec<ContextTool> {
        let memory = self.memory.clone().map(ContextTool::ReadMemory);
        let skills = (!self.skills.is_empty()).then(|| ContextTool::LoadSkill(self.skills.clone()));
        memory.into_iter().chain(skills).collect()
    }
}
