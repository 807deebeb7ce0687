//! An agent, and the harness that holds it.

use serde::{Deserialize, Serialize};

use crate::{Context, FnId, HarnessId, ModelId, Server, ToolId, Type, Usd, Value};

/// Everything here is static, which is what keeps the prompt's prefix from moving.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub name: String,
    pub output: Type,
    pub system_prompt: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<Example>,
    /// Without one, the agent uses its caller's.
    pub model: Option<ModelId>,
    /// A worker is a tool whose body calls an agent.
    pub tools: Vec<ToolId>,
    pub harness: HarnessId,
    #[serde(default, skip_serializing_if = "is_default")]
    pub status_bar: StatusBar,
    #[serde(default, skip_serializing_if = "is_default")]
    pub context: Context,
    /// A run replaces these with their tools, as it begins.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<Server>,
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A user's message, as text or JSON, and the answer that it should get.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub message: Value,
    pub answer: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StatusBar {
    pub step_count: bool,
    pub test_status: bool,
    pub cost: bool,
    pub current_branch: bool,
    pub time_tracker: bool,
    /// The agent then has the tool [`ContextTool::UpdateTodos`](crate::ContextTool).
    pub todo_list: bool,
    pub custom: Vec<(String, String)>,
}

/// An `llm` is an agent with no tools, one turn and no retries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Harness {
    pub max_turns: u32,
    /// In one turn.
    pub max_tool_calls: u32,
    /// The most bytes of a tool's output that reach the model.
    pub max_output_bytes: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub budget: Budget,
    #[serde(skip_serializing_if = "is_default")]
    pub constrain: Constraints,
    #[serde(skip_serializing_if = "is_default")]
    pub verify: Verify,
    pub correct: Correct,
}

impl Default for Harness {
    fn default() -> Harness {
        Harness {
            max_turns: 30,
            max_tool_calls: 16,
            max_output_bytes: 64 << 10,
            budget: Budget::default(),
            constrain: Constraints::default(),
            verify: Verify::default(),
            correct: Correct::default(),
        }
    }
}

/// Limits on model calls, by everything that runs within one harness.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Budget {
    pub usd: Option<Usd>,
    pub tokens: Option<u64>,
    pub calls: Option<u64>,
}

/// Approvals, rules, forbidden commands, the root and the sandbox also bind all that runs within the
/// harness, workers included. Whether a tool may run unattended is decided by the innermost alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Constraints {
    /// Relative to the run's workspace, unless absolute.
    pub workspace_root: Option<String>,
    pub forbidden_commands: Vec<String>,
    pub approvals: Vec<Approval>,
    /// An approval that nobody answers in this time is a rejection.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_timeout_millis: Option<u64>,
    /// Tools that may run unattended, by the author's word.
    pub allow: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<crate::Rule>,
    /// The `.env` files that tools may touch, by their paths from the workspace root.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub env_files: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<crate::Sandbox>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    /// A tool's name, or `*` for every tool.
    pub tool: String,
    /// A pure test of the record of arguments. Approval is asked unless it gives false.
    pub when: Option<FnId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub by: Answerer,
}

/// Whom a question is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answerer {
    #[default]
    Operator,
    /// The run's own user. An operator may answer for them.
    User,
}

impl Answerer {
    pub fn is_operator(&self) -> bool {
        *self == Answerer::Operator
    }
}

/// What an answer must pass, after its type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Verify {
    pub linter: Option<Linter>,
    /// A shell line, run in the workspace root.
    pub test_runner: Option<String>,
    /// Takes the agent's message and its answer. Gives a bool, or a record with the bool
    /// `approved` and, if it likes, `feedback`.
    pub reviewer: Option<FnId>,
    /// Checks that pass when they cannot tell.
    pub advisory: Vec<Check>,
    /// For the linter and the test runner; a tool's default if there is none.
    pub timeout_millis: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Linter {
    /// A syntax check of the files that the run changed.
    Syntax,
    Command(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    LinterCheck,
    TestRunner,
    ReviewerAgent,
}

impl Check {
    pub fn name(self) -> &'static str {
        match self {
            Check::LinterCheck => "linter-check",
            Check::TestRunner => "test-runner",
            Check::ReviewerAgent => "reviewer-agent",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Correct {
    /// How many rejected answers go back to one model.
    pub max_retries: u32,
    /// At least 1.
    pub circuit_breaker: u32,
    pub on_failure: OnFailure,
}

impl Default for Correct {
    fn default() -> Correct {
        Correct { max_retries: 3, circuit_breaker: 5, on_failure: OnFailure::Abort }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnFailure {
    Abort,
    FallbackModel,
    AskHuman,
    Last,
}
