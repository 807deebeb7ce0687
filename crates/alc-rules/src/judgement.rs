//! A call, and what its rules make of it.

use alc_ir::{Approval, Condition, Harness, Quantity, Rule, Tool, Value};
use alc_journal::{Address, Breach};
use alc_ports::CountLimit;

use crate::witness::Run;
use crate::{counts, fetches};

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub tool: &'a Tool,
    /// With defaults filled in.
    pub args: &'a Value,
    pub path: &'a Address,
    /// Of the policy and of every harness around it, for any tool.
    pub rules: &'a [Rule],
    pub approvals: &'a [Approval],
    pub innermost: Option<&'a Harness>,
}

impl<'a> Call<'a> {
    pub(crate) fn own_rules(&self) -> impl Iterator<Item = &'a Rule> + use<'a> {
        let tool = self.tool;
        self.rules.iter().filter(move |rule| tool.answers_to(&rule.tool))
    }

    pub(crate) fn own_approvals(&self) -> impl Iterator<Item = &'a Approval> + use<'a> {
        let tool = self.tool;
        self.approvals.iter().filter(move |approval| tool.answers_to(&approval.tool))
    }

    /// The URLs that it fetches, unless the author has said which it may. A limit on the number
    /// of calls does not say that.
    pub(crate) fn guarded_urls(&self) -> Vec<&'a str> {
        let is_about_urls =
            |rule: &Rule| matches!(rule.condition, Condition::Origin { .. } | Condition::Links(_));
        let is_lifted = self.innermost.map(|harness| &harness.constrain).is_some_and(|gates| {
            let ruled =
                gates.rules.iter().filter(|rule| is_about_urls(rule)).map(|rule| &rule.tool);
            gates.allow.iter().chain(ruled).any(|name| self.tool.answers_to(name))
        });
        if is_lifted { Vec::new() } else { fetches::fetched(self.tool, self.args) }
    }

    pub(crate) fn could_send_private_values(&self, run: Run<'_>) -> bool {
        let is_inherited =
            run.start.thread.as_ref().is_some_and(|it| !it.seen.private_values.is_empty());
        (run.loaded.has_private_values() || is_inherited)
            && (self.tool.sends_out() || !fetches::fetched(self.tool, self.args).is_empty())
    }

    /// Whether the decision about it can depend on what else the run has done.
    pub fn depends_on_the_run(&self, run: Run<'_>) -> bool {
        self.own_rules().next().is_some()
            || !run.loaded.recalled_tools().is_empty()
                && self.own_approvals().any(|it| it.when.is_some())
            || self.could_send_private_values(run)
            || !self.guarded_urls().is_empty()
    }
}

#[derive(Default)]
pub struct Judgement<'a> {
    /// All but the limits that only the store can judge.
    pub broken: Vec<Breach>,
    /// What the call adds to each of the run's own counts.
    pub amounts: Vec<(String, Quantity)>,
    /// For the store.
    pub limits: Vec<CountLimit>,
    /// The rule of each of those.
    pub(crate) stored: Vec<&'a Rule>,
}

pub(crate) fn breach(rule: &Rule, why: String) -> Breach {
    Breach::new(rule.to_string(), why, rule.refuses)
}

impl Judgement<'_> {
    /// Lets the call pass the rules that a person was shown. It is still counted.
    pub fn waive(&mut self, shown: &[Breach]) {
        if shown.is_empty() {
            return;
        }
        let was_shown = |rule: &str| shown.iter().any(|breach| breach.rule == rule);
        self.broken.retain(|breach| breach.refuses || !was_shown(&breach.rule));
        for (limit, rule) in self.limits.iter_mut().zip(&self.stored) {
            limit.most = limit.most.filter(|_| rule.refuses || !was_shown(&rule.to_string()));
        }
    }

    /// Adds the limits that the call does not fit, given what the store says that each holds.
    pub fn add_used(&mut self, used: &[Quantity]) {
        for ((limit, rule), used) in self.limits.iter().zip(&self.stored).zip(used) {
            if let (Condition::Count { cap, per }, false) = (&rule.condition, limit.admits(*used)) {
                self.broken
                    .push(breach(rule, counts::excess(cap, per.as_ref(), limit.amount, *used)));
            }
        }
    }

    /// For a replay, which has no store: adds what it said of these limits at the time.
    pub fn add_recorded(&mut self, recorded: &[Breach]) {
        for rule in &self.stored {
            let was = recorded.iter().find(|breach| breach.rule == rule.to_string());
            self.broken.extend(was.map(|was| breach(rule, was.why.clone())));
        }
    }
}
