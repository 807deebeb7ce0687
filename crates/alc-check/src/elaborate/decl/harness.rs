//! `(:harness …)` and `define-harness`.

use std::rc::Rc;

use alc_ir::{Budget, Check, Harness, Linter, OnFailure, Value};
use alc_syntax::{Kind, Span};

use super::gates::Ask;
use super::rules::WrittenRule;
use crate::checked::{HarnessSite, NamedTool, Referent};
use crate::diagnostics::no_effect;
use crate::elaborate::checker::Checker;
use crate::tree::{Content, ExprRef, Given, Item, ItemKind, Keys, Setting};

const ON_FAILURE: &[(&str, OnFailure)] = &[
    ("abort", OnFailure::Abort),
    ("fallback-model", OnFailure::FallbackModel),
    ("ask-human", OnFailure::AskHuman),
    ("last", OnFailure::Last),
];

/// A harness, but for what depends on its agent: its approvals, its rules and its reviewer.
#[derive(Clone, Default)]
pub(crate) struct Settings<'a> {
    pub harness: Harness,
    pub asks: Vec<Ask<'a>>,
    pub rules: Vec<WrittenRule<'a>>,
    pub reviewer: Option<&'a Setting<'a>>,
    pub check: Option<ExprRef<'a>>,
    pub is_strict: bool,
    /// Something in it was reported, so what it lacks proves nothing.
    pub damaged: bool,
    pub on_failure_at: Option<Span>,
    // The rest is of the user's own block, so that a shared harness draws no warning at each use.
    pub at: Option<Span>,
    pub json_schema: Option<(bool, Span)>,
    pub named_tools: Vec<NamedTool>,
    /// The keys that only an agent can use.
    pub for_agents: Vec<(&'static str, Span)>,
}

impl Settings<'_> {
    /// `harness` is these settings, completed.
    pub(super) fn site(&self, owner: &str, at: Span, harness: &Harness) -> HarnessSite {
        HarnessSite {
            owner: owner.into(),
            at,
            block: self.at,
            is_bare: harness.is_bare() && self.reviewer.is_none(),
            is_strict: self.is_strict,
            damaged: self.damaged,
            tool_spans: Vec::new(),
            named_tools: Vec::new(),
        }
    }
}

fn set<T>(setting: &mut T, given: Option<T>) {
    if let Some(given) = given {
        *setting = given;
    }
}

impl<'a> Checker<'a> {
    pub(super) fn named_harness(
        &mut self,
        name: &str,
        needed_at: Span,
    ) -> Option<Rc<Settings<'a>>> {
        let Some((index, item @ &Item { kind: ItemKind::Harness(written), .. })) =
            self.names.harnesses.find(name)
        else {
            return self.refuse(self.undefined(
                "harness",
                name,
                needed_at,
                self.names.harnesses.names(),
            ));
        };
        self.note_use(needed_at, item.written, Referent::Other);
        self.once(
            |c| &mut c.names.harnesses.decls[index].progress,
            item.name,
            needed_at,
            |c| {
                let settings = c.settings(written);
                let (named_tools, for_agents) = Default::default();
                Some(Rc::new(Settings {
                    at: None,
                    json_schema: None,
                    named_tools,
                    for_agents,
                    ..settings
                }))
            },
        )
    }

    pub(super) fn harness_block(&mut self, owner: &Keys<'a>) -> Settings<'a> {
        let Some(block) = owner.find("harness") else { return Settings::default() };
        let settings = self.settings(&block.value);
        Settings { at: settings.at.or(Some(block.at)), ..settings }
    }

    fn settings(&mut self, written: &Setting<'a>) -> Settings<'a> {
        let Content::Harness(base, keys) = written.content else { written.is_not("a harness") };
        let errors = self.reporter.errors();
        let mut settings = match base.and_then(|base| Some((base.as_name()?, base.span))) {
            Some((base, at)) => match self.named_harness(base, at) {
                Some(base) => (*base).clone(),
                None => Settings { damaged: true, ..Settings::default() },
            },
            None => Settings::default(),
        };
        let keys = self.open(keys);
        let harness = &mut settings.harness;
        set(&mut harness.max_turns, self.read(&keys, "max-turns", Self::positive));
        set(&mut harness.max_tool_calls, self.read(&keys, "max-tool-calls", Self::positive));
        set(&mut harness.max_output_bytes, self.read(&keys, "max-output-bytes", Self::positive));
        if let Some(keys) = keys.get("budget").and_then(|datum| self.nested(datum)) {
            let base = harness.budget;
            harness.budget = Budget {
                usd: self.read(&keys, "usd", Self::dollars).or(base.usd),
                tokens: self.read(&keys, "tokens", Self::count).or(base.tokens),
                calls: self.read(&keys, "calls", Self::count).or(base.calls),
            };
        }
        for given in keys.given {
            match given.key.name {
                "constrain" => {
                    settings.at = Some(given.at);
                    self.constrain(given, &mut settings);
                }
                "verify" => self.verify(given, &mut settings),
                "budget" => {}
                name => settings.for_agents.push((name, given.at)),
            }
        }
        if let Some(block) = keys.find("correct") {
            let keys = self.block(block);
            let correct = &mut settings.harness.correct;
            set(&mut correct.max_retries, self.read(&keys, "max-retries", Self::count));
            set(&mut correct.circuit_breaker, self.read(&keys, "circuit-breaker", Self::positive));
            set(
                &mut correct.on_failure,
                self.read(&keys, "on-failure", |c, d| c.choice(d, ON_FAILURE)),
            );
            settings.on_failure_at =
                keys.get("on-failure").map(|d| d.span).or(settings.on_failure_at);
        }
        settings.damaged |= self.reporter.errors() > errors || keys.damaged;
        settings
    }

    /// A command, `#t`, or nothing, which is `#f` or an empty string.
    fn check_setting(&mut self, datum: &'a Setting<'a>, wanted: &str) -> Option<Value> {
        if self.is_word(datum, &Default::default()) {
            return self.invalid(datum, wanted);
        }
        match self.constant(datum.expr(), &Default::default())? {
            Value::Str(command) if command.trim().is_empty() => Some(Value::Bool(false)),
            value @ (Value::Str(_) | Value::Bool(_)) => Some(value),
            _ => self.invalid(datum, wanted),
        }
    }

    fn verify(&mut self, block: &Given<'a>, settings: &mut Settings<'a>) {
        let keys = self.block(block);
        settings.damaged |= keys.damaged;
        settings.json_schema = self.read(&keys, "json-schema", |c, d| Some((c.flag(d)?, d.span)));
        settings.check = keys.expr("check").or(settings.check);
        let verify = &mut settings.harness.verify;
        let linter = self.read(&keys, "linter-check", |c, datum| {
            Some(match c.check_setting(datum, "`#t`, `#f` or a command in quotes")? {
                Value::Str(command) => Some(Linter::Command(command.to_string())),
                flag => (flag == Value::Bool(true)).then_some(Linter::Syntax),
            })
        });
        set(&mut verify.linter, linter);
        let runner = self.read(&keys, "test-runner", |c, datum| {
            match c.check_setting(datum, "a command in quotes")? {
                Value::Bool(true) => c.invalid(datum, "a command in quotes"),
                value => Some(value.as_str().map(str::to_owned)),
            }
        });
        set(&mut verify.test_runner, runner);
        set(&mut verify.timeout_millis, self.read(&keys, "timeout", Self::millis).map(Some));
        if let Some(name) = keys.get("reviewer-agent") {
            let is_none = matches!(name.kind, Kind::Bool(false)) || name.as_str() == Some("");
            settings.reviewer = Some(name).filter(|name| !is_none && self.name(name).is_some());
        }
        let Some(advisory) = keys.get("advisory") else { return };
        let checks = [
            (Check::LinterCheck, verify.linter.is_some()),
            (Check::TestRunner, verify.test_runner.is_some()),
            (Check::ReviewerAgent, settings.reviewer.is_some()),
        ];
        verify.advisory.clear();
        for name in self.items(advisory) {
            match self.choice(name, &checks.map(|check| (check.0.name(), check))) {
                Some((check, true)) => verify.advisory.push(check),
                Some(_) => {
                    self.report(no_effect::here(name.span, "this", "the harness has no such check"))
                }
                None => {}
            }
        }
    }
}
