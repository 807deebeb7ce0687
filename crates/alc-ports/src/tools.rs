//! Whatever runs tools and checks. No secret leaves it, in a result or in an error.

use alc_ir::{Constraints, Sandbox, Tool, Value};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{Failure, Policy, Reached, Response};

/// Dropping one of these futures ends every process that it started.
#[async_trait]
pub trait Tools: Send + Sync {
    /// Refuses a path outside the workspace, a protected file or a forbidden command. It has no
    /// effect. It runs before an approval is asked, and again just before the call.
    fn screen(&self, request: &ToolRequest<'_>) -> Result<(), Failure>;

    /// The secret deps that a call of this tool needs, and that this process was not given.
    fn lacking(&self, _: &Tool) -> Vec<String> {
        Vec::new()
    }

    /// The path that a file tool's call leads to, from the workspace root and free of links.
    fn resolve_path(&self, _: &ToolRequest<'_>) -> Option<String> {
        None
    }

    /// What [`Tools::restore`] needs to undo this call, for a tool that compensates itself.
    /// It is journaled with the intent.
    async fn snapshot(&self, request: &ToolRequest<'_>) -> Result<Option<Value>, Failure>;

    /// Runs a tool, within its timeout. The runtime itself handles `terminate` and a body that is
    /// a function, and checks the result's type.
    async fn call(&self, request: &ToolRequest<'_>) -> Result<Value, ToolError>;

    /// As [`Tools::call`], for a caller that can ask a person. With a response it goes on with the
    /// call that asked. It never begins that call again: one that is lost is [`ToolError::Unknown`].
    async fn converse(
        &self,
        request: &ToolRequest<'_>,
        _: Option<&Response>,
    ) -> Result<Reached, ToolError> {
        self.call(request).await.map(Reached::Result)
    }

    /// Undoes a call. Doing so twice is harmless.
    async fn restore(&self, request: &ToolRequest<'_>, snapshot: &Value) -> Result<(), Failure>;

    /// Ends any process of the call with this key that outlived a crash.
    async fn reap(&self, key: &str);

    async fn check(&self, request: &CheckRequest<'_>) -> Verdict;
}

#[derive(Clone, Copy, Debug)]
pub struct ToolRequest<'a> {
    pub tool: &'a Tool,
    /// They fit the tool's input type; an optional one that was left out is null.
    pub args: &'a Value,
    pub deps: &'a Value,
    /// The value of an `:http` tool's `:body`.
    pub body: Option<&'a Value>,
    /// The idempotency key, in hex: the same for every attempt at this call, and for no other.
    pub key: &'a str,
    pub confinement: &'a Confinement,
    /// The cap on a result, as [`Value::to_text`] gives it.
    pub max_output_bytes: usize,
    /// A model can be told that a result is cut or garbled. A program gets an error instead.
    pub for_model: bool,
}

/// The restrictions of all the harnesses around a call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Confinement {
    /// Each `:workspace-root`, outermost first, relative to the run's workspace unless absolute.
    /// The last is the root; with none, the workspace is. A path must be inside all of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub roots: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub forbidden_commands: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub env_files: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<Sandbox>,
}

impl Confinement {
    /// Around the whole program.
    pub fn of(policy: &Policy) -> Confinement {
        Confinement::default().within(&Constraints {
            forbidden_commands: policy.forbidden_commands.clone(),
            sandbox: policy.sandbox.clone(),
            ..Constraints::default()
        })
    }

    /// Inside a harness with these constraints.
    pub fn within(&self, constraints: &Constraints) -> Confinement {
        let mut inner = self.clone();
        inner.roots.extend(constraints.workspace_root.clone());
        inner.forbidden_commands.extend(constraints.forbidden_commands.iter().cloned());
        inner.env_files.extend(constraints.env_files.iter().cloned());
        inner.sandbox = Sandbox::nested(self.sandbox.as_ref(), constraints.sandbox.as_ref());
        // A root that is named further in must not widen the sandbox.
        if inner.sandbox.is_some() && inner.roots.is_empty() {
            inner.roots.push(".".to_owned());
        }
        inner
    }
}

#[derive(Clone, Debug)]
pub enum ToolError {
    /// It is known to have failed.
    Failed(Failure),
    /// It began and gave no result: a tool with a body timed out, or lost its connection after
    /// the request left. If it has a side effect and is not idempotent, a person must say.
    Unknown(Failure),
}

impl From<ToolError> for Failure {
    fn from((ToolError::Failed(failure) | ToolError::Unknown(failure)): ToolError) -> Failure {
        failure
    }
}

impl From<Failure> for ToolError {
    fn from(failure: Failure) -> ToolError {
        ToolError::Failed(failure)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct CheckRequest<'a> {
    pub kind: CheckKind<'a>,
    pub key: &'a str,
    pub confinement: &'a Confinement,
    pub timeout_millis: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum CheckKind<'a> {
    /// A shell line of the author's. It is true on exit 0, unknown if it cannot start or is not
    /// found, and otherwise false, on a timeout too.
    Command(&'a str),
    /// The syntax of the files that the run changed: those in `written`, and any modified since
    /// the run began.
    Syntax { written: &'a [String], since_millis: u64 },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub truth: Truth,
    /// A short diagnostic for the model, such as the end of the output.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Truth {
    True,
    False,
    Unknown,
}
