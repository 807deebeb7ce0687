//! A pattern's own macro, which takes the pattern's keys and an agent's in one list, in any order.

use alc_syntax::{Datum, Kind};

use super::{Pattern, gates};
use crate::front::code::{Code, items};
use crate::front::context::Context;
use crate::front::settings::{self, Entry};

/// The keys of an agent, by the blocks that they belong in.
const PLACES: &[(&[&str], &[&str])] = &[
    (&[], &["input", "output", "deps", "user-prompt", "description", "internal"]),
    (
        &["model"],
        &[
            "provider",
            "system-prompt",
            "temperature",
            "max-tokens",
            "top-p",
            "base-url",
            "api-key-env",
            "fallback",
            "timeout",
            "context-window",
            "max-history-tokens",
            "conversation",
            "headers",
            "extra-body",
            "price",
            "examples",
            "tool-protocol",
        ],
    ),
    (&["context"], &["memory-policy", "skills", "status-bar", "compression"]),
    (&["harness"], &["max-turns", "max-tool-calls", "budget"]),
    (
        &["harness", "constrain"],
        &[
            "workspace-root",
            "forbidden-commands",
            "require-human-approval",
            "allow",
            "sandbox",
            "taint",
        ],
    ),
    (
        &["harness", "verify"],
        &["json-schema", "linter-check", "test-runner", "reviewer-agent", "advisory"],
    ),
    (&["harness", "correct"], &["max-retries", "circuit-breaker", "on-failure"]),
];

/// Keys whose value is the inside of a block.
const WHOLE_BLOCKS: &[(&str, &[&str])] = &[
    ("tools", &["tools"]),
    ("context", &["context"]),
    ("context-policy", &["context"]),
    ("harness", &["harness"]),
    ("constrain", &["harness", "constrain"]),
    ("verify", &["harness", "verify"]),
    ("correct", &["harness", "correct"]),
    ("multiagent", &["multiagent"]),
];

pub(super) fn agent_keys<'a>() -> impl Iterator<Item = &'a str> {
    let plain = PLACES.iter().flat_map(|place| place.1.iter().copied());
    plain.chain(WHOLE_BLOCKS.iter().map(|block| block.0)).chain(["model", "model-name"])
}

/// The agent, with a `(:pattern …)` block, that a use of the macro stands for.
pub(in crate::front) fn agent_from_macro(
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
    let kind = Code::at(head).symbol(pattern.kind());
    let block =
        code.block("pattern", [code.key("kind"), kind, code.key("config"), code.list(config)]);
    code.form("define-agent", [name.clone()].into_iter().chain(agent).chain([block]).chain(layers))
}

/// A setting as an agent writes it; `None` if it is not one of an agent's.
fn placed(name: &str, key: &Datum, value: &Datum) -> Option<Vec<Datum>> {
    let code = Code::at(key);
    let (blocks, inside): (&[&str], _) = match name {
        "model" => (&["model"], model(code, value)),
        "model-name" => (&["model"], vec![code.key("name"), value.clone()]),
        _ => match WHOLE_BLOCKS.iter().find(|block| block.0 == name) {
            Some((_, blocks))
                if value.as_list().is_none()
                    || value.as_form().is_some_and(|(head, _)| head.starts_with("import-")) =>
            {
                (blocks, vec![value.clone()])
            }
            Some((_, blocks)) => (blocks, items(value).to_vec()),
            None => {
                let (blocks, _) = PLACES.iter().find(|place| place.1.contains(&name))?;
                (blocks, vec![key.clone(), value.clone()])
            }
        },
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
