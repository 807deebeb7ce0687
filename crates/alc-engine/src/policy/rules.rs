//! The rules of a policy. It holds no code, so where a program has an expression, it has a name.

use std::collections::BTreeMap;

use alc_ir::{Cap, Condition, Formula, Per, Quantity, Rule, Source, Value};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Written {
    tool: String,
    #[serde(alias = "max_calls")]
    max_calls: Option<u32>,
    #[serde(alias = "max_total", default)]
    max_total: BTreeMap<String, Value>,
    #[serde(alias = "once_per")]
    once_per: Option<String>,
    #[serde(default)]
    origin: BTreeMap<String, Vec<String>>,
    links: Option<Vec<String>>,
    per: Option<String>,
    window: Option<String>,
    otherwise: Option<Otherwise>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Otherwise {
    Ask,
    Refuse,
}

fn millis(window: &str) -> Result<u64, String> {
    let (count, unit) = window.split_at(window.find(char::is_alphabetic).unwrap_or(0));
    let size = Per::UNITS.iter().find(|it| it.1.eq_ignore_ascii_case(unit)).map(|it| it.0);
    let millis = count.trim().parse::<u64>().ok().zip(size).and_then(|it| it.0.checked_mul(it.1));
    let problem =
        || format!("`window` is `{window}`; write a whole number and `ms`, `s`, `min`, `h` or `d`");
    millis.filter(|millis| (1..1 << 53).contains(millis)).ok_or_else(problem)
}

impl Written {
    pub(super) fn rules(self) -> Result<Vec<Rule>, String> {
        let tool = self.tool.clone();
        let refuses = self.otherwise == Some(Otherwise::Refuse);
        let conditions =
            self.conditions().map_err(|problem| format!("in a rule for `{tool}`, {problem}"))?;
        Ok(conditions
            .into_iter()
            .map(|condition| Rule { tool: tool.clone(), condition, refuses })
            .collect())
    }

    fn conditions(self) -> Result<Vec<Condition>, String> {
        let mut caps = Vec::from_iter(self.max_calls.map(|most| Cap::Calls(most.into())));
        for (argument, given) in self.max_total {
            let most = Quantity::at_least(&given).filter(|most| most.is_limit_for(&given));
            let most = most.ok_or_else(|| format!("`max-total` takes {}", Quantity::A_LIMIT))?;
            caps.push(Cap::Total(Formula::Argument(argument), most));
        }
        caps.extend(self.once_per.map(|argument| Cap::Once(Formula::Argument(argument))));
        let window_millis = self.window.as_deref().map(millis).transpose()?;
        let of = match self.per.as_deref().map(|per| (per, per.strip_prefix("deps."))) {
            _ if self.tool == "*" => return Err("`tool` must name one tool".to_owned()),
            None if window_millis.is_some() => return Err("`window` needs `per`".to_owned()),
            None => None,
            Some(_) if caps.is_empty() => return Err("`per` has nothing to count".to_owned()),
            Some((_, Some(dep))) => Some(Formula::Dep(dep.to_owned())),
            Some((Formula::EVERYONE, None)) => Some(Formula::Everyone),
            Some(_) => return Err("`per` is `deps.NAME` or `everyone`".to_owned()),
        };
        let per = of.map(|of| Per { of, window_millis });
        let sources = |names: Vec<String>| Vec::from_iter(names.iter().map(|it| Source::named(it)));
        let origins = (self.origin.into_iter())
            .map(|(argument, names)| Condition::Origin { argument, sources: sources(names) });
        let counts = caps.into_iter().map(|cap| Condition::Count { cap, per: per.clone() });
        let all = Vec::from_iter(
            counts.chain(origins).chain(self.links.map(sources).map(Condition::Links)),
        );
        if all.is_empty() { Err("there is nothing to check".to_owned()) } else { Ok(all) }
    }
}
