//! A pattern's tools ask for approval unless they have another gate.

use alc_ir::Builtin;
use alc_syntax::Datum;

use crate::expand::code::{Code, is_false, items};
use crate::expand::context::Context;
use crate::expand::settings;

/// Merges settings into an agent's, with a gate for each tool among them. A tool that nothing
/// defines becomes an external.
pub(super) fn merge_with_tools(cx: &Context, agent: &mut Vec<Datum>, additions: &[Datum]) {
    give_way(agent, additions);
    settings::merge(agent, &settings::without(additions, &["tools"]));
    let Some(block) = settings::block(additions, "tools") else { return };
    let code = Code::at(block);
    let had = settings::inside(agent, "tools").iter().flat_map(names);
    let mut seen: std::collections::HashSet<_> = had.filter_map(Datum::as_name).collect();
    let tools: Vec<_> = items(block)[1..]
        .iter()
        .filter(|tool| tool.as_name().is_none_or(|name| seen.insert(name)))
        .map(|tool| match tool.as_name() {
            Some(name) if !cx.is_defined(name) => {
                Code::at(tool).form("import-builtin", [tool.clone()])
            }
            _ => tool.clone(),
        })
        .collect();
    let harness = settings::inside(agent, "harness");
    let mut ungated = Vec::new();
    // A named harness has been chosen for its gates, and the checker judges those.
    if harness.first().is_none_or(|first| first.as_name().is_none()) {
        let constrain = settings::inside(harness, "constrain");
        for tool in &tools {
            ungated.extend(
                names(tool)
                    .iter()
                    .filter(|name| needs_approval(cx, tool, name, constrain))
                    .cloned(),
            );
        }
    }
    if !ungated.is_empty() {
        let approvals =
            code.block("constrain", [code.key("require-human-approval"), code.list(ungated)]);
        settings::merge(agent, &[code.block("harness", [approvals])]);
    }
    settings::merge(agent, &[code.block("tools", tools)]);
}

fn approvals(settings: &[Datum]) -> Option<&Datum> {
    let constrain = settings::inside(settings::inside(settings, "harness"), "constrain");
    settings::value(constrain, "require-human-approval")
}

/// Takes back an approval that was added for want of a gate, once a pattern says when to ask about
/// that tool. Such an approval has the span of the tool's name in `:tools`.
fn give_way(agent: &mut [Datum], additions: &[Datum]) {
    let (Some(had), Some(added)) = (approvals(agent).cloned(), approvals(additions)) else {
        return;
    };
    let tools: Vec<_> = settings::inside(agent, "tools").iter().flat_map(names).collect();
    let is_replaced = |ask: &&Datum| {
        tools.iter().any(|tool| tool.span == ask.span)
            && items(added)
                .iter()
                .filter_map(|new| items(new).first()?.as_name())
                .any(|name| Some(name) == ask.as_name())
    };
    if items(&had).iter().any(|ask| is_replaced(&ask)) {
        let code = Code::at(&had);
        let kept = code.list(items(&had).iter().filter(|ask| !is_replaced(ask)).cloned());
        settings::replace(agent, &["harness", "constrain"], "require-human-approval", kept);
    }
}

/// The tools that an item of `:tools` names.
fn names(item: &Datum) -> &[Datum] {
    match item.as_form() {
        Some(("import-builtin", names)) => names,
        Some(("define-tool", [name, ..])) => std::slice::from_ref(name),
        Some(_) => &[],
        None => std::slice::from_ref(item),
    }
}

fn needs_approval(cx: &Context, item: &Datum, name: &Datum, constrain: &[Datum]) -> bool {
    let Some(name) = name.as_name() else { return false };
    let is_set = |key| {
        settings::value(constrain, key).is_some_and(|value| {
            !is_false(value) && value.as_list().is_none_or(|all| !all.is_empty())
        })
    };
    let is_listed = |key| {
        let listed = settings::value(constrain, key).map_or(&[][..], items);
        listed.iter().any(|one| {
            [Some(name), Some("*")].contains(&items(one).first().unwrap_or(one).as_name())
        })
    };
    if ["allow", "rules", "require-human-approval"].into_iter().any(is_listed) {
        return false;
    }
    let definition = if item.as_list().is_some() { Some(item) } else { cx.global(name) };
    match (definition.and_then(Datum::as_form), Builtin::named(name)) {
        (Some(("define-tool", parts)), _) => !matches!(
            settings::value(parts, "effect").and_then(Datum::as_name),
            Some("pure" | "read")
        ),
        (None | Some(("import-builtin", _)), Some(builtin)) => {
            let has_own_gate = match builtin {
                Builtin::Bash => is_set("forbidden-commands"),
                _ => builtin.is_file_tool() && is_set("workspace-root"),
            };
            builtin.tool(name).effect.is_side_effect() && !has_own_gate
        }
        (Some(("import-builtin", _)), None) => true,
        _ => false,
    }
}
