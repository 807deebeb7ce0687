//! Hands the topologies that the library builds to its macro.

use alc_syntax::Datum;

use super::code::{Code, items};
use super::settings;

/// Whether it is a `(:multiagent …)` whose workers talk among themselves.
pub(super) fn is_team(block: &Datum) -> bool {
    library_name(block).is_some()
}

fn library_name(block: &Datum) -> Option<&'static str> {
    let (_, keys) = block.as_block().filter(|block| block.0 == "multiagent")?;
    let topology = settings::value(keys, "topology")?;
    match &*topology.as_name().or(topology.as_keyword())?.to_lowercase() {
        "peer" => Some("peer-topology"),
        "decentralised" | "decentralized" => Some("decentralised-topology"),
        _ => None,
    }
}

/// The use of a macro that stands for `block`, if it is such a team.
pub(super) fn as_macro(agent: &Datum, block: &Datum) -> Option<Datum> {
    let (name, code) = (library_name(block)?, Code::at(&items(block)[0]));
    let keys = settings::without(&items(block)[1..], &["topology"]);
    let head = code.list(settings::without(items(agent), &["multiagent"]));
    Some(code.form(name, [head].into_iter().chain(keys)))
}
