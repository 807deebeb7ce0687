//! Rewrites AgentLisp's older forms to core forms. Nothing outside this module knows them.

mod graph;
mod lisp;
mod nodes;
mod pattern_config;
mod quasiquote;
mod racket;
mod schedule;
mod state;
mod steps;
mod topology;

use alc_syntax::{Datum, FileId, Kind};

use super::code::{Code, any_part, is_word, items};
use super::context::{Context, defined_name, defines_global};
use super::settings::{self, Entry};
use crate::diagnostics::no_effect;
use crate::hash::{HashMap, HashSet};

/// The keys and blocks that only older files have. `:_matching` reads as `-matching`.
const OLDER_KEYS: &[&str] = &[
    "purpose",
    "workflows",
    "base",
    "react",
    "steps",
    "triggers",
    "evolution",
    "-matching",
    "state",
    "workflow",
];

/// The names that the files with one prefix define, which hide AgentLisp's.
#[derive(Default)]
struct Defined<'d> {
    values: HashSet<&'d str>,
    kinds: HashSet<&'d str>,
}

/// Rewrites what macros and patterns must not see as it is written.
pub(super) fn prepare(cx: &mut Context, forms: Vec<Datum>) -> Vec<Datum> {
    let may_need_it = |form: &Datum| {
        form.as_form().is_some_and(|(head, parts)| {
            let is_wanted = |part: &Datum| {
                let name = part.as_block().map(|block| block.0);
                matches!(name, Some("lisp" | "macro" | "workflow" | "pattern" | "multiagent"))
            };
            matches!(head, "define-agent" | "defagent") && parts.iter().any(is_wanted)
        })
    };
    if !forms.iter().any(may_need_it) {
        return forms;
    }
    let mut by_prefix = HashMap::<String, Defined>::default();
    let prefix = |cx: &Context, form| cx.prefixes.of(cx.file_of(form)).to_owned();
    for form in &forms {
        let defined = by_prefix.entry(prefix(cx, form)).or_default();
        match form.as_form().map(|(head, _)| head) {
            Some("define-pattern") => defined.kinds.extend(defined_name(form)),
            Some("define-type" | "define-harness" | "define-test" | "define-eval") => {}
            _ => defined.values.extend(defined_name(form)),
        }
    }
    let mut prepared = Vec::with_capacity(forms.len());
    for form in &forms {
        if may_need_it(form) {
            let defined = &by_prefix[&prefix(cx, form)];
            let form = pattern_config::agent(cx, form, defined);
            prepared.extend(lisp::agent(cx, &form, &defined.values).unwrap_or(vec![form]));
        } else {
            prepared.push(form.clone());
        }
    }
    prepared
}

pub(super) fn rewrite(cx: &mut Context, forms: Vec<Datum>) -> Vec<Datum> {
    if !cx.has_older_forms {
        return forms;
    }
    let is_global = |form: &&Datum| form.as_form().is_some_and(|(head, _)| defines_global(head));
    for form in forms.iter().filter(is_global) {
        let name = defined_name(form).map(|name| cx.in_full(form, name));
        cx.globals.extend(name.map(|name| (name, form.clone())));
    }
    let main = default_entry(cx, &forms);
    let mut rewritten = Vec::with_capacity(forms.len());
    for form in forms {
        cx.file = cx.file_of(&form);
        rewritten.push(if is_older(&form) { definition(cx, &form) } else { form });
        rewritten.append(&mut cx.lifted);
    }
    rewritten.extend(main);
    rewritten
}

pub(super) fn is_older(form: &Datum) -> bool {
    let Some((head, parts)) = form.as_form() else { return false };
    head == "defagent"
        || (head == "define-agent" && settings::value(parts, "tools").is_some())
        || any_part(form, &mut |part| match &part.kind {
            Kind::Keyword(key) => OLDER_KEYS.contains(&&**key),
            kind => matches!(kind, Kind::Hash(_)),
        })
}

/// A file whose one agent holds one workflow is run for that workflow, so `main` is made to call it.
fn default_entry(cx: &mut Context, forms: &[Datum]) -> Option<Datum> {
    let mut entries = forms.iter().filter(|form| {
        matches!(form.as_form(), Some(("define-agent" | "defagent" | "define-workflow", _)))
            && cx.sources.user_span(form.span).file == FileId(0)
    });
    let (agent, None) = (entries.next()?, entries.next()) else { return None };
    let [workflow] = items(settings::value(items(agent), "workflows")?) else { return None };
    let name = items(workflow).get(1).filter(|name| name.as_name().is_some())?;
    if cx.globals.contains_key("main") || name.as_name() == Some("main") {
        return None;
    }
    let code = cx.code(name);
    let parameters = steps::parameters(code, &items(workflow)[2..]);
    let arguments = items(&parameters).iter().filter_map(|field| items(field).first().cloned());
    let call = code.form(name.as_name()?, arguments);
    Some(code.form("define-workflow", [code.symbol("main"), parameters, call]))
}

fn definition(cx: &mut Context, form: &Datum) -> Datum {
    let Some((head, [name, rest @ ..])) = form.as_form() else { return form.clone() };
    let rest = match head {
        "define-agent" | "defagent" | "scoped-worker" => agent(cx, name, rest),
        "define-tool" => common(cx, rest),
        "define-harness" => harness(cx, rest),
        "define-workflow" => {
            let rest = common(cx, rest);
            steps::workflow(cx, name, &rest, None)
        }
        _ => return form.clone(),
    };
    let head = if head == "defagent" { "define-agent" } else { head };
    Code::at(form).form(head, [name.clone()].into_iter().chain(rest))
}

/// Rewrites what may stand in any definition, and in the blocks within it.
fn common(cx: &mut Context, parts: &[Datum]) -> Vec<Datum> {
    let mut rewritten = Vec::with_capacity(parts.len());
    for entry in settings::entries(parts) {
        let (span, code) = (entry.first().span, Code::at(entry.first()));
        match entry {
            _ if matches!(entry.name(), Some("triggers" | "evolution")) => {
                let why = match entry.name() {
                    Some("triggers") => {
                        "`:triggers` has no effect: a workflow runs when it is called"
                    }
                    _ => "`:evolution` has no effect: a program never rewrites itself",
                };
                cx.report(no_effect::ignored(span, why));
            }
            Entry::Pair { name: "-matching", value, .. } => {
                if value.as_name().is_none_or(|how| how.replace('_', "-") != "token-boundary") {
                    let why = "this has no effect: commands are always matched as parsed shell";
                    cx.report(no_effect::ignored(value.span, why));
                }
            }
            Entry::Pair { name: "input" | "output" | "deps", key, value } => {
                rewritten.extend([key.clone(), field_list(value)]);
            }
            Entry::Pair { name: "workers", key, value } if value.as_list().is_some() => {
                let workers: Vec<_> =
                    items(value).iter().map(|worker| definition(cx, worker)).collect();
                rewritten.extend([key.clone(), Code::at(value).list(workers)]);
            }
            Entry::Block {
                name: name @ ("tools" | "harness" | "constrain" | "multiagent"),
                whole,
                inside,
            } => {
                let key = Code::at(&items(whole)[0]).key(name);
                rewritten.push(code.list([key].into_iter().chain(common(cx, inside))));
            }
            Entry::Other(other)
                if matches!(other.as_form(), Some(("define-tool" | "scoped-worker", _))) =>
            {
                rewritten.push(definition(cx, other));
            }
            _ => rewritten.extend(entry.data()),
        }
    }
    rewritten
}

/// `#hash((field . type) …)` as `((field type) …)`.
fn field_list(fields: &Datum) -> Datum {
    let Kind::Hash(entries) = &fields.kind else { return fields.clone() };
    let field = |(name, ty): &(Datum, Datum)| {
        let ty = match &ty.kind {
            Kind::Hash(_) => Code::at(ty).form("record", items(&field_list(ty)).to_vec()),
            _ => ty.clone(),
        };
        Code::at(name).list([name.clone(), ty])
    };
    Code::at(fields).list(entries.iter().map(field))
}

fn harness(cx: &mut Context, parts: &[Datum]) -> Vec<Datum> {
    let base = settings::value(parts, "base").filter(|base| !is_word(base, "ReActHarness"));
    let mut rewritten: Vec<_> = base.cloned().into_iter().collect();
    rewritten.extend(common(cx, &settings::without(parts, &["base", "react"])));
    match settings::value(parts, "react") {
        Some(Datum { kind: Kind::Hash(entries), .. }) => {
            for (key, value) in entries.iter() {
                let name = key.as_name().unwrap_or_default().replace('_', "-");
                if matches!(&*name, "max-turns" | "max-tool-calls") {
                    rewritten.extend([Code::at(key).key(&name), value.clone()]);
                } else {
                    let why = format!(
                        "`{}` has no effect: `#:react` sets only `max_turns` and `max_tool_calls`",
                        key.preview()
                    );
                    cx.report(no_effect::ignored(key.span, why));
                }
            }
        }
        Some(other) => cx.misshapen(other, "`#hash((max_turns . 20))`"),
        None => {}
    }
    rewritten
}

fn agent(cx: &mut Context, name: &Datum, parts: &[Datum]) -> Vec<Datum> {
    let (mut kept, mut moved, mut workflows) = (Vec::new(), Vec::new(), Vec::new());
    for entry in settings::entries(parts) {
        let code = Code::at(entry.first());
        match entry {
            Entry::Pair { name: "purpose", value, .. } => {
                moved.push(code.block("model", [code.key("system-prompt"), value.clone()]));
            }
            Entry::Pair { name: "tools" | "workflows", value, .. } if value.as_list().is_none() => {
                cx.misshapen(value, "a list");
            }
            Entry::Pair { name: "tools", value, .. } => {
                moved.push(code.block("tools", items(value).to_vec()))
            }
            Entry::Pair { name: "workflows", value, .. } => workflows.extend(items(value)),
            _ => kept.extend(entry.data()),
        }
    }
    settings::merge(&mut kept, &moved);
    let kept = common(cx, &kept);
    for workflow in workflows {
        let Some(("define-workflow", [own_name, rest @ ..])) = workflow.as_form() else {
            cx.misshapen(workflow, "`(define-workflow name #:steps (…))`");
            continue;
        };
        let rest = common(cx, rest);
        let rest = steps::workflow(cx, own_name, &rest, Some(&kept));
        cx.lift(
            Code::at(workflow).form("define-workflow", [own_name.clone()].into_iter().chain(rest)),
        );
    }
    match (settings::block(&kept, "workflow"), settings::block(&kept, "state")) {
        (Some(_), _) => graph::agent(cx, name, &kept),
        (None, Some(state)) => {
            let why = no_effect::ignored(state.span, "`:state` has no effect without a graph");
            cx.report(why.hint("add `(:workflow :entry … :nodes … :topology …)`"));
            settings::without(&kept, &["state"])
        }
        (None, None) => kept,
    }
}
