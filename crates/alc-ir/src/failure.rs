//! What can go wrong in a run: each code, its class, and what to do about it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{BundleError, ErrorClass};

macro_rules! codes {
    ($($variant:ident $name:literal $class:ident $explanation:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $explanation] #[serde(rename = $name)] $variant,)*
        }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => $name,)* }
            }

            pub fn named(name: &str) -> Option<Code> {
                Code::ALL.iter().copied().find(|code| code.name() == name)
            }

            pub fn class(self) -> ErrorClass {
                match self { $(Code::$variant => ErrorClass::$class,)* }
            }

            pub fn explanation(self) -> &'static str {
                match self { $(Code::$variant => $explanation,)* }
            }
        }
    };
}

codes! {
    Usage "ERR_USAGE" Irrecoverable "The command or its options make no sense as given. The message says which to change.",
    Io "ERR_IO" Irrecoverable "A file could not be read or written. The message names it and gives the system's reason.",
    InvalidBundle "ERR_INVALID_BUNDLE" Irrecoverable "The bundle is damaged, or is no bundle. Compile its source again.",
    NewerFormat "ERR_NEWER_FORMAT" Irrecoverable "A newer alc wrote this bundle, store or exported run. It is left untouched. Upgrade alc.",
    FeatureNotInstalled "ERR_FEATURE_NOT_INSTALLED" Irrecoverable "This build lacks an optional back end. The message gives the command that adds it.",
    InvalidInput "ERR_INVALID_INPUT" TypeError "The input, the deps or a person's answer does not fit its type. The message names the field.",
    MissingKey "ERR_MISSING_KEY" Irrecoverable "An API key or a secret that the run can need is not set. Set the variable that the message names.",
    NoModel "ERR_NO_MODEL" Irrecoverable "An agent names no model. Give it `(:model :provider … :name …)`, pass `--model`, or set `ALC_MODEL`.",
    UnboundTool "ERR_UNBOUND_TOOL" Irrecoverable "A tool has no body. Give it one, pass `--bind NAME=COMMAND`, or implement it in Python, TypeScript or Rust. The `alc` command does not have those functions, so approve, resume, retry and migrate such a run from your program or its server.",
    MissingProgram "ERR_MISSING_PROGRAM" Irrecoverable "An executor needs a program, such as `z3`, `python3` or `lean`, that is not on the `PATH` or does not run. Install it.",
    UnknownPrice "ERR_UNKNOWN_PRICE" Irrecoverable "A budget in dollars cannot be kept for a model with no known price. Give the model `:price (:input USD :output USD)`, or budget `:tokens`.",
    LayerViolation "ERR_LAYER_VIOLATION" Irrecoverable "An override would loosen a gate, or pass a cap of the operator's policy. `--set` changes only tuning; a gate changes in the source.",
    ModelRejected "ERR_MODEL_REJECTED" RuntimeError "The vendor refused the request, as with HTTP 400 or 401, or the model declined it. It is not sent again. The message is theirs. If the model is gone or the quota is spent, each `:fallback` was tried first.",
    ModelUnavailable "ERR_MODEL_UNAVAILABLE" RuntimeError "The model could not be reached, or broke off, on every retry and every fallback.",
    ModelTimeout "ERR_MODEL_TIMEOUT" Timeout "The model did not finish within its `:timeout`, on every retry and every fallback.",
    RateLimited "ERR_RATE_LIMITED" RateLimited "The vendor answered 429 on every retry and every fallback. Lower the concurrency, or add a `:fallback`.",
    Script "ERR_SCRIPT" Irrecoverable "The mock model's script is not valid, or has no reply left.",
    RequestTooLarge "ERR_REQUEST_TOO_LARGE" ResourceExhausted "The request passes the request cap or the model's context, even compressed. Shorten the input, or raise `:max-history-tokens` and `:context-window`.",
    CutOff "ERR_REPLY_CUT_OFF" ResourceExhausted "The reply reached `:max-tokens`, so it is no answer and its tool calls do not run. Reasoning counts too. Raise the limit, or lower `:reasoning`.",
    MalformedReply "ERR_MALFORMED_REPLY" ParseError "The model's answer, or a call's arguments, held no value, a broken one or two rival ones; or a tool call came as text.",
    TypeMismatch "ERR_VALUE_TYPE" TypeError "A value from a model, a tool or an `any` does not fit the type that the program declares for it.",
    UnknownTool "ERR_UNKNOWN_TOOL" PolicyViolation "The model called a tool that its agent does not have.",
    Refused "ERR_REFUSED" PolicyViolation "A gate or a hook refused a call: a rule that does not hold, a path outside the workspace, a forbidden command, or too many calls in a turn.",
    Rejected "ERR_REJECTED" PolicyViolation "A person said no. The message holds their reason.",
    ToolFailed "ERR_TOOL_FAILED" RuntimeError "A tool ran and reported an error, such as an exit status or an HTTP status outside 2xx.",
    ToolTimeout "ERR_TOOL_TIMEOUT" Timeout "A tool passed its `:timeout`, and its processes were ended.",
    SandboxUnavailable "ERR_SANDBOX_UNAVAILABLE" Irrecoverable "A sandbox was asked for and cannot be enforced here. The message says why. Nothing runs on the host in its place.",
    SandboxLimit "ERR_SANDBOX_LIMIT" ResourceExhausted "A command passed its sandbox's limit on memory, CPU time, processes or output, and was ended. The message names the limit, which `:sandbox` can raise.",
    LintFailed "ERR_LINT_FAILED" CompilationError "The `:linter-check` failed for every answer that `:max-retries` allows.",
    VerifyFailed "ERR_VERIFY_FAILED" RuntimeError "The test runner, the reviewer or a hook turned down every answer that `:max-retries` allows.",
    MaxTurns "ERR_MAX_TURNS" ResourceExhausted "The agent reached `:max-turns` without an accepted answer. Its last words are not an answer.",
    CircuitOpen "ERR_CIRCUIT_OPEN" ResourceExhausted "Failures outnumbered successes by `:circuit-breaker`, so the agent halted. The message gives the last failure.",
    NoProgress "ERR_NO_PROGRESS" ResourceExhausted "The agent kept making the same calls and getting the same results.",
    BudgetSpent "ERR_BUDGET_SPENT" ResourceExhausted "The next model call did not fit the budget, and nobody granted more.",
    Failed "ERR_FAILED" RuntimeError "The program called `fail`. The message is its own.",
    Arithmetic "ERR_ARITHMETIC" RuntimeError "A number overflowed, or was divided by zero.",
    MissingField "ERR_MISSING_FIELD" RuntimeError "A record lacks the field, or a list the item, that the program asked for.",
    NotJson "ERR_NOT_JSON" ParseError "`parse-json` was given text that is not JSON.",
    GuardFailed "ERR_GUARD_FAILED" RuntimeError "No attempt of a `guard` passed its check, and it has no `:else`.",
    LoopExhausted "ERR_LOOP_EXHAUSTED" ResourceExhausted "A `loop` reached its `:max`, and it has no `:else`.",
    ListTooLong "ERR_LIST_TOO_LONG" ResourceExhausted "A list is longer than the `:max` of the `map`, `filter` or `foldl` over it. No item was begun.",
    ValueTooLarge "ERR_VALUE_TOO_LARGE" ResourceExhausted "A value passed 64 MiB, or 100 levels of nesting.",
    StepLimit "ERR_STEP_LIMIT" Irrecoverable "The run passed 100 million steps of evaluation.",
    Timeout "ERR_TIMEOUT" Timeout "The body of a `with-timeout` did not finish in time.",
    Deadlock "ERR_DEADLOCK" RuntimeError "A `send` or a `receive` was waiting, and no branch was left that could end the wait. The compiler finds what it can as `ERR_CHANNEL_DEADLOCK`; the rest depends on values.",
    MissingSkill "ERR_MISSING_SKILL" Irrecoverable "A skill that an agent lists has no `SKILL.md`, or one that cannot be read. The message says where it was looked for.",
    Store "ERR_STORE" Irrecoverable "The store is full, locked or out of reach. Nothing ran without being on record. Resume the run once the store is back.",
    StoreDamaged "ERR_STORE_DAMAGED" Irrecoverable "The store or the exported run is damaged, or is not alc's. It is left untouched.",
    UnknownRun "ERR_UNKNOWN_RUN" Irrecoverable "The store has no run with that id. `alc runs` lists those it has; `--store` names another.",
    RunExists "ERR_RUN_EXISTS" Irrecoverable "The store already has a run with that id. Resume it, or choose another id.",
    RunBusy "ERR_RUN_BUSY" Irrecoverable "Another process holds the run. One process advances a run at a time.",
    NotPending "ERR_NOT_PENDING" Irrecoverable "The run is not waiting for that answer, or already has one. `alc fork` tries another answer.",
    Paused "ERR_PAUSED" Irrecoverable "An answer was wanted from a run that is paused or was interrupted. Answer its question, or resume it.",
    RolledBack "ERR_ROLLED_BACK" Irrecoverable "The run was rolled back before it finished, and cannot go on.",
    Cancelled "ERR_CANCELLED" Irrecoverable "Someone cancelled the run. What it had done stands; `alc rollback` undoes it.",
    NotRetryable "ERR_NOT_RETRYABLE" Irrecoverable "The run has not failed, or no step of it could end otherwise a second time. `alc fork` goes back further.",
    NotMigratable "ERR_NOT_MIGRATABLE" Irrecoverable "The run cannot move to that program, and is as it was. Most often a side effect has finished that the program would not come to in the same way. Put the new steps after it, or let the run finish with its own program.",
    NotCancellable "ERR_NOT_CANCELLABLE" Irrecoverable "The run has finished, or a side effect of it has an unknown outcome, which a person must settle first.",
    UnknownAgent "ERR_UNKNOWN_AGENT" Irrecoverable "The server has no agent or workflow of that name. `GET /v1/agents` lists those it has.",
    UnknownSession "ERR_UNKNOWN_SESSION" Irrecoverable "No run has used that session, or it was deleted.",
    UnknownRoute "ERR_UNKNOWN_ROUTE" Irrecoverable "The server has no such path, or the path takes another method. `/openapi.json` lists them.",
    SessionBusy "ERR_SESSION_BUSY" Irrecoverable "The session's last run is still at work, or the session is to be deleted while a run waits in it. Wait for that run, answer it or cancel it.",
    KeyReused "ERR_IDEMPOTENCY_KEY_REUSED" Irrecoverable "That `Idempotency-Key` came before with another request. Give each request a key of its own.",
    BodyTooLarge "ERR_BODY_TOO_LARGE" Irrecoverable "A request's body is at most 8 MiB, or 28 MiB for a run whose input holds files.",
    TooManyRuns "ERR_TOO_MANY_RUNS" Irrecoverable "The server is advancing as many runs as `--max-runs` allows. Nothing was started; send the request again.",
    UserBudget "ERR_USER_BUDGET" Irrecoverable "The user has spent what `--user-budget-usd` allows in a day. Nothing was started. The next day begins at midnight UTC.",
    Draining "ERR_DRAINING" Irrecoverable "The server is stopping. An unfinished run goes on when it starts again.",
    Unauthorized "ERR_UNAUTHORIZED" Irrecoverable "The server wants `Authorization: Bearer TOKEN`, and got none that it knows or can verify.",
    Forbidden "ERR_FORBIDDEN" Irrecoverable "The token may not do that, or the request came from another origin or names a foreign `Host`.",
    Diverged "ERR_REPLAY_DIVERGED" Irrecoverable "The program asked for another effect than the journal recorded. The message shows the first difference.",
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A coded error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    pub code: Code,
    pub message: String,
    /// `file:line:column`, where the program's own code failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
}

impl Failure {
    pub fn new(code: Code, message: impl Into<String>) -> Failure {
        Failure { code, message: message.into(), at: None }
    }

    pub fn class(&self) -> ErrorClass {
        self.code.class()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error[{}]: {}", self.code, self.message)?;
        self.at.iter().try_for_each(|at| write!(f, " (at {at})"))
    }
}

impl std::error::Error for Failure {}

impl From<BundleError> for Failure {
    fn from(error: BundleError) -> Failure {
        let invalid = matches!(error, BundleError::Invalid(_));
        Failure::new(
            if invalid { Code::InvalidBundle } else { Code::NewerFormat },
            error.to_string(),
        )
    }
}
