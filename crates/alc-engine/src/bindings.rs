//! Which external tool each `--bind` supplies.

use std::collections::{BTreeMap, BTreeSet};

use alc_ir::{Program, ToolBody};
use alc_ports::Code;

use crate::Error;

fn externals(program: &Program) -> BTreeSet<&str> {
    let externals = program.tools.iter().filter(|tool| tool.body == ToolBody::External);
    externals.map(|tool| tool.name.as_str()).collect()
}

/// The external with this full name, or else those that have it under a prefix.
fn named<'p>(program: &'p Program, name: &str) -> Vec<&'p str> {
    let externals = externals(program);
    match externals.get(name) {
        Some(exact) => vec![exact],
        None => externals.into_iter().filter(|full| alc_ir::is_name_of(name, full)).collect(),
    }
}

/// The commands by the full names of their tools. A binding of the full name wins.
pub(crate) fn in_full(
    program: &Program,
    bindings: &BTreeMap<String, String>,
) -> BTreeMap<String, String> {
    let mut all = bindings.clone();
    for (name, command) in bindings {
        if let [full] = named(program, name)[..] {
            all.entry(full.to_owned()).or_insert_with(|| command.clone());
        }
    }
    all
}

/// Each name means one external.
pub(crate) fn check<'a>(
    program: &Program,
    names: impl Iterator<Item = &'a String>,
) -> Result<(), Error> {
    for name in names {
        let problem = match &named(program, name)[..] {
            [_] => continue,
            [] => {
                let known = Vec::from_iter(externals(program)).join(", ");
                let known = if known.is_empty() { "none" } else { &known };
                format!("no external tool has that name; the program has: {known}")
            }
            several => format!("give it in full, as one of {}", several.join(", ")),
        };
        return Err(Error::new(Code::Usage, format!("`Options::bind` names `{name}`: {problem}")));
    }
    Ok(())
}
