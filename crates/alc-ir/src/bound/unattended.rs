//! The bound on side effects: the most that a run can do with nobody asked.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::Bounds;
use super::side_effects::{Kind, RuleId};
use crate::{
    Cap, Condition, Constraints, FnId, Formula, ModelScope, Program, Quantity, Rule, Source, Type,
};

/// Of one tool with a side effect. A call that is known to have done nothing is not counted.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Unattended {
    pub tool: String,
    pub calls: u64,
    /// For each argument that is a number, the most that it sums to. `None` is no limit.
    pub totals: BTreeMap<String, Option<Quantity>>,
    /// Those that every one of the calls is under.
    #[serde(skip)]
    pub rules: Vec<Rule>,
    #[serde(skip)]
    pub open_thresholds: Vec<OpenThreshold>,
}

/// An approval that looks at one call's argument, while no rule limits the calls or their total.
#[derive(Clone, Debug, PartialEq)]
pub struct OpenThreshold {
    pub test: FnId,
    pub argument: String,
    pub most: Quantity,
    pub calls: u64,
}

/// One for each tool with a side effect that `entry` can reach, by name. The last two are a policy's.
pub fn unattended(
    program: &Program,
    entry: FnId,
    approvals: &[String],
    rules: &[Rule],
) -> Vec<Unattended> {
    unattended_of_each(program, [entry], approvals, rules).remove(0)
}

/// As [`unattended`], with what the entries share worked out once.
pub fn unattended_of_each(
    program: &Program,
    entries: impl IntoIterator<Item = FnId>,
    approvals: &[String],
    rules: &[Rule],
) -> Vec<Vec<Unattended>> {
    let program = with_servers_tools(program);
    let mut bounds = Bounds::new(&program).with_side_effects(approvals);
    let policy = program.under_policy(approvals, rules);
    entries.into_iter().map(|entry| bounds.unattended(entry, &policy)).collect()
}

/// Until a run lists a server's tools, those that the program names stand for them.
fn with_servers_tools(program: &Program) -> Cow<'_, Program> {
    let mut linked = Cow::Borrowed(program);
    for (index, agent) in program.agents.iter().enumerate().filter(|it| !it.1.servers.is_empty()) {
        let gates = &program[agent.harness].constrain;
        let gated = (gates.allow.iter())
            .chain(gates.approvals.iter().map(|approval| &approval.tool))
            .chain(gates.rules.iter().map(|rule| &rule.tool));
        let mut taken = BTreeSet::from_iter(agent.tools.iter().map(|it| program[*it].name.clone()));
        for server in &agent.servers {
            taken.extend(server.read_only.iter().map(|name| format!("{}{name}", server.prefix)));
        }
        for server in &agent.servers {
            let others =
                gated.clone().filter(|name| program.tools.iter().all(|it| it.name != **name));
            let others = others.filter_map(|name| name.strip_prefix(&server.prefix)).chain(["*"]);
            let names = server.only.clone().unwrap_or_else(|| others.map(str::to_owned).collect());
            let tools = names.iter().map(|name| server.tool(name, String::new(), String::new()));
            for tool in tools.filter(|tool| taken.insert(tool.name.clone())) {
                let id = linked.to_mut().add_tool(tool);
                linked.to_mut().agents[index].tools.push(id);
            }
        }
    }
    linked
}

/// Some calls of one kind that can run unattended, with their rules.
struct Calls<'a> {
    kind: &'a Kind,
    count: u64,
    rules: Vec<&'a Rule>,
}

impl Calls<'_> {
    /// The tightest of the caps that `pick` takes. A run may outlast any window.
    fn cap<T: Ord>(&self, pick: impl Fn(&Cap) -> Option<T>) -> Option<T> {
        let caps = self.rules.iter().filter_map(|rule| match &rule.condition {
            Condition::Count { cap, per } if per.iter().all(|it| it.window_millis.is_none()) => {
                pick(cap)
            }
            _ => None,
        });
        caps.min()
    }

    fn most_calls(&self) -> u64 {
        self.cap(|cap| if let Cap::Calls(most) = cap { Some(*most) } else { None })
            .unwrap_or(u64::MAX)
    }

    fn most_total(&self, argument: &str) -> Quantity {
        self.cap(|cap| total_of(cap).filter(|it| it.0 == argument).map(|it| it.1))
            .unwrap_or(Quantity::UNLIMITED)
    }

    fn ceiling(&self, argument: &str) -> Quantity {
        let ceiling = self.kind.ceilings.as_ref().and_then(|all| all.get(argument));
        ceiling.copied().unwrap_or(Quantity::UNLIMITED)
    }

    fn total(&self, argument: &str) -> Quantity {
        times(self.ceiling(argument), self.count.min(self.most_calls()))
            .min(self.most_total(argument))
    }

    fn open_thresholds(&self) -> impl Iterator<Item = OpenThreshold> {
        let is_closed = |argument: &str| {
            self.rules.iter().any(|rule| match &rule.condition {
                Condition::Count { cap: Cap::Total(Formula::Argument(own), _), .. } => {
                    own == argument
                }
                Condition::Count { cap, .. } => !matches!(cap, Cap::Once(_)),
                _ => false,
            })
        };
        let open = self.kind.thresholds.iter().filter(move |it| self.count > 1 && !is_closed(it.0));
        let open = open.map(|(argument, test)| OpenThreshold {
            test: *test,
            argument: argument.clone(),
            most: self.ceiling(argument),
            calls: self.count,
        });
        open.filter(|open| open.most > Quantity::ZERO)
    }
}

fn total_of(cap: &Cap) -> Option<(&str, Quantity)> {
    if let Cap::Total(Formula::Argument(name), most) = cap { Some((name, *most)) } else { None }
}

/// A count that has saturated stands for a larger one.
fn times(each: Quantity, calls: u64) -> Quantity {
    if calls == u64::MAX && each > Quantity::ZERO { Quantity::UNLIMITED } else { each.times(calls) }
}

impl Bounds<'_> {
    /// As [`unattended`], for bounds that count side effects.
    pub fn unattended(&mut self, entry: FnId, policy: &Constraints) -> Vec<Unattended> {
        let program = self.program;
        let cost = self.function(entry, ModelScope::outermost(program));
        let effects = cost.side_effects.under_policy(program, policy);
        let rule = |(harness, index): &RuleId| {
            &harness.map_or(policy, |id| &program[id].constrain).rules[*index]
        };
        let mut by_name = BTreeMap::<&str, (BTreeSet<&str>, Vec<Calls>)>::new();
        for (kind, count) in &effects.0 {
            let tool = &program[kind.tool];
            let (arguments, all) = by_name.entry(&tool.name).or_default();
            let is_number = |ty: &Type| matches!(ty, Type::Int | Type::Number | Type::Decimal);
            let numbers = tool.input.fields().iter().filter(|field| is_number(field.ty.present()));
            arguments.extend(numbers.map(|field| &*field.name));
            if let Some(ceilings) = kind.ceilings.as_ref().filter(|_| *count > 0) {
                let is_untyped = |name: &&String| {
                    tool.input.field(name).is_none_or(|it| *it.ty.present() == Type::Any)
                };
                arguments.extend(ceilings.keys().filter(is_untyped).map(String::as_str));
                all.push(Calls {
                    kind,
                    count: *count,
                    rules: kind.rules.iter().map(rule).collect(),
                });
            }
        }
        by_name.into_iter().map(|(tool, (arguments, all))| summed(tool, &arguments, &all)).collect()
    }
}

/// Rules of one sort share a count, so together the calls cannot pass the loosest of them.
fn summed(tool: &str, arguments: &BTreeSet<&str>, all: &[Calls<'_>]) -> Unattended {
    let is_one_count =
        |rule: &&Rule| !matches!(rule.condition, Condition::Count { per: Some(_), .. });
    let of_run = Vec::from_iter(all.iter().map(|calls| Calls {
        rules: calls.rules.iter().copied().filter(is_one_count).collect(),
        ..*calls
    }));
    let mut rules: Vec<Rule> = Vec::new();
    for rule in all.first().iter().flat_map(|first| &first.rules) {
        if all.iter().all(|calls| calls.rules.contains(rule)) && !rules.contains(rule) {
            rules.push((*rule).clone());
        }
    }
    let calls = all.iter().map(|it| it.count.min(it.most_calls())).fold(0, u64::saturating_add);
    let calls = calls.min(of_run.iter().map(Calls::most_calls).max().unwrap_or(0));
    let total = |argument: &str| {
        let sum = all.iter().fold(Quantity::ZERO, |sum, calls| sum + calls.total(argument));
        let shared =
            of_run.iter().map(|calls| calls.most_total(argument)).max().unwrap_or_default();
        let largest = all.iter().map(|calls| calls.ceiling(argument)).max().unwrap_or_default();
        Some(sum.min(shared).min(times(largest, calls))).filter(|it| *it != Quantity::UNLIMITED)
    };
    Unattended {
        tool: tool.to_owned(),
        calls,
        totals: arguments.iter().map(|name| ((*name).to_owned(), total(name))).collect(),
        rules,
        open_thresholds: all.iter().flat_map(Calls::open_thresholds).collect(),
    }
}

impl Unattended {
    /// Such as ", and 500 a day for each customer".
    fn across_runs(&self, is_it: impl Fn(&Cap) -> bool) -> String {
        let each = self.rules.iter().filter_map(|rule| match &rule.condition {
            Condition::Count { cap, per: Some(per) } if is_it(cap) => {
                Some(format!(", and {:#} {per}", cap.most()))
            }
            _ => None,
        });
        each.collect()
    }

    fn other_rule(rule: &Rule) -> Option<String> {
        Some(match &rule.condition {
            Condition::Require(_) => "only if its `:require` holds".to_owned(),
            Condition::Origin { argument, sources } => {
                format!("`{argument}` only from {}", Source::any_of(sources))
            }
            Condition::Links(sources) if sources.is_empty() => "no links".to_owned(),
            Condition::Links(sources) => format!("links only from {}", Source::any_of(sources)),
            Condition::Count { cap: Cap::Once(of), per } => {
                let per = per.iter().map(|per| format!(" ({per})"));
                format!("once for each {}{}", of.text(), String::from_iter(per))
            }
            Condition::Count { cap: Cap::Total(Formula::Function { text, .. }, most), per } => {
                let per = per.as_ref().map_or("in one run".to_owned(), ToString::to_string);
                format!("{text} at most {most:#} {per}")
            }
            Condition::Count { .. } => return None,
        })
    }
}

/// What follows the tool's name.
impl fmt::Display for Unattended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let more = self.across_runs(|cap| matches!(cap, Cap::Calls(_)));
        let mut parts = vec![match self.calls {
            0 => return f.write_str("no calls"),
            u64::MAX => format!("no limit on calls{more}"),
            1 => format!("at most 1 call{more}"),
            calls => format!("at most {:#} calls{more}", Quantity::whole(calls)),
        }];
        parts.extend(self.totals.iter().map(|(name, most)| {
            let more = self.across_runs(|cap| total_of(cap).is_some_and(|it| it.0 == name));
            match most {
                Some(most) => format!("{name} at most {most:#} in one run{more}"),
                None => format!("{name} has no limit"),
            }
        }));
        for part in self.rules.iter().filter_map(Unattended::other_rule) {
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
        f.write_str(&parts.join("; "))
    }
}
