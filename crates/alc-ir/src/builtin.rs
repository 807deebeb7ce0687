//! The names and signatures of the built-in tools.

use serde::{Deserialize, Serialize};

use crate::{Effect, Field, Tool, ToolBody, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Builtin {
    ReadFile,
    WriteFile,
    EditFile,
    ApplyPatch,
    ListFiles,
    Grep,
    Bash,
    GitPush,
    HttpGet,
    Calculator,
    /// The harness handles it, and types its `answer` as the agent's output.
    Terminate,
    Curl,
    Wget,
    Scp,
    Dd,
    Chmod,
    Sudo,
}

impl Builtin {
    /// Every name of every built-in. Each one's own name comes before its older ones.
    pub const NAMES: &[(&str, Builtin)] = &[
        ("read-file", Self::ReadFile),
        ("write-file", Self::WriteFile),
        ("edit-file", Self::EditFile),
        ("apply-patch", Self::ApplyPatch),
        ("list-files", Self::ListFiles),
        ("grep", Self::Grep),
        ("bash", Self::Bash),
        ("git-push", Self::GitPush),
        ("http-get", Self::HttpGet),
        ("calculator", Self::Calculator),
        ("terminate", Self::Terminate),
        ("curl", Self::Curl),
        ("wget", Self::Wget),
        ("scp", Self::Scp),
        ("dd", Self::Dd),
        ("chmod", Self::Chmod),
        ("sudo", Self::Sudo),
        ("write-back", Self::WriteFile),
        ("write-md", Self::WriteFile),
        ("patch-text", Self::EditFile),
        ("apply-patch-builtin", Self::EditFile),
        ("grep-builtin", Self::Grep),
    ];

    pub fn named(name: &str) -> Option<Builtin> {
        let name = name.replace('_', "-");
        Self::NAMES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|entry| entry.1 == self).map_or("", |entry| entry.0)
    }

    pub fn is_file_tool(self) -> bool {
        use Builtin::*;
        matches!(self, ReadFile | WriteFile | EditFile | ApplyPatch | ListFiles | Grep)
    }

    /// The tool, under the name by which a program imports it.
    pub fn tool(self, name: &str) -> Tool {
        use Builtin::*;
        let text = |name: &str, doc: &str| Field::new(name, Type::String, doc);
        let maybe = |name: &str, ty: Type, doc: &str| Field::new(name, Type::optional(ty), doc);
        let path = || text("path", "Relative to the workspace root");
        let folder =
            || maybe("path", Type::String, "A folder or file; by default the workspace root");
        let process = || {
            Type::record([
                Field::new("exit_code", Type::Int, ""),
                text("stdout", ""),
                text("stderr", ""),
            ])
        };
        let (description, effect, input, output) = match self {
            ReadFile => (
                "Read a text file, an image or a PDF.".to_owned(),
                Effect::Read,
                vec![
                    path(),
                    maybe("offset", Type::Int, "The first line to read, from 1"),
                    maybe("limit", Type::Int, "How many lines to read"),
                ],
                Type::String,
            ),
            WriteFile => (
                "Create a file, or replace all of its content.".to_owned(),
                Effect::Revertible,
                vec![path(), text("content", "")],
                Type::String,
            ),
            EditFile => (
                "Replace text in a file.".to_owned(),
                Effect::Revertible,
                vec![
                    path(),
                    text("old", "The exact text to replace; it must occur once"),
                    text("new", "The text to put in its place"),
                    maybe("all", Type::Bool, "Replace every occurrence"),
                ],
                Type::String,
            ),
            ApplyPatch => (
                "Apply a unified diff to one file.".to_owned(),
                Effect::Revertible,
                vec![path(), text("patch", "Hunks that start with @@")],
                Type::String,
            ),
            ListFiles => (
                "List the files under a folder.".to_owned(),
                Effect::Read,
                vec![folder(), maybe("glob", Type::String, "Such as *.rs")],
                Type::list(Type::String),
            ),
            Grep => (
                "Find the lines that match a regular expression, as path:line:text.".to_owned(),
                Effect::Read,
                vec![text("pattern", ""), folder(), maybe("glob", Type::String, "Such as *.rs")],
                Type::String,
            ),
            Bash => (
                "Run a shell command in the workspace root.".to_owned(),
                Effect::NonRevertible,
                vec![text("command", "")],
                process(),
            ),
            GitPush => (
                "Push the workspace's commits.".to_owned(),
                Effect::NonRevertible,
                vec![maybe("remote", Type::String, ""), maybe("branch", Type::String, "")],
                process(),
            ),
            HttpGet => (
                "Fetch an http or https URL: text, an image or a PDF.".to_owned(),
                Effect::Read,
                vec![text("url", "")],
                Type::String,
            ),
            Calculator => (
                "Evaluate arithmetic exactly: + - * / % ^ and brackets.".to_owned(),
                Effect::Pure,
                vec![text("expression", "")],
                Type::String,
            ),
            Terminate => (
                "Finish, with your final answer.".to_owned(),
                Effect::Pure,
                vec![Field::new("answer", Type::Any, "")],
                Type::Any,
            ),
            Curl | Wget | Scp | Dd | Chmod | Sudo => (
                format!("Run `{}` in the workspace root.", self.name()),
                Effect::NonRevertible,
                vec![Field::new(
                    "args",
                    Type::list(Type::String),
                    "Its arguments; no shell reads them",
                )],
                process(),
            ),
        };
        Tool {
            name: name.to_owned(),
            description,
            input: Type::record(input),
            output,
            effect,
            body: ToolBody::Builtin(self),
            fixed: Vec::new(),
            idempotent: self == WriteFile,
            compensate: None,
            timeout_millis: None,
            untrusted: matches!(self, HttpGet | Curl | Wget),
            private: None,
            nothing_happened: Vec::new(),
            show: false,
        }
    }
}
