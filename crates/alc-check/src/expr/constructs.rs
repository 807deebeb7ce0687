//! The table of special forms. A new construct is a row here and a function beside it.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use alc_syntax::{Datum, Mark, Span};

use super::{Typed, Want, binding, call, choice, data, effect, exchange, function, repeat, text};
use crate::checker::Checker;
use crate::env::Env;
use crate::keys::{Key, Keys, Table, key};

/// One use of a construct, with the right number of parts.
pub(crate) struct Site<'a, 's> {
    pub span: Span,
    /// Of the construct's own symbol.
    pub mark: Mark,
    pub args: Vec<&'a Datum>,
    pub keys: Keys<'a>,
    pub env: &'s Env<'a>,
    pub want: Option<Want<'s>>,
}

type Build = for<'a, 's> fn(&mut Checker<'a>, Site<'a, 's>) -> Option<Typed>;

pub(crate) struct Construct {
    pub name: &'static str,
    pub usage: &'static str,
    arity: RangeInclusive<usize>,
    pub keys: &'static [Key],
    build: Build,
}

const MANY: usize = usize::MAX;
const MAX: Key = key("max", "count", "");
const ELSE: Key = key("else", "expression", "");
const OUTPUT: Key = key("output", "type", "");
const EACH: &[Key] = &[MAX, key("concurrency", "count", "")];

const fn row(
    name: &'static str,
    usage: &'static str,
    arity: RangeInclusive<usize>,
    build: Build,
) -> Construct {
    Construct { name, usage, arity, keys: &[], build }
}

#[rustfmt::skip]
static ALL: &[Construct] = &[
    row("begin", "(begin e …)", 0..=MANY, binding::begin),
    row("let", "(let ((name e) …) body …)", 2..=MANY, binding::let_together),
    row("let*", "(let* ((name e) …) body …)", 2..=MANY, binding::let_in_order),
    row("lambda", "(lambda (name …) body …)", 0..=MANY, function::misplaced),
    row("compose", "(compose f g …)", 0..=MANY, function::misplaced),
    row("->", "(-> x f g …)", 1..=MANY, call::thread),
    row("apply", "(apply f record)", 2..=2, call::apply),
    row("if", "(if test then else)", 3..=3, choice::if_else),
    row("when", "(when test body …)", 2..=MANY, choice::when::<true>),
    row("unless", "(unless test body …)", 2..=MANY, choice::when::<false>),
    row("cond", "(cond (test body …) … (else body …))", 1..=MANY, choice::cond),
    row("and", "(and test …)", 0..=MANY, choice::connect::<true>),
    row("or", "(or test …)", 0..=MANY, choice::connect::<false>),
    row("route", "(route value (case body …) … (else body …))", 2..=MANY, choice::route),
    row("loop", "(loop ((name init) …) :max N [:else e] body …)", 2..=MANY, repeat::looped).with(&[MAX, ELSE]),
    row("recur", "(recur e …)", 0..=MANY, repeat::recur),
    row("map", "(map f list [:max N] [:concurrency K])", 2..=2, repeat::map).with(EACH),
    row("filter", "(filter f list [:max N] [:concurrency K])", 2..=2, repeat::filter).with(EACH),
    row("foldl", "(foldl f init list [:max N])", 3..=3, repeat::fold).with(&[MAX]),
    row("list", "(list e …)", 0..=MANY, data::list),
    row("record", "(record (field e) …)", 0..=MANY, data::record),
    row("get", "(get record field … [:default e])", 2..=MANY, data::get).with(&[key("default", "expression", "")]),
    row("or-else", "(or-else e default)", 2..=2, data::or_else),
    row("cast", "(cast type e)", 2..=2, data::cast),
    row("format", "(format \"text {name} {}\" e …)", 1..=MANY, text::format),
    row("llm", "(llm :prompt text [:output type] [:examples …] [:name name] [:model model] input)", 1..=1, effect::llm)
        .with(&[key("prompt", "text", ""), OUTPUT, key("examples", "list", ""), key("name", "name", ""), key("model", "model", "")]),
    row("parallel", "(parallel e …)", 0..=MANY, effect::parallel),
    row("race", "(race e …)", 1..=MANY, effect::race),
    row("guard", "(guard e :check f [:retries N] [:else e])", 1..=1, choice::guard)
        .with(&[key("check", "function", ""), key("retries", "count", ""), ELSE]),
    row("try", "(try e (catch class body …) …)", 2..=MANY, choice::attempt),
    row("fail", "(fail text)", 1..=1, effect::fail),
    row("with-timeout", "(with-timeout duration body …)", 2..=MANY, effect::with_timeout),
    row("with-memory", "(with-memory name [:ttl duration] [:size N] [:per-session #t] body …)", 2..=MANY, effect::with_memory)
        .with(&[key("ttl", "duration", ""), key("size", "count", ""), key("per-session", "bool", "")]),
    row("remember", "(remember key e)", 2..=2, effect::remember),
    row("recall", "(recall key)", 1..=1, effect::recall),
    row("ask-human", "(ask-human question [:output type])", 1..=1, effect::ask_human).with(&[OUTPUT]),
    row("sleep", "(sleep duration)", 1..=1, effect::sleep),
    row("now", "(now)", 0..=0, effect::now),
    row("emit", "(emit kind e)", 2..=2, effect::emit),
    row("channel", "(channel type [:capacity N])", 1..=1, exchange::channel).with(&[key("capacity", "count", "")]),
    row("send", "(send channel e)", 2..=2, exchange::send),
    row("receive", "(receive channel)", 1..=1, exchange::receive),
    row("shared-memory", "(shared-memory [type] [:append-only #t])", 0..=1, exchange::shared_memory)
        .with(&[key("append-only", "bool", "")]),
    row("retrieve", "(retrieve index query [:top-k N])", 2..=2, exchange::retrieve).with(&[key("top-k", "count", "")]),
    row("save-skill", "(save-skill folder name description body)", 4..=4, exchange::save_skill),
    row("a2a", "(a2a url input)", 2..=2, exchange::a2a),
    row("description-of", "(description-of f)", 1..=1, exchange::description_of),
    row("with-model", "(with-model model body …)", 2..=MANY, effect::with_model),
    row("with-hooks", "(with-hooks (:point f …) body …)", 2..=MANY, effect::with_hooks),
];

pub(crate) fn all() -> impl Iterator<Item = &'static Construct> {
    ALL.iter()
}

pub(super) fn named(name: &str) -> Option<&'static Construct> {
    static BY_NAME: LazyLock<HashMap<&str, &Construct>> =
        LazyLock::new(|| all().map(|construct| (construct.name, construct)).collect());
    BY_NAME.get(name).copied()
}

impl Construct {
    const fn with(self, keys: &'static [Key]) -> Construct {
        Construct { keys, ..self }
    }

    pub(super) fn build<'a>(
        &self,
        checker: &mut Checker<'a>,
        mark: Mark,
        parts: &'a [Datum],
        span: Span,
        env: &Env<'a>,
        want: Option<Want>,
    ) -> Option<Typed> {
        let mut keys = if self.keys.is_empty() {
            Keys { rest: parts.iter().collect(), ..Keys::default() }
        } else {
            let table = Table { title: self.name, keys: self.keys, positional: true, open: false };
            checker.keys(&table, parts)
        };
        let args = std::mem::take(&mut keys.rest);
        if !self.arity.contains(&args.len()) {
            return if keys.damaged { None } else { checker.misshapen(parts, span, self.usage) };
        }
        (self.build)(checker, Site { span, mark, args, keys, env, want })
    }
}
