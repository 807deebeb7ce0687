//! A pattern's own macro, which takes the pattern's keys and an agent's in one list, in any order.

use alc_syntax::{Datum, Kind};

use super::{Pattern, gates};
use crate::expand::code::{Code, items};
use crate::expand::context::Context;
use crate::expand::settings::{self, Entry};
use crate::tree::Table;
use crate::tree::tables;

/// The tables of an agent's keys, each with the blocks that it lies within. The first to have a key
/// takes it.
const PLACES: &[(&[&str], &Table)] = &[
    (&[], &tables::AGENT),
    (&["model"], &tables::MODEL),
    (&["context"], &tables::CONTEXT),
    (&["harness"], &tables::HARNESS),
    (&["harness", "constrain"], &tables::CONSTRAIN),
    (&["harness", "verify"], &tables::VERIFY),
    (&["harness", "correct"], &tables::CORRECT),
];

pub(super) fn agent_keys<'a>() -> impl Iterator<Item = &'a str> {
    let listed = PLACES.iter().flat_map(|place| place.1.keys).map(|key| key.name);
    listed.chain(["model-name", "context-policy"])
}

/// The agent, with a `(:pattern …)` block, that a use of the macro stands for.
pub(in crate::expand) fn agent_from_macro(
    cx: &mut Context,
    pattern: &Pattern,
    call: &Datum,
) -> Datum {
    let (code, head) = (Code::at(call), &items(call)[0]);
    let Some((name, rest)) =
        items(call)[1..].split_first().filter(|(name, _)| name.as_name().is_some())
    else {
        cx.misshapen(call, &format!("`({head} name :key value …)`"));
        return code.datum(Kind::Error);
    };
    let own_keys = pattern.key_names();
    let (mut given, mut config, mut layers) = (Vec::new(), Vec::new(), Vec::new());
    for entry in settings::entries(rest) {
        match entry {
            Entry::Pair { name, .. } if own_keys.contains(&name) => config.extend(entry.data()),
            Entry::Pair { name, key, value } => match placed(name, key, value) {
                Some(placed) => settings::merge(&mut given, &placed),
                None => config.extend(entry.data()),
            },
            Entry::Block { name: "pattern" | "wrap", whole, .. } => layers.push(whole.clone()),
            Entry::Block { whole, .. } => settings::merge(&mut given, std::slice::from_ref(whole)),
            Entry::Other(other) => config.push(other.clone()),
        }
    }
    let tools = settings::block(&given, "tools").cloned();
    let mut agent = settings::without(&given, &["tools"]);
    gates::merge_with_tools(cx, &mut agent, tools.as_slice());
    // The kind takes the macro's place in the source, so it is looked up as the macro was.
    let written = head.as_name().unwrap_or_default();
    let own = pattern.macros.iter().filter_map(|name| written.strip_suffix(name.as_name()?));
    let prefix = own.min_by_key(|prefix| prefix.len()).unwrap_or_default();
    let kind = Code::at(head).symbol(&format!("{prefix}{}", pattern.kind()));
    let block =
        code.block("pattern", [code.key("kind"), kind, code.key("config"), code.list(config)]);
    code.form("define-agent", [name.clone()].into_iter().chain(agent).chain([block]).chain(layers))
}

/// A setting as an agent writes it; `None` if it is not one of an agent's.
fn placed(name: &str, key: &Datum, value: &Datum) -> Option<Vec<Datum>> {
    let code = Code::at(key);
    let name = match name {
        "model-name" => "name",
        "context-policy" => "context",
        _ => name,
    };
    let (blocks, known) =
        PLACES.iter().find_map(|(blocks, table)| Some((blocks, table.find(name)?)))?;
    let is_one_item = value.as_form().is_some_and(|(head, _)| head.starts_with("import-"));
    let inside = match value.as_list() {
        _ if !known.block => vec![code.key(name), value.clone()],
        _ if name == "model" => vec![code.block(name, model(code, value))],
        Some(all) if !is_one_item => vec![code.block(name, all.to_vec())],
        _ => vec![code.block(name, [value.clone()])],
    };
    Some(blocks.iter().rev().fold(inside, |inside, block| vec![code.block(block, inside)]))
}

/// `("provider" "name" :key value …)`, `"provider/name"` or `(:key value …)`.
fn model(code: Code, value: &Datum) -> Vec<Datum> {
    let at_value = Code::at(value);
    match (value.as_str().and_then(|text| text.split_once('/')), items(value)) {
        (Some((provider, name)), _) => {
            vec![
                code.key("provider"),
                at_value.string(provider),
                code.key("name"),
                at_value.string(name),
            ]
        }
        (_, [provider, name, rest @ ..])
            if provider.as_name().is_some() && name.as_name().is_some() =>
        {
            [&[code.key("provider"), provider.clone(), code.key("name"), name.clone()], rest]
                .concat()
        }
        (_, [first, ..]) if first.as_keyword().is_some() => items(value).to_vec(),
        (_, [provider, rest @ ..]) => [&[code.key("provider"), provider.clone()], rest].concat(),
        _ => vec![code.key("provider"), value.clone()],
    }
}
