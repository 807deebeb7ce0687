//! The keys of every definition and block. The reference in `docs/` is made from these.

use super::keys::{Key, Shape, Table, block, key, table};

const DESCRIPTION: Key =
    key("description", "text", "What it does, for callers and for a model that has it as a tool.");
const DEPS: Key = key(
    "deps",
    "fields",
    "Values that the caller sets. Tools read them; the model cannot choose them.",
)
.holds(Shape::Type);
const INTERNAL: Key = key(
    "internal",
    "bool",
    "With `#t`, it is not an entry point: only other definitions can call it.",
);
const MODEL_BLOCK: Key =
    block("model", "The model and its settings. Without one, the caller's is used.")
        .holds(Shape::Keys(&MODEL));
const HARNESS_BLOCK: Key = block(
    "harness",
    "Limits, gates and checks. It may start with the name of a harness to extend.",
)
.holds(Shape::Harness);
const PRIVATE: Key = key(
    "private",
    "bool",
    "Sending its values out needs approval. See [leaks](injection.md#leaks).",
);
const UNTRUSTED: Key = key(
    "untrusted",
    "bool",
    "An attacker may have written its text. See [prompt injection](injection.md).",
);

const FIX: Key = key(
    "fix",
    "`((argument value) …)`",
    "[Fixed arguments](tools.md#fixed-arguments), which the model cannot see or choose. Each value is a pure expression, and may use `deps`.",
)
.holds(Shape::Pairs);

pub(crate) const AGENT: Table = table(
    "an agent",
    &[
        DESCRIPTION,
        key("input", "fields or type", "What it takes. By default any value; for a worker, `((task string))`.").holds(Shape::Type),
        key(
            "output",
            "fields or type",
            "The type that its answer must have. By default `string`.",
        ).holds(Shape::Type),
        DEPS,
        key(
            "user-prompt",
            "template or expression",
            "The user message. By default a single string field is sent as it is, and any other input as JSON.",
        ),
        INTERNAL,
        MODEL_BLOCK,
        block("tools", "What the model may call.").holds(Shape::Tools),
        block("context", "What changes from turn to turn. It comes after `:model` and `:tools`.").holds(Shape::Keys(&CONTEXT)),
        HARNESS_BLOCK,
        block("multiagent", "Its workers.").holds(Shape::Keys(&MULTIAGENT)),
        Key {
            repeats: true,
            ..block(
                "wrap",
                "`(lambda (next input) …)`, run in place of the agent, which is `next`. The first is outermost.",
            ).holds(Shape::Wrapper)
        },
    ],
);

pub(crate) const WORKFLOW: Table =
    table("a workflow", &[DESCRIPTION, DEPS, INTERNAL, MODEL_BLOCK, HARNESS_BLOCK]).positional();

pub(crate) const FIELD: Table = table(
    "a field",
    &[
        key("default", "constant", "Fills the field when it is left out."),
        UNTRUSTED,
        PRIVATE,
        key("secret", "bool", "In `:deps`: a string that is [never stored](users.md#secret-deps)."),
    ],
)
.positional();

const MIN: Key = key("min", "number", "The least value.");
const MAX: Key = key("max", "number", "The greatest value.");

pub(crate) const NUMBER_TYPE: Table = table("`(int …)` or `(number …)`", &[MIN, MAX]);

pub(crate) const DECIMAL_TYPE: Table = table(
    "`(decimal …)`",
    &[
        MIN,
        MAX,
        key("scale", "count", "The most places after the point. A value with more is refused."),
    ],
);

pub(crate) const STRING_TYPE: Table = table(
    "`(string …)`",
    &[
        key("pattern", "text", "A regular expression that must match somewhere in it."),
        key("min-length", "count", "The fewest characters."),
        key("max-length", "count", "The most characters."),
    ],
);

pub(crate) const LIST_TYPE: Table = table(
    "`(list T …)`",
    &[
        key("min-length", "count", "The fewest items."),
        key(
            "max-length",
            "count",
            "The most items. It serves as the `:max` of a `map` over the list.",
        ),
    ],
)
.positional();

pub(crate) const UNION_TYPE: Table = table(
    "`(union …)`",
    &[key("tag", "name", "The field that names the case. By default `kind`.")],
)
.positional();

pub(crate) const MODEL: Table = table(
    "`:model`",
    &[
        key("provider", "name", "The [provider](models.md#providers), such as `openai`."),
        key(
            "name",
            "text",
            "The model, or `provider/name`. By default the provider's own default.",
        ),
        key("system-prompt", "text", "The system prompt. It must be a constant."),
        key(
            "examples",
            "`((input output) …)` or a file",
            "Shown after the system prompt. A file has one JSON object on each line, with `input` and `output`.",
        ).holds(Shape::Examples),
        key("fallback", "`(\"provider/name\" …)`", "Models to try, in order, when this one fails.").holds(Shape::Words),
        key("temperature", "0 to 2", "Sent only if given, and only to a model that takes it."),
        key("top-p", "0 to 1", "Like `:temperature`, sent only if given and supported."),
        key(
            "reasoning",
            "`none`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`",
            "How much the model reasons. Each model gets the nearest effort that it takes.",
        ),
        key(
            "max-tokens",
            "count",
            "The limit on a reply's tokens, including reasoning. By default 4,096; for a reasoning model 16,384, doubled after a reply is cut off, up to a quarter of its context window.",
        ),
        key(
            "max-history-tokens",
            "count",
            "The limit on a request's tokens. By default half the context window, up to 80,000.",
        ),
        key(
            "context-window",
            "count",
            "The context window of a model that alc does not know. Ollama is asked for this size, by default 32,768.",
        ),
        key("timeout", "duration", "For one call. By default 600 s."),
        key(
            "retry-for",
            "duration",
            "Keeps trying for this long, up to 24 h, while the provider refuses a call at no cost.",
        ),
        key(
            "tool-protocol",
            "`native`, `text` or `both`",
            "`text` is for a model with no tool calling of its own. `both` is `native`, and also takes a call written as text.",
        ),
        key(
            "api",
            "`responses` or `chat`",
            "Which of OpenAI's APIs to speak. By default Responses to OpenAI's own host, and Chat Completions to others.",
        ),
        key("base-url", "URL", "Another server that speaks the provider's protocol."),
        key("api-key-env", "name", "The environment variable that holds the key."),
        key(
            "headers",
            "`((name template) …)`",
            "Sent with each call. They may hold `{secret.NAME}`.",
        ).holds(Shape::Pairs),
        key("extra-body", "record", "Provider-specific fields, added to each request."),
        key("price", "`(:input … :output …)`", "Overrides the price in the table of models.").holds(Shape::Keys(&PRICE)),
        key(
            "conversation",
            "bool",
            "Whether the agent sees a session's earlier runs. By default only the entry point does.",
        ),
    ],
);

pub(crate) const PRICE: Table = table(
    "`:price`",
    &[
        key("input", "dollars", "For a million tokens of input."),
        key("output", "dollars", "For a million tokens of output."),
        key("cache-read", "dollars", "By default the price of input."),
        key("cache-write", "dollars", "By default the price of input."),
    ],
);

pub(crate) const CONTEXT: Table = table(
    "`:context`",
    &[
        key("status-bar", "keys", "Status lines added to the end of each request.")
            .holds(Shape::Keys(&STATUS_BAR)),
        key("memory-policy", "keys", "Memory in Markdown files.")
            .holds(Shape::Keys(&MEMORY_POLICY)),
        key("skills", "names", "Skills that the model may load.").holds(Shape::Words),
        key("skill-dir", "path", "A folder of skills, all of which it may load."),
        key(
            "compression",
            "name",
            "`:rolling-summary-window-N` summarises all but the last `N` turns. By default `none`.",
        ),
    ],
);

pub(crate) const STATUS_BAR: Table = Table {
    open: true,
    ..table(
        "`:status-bar`",
        &[
            key("step-count", "bool", "The turn, and the limit on turns."),
            key("test-status", "bool", "The test runner's last result."),
            key("cost", "bool", "What this agent's own model calls have cost."),
            key("custom", "`((name \"text\") …)`", "Lines of your own.").holds(Shape::Pairs),
            key("current-branch", "bool", "The workspace's git branch."),
            key("time-tracker", "bool", "Seconds since the agent's first turn, including pauses."),
            key(
                "todo-list",
                "bool",
                "The first 30 items that the model gave the tool `update-todos`.",
            ),
        ],
    )
};

pub(crate) const MEMORY_POLICY: Table = table(
    "`:memory-policy`",
    &[
        key("markdown-fs", "path", "A folder, or one `.md` file."),
        key("layers", "names", "Any of `L0-Abstract`, `L1-Overview` and `L2-FullText`.")
            .holds(Shape::List("a list of layers", &Shape::Expr)),
        key(
            "auto-append",
            "bool",
            "Appends each run's task and accepted answer to the memory, without approval.",
        ),
        key(
            "scope",
            "name",
            "Keeps a separate memory for each `session`, each `user`, or each value of a field of `:deps`.",
        ),
        key("shared", "bool", "Lets every session see what `:auto-append` stored in any other."),
    ],
);

pub(crate) const HARNESS: Table = table(
    "`:harness`",
    &[
        key(
            "max-turns",
            "count",
            "The most replies of the model, one for each turn. By default 30.",
        ),
        key("max-tool-calls", "count", "The limit on tool calls in one turn. By default 16."),
        key(
            "max-output-bytes",
            "count",
            "How much of a tool's result the model sees. By default 64 KiB.",
        ),
        key("budget", "keys", "Limits on all the model calls within the harness.")
            .holds(Shape::Keys(&BUDGET)),
        block("constrain", "Gates, which act before a tool runs.").holds(Shape::Keys(&CONSTRAIN)),
        block("verify", "Checks that an answer must pass.").holds(Shape::Keys(&VERIFY)),
        block("correct", "What happens when a check fails.").holds(Shape::Keys(&CORRECT)),
    ],
);

pub(crate) const BUDGET: Table = table(
    "`:budget`",
    &[
        key("usd", "dollars", "The most to spend. Every model must have a known price."),
        key("tokens", "count", "Input and output together."),
        key("calls", "count", "Calls of a model."),
    ],
);

pub(crate) const CONSTRAIN: Table = table(
    "`:constrain`",
    &[
        key(
            "require-human-approval",
            "`(tool (tool :when test) …)`",
            "A person approves each call. `*` is every tool.",
        )
        .holds(Shape::BoolOr(&Shape::List("a list of tools", &Shape::Headed(&APPROVAL)))),
        key(
            "approval-timeout",
            "duration",
            "An approval that nobody answers in this time is a rejection.",
        ),
        key("forbidden-commands", "`(\"command\" …)`", "Shell commands that are refused.")
            .holds(Shape::Words),
        key("workspace-root", "path", "The folder that file tools stay in."),
        key("allow", "`(tool …)`", "Tools that may run without approval.")
            .holds(Shape::List("a list of tools", &Shape::Expr)),
        key(
            "rules",
            "`((tool key …) …)`",
            "A call runs without approval if every [rule](rules.md) for its tool holds.",
        )
        .holds(Shape::List("a list of rules: `((tool :max-calls 3) …)`", &Shape::Headed(&RULE))),
        key(
            "env-files",
            "`(\"path\" …)`",
            "The `.env` files that file tools and a sandbox may touch.",
        )
        .holds(Shape::Words),
        key(
            "sandbox",
            "`none`, a policy or keys",
            "Runs the processes of tools and checks in a [sandbox](sandboxes.md). A policy alone uses the `local` back end.",
        )
        .holds(Shape::KeysOrWord(&SANDBOX)),
        key("taint", "`warn` or `strict`", "With `strict`, `WARN_UNTRUSTED_FLOW` is an error."),
    ],
);

const SOURCES: Shape = Shape::List("a list of sources, such as `(input deps)`", &Shape::Expr);

pub(crate) const RULE: Table = table(
    "a rule",
    &[
        key(
            "require",
            "test",
            "A pure test that must be true. It may use the tool's arguments by name, `args`, `deps` and `(earlier tool)`.",
        ),
        key("max-calls", "count", "The limit on calls, including this one."),
        key("max-total", "`(number most)`", "The limit on the number's sum over all calls. A negative or missing number breaks the rule.")
            .holds(Shape::Pair),
        key("once-per", "expression", "Allows one call for each value of the expression."),
        key("origin", "`((argument source …) …)`", "The argument, or each of its items, must appear in one of the [sources](rules.md#sources). An absent argument is allowed.").holds(
            Shape::List(
                "a list of arguments with their sources: `((to input deps))`",
                &Shape::List("an argument and its sources: `(to input deps)`", &Shape::Expr),
            ),
        ),
        key("links", "`(source …)`", "Every URL and email address in the arguments must appear in one of the sources. `()` allows none.")
            .holds(SOURCES),
        key("per", "expression", "Counts across runs, separately for each value of the expression. It may use only `deps` and constants."),
        key("window", "duration", "How long a call counts, with `:per`. Without it, for ever."),
        key("otherwise", "`ask` or `refuse`", "Whether a call that breaks the rule needs approval (the default) or is refused."),
    ],
);

pub(crate) const BY: Key = key(
    "by",
    "`operator` or `user`",
    "[Who answers](users.md#questions-for-the-user). By default the operator.",
);

pub(crate) const APPROVAL: Table = table(
    "an approval",
    &[
        key(
            "when",
            "test",
            "A pure test, which may use the tool's arguments by name, `args`, `deps` and `(earlier tool)`. Approval is needed unless it returns `#f`.",
        ),
        BY,
    ],
);

pub(crate) const SANDBOX: Table = table(
    "`:sandbox`",
    &[
        key("backend", "name", "`local`, which is the default, `docker`, `e2b` or `none`."),
        key("policy", "name", "`strict`, `default` or `permissive`."),
        key("image", "string", "Docker's image, or E2B's template."),
        key("read", "`(\"path\" …)`", "More files and folders that a command may read.")
            .holds(Shape::Words),
        key("memory-mb", "int", "For one command, in place of the policy's limit."),
        key("cpu-seconds", "int", "For one command, in place of the policy's limit."),
        key("processes", "int", "With threads, at one time, in place of the policy's limit."),
        key("output-bytes", "int", "For one command, in place of the policy's limit."),
    ],
);

pub(crate) const VERIFY: Table = table(
    "`:verify`",
    &[
        key(
            "json-schema",
            "bool",
            "Not needed: a typed answer is always checked. A value that says otherwise gets a warning.",
        ),
        key(
            "linter-check",
            "bool or command",
            "`#t` checks the syntax of the files that the run changed.",
        ),
        key(
            "check",
            "function",
            "A pure function of the answer, or of the answer and the input. It returns `#t`, `#f`, or a string that says what is wrong.",
        ),
        key("test-runner", "command", "A shell line that must succeed. `\"\"` is none."),
        key("reviewer-agent", "name", "A worker, agent or workflow that must approve the answer."),
        key("advisory", "`(check …)`", "Checks that count as passed when their result is unknown.")
            .holds(Shape::List("a list of checks", &Shape::Expr)),
        key("timeout", "duration", "For the linter and the test runner. By default 120 s."),
    ],
);

pub(crate) const CORRECT: Table = table(
    "`:correct`",
    &[
        key(
            "max-retries",
            "count",
            "How many rejected answers go back to the model. By default 3.",
        ),
        key(
            "circuit-breaker",
            "count",
            "Stops the agent when failures outnumber successes by this many. By default 5.",
        ),
        key(
            "on-failure",
            "name",
            "What happens after the last retry: `abort` (the default), `fallback-model`, `ask-human` or `last`.",
        ),
    ],
);

pub(crate) const MULTIAGENT: Table = table(
    "`:multiagent`",
    &[
        key(
            "topology",
            "name",
            "`orchestration` (the default), `judge-driven`, `peer`, `decentralised` or `wrap`. See [teams](teams.md).",
        ),
        key("scheduler", "name or function", "For `peer`, as in `group-chat`."),
        key("max-rounds", "count", "For `peer`. By default two for each worker."),
        key("until", "function", "For `peer`, as in `group-chat`."),
        key(
            "selector",
            "name or function",
            "For `decentralised`, as in `handoff`. By default `model`.",
        ),
        key("max-hops", "count", "For `decentralised`. By default two for each worker."),
        key(
            "workers",
            "list",
            "Each is `(scoped-worker name …)`, with an agent's keys, or the name of an agent or a workflow.",
        ).holds(Shape::List("a list of workers", &Shape::Worker)),
    ],
);

const SERVER_ARGS: Key =
    key("args", "`(\"argument\" …)`", "Arguments for a `stdio://` program. No shell reads them.")
        .holds(Shape::Words);
const SERVER_ENV: Key = key(
    "env",
    "`((NAME template) …)`",
    "Environment variables for a `stdio://` program. They may hold `{secret.NAME}`.",
)
.holds(Shape::Pairs);
const SERVER_HEADERS: Key = key(
    "headers",
    "`((name template) …)`",
    "For a server on HTTP. They may hold `{secret.NAME}` and `{deps.name}`.",
)
.holds(Shape::Pairs);
const SHARED: Key = key("shared", "bool", "[One server for all runs](mcp.md#a-servers-life).");
const STATELESS: Key = key(
    "stateless",
    "bool",
    "Use only protocol 2026-07-28, in which [a question](mcp.md#questions-for-a-person) survives a restart. By default alc tries it only if the server refuses `initialize`.",
);

pub(crate) const MCP_TOOL: Table =
    table("`:mcp`", &[SERVER_ARGS, SERVER_ENV, SERVER_HEADERS, SHARED, STATELESS]);

pub(crate) const MCP: Table = table(
    "`import-mcp`",
    &[
        key("only", "names", "The server's tools to take. By default all.").holds(Shape::Words),
        key(
            "read-only",
            "names",
            "Declares that these tools have no side effect. alc cannot check this.",
        )
        .holds(Shape::Words),
        key("prefix", "text", "Put before each tool's name."),
        SERVER_ARGS,
        SERVER_ENV,
        SERVER_HEADERS,
        FIX,
        SHARED,
        STATELESS,
        key("timeout", "duration", "For one call. By default 120 s."),
        key(
            "untrusted",
            "bool",
            "`#f` declares that its results cannot hold a [prompt injection](injection.md).",
        ),
    ],
);

pub(crate) const INDEX: Table = table(
    "`import-index`",
    &[
        key("top-k", "count", "The most passages of one search. By default 5."),
        key("name", "name", "The tool's name. By default `retrieve`."),
        key("description", "text", "What the model is told."),
    ],
);

pub(crate) const TOOL: Table = table("a tool", &[
    key("description", "text", "What the model is told."),
    key("input", "fields", "Its arguments. By default none.").holds(Shape::Type),
    key("output", "fields or type", "By default `any`.").holds(Shape::Type),
    key("effect", "name", "`pure`, `read`, `revertible` or `non-revertible` (the default)."),
    key("command", "`(template …)`", "A program and its arguments; no shell reads them.").holds(Shape::Command),
    key("env", "`((NAME template) …)`", "Environment variables for `:command`.").holds(Shape::Pairs),
    key("http", "keys", "A request. A status outside 2xx is the call's error.").holds(Shape::Keys(&HTTP)),
    key("body", "expression", "Implements the tool as an expression, which may use the arguments by name, and `deps`."),
    key("mcp", "`(address \"tool\" key …)`", "[A tool of an MCP server](mcp.md#a-tool-with-a-type).").holds(Shape::ServerTool),
    key("a2a", "URL", "A remote agent, which takes the string `message`."),
    key("headers", "`((name template) …)`", "HTTP headers for `:a2a`.").holds(Shape::Pairs),
    FIX,
    key("idempotent", "bool", "Running it twice does no more than running it once."),
    key("nothing-happened", "`(status …)`", "For `:http` and `:a2a`: the statuses, of 408 and 5xx, that mean the server did not act.").holds(Shape::List("a list of statuses", &Shape::Expr)),
    key("compensate", "tool", "The tool that undoes this one in a rollback. Its arguments are filled by name, from this call's arguments, the fields of its result, and `result`."),
    key("timeout", "duration", "By default 120 s. With `:body`, it is for each tool called there."),
    key("show", "bool", "A run's [user](users.md#what-a-user-sees) sees its arguments and its result."),
    key("unused-ok", "bool", "Silences `WARN_UNUSED`."),
    key("sql", "template", "One [SQL statement](tools.md#sql). Each `{placeholder}` is sent as a parameter."),
    key("database", "file, or `\"{secret.NAME}\"`", "The database of `:sql`: a SQLite file, or the URL of [Postgres](tools.md#postgres)."),
    key("executor", "name, or `(name key …)`", "[Runs an artifact](solve.md#an-executor-as-a-tool), whose value has the type `:output`.").holds(Shape::Executor),
    UNTRUSTED,
    PRIVATE,
]).positional();

const EXECUTOR_TIMEOUT: Key = key("timeout", "duration", "For one artifact. By default 10 s.");
const EXECUTOR_SANDBOX: Key =
    key("sandbox", "policy or keys", "By default `strict`.").holds(Shape::KeysOrWord(&SANDBOX));
const PRELUDE: Key = key("prelude", "text", "Comes before each artifact. The model is shown it.");

pub(crate) const CALCULATOR: Table = table("the `calculator` executor", &[]);

pub(crate) const SQL: Table = table(
    "the `sql` executor",
    &[
        key(
            "database",
            "file, or `\"{secret.NAME}\"`",
            "A SQLite file, or the URL of [Postgres](tools.md#postgres). It is only read.",
        ),
        key("tables", "`(name …)`", "The tables and views that a query may read.")
            .holds(Shape::Words),
        key("max-rows", "count", "By default 1,000."),
        key("max-steps", "count", "Of SQLite's virtual machine. By default 10 million."),
        EXECUTOR_TIMEOUT,
    ],
);

pub(crate) const SMT: Table = table(
    "the `smt` executor",
    &[PRELUDE, EXECUTOR_TIMEOUT, Key { doc: "By default `none`.", ..EXECUTOR_SANDBOX }],
);

pub(crate) const PYTHON: Table = table(
    "the `python` executor",
    &[
        key("inputs", "`(file …)`", "What a program may read.").holds(Shape::Words),
        EXECUTOR_TIMEOUT,
        EXECUTOR_SANDBOX,
    ],
);

pub(crate) const LEAN: Table = table(
    "the `lean` executor",
    &[
        key("imports", "`(module …)`", "By default none.").holds(Shape::Words),
        PRELUDE,
        Key { doc: "For one artifact. By default 60 s.", ..EXECUTOR_TIMEOUT },
        Key {
            doc: "By default `strict`, with 2,048 MB and 600 s of CPU time.",
            ..EXECUTOR_SANDBOX
        },
    ],
);

pub(crate) const HTTP: Table = table(
    "`:http`",
    &[
        key("method", "name", "By default `get`, or `post` if there is a body."),
        key(
            "url",
            "template",
            "Arguments may fill its path and query, but not its scheme or host.",
        ),
        key("headers", "`((name template) …)`", "Sent with the request.").holds(Shape::Pairs),
        key(
            "body",
            "expression",
            "The request's body: a pure expression, encoded as `:content-type` says.",
        ),
        key(
            "content-type",
            "`json`, `form`, `multipart` or a media type",
            "Of the body. By default `json`.",
        ),
        key(
            "parameters",
            "`(argument (argument key …) …)`",
            "[Arguments that are sent in a style](tools.md#parameters-forms-and-files).",
        )
        .holds(Shape::List("a list of parameters", &Shape::Headed(&PARAMETER))),
    ],
);

pub(crate) const PARAMETER: Table = table(
    "a parameter",
    &[
        key("in", "name", "`query` (the default), `path`, `header`, `cookie`, `field` or `body`."),
        key("name", "text", "The server's name for it. By default the argument's."),
        key("style", "name", "How a list or a record is written."),
        key(
            "explode",
            "bool",
            "Whether each item is sent as its own parameter. By default only in the style `form`.",
        ),
        key("content-type", "media type", "Of its part of a multipart body."),
    ],
);

const OPERATIONS: Shape = Shape::List("a list of operations", &Shape::Expr);

pub(crate) const OPENAPI: Table = table(
    "`import-openapi`",
    &[
        key("only", "`(operation …)`", "The operations to take. By default all.").holds(OPERATIONS),
        key("except", "`(operation …)`", "Operations to leave out.").holds(OPERATIONS),
        key("prefix", "string", "Put before each tool's name."),
        key("base-url", "template", "Replaces the document's server URL, including its path."),
        key("headers", "`((name template) …)`", "Sent with each request.").holds(Shape::Pairs),
        key("query", "`((name template) …)`", "Added to each URL.").holds(Shape::Pairs),
        FIX,
        key(
            "read-only",
            "`(operation …)`",
            "Declares that these operations have no side effect, like `GET` and `HEAD`. alc cannot check this.",
        )
        .holds(OPERATIONS),
        key(
            "idempotent",
            "`(operation …)`",
            "Those that may be sent again after an unknown outcome.",
        )
        .holds(OPERATIONS),
        key("typed-results", "bool", "With `#f`, a result in JSON is `any`, and is not checked."),
        key("timeout", "duration", "For one call. By default 120 s."),
        UNTRUSTED,
        PRIVATE,
    ],
);

pub(crate) const TEST: Table = table(
    "`define-test`",
    &[
        key("run", "expression", "What to run."),
        key("script", "`(reply …)`", "The model's replies.").holds(Shape::List("a list", &Shape::KeysOrExpr(&REPLY))),
        key(
            "stubs",
            "`((tool value) …)`",
            "A tool's result, or a pure function from its record of arguments to its result.",
        ).holds(Shape::Pairs),
        key(
            "answers",
            "`(value …)`",
            "What people say, in order: a value for `ask-human`; `#t`, `#f` or a reason for an approval.",
        ).holds(Shape::List("a list", &Shape::Expr)),
        key("deps", "record", "The run's deps."),
        key(
            "recording",
            "file",
            "An exported run, which plays the model, the tools and the people.",
        ),
        key("expect", "function", "A pure test of the result, or of the result and the trace."),
        key(
            "expect-error",
            "name",
            "The code or the class of the error that the run must end with.",
        ),
    ],
);

const TOOL_NAME: Key = key("tool", "name", "Calls this tool.");
const TOOL_ARGS: Key = key("args", "record", "The arguments of the call.");

pub(crate) const REPLY: Table = table(
    "a scripted reply",
    &[
        key("text", "text", "An answer."),
        key("answer", "constant", "An answer, sent as JSON."),
        TOOL_NAME,
        TOOL_ARGS,
        key("calls", "`((:tool … :args …) …)`", "Several calls in one turn.")
            .holds(Shape::List("a list of calls", &Shape::Keys(&CALL))),
        key("error", "status", "An HTTP error, such as 429."),
        key("agent", "name", "Only this agent gets the reply."),
        key("match", "text", "Only a request that holds this text gets the reply."),
        key("repeat", "bool", "The reply is never used up."),
    ],
);

pub(crate) const CALL: Table = table("a scripted call", &[TOOL_NAME, TOOL_ARGS]);

pub(crate) const EVAL: Table = table(
    "`define-eval`",
    &[
        key("dataset", "file", "The cases, as JSONL or CSV."),
        key("case", "fields", "What each case holds. By default it is a `dict`.")
            .holds(Shape::Type),
        key("run", "expression or function", "Runs one case."),
        key("score", "function or keys", "Takes the answer and the case, and gives a verdict.")
            .holds(Shape::KeysOrExpr(&SCORE)),
        key("pass-mark", "number", "The least score that passes a case. By default 1."),
        key("threshold", "0 to 1", "The share of cases that must pass."),
        key("concurrency", "count", "By default 8."),
        key("budget-usd", "dollars", "For all the cases and their scoring."),
    ],
);

pub(crate) const SCORE: Table = table(
    "`:score`",
    &[
        key("rubric", "text", "What a model judges the answer by."),
        key("model", "model", "That judge. By default the one that `ALC_MODEL` names.")
            .holds(Shape::Model),
        key("command", "`(template …)`", "A program that prints the verdict.")
            .holds(Shape::Command),
    ],
);

pub(crate) const EXECUTORS: [(&str, &Table); 5] = [
    ("calculator", &CALCULATOR),
    ("sql", &SQL),
    ("smt", &SMT),
    ("python", &PYTHON),
    ("lean", &LEAN),
];

pub(crate) const HOOKS: Table = table(
    "`with-hooks`",
    &[
        key("before-turn", "function", ""),
        key("before-tool", "function", ""),
        key("after-result", "function", ""),
        key("before-answer", "function", ""),
    ],
);

/// In the order of the reference.
pub(crate) const ALL: &[&Table] = &[
    &AGENT,
    &MODEL,
    &PRICE,
    &CONTEXT,
    &STATUS_BAR,
    &MEMORY_POLICY,
    &HARNESS,
    &BUDGET,
    &CONSTRAIN,
    &APPROVAL,
    &RULE,
    &SANDBOX,
    &VERIFY,
    &CORRECT,
    &MULTIAGENT,
    &TOOL,
    &HTTP,
    &PARAMETER,
    &OPENAPI,
    &SQL,
    &SMT,
    &PYTHON,
    &LEAN,
    &MCP,
    &MCP_TOOL,
    &INDEX,
    &FIELD,
    &NUMBER_TYPE,
    &DECIMAL_TYPE,
    &STRING_TYPE,
    &LIST_TYPE,
    &UNION_TYPE,
    &WORKFLOW,
    &TEST,
    &REPLY,
    &EVAL,
    &SCORE,
];
