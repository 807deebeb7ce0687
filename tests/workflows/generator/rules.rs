//! Rules and thresholds. Each is kept as data too, so that an oracle can hold a run to it.
//!
//! `look` takes `n`. `stamp` and `pay` take `n`, `amount`, `to` and `note`.

use std::collections::{BTreeSet, HashMap};

use super::{Generator, Place, Type};

pub(super) const TOOLS: &str = "(define-type payment
  (record (n (int :min 0 :max 5)) (amount (decimal :scale 2)) (to string) (note string)))
(define-tool look :input ((n int)) :output ((id int) (total int) (contact string) (serial int))
  :effect read :unused-ok #t)
(define-tool stamp :input ((n (int :min 0 :max 5)) (amount (int :min -3 :max 20)) (to string) (note string))
  :output string :effect revertible :idempotent #t :unused-ok #t)
(define-tool pay :input ((n (int :min 0 :max 5)) (amount (decimal :scale 2)) (to string) (note string))
  :output string :unused-ok #t)
";

/// Stands for a `:constrain` block, until it is known which tools can run within it.
pub(super) const GATES_TO_COME: &str = "(:constrain)";

/// The only address in a program's text.
pub(crate) const DESK: &str = "desk@shop.example";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    Input,
    Deps,
    Program,
    Look,
}

/// What a rule counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Counter {
    Calls,
    Amount,
    /// The amount times `n`.
    Product,
    OncePerN,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Condition {
    AmountAtMost(i64),
    /// `look` has given this `n` as its `id`, with a `total` that covers the amount.
    WasLookedUp,
    /// Fewer than this many calls of `stamp` have succeeded.
    FewStamps(usize),
    Count {
        counter: Counter,
        most: i64,
        /// With a window in milliseconds, or none, it is kept for each customer across runs.
        per_customer: Option<Option<u64>>,
    },
    Origin(Vec<Source>),
    Links(Vec<Source>),
    /// No rule, but an approval for an amount above this, or from this on.
    Threshold {
        amount: i64,
        is_included: bool,
    },
    /// An approval of every call.
    Never,
}

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub(crate) tool: &'static str,
    pub(crate) condition: Condition,
    pub(crate) refuses: bool,
}

#[derive(Default)]
pub(crate) struct Book {
    /// By agent or workflow.
    pub(crate) rules: HashMap<String, Vec<Rule>>,
    /// For the workflow that a hook calls, the one in which the hook is written.
    pub(crate) hooks: HashMap<String, String>,
}

fn written(sources: &[Source]) -> String {
    Vec::from_iter(sources.iter().map(|source| format!("{source:?}").to_lowercase())).join(" ")
}

impl Condition {
    fn keys(&self) -> String {
        match self {
            Condition::AmountAtMost(most) => format!(":require (<= amount {most})"),
            Condition::WasLookedUp => {
                ":require (any? (lambda (seen) (and (= (get seen result id) n) \
                 (<= amount (get seen result total)))) (earlier look))"
                    .to_owned()
            }
            Condition::FewStamps(count) => format!(":require (< (length (earlier stamp)) {count})"),
            Condition::Count { counter, most, per_customer } => {
                let count = match counter {
                    Counter::Calls => format!(":max-calls {most}"),
                    Counter::Amount => format!(":max-total (amount {most})"),
                    Counter::Product => format!(":max-total ((* amount n) {most})"),
                    Counter::OncePerN => ":once-per n".to_owned(),
                };
                match per_customer {
                    None => count,
                    Some(None) => format!("{count} :per (get deps customer)"),
                    Some(Some(millis)) => {
                        format!("{count} :per (get deps customer) :window {millis}ms")
                    }
                }
            }
            Condition::Origin(sources) => format!(":origin ((to {}))", written(sources)),
            Condition::Links(sources) => format!(":links ({})", written(sources)),
            Condition::Threshold { amount, is_included } => {
                format!(":when ({} amount {amount})", if *is_included { ">=" } else { ">" })
            }
            Condition::Never => String::new(),
        }
    }

    /// The tool whose results it looks at.
    fn recalls(&self) -> Option<&'static str> {
        match self {
            Condition::WasLookedUp => Some("look"),
            Condition::FewStamps(_) => Some("stamp"),
            Condition::Origin(from) | Condition::Links(from) => {
                from.contains(&Source::Look).then_some("look")
            }
            _ => None,
        }
    }

    fn is_approval(&self) -> bool {
        matches!(self, Condition::Threshold { .. } | Condition::Never)
    }
}

impl Generator {
    fn sources(&mut self) -> Vec<Source> {
        let mut sources = vec![Source::Input, Source::Deps, Source::Program, Source::Look];
        self.rng.shuffle(&mut sources);
        sources.truncate(self.rng.usize(1..=3));
        sources
    }

    fn count(&mut self, counters: &[Counter]) -> Condition {
        let counter = self.pick(counters);
        let most = match counter {
            Counter::Calls => self.rng.i64(1..=6),
            Counter::Amount | Counter::Product => self.pick(&[5, 10, 20, 30, 50, 100]),
            Counter::OncePerN => 1,
        };
        let per_customer = self.one_in(3).then(|| self.pick(&[None, Some(300), Some(3_600_000)]));
        Condition::Count { counter, most, per_customer }
    }

    fn condition(&mut self) -> Condition {
        use Counter::*;
        match self.rng.u32(..16) {
            0 => Condition::AmountAtMost(self.pick(&[5, 10, 20])),
            1 => Condition::WasLookedUp,
            2 => Condition::FewStamps(self.rng.usize(1..=3)),
            3 => Condition::Origin(self.sources()),
            4 => Condition::Links(self.sources()),
            5 | 6 => Condition::Threshold {
                amount: self.pick(&[5, 10, 20]),
                is_included: self.one_in(2),
            },
            7 if self.one_in(3) => Condition::Never,
            _ => self.count(&[Calls, Calls, Amount, Amount, Product, OncePerN]),
        }
    }

    /// Gives each definition its gates. Each comes after those that it calls.
    pub(super) fn write_rules(&mut self) {
        let mut reach =
            HashMap::from(["look", "stamp", "pay"].map(|it| (it.to_owned(), [it].into())));
        for definition in std::mem::take(&mut self.definitions) {
            let words = definition.split(['(', ')', ' ', '\n']).filter(|word| !word.is_empty());
            let words = Vec::from_iter(words);
            let tools: BTreeSet<&str> =
                words.iter().filter_map(|it| reach.get(*it)).flatten().copied().collect();
            let gates = definition.contains(GATES_TO_COME).then(|| self.rules(words[1], &tools));
            self.definitions.push(definition.replace(GATES_TO_COME, &gates.unwrap_or_default()));
            reach.insert(words[1].to_owned(), tools);
        }
    }

    /// The `:constrain` block of `owner`.
    fn rules(&mut self, owner: &str, tools: &BTreeSet<&'static str>) -> String {
        let (mut rules, writers) =
            (Vec::<Rule>::new(), tools.iter().copied().filter(|it| *it != "look"));
        for tool in writers.clone() {
            for _ in 0..self.pick(&[0, 0, 1, 1, 1, 2]) {
                let condition = self.condition();
                if condition.recalls().is_some_and(|earlier| !tools.contains(earlier)) {
                    continue;
                }
                let is_second = |it: &Rule| it.tool == tool && it.condition.is_approval();
                if !(condition.is_approval() && rules.iter().any(is_second)) {
                    let refuses = !condition.is_approval() && self.one_in(2);
                    rules.push(Rule { tool, condition, refuses });
                }
            }
        }
        if tools.contains("look") && self.one_in(6) {
            let condition = self.count(&[Counter::Calls, Counter::OncePerN]);
            rules.push(Rule { tool: "look", condition, refuses: self.one_in(2) });
        }
        let form = |rule: &Rule| match (&rule.condition, rule.refuses) {
            (Condition::Never, _) => rule.tool.to_owned(),
            (condition, true) => format!("({} {} :otherwise refuse)", rule.tool, condition.keys()),
            (condition, false) => format!("({} {})", rule.tool, condition.keys()),
        };
        let (approvals, others): (Vec<_>, Vec<_>) =
            rules.iter().partition(|it| it.condition.is_approval());
        let allowed = writers.filter(|tool| rules.iter().all(|it| it.tool != *tool));
        let keys = [
            ("allow", Vec::from_iter(allowed.map(str::to_owned))),
            ("require-human-approval", approvals.into_iter().map(form).collect()),
            ("rules", others.into_iter().map(form).collect()),
        ];
        let keys = keys.iter().filter(|key| !key.1.is_empty());
        let keys = String::from_iter(
            keys.map(|(key, items)| format!("\n    :{key} ({})", items.join(" "))),
        );
        self.book.rules.insert(owner.to_owned(), rules);
        format!("(:constrain{keys})")
    }

    /// The arguments of a call by a workflow: its own, or a model's.
    pub(super) fn arguments(&mut self, tool: &str) -> String {
        let (n, amount) = (self.rng.u32(..=5), self.pick(&[-2, 0, 3, 5, 10, 20]));
        match tool {
            "look" => n.to_string(),
            "pay" if self.one_in(2) => "(llm :prompt \"Say.\" :output payment \"go\")".to_owned(),
            _ => {
                let to = self.pick(&[&format!("\"{DESK}\""), "(get deps owner)"]).to_owned();
                format!("{n} {amount} {to} \"thanks\"")
            }
        }
    }

    /// A hook is under the gates of the place where it is written, and its address does not show
    /// that place. So both get a workflow, and the book ties the two.
    pub(super) fn ruled_hooks(&mut self, ty: Type, place: &Place) -> String {
        let work = self.workflow(Type::Text, &Place { is_raced: true, ..place.apart() });
        let hook = self.hook(&format!("({work} \"hook\")"));
        let name = self.name("hooked");
        let (harness, body) = (self.workflow_harness(), self.expression(ty, &place.apart()));
        self.definitions.push(format!(
            "(define-workflow {name} () -> {} {harness}\n  (with-hooks ({hook}) {body}))",
            ty.written()
        ));
        self.book.hooks.insert(work, name.clone());
        format!("({name})")
    }
}
