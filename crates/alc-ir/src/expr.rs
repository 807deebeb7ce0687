//! The expression language. It is first order: the compiler has inlined or lifted every lambda.

use serde::{Deserialize, Serialize};

use crate::{
    AgentId, ExprId, FnId, HarnessId, Location, ModelId, Operands, Prim, Slot, ToolId, Type, Value,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub expr: Expr,
    pub at: Location,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expr {
    Const(Value),
    Local(Slot),
    /// The record that the caller gave as `deps`.
    Deps,
    /// Only in the test of a rule or an approval: the run's successful calls of this tool, in
    /// order, each a record of `args` and `result`.
    Earlier(String),
    /// Binds in order.
    Let {
        bindings: Vec<(Slot, ExprId)>,
        body: ExprId,
    },
    /// The value of the last; null if there is none.
    Seq(Vec<ExprId>),
    /// The test is a bool. `and`, `or` and `cond` lower to this.
    If {
        test: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Route {
        value: ExprId,
        cases: Vec<(Value, ExprId)>,
        otherwise: Option<ExprId>,
    },
    List(Vec<ExprId>),
    Record(Vec<(String, ExprId)>),
    /// A missing field is a run error.
    Get {
        record: ExprId,
        field: String,
    },
    Prim {
        op: Prim,
        args: Vec<ExprId>,
        #[serde(default, rename = "of_numbers", skip_serializing_if = "Operands::is_plain")]
        of: Operands,
    },
    /// [`Type::conform`], where an `any` meets a type.
    Cast {
        value: ExprId,
        to: Type,
    },
    Call {
        function: FnId,
        args: Vec<ExprId>,
    },
    /// Runs `body` at most `max` times. If the last round recurs, `otherwise` runs with the new
    /// values of `vars`; without one, the run fails.
    Loop {
        vars: Vec<(Slot, ExprId)>,
        max: u64,
        body: ExprId,
        otherwise: Option<ExprId>,
    },
    /// Only in tail position of a loop's body: through `Let`, `Seq`, `If`, `Route` and a `Catch`.
    Recur(Vec<ExprId>),
    Map(Each),
    Filter(Each),
    /// One item at a time, whatever the concurrency.
    Fold {
        each: Each,
        acc: Slot,
        init: ExprId,
    },
    /// A list of the results, in source order. A branch that fails cancels its siblings.
    Parallel(Vec<ExprId>),
    /// The first branch to succeed. If all fail, the first one's error.
    Race(Vec<ExprId>),
    /// Runs `body` up to `retries + 1` times, until `check` holds of its `value`, which
    /// `otherwise` sees too. An error in `body` is not retried.
    Guard {
        body: ExprId,
        value: Slot,
        check: ExprId,
        retries: u32,
        otherwise: Option<ExprId>,
    },
    Try {
        body: ExprId,
        catches: Vec<Catch>,
    },
    /// Fails with this message, as a `runtime_error`.
    Fail(ExprId),
    Timeout {
        millis: u64,
        body: ExprId,
    },
    /// Takes milliseconds; gives null.
    Sleep(ExprId),
    /// Milliseconds since 1970, as an int.
    Now,
    /// Adds an event to the trace; gives null.
    Emit {
        kind: String,
        value: ExprId,
    },
    AskHuman {
        question: ExprId,
        output: Type,
        #[serde(default, skip_serializing_if = "crate::Answerer::is_operator")]
        by: crate::Answerer,
    },
    /// `Remember` and `Recall` within `body` use the store of this name, which outlives the run.
    /// Elsewhere they use the run's own memory.
    WithMemory {
        store: ExprId,
        ttl_millis: Option<u64>,
        capacity: Option<u64>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        per_session: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        per_user: bool,
        body: ExprId,
    },
    /// The key is a string. Gives the value.
    Remember {
        key: ExprId,
        value: ExprId,
    },
    /// Null for a key that is not there.
    Recall(ExprId),
    /// Remembers what `body` makes of the value in `old`, with no other write between, and gives
    /// it. The body is pure, since it runs again if another run gets there first.
    Update {
        key: ExprId,
        old: Slot,
        body: ExprId,
    },
    /// Gives null.
    Forget(ExprId),
    /// A new memory that lasts for the run, as the `store` of a `WithMemory`, which then has no
    /// limits. If it is `append_only`, giving a key a second, different value fails.
    SharedMemory {
        append_only: bool,
    },
    /// A new channel. Like a shared memory, at run time it is a record that holds its address.
    Channel {
        capacity: u32,
    },
    /// Waits while the channel is full; gives null.
    Send {
        channel: ExprId,
        value: ExprId,
    },
    /// Waits while the channel is empty. A wait that nothing can end fails, and never hangs.
    Receive(ExprId),
    /// Runs an agent under its harness. `message` is the user's message, as text or JSON.
    Agent {
        agent: AgentId,
        message: ExprId,
    },
    /// Calls a tool with a record of arguments, through the gates of the harnesses in scope.
    Tool {
        tool: ToolId,
        args: ExprId,
    },
    /// A workflow's body. Agents within it that name no model use `model`. The harness gives it
    /// gates and a budget, and its checks run once, on the result.
    Scoped {
        name: String,
        model: Option<ModelId>,
        harness: Option<HarnessId>,
        body: ExprId,
    },
    /// Every agent within `body` uses these endpoints, whichever it names itself.
    WithModel {
        model: ModelId,
        body: ExprId,
    },
    WithHooks {
        hooks: Vec<Hook>,
        body: ExprId,
    },
}

/// Work over a list. A list longer than `max` fails before the first item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Each {
    pub list: ExprId,
    pub item: Slot,
    pub body: ExprId,
    /// Needed when `body` has any effect.
    pub max: Option<u64>,
    pub concurrency: u32,
    /// A filter with a pure body gives only the last item that passes, and looks no further back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_last: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Catch {
    /// `None` catches every class but `irrecoverable`, which nothing catches.
    pub class: Option<ErrorClass>,
    /// Receives a record of three strings: `class`, `code` and `message`.
    pub error: Slot,
    pub body: ExprId,
}

/// A closure that a harness runs. It sees the variables, the gates and the hooks of the place
/// where it was written. A hook that fails refuses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hook {
    pub point: HookPoint,
    pub param: Slot,
    pub body: ExprId,
}

/// The turn and answer hooks apply to the agents that the body calls. The tool hooks apply to
/// every tool call within the body, by workers and reviewers too. Outer hooks run first before
/// a turn or a tool, and last on a result or an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookPoint {
    /// Takes `(record (agent string) (turn int))`. A string that it gives joins the status bar.
    /// A failure ends the agent.
    BeforeTurn,
    /// Takes `(record (tool string) (args dict))`. False or a failure refuses the call.
    BeforeTool,
    /// Takes `(record (tool string) (args dict) (result any))`, and gives the result to use.
    /// A failure withholds the result.
    AfterResult,
    /// Takes the answer, and gives the answer to use. A failure sends it back to the model.
    BeforeAnswer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorClass {
    ParseError,
    CompilationError,
    TypeError,
    PolicyViolation,
    Timeout,
    RateLimited,
    ResourceExhausted,
    RuntimeError,
    Irrecoverable,
}

impl ErrorClass {
    pub const ALL: &[ErrorClass] = &[
        Self::ParseError,
        Self::CompilationError,
        Self::TypeError,
        Self::PolicyViolation,
        Self::Timeout,
        Self::RateLimited,
        Self::ResourceExhausted,
        Self::RuntimeError,
        Self::Irrecoverable,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::ParseError => "parse_error",
            Self::CompilationError => "compilation_error",
            Self::TypeError => "type_error",
            Self::PolicyViolation => "policy_violation",
            Self::Timeout => "timeout",
            Self::RateLimited => "rate_limited",
            Self::ResourceExhausted => "resource_exhausted",
            Self::RuntimeError => "runtime_error",
            Self::Irrecoverable => "irrecoverable",
        }
    }
}

impl Expr {
    /// For any function but arithmetic.
    pub fn prim(op: Prim, args: Vec<ExprId>) -> Expr {
        Expr::Prim { op, args, of: Operands::Plain }
    }

    /// The subexpressions, in the order in which they are evaluated.
    pub fn children(&self) -> Vec<ExprId> {
        let mut children = Vec::new();
        self.for_each_child(|child| children.push(child));
        children
    }

    /// The same, with no allocation.
    pub fn for_each_child(&self, visit: impl FnMut(ExprId)) {
        fn seconds<T>(pairs: &[(T, ExprId)]) -> impl Iterator<Item = ExprId> {
            pairs.iter().map(|pair| pair.1)
        }
        use Expr::*;
        match self {
            Const(_) | Local(_) | Deps | Earlier(_) | Now => {}
            SharedMemory { .. } | Channel { .. } => {}
            Seq(items) | List(items) | Recur(items) | Parallel(items) | Race(items) => {
                items.iter().copied().for_each(visit)
            }
            Prim { args, .. } | Call { args, .. } => args.iter().copied().for_each(visit),
            Record(fields) => seconds(fields).for_each(visit),
            Let { bindings, body } => seconds(bindings).chain([*body]).for_each(visit),
            If { test, then, otherwise } => [*test, *then, *otherwise].into_iter().for_each(visit),
            Route { value, cases, otherwise } => {
                [*value].into_iter().chain(seconds(cases)).chain(*otherwise).for_each(visit)
            }
            Loop { vars, body, otherwise, .. } => {
                seconds(vars).chain([*body]).chain(*otherwise).for_each(visit)
            }
            Map(each) | Filter(each) => [each.list, each.body].into_iter().for_each(visit),
            Fold { each, init, .. } => [*init, each.list, each.body].into_iter().for_each(visit),
            Guard { body, check, otherwise, .. } => {
                [*body, *check].into_iter().chain(*otherwise).for_each(visit)
            }
            Try { body, catches } => {
                [*body].into_iter().chain(catches.iter().map(|c| c.body)).for_each(visit)
            }
            WithMemory { store: first, body: second, .. }
            | Remember { key: first, value: second }
            | Update { key: first, body: second, .. }
            | Send { channel: first, value: second } => {
                [*first, *second].into_iter().for_each(visit)
            }
            WithHooks { hooks, body } => {
                hooks.iter().map(|hook| hook.body).chain([*body]).for_each(visit)
            }
            Get { record: only, .. }
            | Cast { value: only, .. }
            | Fail(only)
            | Timeout { body: only, .. }
            | Sleep(only)
            | Emit { value: only, .. }
            | AskHuman { question: only, .. }
            | Recall(only)
            | Forget(only)
            | Receive(only)
            | Agent { message: only, .. }
            | Tool { args: only, .. }
            | Scoped { body: only, .. }
            | WithModel { body: only, .. } => [*only].into_iter().for_each(visit),
        }
    }

    /// Whether this node itself, its children and callees aside, goes through the journal.
    pub fn is_effect(&self) -> bool {
        use Expr::*;
        match self {
            Const(_)
            | Local(_)
            | Deps
            | Earlier(_)
            | Let { .. }
            | Seq(_)
            | If { .. }
            | Route { .. }
            | List(_)
            | Record(_)
            | Get { .. }
            | Prim { .. }
            | Cast { .. }
            | Call { .. }
            | Loop { .. }
            | Recur(_)
            | Map(_)
            | Filter(_)
            | Fold { .. }
            | Guard { .. }
            | Try { .. }
            | Fail(_) => false,
            Parallel(_)
            | Race(_)
            | Timeout { .. }
            | Sleep(_)
            | Now
            | Emit { .. }
            | AskHuman { .. }
            | WithMemory { .. }
            | Remember { .. }
            | Recall(_)
            | Update { .. }
            | Forget(_)
            | SharedMemory { .. }
            | Channel { .. }
            | Send { .. }
            | Receive(_)
            | Agent { .. }
            | Tool { .. }
            | Scoped { .. }
            | WithModel { .. }
            | WithHooks { .. } => true,
        }
    }

    /// The highest slot that this node reads or binds.
    pub(crate) fn last_slot(&self) -> Option<u32> {
        use Expr::*;
        match self {
            Local(slot) | Guard { value: slot, .. } | Update { old: slot, .. } => Some(slot.0),
            Let { bindings: vars, .. } | Loop { vars, .. } => vars.iter().map(|var| var.0.0).max(),
            Map(each) | Filter(each) => Some(each.item.0),
            Fold { each, acc, .. } => Some(each.item.0.max(acc.0)),
            Try { catches, .. } => catches.iter().map(|catch| catch.error.0).max(),
            WithHooks { hooks, .. } => hooks.iter().map(|hook| hook.param.0).max(),
            _ => None,
        }
    }
}
