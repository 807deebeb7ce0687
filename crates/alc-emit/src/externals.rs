//! The tools that a program leaves to its host.

use std::collections::BTreeMap;

use alc_ir::{Program, ToolBody, Type};

pub struct External<'a> {
    pub description: &'a str,
    pub input: &'a Type,
    pub output: &'a Type,
}

/// The runtime binds by name, so tools of one name share a method, as loosely typed as they need.
pub fn externals(program: &Program) -> BTreeMap<&str, External<'_>> {
    let mut externals = BTreeMap::new();
    for tool in program.tools.iter().filter(|tool| tool.body == ToolBody::External) {
        let (description, input, output) = (&tool.description, &tool.input, &tool.output);
        let shared =
            externals.entry(&*tool.name).or_insert(External { description, input, output });
        if shared.input != input {
            shared.input = &Type::Dict;
        }
        if shared.output != output {
            shared.output = &Type::Any;
        }
    }
    externals
}
