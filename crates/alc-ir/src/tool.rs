//! A tool: its signature, its effect and its body.

use serde::{Deserialize, Serialize};

use crate::agent::is_default;
use crate::{Builtin, ContextTool, Database, Executor, Fixed, FnId, HttpBody, Language};
use crate::{ServerTool, ToolId, Type};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// A record, or `dict` where the arguments are not declared.
    pub input: Type,
    pub output: Type,
    pub effect: Effect,
    pub body: ToolBody,
    /// These are part of `input`, but no caller gives them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fixed: Vec<Fixed>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub idempotent: bool,
    /// Its arguments are filled by name: from this call's arguments, from the fields of its
    /// result, and `result` with the whole result.
    #[serde(default, skip_serializing_if = "is_default")]
    pub compensate: Option<ToolId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub timeout_millis: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub untrusted: bool,
    /// The author's word that its results may not be sent out, or that they are public.
    #[serde(default, skip_serializing_if = "is_default")]
    pub private: Option<bool>,
    /// The HTTP statuses by which its server says that it did nothing, among those that otherwise
    /// leave the outcome unknown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub nothing_happened: Vec<u16>,
    /// A run's user sees its arguments and its result.
    #[serde(default, skip_serializing_if = "is_default")]
    pub show: bool,
}

/// Whether `name` is `full`, or what is left of it without some of the prefixes of its imports.
pub fn is_name_of(name: &str, full: &str) -> bool {
    full.strip_suffix(name).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('/'))
}

impl Tool {
    pub const DEFAULT_TIMEOUT_MILLIS: u64 = 120_000;

    /// A proxy may give one of these after the server behind it has acted.
    pub fn leaves_in_doubt(status: u16) -> bool {
        status == 408 || (500..600).contains(&status)
    }

    pub fn builtin(&self) -> Option<Builtin> {
        if let ToolBody::Builtin(builtin) = self.body { Some(builtin) } else { None }
    }

    /// Whether a rule about `name` covers this tool. A built-in answers to all of its names.
    pub fn answers_to(&self, name: &str) -> bool {
        name == "*"
            || name == self.name
            || self.builtin().is_some_and(|b| Builtin::named(name) == Some(b))
    }

    /// Whether it [answers to](Tool::answers_to) one of `names`.
    pub fn is_among(&self, names: &std::collections::BTreeSet<String>) -> bool {
        match self.builtin() {
            Some(_) => names.iter().any(|name| self.answers_to(name)),
            None => names.contains(&self.name) || names.contains("*"),
        }
    }

    pub fn gives_untrusted_text(&self) -> bool {
        self.untrusted || self.output.has_field(|field| field.untrusted)
    }

    pub fn gives_private_values(&self) -> bool {
        self.private == Some(true) || self.output.has_field(|field| field.private)
    }

    /// Whether its arguments can leave this machine. A private tool that only reads is where
    /// private values come from, so it may be given them.
    pub fn sends_out(&self) -> bool {
        let is_outward = self.effect.is_side_effect() || self.untrusted;
        match self.body {
            ToolBody::Builtin(builtin) => is_outward && !builtin.is_file_tool(),
            ToolBody::Http(_) | ToolBody::A2a { .. } | ToolBody::Mcp(_) => {
                is_outward || self.private != Some(true)
            }
            ToolBody::Command { .. } | ToolBody::External => is_outward,
            _ => false,
        }
    }

    /// The functions that its body runs.
    pub fn function(&self) -> Option<FnId> {
        match &self.body {
            ToolBody::Function(function) => Some(*function),
            ToolBody::Http(http) => http.body,
            _ => None,
        }
    }

    fn database(&self) -> Option<&Database> {
        match &self.body {
            ToolBody::Sql { database, .. } => Some(database),
            ToolBody::Executor(it) if let Language::Sql { database, .. } = &it.language => {
                Some(database)
            }
            _ => None,
        }
    }

    /// The environment variable that holds the URL of its database, if that is Postgres.
    pub fn postgres_secret(&self) -> Option<&str> {
        if let Database::Postgres { secret } = self.database()? { Some(secret) } else { None }
    }

    /// The path of its SQLite database or its index, from the program's folder. An index may be
    /// named by the folder that it is of.
    pub fn sqlite_file(&self) -> Option<&str> {
        if let ToolBody::Context(crate::ContextTool::Retrieve { index, .. }) = &self.body {
            return Some(index);
        }
        if let Database::Sqlite(path) = self.database()? { Some(path) } else { None }
    }

    /// Whether it is handed the value of this dep. The host's own code may read any.
    pub fn takes_dep(&self, name: &str) -> bool {
        let mut pieces = self.templates().into_iter().flat_map(|template| &template.0);
        self.body == ToolBody::External
            || pieces.any(|piece| matches!(piece, Piece::Dep(dep) if dep == name))
    }

    /// Those that may hold deps.
    pub fn templates(&self) -> Vec<&Template> {
        let (plain, named) = match &self.body {
            ToolBody::Command { argv, env } => (&argv[..], env),
            ToolBody::Http(http) => (std::slice::from_ref(&http.url), &http.headers),
            ToolBody::A2a { headers, .. } => (&[][..], headers),
            ToolBody::Mcp(remote) => (&[][..], &remote.server.headers),
            ToolBody::Sql { query, .. } => return vec![query],
            _ => return Vec::new(),
        };
        plain.iter().chain(named.iter().map(|pair| &pair.1)).collect()
    }

    /// The environment variables that it reads as secrets.
    pub fn secrets(&self) -> Vec<&str> {
        let templates: Vec<&Template> = match &self.body {
            ToolBody::Command { env, .. } => env.iter().map(|pair| &pair.1).collect(),
            ToolBody::Http(http) => {
                http.headers.iter().map(|pair| &pair.1).chain([&http.url]).collect()
            }
            ToolBody::A2a { headers, .. } => headers.iter().map(|pair| &pair.1).collect(),
            ToolBody::Mcp(tool) => return tool.server.secrets().collect(),
            _ => vec![],
        };
        templates.into_iter().flat_map(Template::secrets).chain(self.postgres_secret()).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    Pure,
    Read,
    Revertible,
    NonRevertible,
}

impl Effect {
    pub fn is_side_effect(self) -> bool {
        self >= Effect::Revertible
    }

    pub fn name(self) -> &'static str {
        match self {
            Effect::Pure => "pure",
            Effect::Read => "read",
            Effect::Revertible => "revertible",
            Effect::NonRevertible => "non-revertible",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolBody {
    Builtin(Builtin),
    /// A program and its arguments, never a shell line. The call's arguments also arrive as JSON
    /// on its standard input.
    Command {
        argv: Vec<Template>,
        env: Vec<(String, Template)>,
    },
    Http(HttpBody),
    /// Takes the record of arguments. Each effect inside it is gated and journaled by itself, so
    /// the tool's own effect is `pure`, or `read` if it calls anything.
    Function(FnId),
    /// Supplied by generated Rust's trait, or by `--bind`.
    External,
    /// Written with `:mcp`, or else added by a run as it begins.
    Mcp(Box<ServerTool>),
    Context(ContextTool),
    /// Runs an artifact that a model wrote.
    Executor(Box<Executor>),
    /// One statement, whose holes are bound parameters.
    Sql {
        database: Database,
        query: Template,
    },
    /// A remote agent. It takes the string `message`, and gives a string. The headers hold only
    /// text, deps and secrets.
    A2a {
        url: String,
        headers: Vec<(String, Template)>,
    },
}

/// Text with holes. Whoever fills one encodes each value for its place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Template(pub Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    Text(String),
    /// `{name}`
    Arg(String),
    /// `{deps.name}`
    Dep(String),
    /// `{secret.NAME}`
    Secret(String),
    /// `{call.key}`
    CallKey,
}

impl Template {
    pub fn text(text: impl Into<String>) -> Template {
        Template(vec![Piece::Text(text.into())])
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Secret(name) => Some(name.as_str()),
            _ => None,
        })
    }
}
