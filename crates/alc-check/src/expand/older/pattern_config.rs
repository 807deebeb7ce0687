//! AgentLisp's spellings in a `(:pattern …)`: its own keys, and structures written as strings.

use alc_syntax::{Datum, Kind, is_symbol_name};

use super::Defined;
use crate::diagnostics::no_effect;
use crate::expand::code::{Code, items};
use crate::expand::context::{Context, defined_name};
use crate::expand::settings::{self, Entry};

/// A kind, AgentLisp's key, and today's.
const RENAMED: &[(&str, &str, &str)] = &[
    ("fsm", "initial-state", "initial"),
    ("reasoning", "technique", "strategy"),
    ("reflect", "reviewer-agent", "critic"),
];

/// The kinds that only describe a block of the agent.
const BLOCKS: &[(&str, &str)] =
    &[("memory", "`(:context :memory-policy …)`"), ("multi-agent", "`(:multiagent …)`")];

/// Rewrites the patterns of an agent and of its workers.
pub(super) fn agent(cx: &mut Context, form: &Datum, defined: &Defined) -> Datum {
    let listed = settings::value(settings::inside(items(form), "multiagent"), "workers");
    let workers = listed.map_or(&[][..], items);
    let is_worker = |name: &str| {
        (defined.values.contains(name) && defined_name(form) != Some(name))
            || workers.iter().any(|one| items(one).get(1).and_then(Datum::as_name) == Some(name))
    };
    let mut parts = Vec::new();
    for entry in settings::entries(items(form)) {
        match entry {
            Entry::Block { name: "pattern", whole, inside } => {
                let kind = settings::value(inside, "kind").and_then(Datum::as_name);
                match kind.filter(|kind| !defined.kinds.contains(*kind)) {
                    Some(kind) => parts.extend(block(cx, whole, kind, &is_worker)),
                    None => parts.push(whole.clone()),
                }
            }
            _ => parts.extend(entry.data()),
        }
    }
    if let Some(listed) = listed.filter(|_| !workers.is_empty()) {
        let rewrite = |worker: &Datum| match worker.as_list() {
            Some(_) => crate::deeper(|| agent(cx, worker, defined)),
            None => worker.clone(),
        };
        let all = Code::at(listed).list(workers.iter().map(rewrite));
        settings::replace(&mut parts, &["multiagent"], "workers", all);
    }
    Code::at(form).list(parts)
}

fn block(
    cx: &mut Context,
    whole: &Datum,
    kind: &str,
    is_worker: &dyn Fn(&str) -> bool,
) -> Option<Datum> {
    if let Some((_, block)) = BLOCKS.iter().find(|one| one.0 == kind) {
        let why = format!("the {kind} pattern has no effect: the agent's {block} does its work");
        cx.report(no_effect::ignored(whole.span, why));
        return None;
    }
    let (code, inside) = (Code::at(whole), &items(whole)[1..]);
    let lists = ["config", "params"].map(|key| settings::value(inside, key));
    let count = settings::entries(inside).filter(|entry| entry.name() != Some("kind")).count();
    if count != lists.iter().flatten().filter(|list| list.as_list().is_some()).count() {
        return Some(whole.clone());
    }
    let [config, params] = lists.map(|list| list.map_or(&[][..], items));
    let set: Vec<_> = settings::entries(config).filter_map(Entry::name).collect();
    let given = [config, &settings::without(params, &set)].concat();
    let mut config = Vec::new();
    for entry in settings::entries(&given) {
        match entry {
            Entry::Pair { name: "hooks", value, .. } if names_stages(kind, value) => {
                let why = "these `:hooks` have no effect: every harness runs those stages";
                let hint = "list guards, as in `:hooks ((deny \"phrase\"))`";
                cx.report(no_effect::ignored(value.span, why).hint(hint));
            }
            Entry::Pair { name, key, value } => {
                let renamed = RENAMED.iter().find(|one| (one.0, one.1) == (kind, name));
                let (name, value) = translated(kind, name, value, is_worker)
                    .unwrap_or((renamed.map_or(name, |one| one.2), value.clone()));
                config.extend([Code::at(key).key(name), value]);
            }
            _ => config.extend(entry.data()),
        }
    }
    let rest = settings::without(inside, &["config", "params"]);
    let config = [code.key("config"), code.list(config)];
    Some(code.list([&items(whole)[..1], &rest, &config].concat()))
}

fn names_stages(kind: &str, hooks: &Datum) -> bool {
    let is_stage = |hook: &Datum| matches!(hook.as_str(), Some("constrain" | "verify" | "correct"));
    kind == "guardrails-safety" && !items(hooks).is_empty() && items(hooks).iter().all(is_stage)
}

/// Today's key and value. `None` if the value is in no form of AgentLisp's own.
fn translated<'k>(
    kind: &str,
    key: &'k str,
    value: &Datum,
    is_worker: &dyn Fn(&str) -> bool,
) -> Option<(&'k str, Datum)> {
    let code = Code::at(value);
    Some(match (kind, key, &value.kind) {
        ("exception", "backoff", Kind::Str(growth)) => ("retry-policy", name(code, growth)?),
        ("exception", "backoff", Kind::Number(seconds)) if *seconds >= 0.001 => {
            (key, code.datum(Kind::Duration((seconds * 1000.0).round() as u64)))
        }
        ("reflect", "reviewer-agent", Kind::Str(text)) => ("critic", name(code, text)?),
        ("topic-model", "processor", Kind::Str(text)) => (key, name(code, text)?),
        ("reasoning", "technique" | "strategy", Kind::Str(text)) => ("strategy", name(code, text)?),
        ("fsm", "states", _) => ("transitions", code.list(each_text(value, transition)?)),
        ("router", "routes", _) => (key, code.list(each_text(value, route)?)),
        ("parallel", "branches", _) => {
            let branch = |code: Code, text: &str| match is_worker(text) {
                true => name(code, text),
                false => {
                    let label = text.replace(|c: char| !c.is_alphanumeric(), "-");
                    Some(code.list([code.string(&label), code.string(text)]))
                }
            };
            (key, code.list(each_text(value, branch)?))
        }
        ("evaluator", "thresholds", _) => {
            let number = |code: Code, text: &str| {
                let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
                Some(code.datum(Kind::Number(number?)))
            };
            let keys = match &each_text(value, number)?[..] {
                [accept] => vec![code.key("accept"), accept.clone()],
                [reject, accept] => {
                    vec![code.key("accept"), accept.clone(), code.key("reject"), reject.clone()]
                }
                _ => return None,
            };
            (key, code.list(keys))
        }
        _ => return None,
    })
}

/// Reads a list of one string or more.
fn each_text(list: &Datum, read: impl Fn(Code, &str) -> Option<Datum>) -> Option<Vec<Datum>> {
    let all = list.as_list().filter(|all| !all.is_empty())?;
    all.iter().map(|item| read(Code::at(item), item.as_str()?)).collect()
}

fn name(code: Code, text: &str) -> Option<Datum> {
    is_symbol_name(text.trim()).then(|| code.symbol(text.trim()))
}

/// `"from->to:event"`
fn transition(code: Code, text: &str) -> Option<Datum> {
    let (from, rest) = text.split_once("->")?;
    let (to, event) = rest.split_once(':').unwrap_or((rest, "next"));
    Some(code.list([name(code, from)?, name(code, event)?, code.symbol("=>"), name(code, to)?]))
}

/// `"intent=>worker"`
fn route(code: Code, text: &str) -> Option<Datum> {
    let (intent, worker) = text.split_once("=>")?;
    Some(code.list([code.string(intent.trim()), code.symbol("=>"), name(code, worker)?]))
}
