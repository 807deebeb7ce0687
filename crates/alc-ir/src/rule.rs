//! A rule: one condition on the calls of one tool. A source may write several in one form.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::agent::is_default;
use crate::{Approval, Constraints, FnId, Program, Quantity, Tool, ToolBody, is_name_of};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub tool: String,
    pub condition: Condition,
    /// A call that breaks it is refused. Otherwise a person is asked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub refuses: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    Require(Formula),
    Count {
        cap: Cap,
        /// Without it, the count is the run's.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        per: Option<Per>,
    },
    Origin {
        argument: String,
        sources: Vec<Source>,
    },
    Links(Vec<Source>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cap {
    Calls(u64),
    Total(Formula, Quantity),
    Once(Formula),
}

/// The store keeps a count for each value of `of`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Per {
    pub of: Formula,
    pub window_millis: Option<u64>,
}

/// A value that a rule looks at. A policy holds no code, so it has no function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Formula {
    Argument(String),
    Dep(String),
    /// The constant [`Formula::EVERYONE`].
    Everyone,
    /// It is pure, and takes the record of arguments.
    Function {
        function: FnId,
        text: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Input,
    Deps,
    Program,
    Tool(String),
}

impl Source {
    pub fn named(name: &str) -> Source {
        match name {
            "input" => Source::Input,
            "deps" => Source::Deps,
            "program" => Source::Program,
            tool => Source::Tool(tool.to_owned()),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Source::Input => "input",
            Source::Deps => "deps",
            Source::Program => "program",
            Source::Tool(name) => name,
        }
    }

    /// Such as "the input or the results of `contacts`".
    pub fn any_of(sources: &[Source]) -> String {
        let each = sources.iter().map(|source| match source {
            Source::Tool(name) => format!("the results of `{name}`"),
            _ => format!("the {}", source.name()),
        });
        if sources.is_empty() { "nowhere".to_owned() } else { Vec::from_iter(each).join(" or ") }
    }
}

impl Formula {
    pub const EVERYONE: &str = "everyone";

    pub fn text(&self) -> &str {
        match self {
            Formula::Argument(text) | Formula::Dep(text) | Formula::Function { text, .. } => text,
            Formula::Everyone => "\"everyone\"",
        }
    }
}

impl Cap {
    pub fn most(&self) -> Quantity {
        match self {
            Cap::Calls(most) => Quantity::whole(*most),
            Cap::Total(_, most) => *most,
            Cap::Once(_) => Quantity::ONE,
        }
    }
}

impl Per {
    /// Each in milliseconds, with its letters in a source, and its name.
    pub const UNITS: [(u64, &str, &str); 5] = [
        (86_400_000, "d", "day"),
        (3_600_000, "h", "hour"),
        (60_000, "min", "minute"),
        (1000, "s", "second"),
        (1, "ms", "millisecond"),
    ];
}

/// The time in the largest unit that divides it.
fn in_units(millis: u64) -> (u64, &'static str, &'static str) {
    let unit = Per::UNITS.into_iter().find(|unit| millis.is_multiple_of(unit.0));
    unit.map_or((millis, "", ""), |(size, letters, name)| (millis / size, letters, name))
}

/// Such as "a day for each customer".
impl fmt::Display for Per {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.window_millis.map(in_units) {
            None => f.write_str("across all runs")?,
            Some((1, "h", _)) => f.write_str("an hour")?,
            Some((1, _, unit)) => write!(f, "a {unit}")?,
            Some((count, _, unit)) => write!(f, "in {count} {unit}s")?,
        }
        match self.of.text() {
            constant if constant.starts_with('"') => {
                write!(f, " for {}", constant.trim_matches('"'))
            }
            text => write!(f, " for each {text}"),
        }
    }
}

impl Rule {
    pub fn formulas(&self) -> Vec<&Formula> {
        match &self.condition {
            Condition::Require(test) => vec![test],
            Condition::Count { cap, per } => {
                let of = if let Cap::Total(of, _) | Cap::Once(of) = cap { Some(of) } else { None };
                of.into_iter().chain(per.as_ref().map(|per| &per.of)).collect()
            }
            Condition::Origin { .. } | Condition::Links(_) => Vec::new(),
        }
    }

    pub fn functions(&self) -> impl Iterator<Item = FnId> {
        self.formulas().into_iter().filter_map(|formula| match formula {
            Formula::Function { function, .. } => Some(*function),
            _ => None,
        })
    }

    pub fn functions_mut(&mut self) -> impl Iterator<Item = &mut FnId> {
        let formulas = match &mut self.condition {
            Condition::Require(test) => [Some(test), None],
            Condition::Count { cap, per } => {
                let of = if let Cap::Total(of, _) | Cap::Once(of) = cap { Some(of) } else { None };
                [of, per.as_mut().map(|per| &mut per.of)]
            }
            Condition::Origin { .. } | Condition::Links(_) => [None, None],
        };
        formulas.into_iter().flatten().filter_map(|formula| match formula {
            Formula::Function { function, .. } => Some(function),
            _ => None,
        })
    }

    /// The argument that it names, other than through a function.
    pub fn argument(&self) -> Option<&str> {
        match &self.condition {
            Condition::Origin { argument, .. }
            | Condition::Count {
                cap:
                    Cap::Total(Formula::Argument(argument), _) | Cap::Once(Formula::Argument(argument)),
                ..
            } => Some(argument),
            _ => None,
        }
    }

    pub fn sources(&self) -> &[Source] {
        match &self.condition {
            Condition::Origin { sources, .. } | Condition::Links(sources) => sources,
            _ => &[],
        }
    }
}

/// Its keys, as a source writes them.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sources = Vec::from_iter(self.sources().iter().map(Source::name)).join(" ");
        let (cap, per) = match &self.condition {
            Condition::Require(test) => return write!(f, ":require {}", test.text()),
            Condition::Origin { argument, .. } => {
                return write!(f, ":origin (({argument} {sources}))");
            }
            Condition::Links(_) => return write!(f, ":links ({sources})"),
            Condition::Count { cap, per } => (cap, per),
        };
        match cap {
            Cap::Calls(most) => write!(f, ":max-calls {most}")?,
            Cap::Total(of, most) => write!(f, ":max-total ({} {most})", of.text())?,
            Cap::Once(of) => write!(f, ":once-per {}", of.text())?,
        }
        let Some(per) = per else { return Ok(()) };
        match &per.of {
            Formula::Dep(name) => write!(f, " :per (get deps {name})")?,
            other => write!(f, " :per {}", other.text())?,
        }
        let window = per.window_millis.map(in_units);
        window
            .into_iter()
            .try_for_each(|(count, letters, _)| write!(f, " :window {count}{letters}"))
    }
}

impl Program {
    /// A policy's approvals and rules, as they apply to this program. An operator cannot know which
    /// prefix a program will import a tool under.
    pub fn under_policy(&self, approvals: &[String], rules: &[Rule]) -> Constraints {
        let in_full = |name: &String| {
            let names = self.tools.iter().map(|tool| &tool.name);
            let prefixed = names.filter(|full| *full != name && is_name_of(name, full));
            Vec::from_iter([name].into_iter().chain(prefixed).cloned())
        };
        let of_rule = |rule: &Rule| {
            Vec::from_iter(
                in_full(&rule.tool).into_iter().map(|tool| Rule { tool, ..rule.clone() }),
            )
        };
        let approvals = approvals.iter().flat_map(in_full).map(|tool| Approval {
            tool,
            when: None,
            by: Default::default(),
        });
        Constraints {
            approvals: approvals.collect(),
            rules: rules.iter().flat_map(of_rule).collect(),
            ..Constraints::default()
        }
    }

    /// Whether a tool, an input or a dep is marked `:private`.
    pub fn has_private_values(&self) -> bool {
        let mut given = self.entries.iter().flat_map(|entry| [&entry.input, &entry.deps]);
        self.tools.iter().any(Tool::gives_private_values)
            || given.any(|ty| ty.has_field(|field| field.private))
    }

    /// Why a rule cannot take the tool's results as a source, if it cannot.
    pub fn why_untrusted(&self, tool: &Tool) -> Option<String> {
        if tool.untrusted {
            return Some("a stranger may have written its results".to_owned());
        }
        let ToolBody::Function(function) = tool.body else { return None };
        let reach = self.reach(function);
        if !reach.agents.is_empty() {
            return Some("a model writes its results".to_owned());
        }
        let inner = reach.tools.iter().map(|id| &self[*id]).find(|it| it.gives_untrusted_text())?;
        Some(format!("it calls `{}`, which gives untrusted text", inner.name))
    }
}
