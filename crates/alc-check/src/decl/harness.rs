//! `(:harness …)` and `define-harness`.

use std::rc::Rc;

use alc_ir::{Budget, Check, Harness, Linter, OnFailure, Value};
use alc_syntax::{Datum, Kind, Span};

use super::gates::Ask;
use crate::checker::Checker;
use crate::keys::Keys;
use crate::rules::{GateFacts, no_effect};
use crate::tables;

const ON_FAILURE: &[(&str, OnFailure)] = &[
    ("abort", OnFailure::Abort),
    ("fallback-model", OnFailure::FallbackModel),
    ("ask-human", OnFailure::AskHuman),
    ("last", OnFailure::Last),
];

/// A harness, but for what depends on its agent: the tests of its approvals, and its reviewer.
#[derive(Clone, Default)]
pub(crate) struct Settings<'a> {
    pub harness: Harness,
    pub asks: Vec<Ask<'a>>,
    pub reviewer: Option<&'a Datum>,
    pub is_strict: bool,
    /// Something in it was reported, so what it lacks proves nothing.
    pub damaged: bool,
    pub on_failure_at: Option<Span>,
    // The rest is of the user's own block, so that a shared harness draws no warning at each use.
    pub at: Option<Span>,
    pub json_schema: Option<(bool, Span)>,
    pub named_tools: Vec<super::NamedTool>,
    /// The keys that only an agent can use.
    pub for_agents: Vec<(&'static str, Span)>,
}

impl Settings<'_> {
    /// `harness` is these settings, completed.
    pub(super) fn gate_facts(&self, harness: &Harness) -> GateFacts {
        let has_checks = !harness.is_bare() || self.reviewer.is_some();
        GateFacts {
            block: self.at,
            is_bare: !has_checks,
            is_strict: self.is_strict,
            damaged: self.damaged,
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
        let Some(decl) = self.names.harnesses.get(name).cloned() else {
            return self.undefined(
                "harness",
                name,
                needed_at,
                self.names.harnesses.keys().copied(),
            );
        };
        self.mention(name, needed_at, decl.at, || None);
        self.once(&decl.memo, decl.name, needed_at, |c| {
            let settings = c.settings(decl.items);
            let (named_tools, for_agents) = Default::default();
            Some(Rc::new(Settings {
                at: None,
                json_schema: None,
                named_tools,
                for_agents,
                ..settings
            }))
        })
    }

    pub(super) fn harness_block(&mut self, owner: &Keys<'a>) -> Settings<'a> {
        let Some(block) = owner.find("harness") else { return Settings::default() };
        let settings = self.settings(block.items());
        Settings { at: settings.at.or(Some(block.at)), ..settings }
    }

    fn settings(&mut self, items: &'a [Datum]) -> Settings<'a> {
        let errors = self.errors.get();
        let (mut settings, items) = match items
            .split_first()
            .and_then(|(base, rest)| Some((base.as_name()?, base.span, rest)))
        {
            Some((base, at, rest)) => match self.named_harness(base, at) {
                Some(base) => ((*base).clone(), rest),
                None => (Settings { damaged: true, ..Settings::default() }, rest),
            },
            None => (Settings::default(), items),
        };
        let keys = self.keys(&tables::HARNESS, items);
        let harness = &mut settings.harness;
        set(&mut harness.max_turns, self.read(&keys, "max-turns", Self::positive));
        set(&mut harness.max_tool_calls, self.read(&keys, "max-tool-calls", Self::positive));
        set(&mut harness.max_output_bytes, self.read(&keys, "max-output-bytes", Self::positive));
        if let Some(keys) = keys.get("budget").and_then(|datum| self.nested(&tables::BUDGET, datum))
        {
            let base = harness.budget;
            harness.budget = Budget {
                usd: self.read(&keys, "usd", Self::dollars).or(base.usd),
                tokens: self.read(&keys, "tokens", Self::count).or(base.tokens),
                calls: self.read(&keys, "calls", Self::count).or(base.calls),
            };
        }
        for given in &keys.given {
            match given.key.name {
                "constrain" => {
                    settings.at = Some(given.at);
                    self.constrain(given.items(), &mut settings);
                }
                "verify" => self.verify(given.items(), &mut settings),
                "budget" => {}
                name => settings.for_agents.push((name, given.at)),
            }
        }
        if let Some(block) = keys.find("correct") {
            let keys = self.keys(&tables::CORRECT, block.items());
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
        settings.damaged |= self.errors.get() > errors || keys.damaged;
        settings
    }

    /// A command, `#t`, or nothing, which is `#f` or an empty string.
    fn check_setting(&mut self, datum: &'a Datum, wanted: &str) -> Option<Value> {
        if self.is_word(datum, &Default::default()) {
            return self.invalid(datum, wanted);
        }
        match self.constant(datum, &Default::default())? {
            Value::Str(command) if command.trim().is_empty() => Some(Value::Bool(false)),
            value @ (Value::Str(_) | Value::Bool(_)) => Some(value),
            _ => self.invalid(datum, wanted),
        }
    }

    fn verify(&mut self, items: &'a [Datum], settings: &mut Settings<'a>) {
        let keys = self.keys(&tables::VERIFY, items);
        settings.damaged |= keys.damaged;
        settings.json_schema = self.read(&keys, "json-schema", |c, d| Some((c.flag(d)?, d.span)));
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
        for name in self.items(advisory, "a list of checks") {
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
