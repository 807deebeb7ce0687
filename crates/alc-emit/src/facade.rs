//! What the template shows of a program. Every string here is already valid Rust for its place.

use alc_ir::{Entry, EntryKind, Program, Type};
use serde::Serialize;

use crate::externals::{External, externals};
use crate::names::{self, Case, Namespace};
use crate::shapes::is_empty_record;
use crate::text::{doc_comment, json_literals, literal, one_line};
use crate::types::{Definition, Types};

/// The least `alc_agent::API_VERSION` that has all that the template uses.
const API_VERSION: u32 = 2;

#[derive(Serialize)]
pub(crate) struct Facade {
    source: String,
    fingerprint: &'static str,
    api_version: u32,
    /// Those of `alc-agent` that the program needs, as a TOML array.
    features: String,
    module: String,
    types: Vec<Definition>,
    tools: Vec<Method>,
    entries: Vec<Function>,
    /// These three give way to the program's own names.
    client: String,
    make_client: String,
    session: String,
    bundle: Vec<String>,
}

#[derive(Serialize)]
struct Method {
    name: String,
    docs: Vec<String>,
    key: String,
    input: String,
    output: String,
}

#[derive(Serialize)]
struct Function {
    name: String,
    docs: Vec<String>,
    key: String,
    /// None for a record with no fields.
    input: Option<String>,
    deps: Option<String>,
    output: String,
}

/// The name of the main source, and that without its extension.
pub(crate) fn source_of(program: &Program) -> (&str, &str) {
    let source = program.sources.first().map_or("program", String::as_str);
    (source, source.rsplit_once('.').map_or(source, |(stem, _)| stem))
}

/// What the docs of an entry point's function say.
pub(crate) fn purpose(entry: &Entry) -> String {
    let kind = match entry.kind {
        EntryKind::Agent => "agent",
        EntryKind::Workflow => "workflow",
    };
    format!("Runs the {kind} `{}`.\n\n{}", entry.name, entry.description)
}

impl Facade {
    pub(crate) fn of(program: &Program, module_name: Option<&str>) -> Facade {
        let (source, stem) = source_of(program);
        let externals = externals(program);
        let of_entries = program.entries.iter().flat_map(|e| [&e.input, &e.output, &e.deps]);
        let of_tools = externals.values().flat_map(|tool| [tool.input, tool.output]);
        let mut types = Types::new(of_entries.chain(of_tools));

        let names = program.entries.iter().map(|entry| entry.name.as_str());
        let mut functions = Namespace::new(Case::Snake, "drop engine");
        let names = functions.claim_all(names);
        let entries = names.into_iter().zip(&program.entries);
        let entries = entries.map(|(name, entry)| function(name, entry, &mut types)).collect();

        let names = Namespace::new(Case::Snake, "").claim_all(externals.keys().copied());
        let tools = names.into_iter().zip(&externals);
        let tools = tools.map(|(name, (key, tool))| method(name, key, tool, &mut types)).collect();

        Facade {
            source: one_line(source),
            fingerprint: crate::fingerprint::NAME,
            api_version: API_VERSION,
            features: format!(
                "{:?}",
                Vec::from_iter(program.features().keys().map(|it| it.name()))
            ),
            module: names::module(module_name.unwrap_or(stem)),
            client: types.names.claim("Client"),
            make_client: functions.claim("client"),
            session: functions.claim("session"),
            types: types.definitions,
            tools,
            entries,
            bundle: json_literals(&program.to_bundle()),
        }
    }
}

/// The type of the input, the output or the deps of the function `ident`, which the source calls `owner`.
fn part(types: &mut Types, ty: &Type, ident: &str, owner: &str, part: &str) -> String {
    let name = format!("{} {part}", ident.trim_start_matches("r#"));
    types.rust(ty, &name, &format!("the {part} of `{owner}`"))
}

fn function(name: String, entry: &Entry, types: &mut Types) -> Function {
    let mut part = |ty, which| part(types, ty, &name, &entry.name, which);
    let input = match &entry.input {
        Type::Any => Some("impl Serialize".into()),
        input if *input.bare() == Type::String => Some("&str".into()),
        input if is_empty_record(input) => None,
        input => Some(part(input, "input")),
    };
    let deps = (!entry.deps.fields().is_empty()).then(|| part(&entry.deps, "deps"));
    let output = part(&entry.output, "output");
    let docs = doc_comment(&purpose(entry));
    Function { name, docs, key: literal(&entry.name), input, deps, output }
}

fn method(name: String, key: &str, tool: &External, types: &mut Types) -> Method {
    Method {
        docs: doc_comment(&format!("The tool `{key}`.\n\n{}", tool.description)),
        key: literal(key),
        input: part(types, tool.input, &name, key, "input"),
        output: part(types, tool.output, &name, key, "output"),
        name,
    }
}
