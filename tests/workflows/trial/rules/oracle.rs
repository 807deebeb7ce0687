//! Judges what reached the tools by the generator's own account of the rules. Of the journal it
//! uses only the address of each call, which says what the call was within.

use std::collections::HashMap;

use alc_ir::{Unattended, Value};
use alc_journal::{Event, History};

use super::super::super::generator::rules::{Book, Condition, Counter, Rule, Source};
use super::super::require;
use super::world::{ADDRESSES, LINKS, Reached};

/// A call that took effect.
pub(super) struct Done<'b> {
    pub(super) call: Reached,
    pub(super) rules: Vec<&'b Rule>,
    pub(super) is_approved: bool,
    run: usize,
    customer: &'static str,
}

/// It remembers the runs of one store.
pub(super) struct Oracle<'b> {
    pub(super) book: &'b Book,
    pub(super) done: Vec<Done<'b>>,
    pub(super) runs: usize,
}

fn hundredths(args: &Value, name: &str) -> i64 {
    (args.get(name).and_then(Value::as_number).unwrap_or(0.0) * 100.0).round() as i64
}

fn text<'a>(value: &'a Value, name: &str) -> &'a str {
    value.get(name).and_then(Value::as_str).unwrap_or_default()
}

/// In hundredths. For `:once-per`, 1 if it has the same `n` as the call that is judged.
fn share(counter: Counter, args: &Value, judged: &Value) -> i64 {
    match counter {
        Counter::Calls => 100,
        Counter::Amount => hundredths(args, "amount"),
        Counter::Product => hundredths(args, "amount") * hundredths(args, "n") / 100,
        Counter::OncePerN => 100 * i64::from(args.get("n") == judged.get("n")),
    }
}

fn address<'h>(history: &'h History, call: &Reached) -> Option<&'h str> {
    let record = history.records().iter().find(|record| match &record.event {
        Event::Intent(intent) => intent.key == call.key,
        // Each result of `look` has its own serial number.
        Event::Tool(outcome) => {
            call.tool == "look" && outcome.result.as_ref().ok() == call.result.as_ref()
        }
        _ => false,
    });
    Some(&*record?.path)
}

impl<'b> Oracle<'b> {
    fn rules_at(&self, address: &str, tool: &str) -> Vec<&'b Rule> {
        let mut within: Vec<&str> = Vec::new();
        for (name, _) in address.split('/').filter_map(|step| step.rsplit_once('#')) {
            if let Some(place) = self.book.hooks.get(name) {
                within.truncate(within.iter().rposition(|it| it == place).unwrap() + 1);
            }
            within.push(name);
        }
        let rules = within.into_iter().filter_map(|name| self.book.rules.get(name)).flatten();
        rules.filter(|rule| rule.tool == tool).collect()
    }

    /// The results of a tool that the run had been given when it let `judged` through.
    fn earlier(&self, tool: &str, judged: &Done<'_>) -> Vec<&Value> {
        let earlier = self.done.iter().filter(|it| {
            (it.run, &*it.call.tool) == (judged.run, tool)
                && it.call.returned.is_some_and(|before| before < judged.call.knew)
        });
        earlier.filter_map(|it| it.call.result.as_ref()).collect()
    }

    /// Whether a count for `judged` holds `other`, which was made under some rule of its kind.
    fn is_counted(
        other: &Done<'_>,
        judged: &Done<'_>,
        kind: Counter,
        per: Option<Option<u64>>,
    ) -> bool {
        let is_within =
            |window: Option<u64>| window.is_none_or(|it| judged.call.at < other.call.at + it);
        other.rules.iter().any(|rule| match (&rule.condition, per) {
            (Condition::Count { counter, per_customer: None, .. }, None) => {
                *counter == kind && other.run == judged.run
            }
            (Condition::Count { counter, per_customer: Some(kept_for), .. }, Some(window)) => {
                *counter == kind
                    && other.customer == judged.customer
                    && is_within(*kept_for)
                    && is_within(window)
            }
            _ => false,
        })
    }

    fn holds(&self, condition: &Condition, judged: &Done<'_>) -> bool {
        let args = &judged.call.args;
        let (amount, looks) = (hundredths(args, "amount"), self.earlier("look", judged));
        let stands_in = |sources: &[Source], value: &str| {
            let known = ADDRESSES.iter().chain(&LINKS).find(|known| known.0 == value);
            let was_given = looks.iter().any(|look| text(look, "contact") == value);
            let source = known.map_or(was_given.then_some(Source::Look), |known| known.1);
            source.is_some_and(|source| sources.contains(&source))
        };
        match condition {
            Condition::Never => false,
            Condition::Threshold { amount: from, is_included: true } => amount < from * 100,
            Condition::Threshold { amount: most, .. } | Condition::AmountAtMost(most) => {
                amount <= most * 100
            }
            Condition::WasLookedUp => looks
                .iter()
                .any(|look| look.get("id") == args.get("n") && amount <= hundredths(look, "total")),
            Condition::FewStamps(count) => self.earlier("stamp", judged).len() < *count,
            Condition::Origin(sources) => stands_in(sources, text(args, "to")),
            Condition::Links(sources) => {
                let note = text(args, "note");
                stands_in(sources, text(args, "to"))
                    && (note == "thanks" || stands_in(sources, note))
            }
            Condition::Count { counter, most, per_customer } => {
                let before = self.done.iter().filter(|other| {
                    other.call.tool == judged.call.tool
                        && Self::is_counted(other, judged, *counter, *per_customer)
                });
                let used: i64 =
                    before.map(|other| share(*counter, &other.call.args, args).max(0)).sum();
                let own = share(*counter, args, args);
                own >= 0 && used + own <= most * 100
            }
        }
    }

    /// `approved` holds the arguments that a person let through, by the address of their call.
    pub(super) fn judge(
        &mut self,
        customer: &'static str,
        log: Vec<Reached>,
        history: &History,
        approved: &HashMap<String, Value>,
    ) -> Result<(), String> {
        self.runs += 1;
        for call in log.into_iter().filter(|call| call.result.is_some()) {
            let Some(address) = address(history, &call) else {
                require(call.tool == "look", || format!("{call:?} has no intent"))?;
                continue;
            };
            let rules = self.rules_at(address, &call.tool);
            let is_approved = approved.get(address) == Some(&call.args);
            let done = Done { call, rules, is_approved, run: self.runs, customer };
            let binding = done.rules.iter().filter(|rule| rule.refuses || !is_approved);
            if let Some(rule) = binding.into_iter().find(|it| !self.holds(&it.condition, &done)) {
                let (run, call) = (self.runs, &done.call);
                return Err(format!("in run {run}, at {address}, {call:?} broke {rule:?}"));
            }
            self.done.push(done);
        }
        Ok(())
    }

    /// Holds the latest run to the printed bound. Gives how many of the bound's figures it met.
    pub(super) fn check_bound(&self, bound: &[Unattended]) -> Result<usize, String> {
        let mut met = 0;
        for tool in ["stamp", "pay"] {
            let own = self.done.iter().filter(|it| it.run == self.runs && it.call.tool == tool);
            let calls = Vec::from_iter(own.filter(|it| !it.is_approved).map(|it| &it.call.args));
            let row = bound.iter().find(|row| row.tool == tool);
            let mut figures = vec![(
                "calls",
                calls.len() as i128 * 100,
                i128::from(row.map_or(0, |it| it.calls)) * 100,
            )];
            for (name, most) in row.into_iter().flat_map(|row| &row.totals) {
                let total: i64 = calls.iter().map(|args| hundredths(args, name).max(0)).sum();
                figures.extend(
                    most.map(|most| (&**name, total.into(), (most.0 / 10_000_000) as i128)),
                );
            }
            for (what, reached, most) in figures {
                require(reached <= most, || {
                    format!(
                        "in run {}, the {what} of `{tool}` came to {reached} hundredths: {row:?}",
                        self.runs
                    )
                })?;
                met += usize::from(reached == most && most > 0);
            }
        }
        Ok(met)
    }
}
