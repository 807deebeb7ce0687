//! The table of special forms. A new construct is a row here, a case of [`Form`], and the function
//! that elaborates it.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use alc_syntax::{Datum, Mark, Span};

use super::keys::{Shape, key};
use super::parse::Parser;
use super::{Form, Key, Keys, tables};
use crate::hash::HashMap;

/// One use of a construct, with the right number of parts.
#[derive(Clone, Copy)]
pub(super) struct Parts<'a> {
    pub span: Span,
    /// Of the construct's own symbol.
    pub mark: Mark,
    pub all: &'a [Datum],
    /// Those that follow no key.
    pub args: &'a [&'a Datum],
    pub keys: &'a Keys<'a>,
}

type Parse = for<'a> fn(&mut Parser<'a>, Parts<'a>) -> Option<Form<'a>>;

pub(crate) struct Construct {
    pub name: &'static str,
    pub usage: &'static str,
    /// For the reference and the editor.
    pub doc: &'static str,
    pub keys: &'static [Key],
    pub(super) arity: RangeInclusive<usize>,
    pub(super) parse: Parse,
}

const MANY: usize = usize::MAX;
const MAX: Key = key("max", "count", "");
const ELSE: Key = key("else", "expression", "");
const OUTPUT: Key = key("output", "type", "").holds(Shape::Type);
const EACH: &[Key] = &[MAX, key("concurrency", "count", "")];
const LLM: &[Key] = &[
    key("prompt", "text", ""),
    OUTPUT,
    key("examples", "list", "").holds(Shape::Examples),
    key("name", "name", ""),
    key("model", "model", "").holds(Shape::Model),
];

const fn row(
    name: &'static str,
    usage: &'static str,
    arity: RangeInclusive<usize>,
    doc: &'static str,
    parse: Parse,
) -> Construct {
    Construct { name, usage, doc, arity, keys: &[], parse }
}

#[rustfmt::skip]
static ALL: &[Construct] = &[
    row("begin", "(begin e …)", 0..=MANY,
        "Evaluates each expression in order, and returns the last value.",
        |p, it| Some(Form::Begin(p.exprs(it.args)))),
    row("let", "(let ((name e) …) body …)", 2..=MANY,
        "Binds variables, which cannot see one another. `(name type e)` declares a variable's type.",
        |p, it| p.let_form(it, false)),
    row("let*", "(let* ((name e) …) body …)", 2..=MANY,
        "Like `let`, but each variable can use those before it.",
        |p, it| p.let_form(it, true)),
    row("lambda", "(lambda (name …) body …)", 0..=MANY,
        "An anonymous function.",
        |p, it| Some(Form::Lambda(p.lambda_form(it)))),
    row("compose", "(compose f g …)", 0..=MANY,
        "A function that calls `f` first, then `g` on the result.",
        |p, it| Some(Form::Compose(p.exprs(it.args)))),
    row("->", "(-> x f g …)", 1..=MANY,
        "Pipes `x` through each function. A step written `(f y)` gets the value as its first argument.",
        |p, it| Some(Form::Thread(p.boxed(it.args[0]), p.exprs(&it.args[1..])))),
    row("apply", "(apply f record)", 2..=2,
        "Calls `f` with one record as its whole input.",
        |p, it| Some(Form::Apply { function: p.boxed(it.args[0]), input: p.boxed(it.args[1]) })),
    row("if", "(if test then else)", 3..=3,
        "The test must be a bool, and both branches are required.",
        |p, it| Some(Form::If { test: p.boxed(it.args[0]), then: p.boxed(it.args[1]), otherwise: p.boxed(it.args[2]) })),
    row("when", "(when test body …)", 2..=MANY,
        "Evaluates the body if the test is true. Otherwise returns null.",
        |p, it| Some(Form::When { test: p.boxed(it.args[0]), holds: true, body: p.exprs(&it.args[1..]) })),
    row("unless", "(unless test body …)", 2..=MANY,
        "Evaluates the body if the test is false. Otherwise returns null.",
        |p, it| Some(Form::When { test: p.boxed(it.args[0]), holds: false, body: p.exprs(&it.args[1..]) })),
    row("cond", "(cond (test body …) … (else body …))", 1..=MANY,
        "Evaluates the body of the first clause whose test is true.",
        |p, it| Some(p.cond(it))),
    row("and", "(and test …)", 0..=MANY,
        "Stops at the first false test.",
        |p, it| Some(Form::And(p.exprs(it.args)))),
    row("or", "(or test …)", 0..=MANY,
        "Stops at the first true test.",
        |p, it| Some(Form::Or(p.exprs(it.args)))),
    row("route", "(route value (case body …) … (else body …))", 2..=MANY,
        "Branches on a value, such as an enum or a union. It needs `else` unless it lists every case. `((a b) …)` matches several cases.",
        |p, it| Some(p.route(it))),
    row("loop", "(loop ((name init) …) :max N [:else e] body …)", 2..=MANY,
        "Repeats the body at most `N` times. At the limit it returns `:else`, or fails if there is none.",
        |p, it| p.loop_form(it))
        .with(&[MAX, ELSE]),
    row("recur", "(recur e …)", 0..=MANY,
        "Starts the next round of a `loop` with these values. It must be the last thing that the round does.",
        |p, it| Some(Form::Recur(p.exprs(it.args)))),
    row("map", "(map f list [:max N] [:concurrency K])", 2..=2,
        "Applies `f` to each item, `K` at a time. `:max` is required if `f` has an effect, such as a model or tool call. A longer list fails before the first item.",
        |p, it| Some(Form::Map(p.list_work(it))))
        .with(EACH),
    row("filter", "(filter f list [:max N] [:concurrency K])", 2..=2,
        "Keeps the items for which `f` is true. The keys are those of `map`.",
        |p, it| Some(Form::Filter(p.list_work(it))))
        .with(EACH),
    row("foldl", "(foldl f init list [:max N])", 3..=3,
        "Reduces a list to one value. `f` takes the item, then the result so far.",
        |p, it| Some(Form::Fold { work: p.list_work(it), init: p.boxed(it.args[1]) }))
        .with(&[MAX]),
    row("any?", "(any? f list [:max N] [:concurrency K])", 2..=2,
        "Whether `f` is true of at least one item. Every item is tested.",
        |p, it| Some(Form::Quantify { work: p.list_work(it), every: false }))
        .with(EACH),
    row("every?", "(every? f list [:max N] [:concurrency K])", 2..=2,
        "Whether `f` is true of all items. Every item is tested.",
        |p, it| Some(Form::Quantify { work: p.list_work(it), every: true }))
        .with(EACH),
    row("descendants", "(descendants tree field)", 2..=2,
        "Every node of a [tree](types.md#trees), as a list.",
        |p, it| Some(Form::Descendants(p.boxed(it.args[0]), it.args[1]))),
    row("list", "(list e …)", 0..=MANY,
        "Builds a list. `(pair a b)` builds a pair, which `fst` and `snd` take apart.",
        |p, it| Some(Form::List(p.exprs(it.args)))),
    row("record", "(record (field e) …)", 0..=MANY,
        "Builds a record.",
        |p, it| p.record(it)),
    row("get", "(get record field … [:default e])", 2..=MANY,
        "Reads a field, or a path of nested fields. `:default` replaces one that is missing or null.",
        |p, it| Some(Form::Get { record: p.boxed(it.args[0]), fields: p.alloc(&it.args[1..]), default: it.keys.expr("default") }))
        .with(&[key("default", "expression", "")]),
    row("or-else", "(or-else e default)", 2..=2,
        "`e`, or the default if `e` is null.",
        |p, it| Some(Form::OrElse(p.boxed(it.args[0]), p.boxed(it.args[1])))),
    row("cast", "(cast type e)", 2..=2,
        "Checks at run time that the value has the type.",
        |p, it| Some(Form::Cast(p.type_or_fields(it.args[0]), p.boxed(it.args[1])))),
    row("format", "(format \"text {name} {}\" e …)", 1..=MANY,
        "String interpolation. `{name}` and `{name.field}` insert variables, and each `{}` inserts the next `e`.",
        |p, it| Some(Form::Format { template: p.boxed(it.args[0]), values: p.exprs(&it.args[1..]), mark: it.mark })),
    row("llm", "(llm :prompt text [:output type] [:examples …] [:name name] [:model model] input)", 1..=1,
        "One model call, with no tools and no retries. `input` is the user message.",
        |p, it| Some(Form::Llm(p.boxed(it.args[0]), it.keys)))
        .with(LLM),
    row("parallel", "(parallel e …)", 0..=MANY,
        "Evaluates all at once, and returns a tuple in source order. One failure cancels the rest.",
        |p, it| Some(Form::Parallel(p.exprs(it.args)))),
    row("race", "(race e …)", 1..=MANY,
        "Returns the first to succeed. The result may not be compared, and no branch may have a side effect that cannot be undone.",
        |p, it| Some(Form::Race(p.exprs(it.args)))),
    row("guard", "(guard e :check f [:retries N] [:else e])", 1..=1,
        "Evaluates `e` again, up to `N` times (by default 0), until `f` accepts the value. `:else` is the fallback, and may be a function of the last value.",
        |p, it| Some(Form::Guard(p.boxed(it.args[0]), it.keys)))
        .with(&[key("check", "function", ""), key("retries", "count", ""), ELSE]),
    row("try", "(try e (catch class body …) …)", 2..=MANY,
        "Catches [errors](workflows.md#errors) by class. `(catch (class error) …)` binds a record of `class`, `code` and `message`.",
        |p, it| Some(p.try_form(it))),
    row("fail", "(fail text)", 1..=1,
        "Raises a `runtime_error`.",
        |p, it| Some(Form::Fail(p.boxed(it.args[0])))),
    row("with-timeout", "(with-timeout duration body …)", 2..=MANY,
        "Raises a `timeout` if the body takes longer than the duration.",
        |p, it| Some(Form::WithTimeout(p.setting(Shape::Expr, it.args[0]), p.exprs(&it.args[1..])))),
    row("with-memory", "(with-memory name [:ttl duration] [:size N] [:per-session #t] [:per-user #t] body …)", 2..=MANY,
        "Makes the body use a named key-value memory, which outlives the run. With `:per-session` each session has its own, and with `:per-user` each [user](users.md#memory).",
        |p, it| Some(p.with_memory(it)))
        .with(&[key("ttl", "duration", ""), key("size", "count", ""), key("per-session", "bool", ""), key("per-user", "bool", "")]),
    row("remember", "(remember key e)", 2..=2,
        "Stores a value in memory. Outside `with-memory`, it lasts for the run.",
        |p, it| Some(Form::Remember { key: p.boxed(it.args[0]), value: p.boxed(it.args[1]) })),
    row("recall", "(recall key)", 1..=1,
        "Reads a value from memory, as `any`. A missing key gives null.",
        |p, it| Some(Form::Recall(p.boxed(it.args[0])))),
    row("update", "(update key f)", 2..=2,
        "Atomically replaces a value in memory with the pure `f` of it (or of null), and returns the result. This holds across machines, and a crash never applies it twice.",
        |p, it| Some(Form::Update { key: p.boxed(it.args[0]), function: p.boxed(it.args[1]) })),
    row("forget", "(forget key)", 1..=1,
        "Deletes a key from memory.",
        |p, it| Some(Form::Forget(p.boxed(it.args[0])))),
    row("ask-human", "(ask-human question [:output type] [:by user])", 1..=1,
        "Pauses the run until the operator answers, or with `:by user` [the user](users.md#questions-for-the-user).",
        |p, it| Some(Form::AskHuman(p.boxed(it.args[0]), it.keys)))
        .with(&[OUTPUT, super::tables::BY]),
    row("sleep", "(sleep duration)", 1..=1,
        "Waits for the duration.",
        |p, it| Some(Form::Sleep(p.boxed(it.args[0])))),
    row("now", "(now)", 0..=0,
        "The time, in milliseconds since 1970.",
        |_, _| Some(Form::Now)),
    row("today", "(today)", 0..=0,
        "The date in UTC.",
        |_, _| Some(Form::Today)),
    row("emit", "(emit kind e)", 2..=2,
        "Adds an event to the trace.",
        |p, it| Some(Form::Emit(p.setting(Shape::Expr, it.args[0]), p.boxed(it.args[1])))),
    row("channel", "(channel type [:capacity N])", 1..=1,
        "Creates a [queue between parallel branches](teams.md#channels).",
        |p, it| Some(Form::Channel(p.type_or_fields(it.args[0]), it.keys)))
        .with(&[key("capacity", "count", "")]),
    row("send", "(send channel e)", 2..=2,
        "Puts a value on a channel. It waits while the channel is full.",
        |p, it| Some(Form::Send { channel: p.boxed(it.args[0]), value: p.boxed(it.args[1]) })),
    row("receive", "(receive channel)", 1..=1,
        "Takes a value from a channel. It waits while the channel is empty.",
        |p, it| Some(Form::Receive(p.boxed(it.args[0])))),
    row("shared-memory", "(shared-memory [type] [:append-only #t])", 0..=1,
        "Creates a [memory that parallel branches share](teams.md#shared-memory). Pass it to `with-memory` in place of a name.",
        |p, it| Some(Form::SharedMemory(it.args.first().map(|ty| p.type_or_fields(ty)), it.keys)))
        .with(&[key("append-only", "bool", "")]),
    row("retrieve", "(retrieve index query [:top-k N])", 2..=2,
        "The best-matching passages of a [search index](context.md#retrieval).",
        |p, it| Some(Form::Retrieve { index: p.setting(Shape::Expr, it.args[0]), query: p.boxed(it.args[1]), keys: it.keys }))
        .with(&[key("top-k", "count", "")]),
    row("save-skill", "(save-skill folder name description body)", 4..=4,
        "Writes a [skill](context.md#skills) for later runs, named with the letters and digits of `name`. It counts as the tool `save-skill`, and needs a gate.",
        |p, it| Some(Form::SaveSkill(p.setting(Shape::Expr, it.args[0]), p.exprs(&it.args[1..])))),
    row("a2a", "(a2a url input)", 2..=2,
        "Calls a [remote agent](tools.md#remote-agents), and returns its answer.",
        |p, it| Some(Form::A2a(p.setting(Shape::Expr, it.args[0]), p.boxed(it.args[1])))),
    row("earlier", "(earlier tool)", 1..=1,
        "In the test of a [rule](rules.md) or an approval: this run's successful calls of the tool.",
        |_, it| Some(Form::Earlier(it.args[0]))),
    row("description-of", "(description-of f)", 1..=1,
        "The `:description` of an agent, a workflow or a tool.",
        |p, it| Some(Form::DescriptionOf(p.boxed(it.args[0])))),
    row("with-model", "(with-model model body …)", 2..=MANY,
        "Makes every agent in the body use this model: `\"provider/name\"` or `(:model …)`.",
        |p, it| Some(Form::WithModel(p.setting(Shape::Model, it.args[0]), p.exprs(&it.args[1..])))),
    row("with-hooks", "(with-hooks (:point f …) body …)", 2..=MANY,
        "Adds [hooks](workflows.md#hooks) to every agent in the body.",
        |p, it| Some(Form::WithHooks(p.setting(Shape::Keys(&tables::HOOKS), it.args[0]), p.exprs(&it.args[1..])))),
];

pub(crate) fn all() -> impl Iterator<Item = &'static Construct> {
    ALL.iter()
}

pub(crate) fn named(name: &str) -> Option<&'static Construct> {
    static BY_NAME: LazyLock<HashMap<&str, &Construct>> =
        LazyLock::new(|| all().map(|construct| (construct.name, construct)).collect());
    BY_NAME.get(name).copied()
}

impl Construct {
    const fn with(self, keys: &'static [Key]) -> Construct {
        Construct { keys, ..self }
    }
}
