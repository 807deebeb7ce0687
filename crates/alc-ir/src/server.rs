//! An MCP server that an agent imports, and a tool that it was found to have.
//!
//! Compiling never starts a server. A run lists its tools once, as it begins, and links them into
//! the program that it stores. So they are fixed for the run, and a replay needs no server.

use serde::{Deserialize, Serialize};

use crate::{Effect, Template, Tool, ToolBody, Type};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Server {
    /// `stdio://PROGRAM`, `http://…`, `https://…` or `http+unix://SOCKET/PATH`.
    /// Its templates hold only text and secrets.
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
}

impl Server {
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
            fixed: Vec::new(),
            idempotent: false,
            compensate: None,
            timeout_millis: self.timeout_millis,
            untrusted: !self.trusted,
            private: None,
            nothing_happened: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServerTool {
    pub server: Server,
    /// The server's own name for it.
    pub name: String,
    /// The JSON Schema of its arguments. The tool's `input` is `dict`.
    pub schema: String,
}
