//! An MCP server that an agent imports, and a tool that it was found to have.
//!
//! Compiling never starts a server. A run lists its tools once, as it begins, and links them into
//! the program that it stores. So they are fixed for the run, and a replay needs no server.

use serde::{Deserialize, Serialize};

use crate::agent::is_default;
use crate::{Effect, Fixed, Piece, Template, Tool, ToolBody, Type};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Server {
    /// `stdio://PROGRAM`, `http://…`, `https://…` or `http+unix://SOCKET/PATH`.
    /// Its templates hold only text and secrets, and those of its headers deps too.
    pub url: Template,
    /// For a `stdio://` program.
    pub args: Vec<String>,
    pub env: Vec<(String, Template)>,
    pub headers: Vec<(String, Template)>,
    /// The tools to take, by the server's names; all if `None`.
    pub only: Option<Vec<String>>,
    /// The tools that have no side effect, by the author's word. A server's own word is not taken.
    pub read_only: Vec<String>,
    /// Put before each tool's name, to part it from another of that name.
    pub prefix: String,
    pub timeout_millis: Option<u64>,
    /// The author's word that no stranger writes what its tools give.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub trusted: bool,
    /// Each is set for every tool that has an argument of its name.
    #[serde(skip_serializing_if = "is_default")]
    pub fixed: Vec<Fixed>,
    /// It outlives a run, and serves others.
    #[serde(skip_serializing_if = "is_default")]
    pub shared: bool,
    /// It is spoken to only in protocol 2026-07-28, which has no sessions.
    #[serde(skip_serializing_if = "is_default")]
    pub stateless: bool,
}

impl Server {
    /// Whether each run has headers of its own, and so may be offered other tools.
    pub fn has_deps(&self) -> bool {
        self.headers.iter().flat_map(|pair| &pair.1.0).any(|piece| matches!(piece, Piece::Dep(_)))
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let values = self.env.iter().chain(&self.headers).map(|pair| &pair.1);
        values.chain([&self.url]).flat_map(Template::secrets)
    }

    /// The tool that the server calls `name`.
    pub fn tool(&self, name: &str, description: String, schema: String) -> Tool {
        let only_reads = self.read_only.iter().any(|listed| listed == name);
        let remote = ServerTool { server: self.clone(), name: name.to_owned(), schema };
        Tool {
            name: format!("{}{name}", self.prefix),
            description,
            input: Type::Dict,
            output: Type::Any,
            effect: if only_reads { Effect::Read } else { Effect::NonRevertible },
            body: ToolBody::Mcp(Box::new(remote)),
            fixed: self.fixed.clone(),
            idempotent: false,
            compensate: None,
            timeout_millis: self.timeout_millis,
            untrusted: !self.trusted,
            private: None,
            nothing_happened: Vec::new(),
            show: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServerTool {
    pub server: Server,
    /// The server's own name for it.
    pub name: String,
    /// The JSON Schema of its arguments, with `dict` as the tool's `input`. It is empty if the
    /// program gives the tool its types.
    pub schema: String,
}

impl ServerTool {
    pub fn is_typed(&self) -> bool {
        self.schema.is_empty()
    }

    /// The compiler's rules look at these in the place of the tools that only a run can list.
    pub fn is_stand_in(&self) -> bool {
        self.server.url.0.is_empty()
    }
}
