//! `define-pattern`: a group, a table of keys, and what it adds to an agent.

mod gates;
mod inner;
mod report;
mod shorthand;

use std::rc::Rc;

use alc_syntax::{Datum, Symbol};

pub use report::patterns_report;
pub(super) use shorthand::agent_from_macro;

use super::code::{Code, has_error, items};
use super::context::Context;
use super::definitions::{Definition, Space};
use super::macros::{self, Body, Outcome, Run, Shape};
use super::settings::{self, Entry};
use crate::diagnostics::{duplicate_name, no_effect, pattern_conflict};
use crate::suggest::nearest;

const HEADER: [&str; 4] = ["group", "description", "macros", "keys"];

pub(super) struct Pattern {
    kind: Datum,
    /// Two patterns of one group cannot share an agent.
    group: Option<String>,
    description: String,
    pub macros: Vec<Datum>,
    keys: Vec<Datum>,
    /// `None` if the definition has been reported.
    body: Option<Body>,
    /// The variable that holds the agent's form.
    agent: Symbol,
}

impl Pattern {
    /// `form` has a name.
    pub(super) fn read(cx: &mut Context, form: &Datum) -> Pattern {
        let (head, name, rest) = (&items(form)[0], &items(form)[1], &items(form)[2..]);
        let kind = items(name).first().unwrap_or(name).clone();
        let is_header = |pair: &&[Datum]| {
            pair[0]
                .as_keyword()
                .is_some_and(|key| !["with", "do", "when", "input", "output"].contains(&key))
        };
        let (header, body) = rest.split_at(2 * rest.chunks_exact(2).take_while(is_header).count());
        let reported = cx.diagnostics.len();
        cx.check_keys("a pattern", header, &HEADER);
        let mut list = |key| {
            let value = settings::value(header, key)?;
            value.as_list().map(<[Datum]>::to_vec).or_else(|| {
                cx.misshapen(value, "a list");
                None
            })
        };
        let own_macro =
            Code::at(&kind).symbol(&format!("def{}-agent", kind.as_name().unwrap_or_default()));
        let (macros, keys) =
            (list("macros").unwrap_or(vec![own_macro]), list("keys").unwrap_or_default());
        if let Some(stray) = Shape::of(&keys).positional.first() {
            cx.misshapen(stray, "`:key pattern = default`");
        }
        let text = |key| settings::value(header, key).and_then(Datum::as_name).map(str::to_owned);
        let is_sound = cx.is_sound_since(reported) && !has_error(form);
        Pattern {
            kind,
            group: text("group").filter(|group| group != "none"),
            description: text("description").unwrap_or_default(),
            macros,
            keys,
            body: is_sound.then(|| Body::read(body)),
            agent: Symbol {
                name: "agent".into(),
                mark: head.as_symbol().map(|head| head.mark).unwrap_or_default(),
            },
        }
    }

    fn kind(&self) -> &str {
        self.kind.as_name().unwrap_or_default()
    }

    fn key_names(&self) -> Vec<&str> {
        Shape::of(&self.keys).keys.iter().map(|key| key.name).collect()
    }

    fn conflicts_with(&self, other: &Pattern) -> bool {
        self.kind() == other.kind() || (self.group.is_some() && self.group == other.group)
    }

    /// Binds every key's variables, to its default where the value is missing or cannot be read.
    fn configure(&self, run: &mut Run, config: &[Datum]) -> Outcome<()> {
        let (kind, known, mut seen) = (self.kind(), self.key_names(), Vec::new());
        for entry in settings::entries(config) {
            let ignored = |why: String| no_effect::ignored(entry.first().span, why);
            run.cx.report(match entry {
                Entry::Pair { name, .. } if seen.contains(&name) => {
                    duplicate_name::setting_twice(name, entry.first().span)
                }
                Entry::Pair { name, .. } if known.contains(&name) => {
                    seen.push(name);
                    continue;
                }
                Entry::Pair { name, .. } => {
                    let hint =
                        match nearest(name, known.iter().copied().chain(shorthand::agent_keys())) {
                            Some(best) => format!("did you mean `:{best}`?"),
                            None if known.is_empty() => "it has no keys of its own".into(),
                            None => format!("its own keys are `:{}`", known.join("`, `:")),
                        };
                    ignored(format!("`:{name}` has no effect: the {kind} pattern has no such key"))
                        .hint(hint)
                }
                _ => ignored(format!(
                    "`{}` has no effect: it follows no key",
                    entry.first().preview()
                )),
            });
        }
        for key in Shape::of(&self.keys).keys {
            if let Some(value) = settings::value(config, key.name) {
                if run.matches(key.pattern, value)? {
                    continue;
                }
                let message = format!(
                    "this `:{}` has no effect: the {kind} pattern cannot read it",
                    key.name
                );
                let hint = format!(
                    "it reads `{}`, and takes its default otherwise",
                    macros::describe(key.pattern)
                );
                run.cx.report(no_effect::ignored(value.span, message).hint(hint));
            }
            run.match_default(&key)?;
        }
        Ok(())
    }

    /// Adds to an agent, given as the items of its form.
    fn apply(&self, cx: &mut Context, agent: &mut Vec<Datum>, block: &Datum, inner: &Datum) {
        let Some(body) = &self.body else { return };
        let uses = &items(block)[1..];
        let config = settings::value(uses, "config").map_or(&[][..], items);
        let written = Run::expansion(cx, self.kind(), block, |run| {
            run.bind(self.agent.clone(), Code::at(block).list(settings::without(agent, &["wrap"])));
            run.bind(Symbol { name: "agent-name".into(), ..self.agent.clone() }, agent[1].clone());
            run.bind(Symbol { name: "inner".into(), ..self.agent.clone() }, inner.clone());
            self.configure(run, config)?;
            Ok(body.run(run)?.unwrap_or_default())
        });
        let is_definition =
            |form: &Datum| form.as_form().is_some_and(|(head, _)| head.starts_with("def"));
        let (definitions, additions): (Vec<_>, Vec<_>) =
            written.into_iter().flatten().partition(is_definition);
        definitions.into_iter().for_each(|definition| cx.lift(definition));
        let mut own = agent.split_off(2);
        gates::merge_with_tools(cx, &mut own, &additions);
        agent.extend(own);
    }
}

/// Replaces each `(:pattern …)` of an agent with what the pattern adds, the first outermost.
pub(super) fn apply_all(cx: &mut Context, form: &Datum) -> Datum {
    let (start, rest) = items(form).split_at(2);
    if settings::block(rest, "pattern").is_none() {
        return form.clone();
    }
    let mut chosen: Vec<(Rc<Pattern>, &Datum)> = Vec::new();
    let mut agent = start.to_vec();
    let mut layers = Vec::new();
    for entry in settings::entries(rest) {
        match entry {
            Entry::Block { name: "pattern", whole, inside } => {
                if let Some((pattern, kind)) = find(cx, whole, inside)
                    && !report_conflict(cx, &chosen, &pattern, kind, &start[1])
                {
                    chosen.push((pattern.clone(), kind));
                    layers.push((Some(pattern), whole));
                }
            }
            Entry::Block { name: "wrap", whole, .. } => layers.push((None, whole)),
            _ => agent.extend(entry.data()),
        }
    }
    let inner = cx.code(form).symbol("inner");
    for (pattern, block) in layers {
        match pattern {
            Some(pattern) => pattern.apply(cx, &mut agent, block, &inner),
            None => agent.push(block.clone()),
        }
    }
    inner::define(cx, &mut agent, &inner);
    Code::at(form).list(agent)
}

/// The pattern that a block names, and the name.
fn find<'d>(
    cx: &mut Context,
    block: &Datum,
    inside: &'d [Datum],
) -> Option<(Rc<Pattern>, &'d Datum)> {
    cx.check_keys("`:pattern`", inside, &["kind", "config"]);
    let has_config =
        settings::value(inside, "config").is_none_or(|config| config.as_list().is_some());
    let Some(kind) = settings::value(inside, "kind").filter(|_| has_config) else {
        cx.misshapen(block, "`(:pattern :kind name :config (:key value …))`");
        return None;
    };
    if let Some(Definition::Pattern(pattern)) = cx.find(Space::Kind, kind) {
        return Some((pattern, kind));
    }
    let known = cx.definitions.kinds();
    cx.unknown("pattern", kind, &known.iter().map(String::as_str).collect::<Vec<_>>());
    None
}

fn report_conflict(
    cx: &mut Context,
    chosen: &[(Rc<Pattern>, &Datum)],
    pattern: &Pattern,
    kind: &Datum,
    agent: &Datum,
) -> bool {
    let Some((other, place)) = chosen.iter().find(|(other, _)| other.conflicts_with(pattern))
    else {
        return false;
    };
    let (first, second) = ((other.kind(), place.span), (pattern.kind(), kind.span));
    cx.report(pattern_conflict::between(agent, pattern.group.as_ref(), first, second));
    true
}
