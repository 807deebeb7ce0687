//! What the TypeScript template shows. Every string here is already valid TypeScript for its place.

use std::collections::{HashMap, HashSet};

use alc_ir::Program;
use serde::Serialize;

use super::model::{Absent, Definition, Field, Form, Module, Shape};
use super::text::{escaped, json_literals, literal, wrapped};
use crate::externals::externals;
use crate::names::{Case, Namespace};

/// Every object has these, or is taken for a promise or for JSON if it has them.
const OF_OBJECTS: &str = "constructor hasOwnProperty isPrototypeOf propertyIsEnumerable then \
    toLocaleString toString valueOf";
const OF_CLIENTS: &str = "batch cancel close deleteMemory deleteSession erase evaluate events \
    get getSession memory migrate migrateAll ready request resume retry retryFailed \
    rollback run runs serve sessions sums";
/// The class is a value, so it could hide those that a compiler's own helpers use.
const OF_MODULE: &str = "Object Promise Record Symbol Tools";

#[derive(Serialize)]
pub(crate) struct Facade {
    fingerprint: &'static str,
    api_version: u32,
    docs: Vec<String>,
    types: Vec<Declared>,
    tools: Vec<Method>,
    entries: Vec<Method>,
    class: String,
    bundle: Vec<String>,
}

/// An interface if it has members, and else an alias of `ty`.
#[derive(Serialize)]
struct Declared {
    name: String,
    docs: Vec<String>,
    ty: String,
    members: Vec<Member>,
}

#[derive(Serialize)]
struct Member {
    declaration: String,
    docs: Vec<String>,
}

#[derive(Serialize)]
struct Method {
    name: String,
    key: String,
    docs: Vec<String>,
    input: Option<String>,
    /// The parameter, with its type.
    options: String,
    output: String,
}

/// An `@` could start a tag, such as `@deprecated` or `@ts-ignore`.
fn doc_comment(text: &str) -> Vec<String> {
    let lines = wrapped(text, |word| escaped(word, &['@']).replace("*/", "*\\/"));
    match &lines[..] {
        [] => lines,
        [only] => vec![format!("/** {only} */")],
        _ => {
            let body = lines.iter().map(|line| format!(" * {line}").trim_end().to_owned());
            ["/**".to_owned()].into_iter().chain(body).chain([" */".to_owned()]).collect()
        }
    }
}

fn ty(shape: &Shape) -> String {
    match shape {
        Shape::Any => "unknown".into(),
        Shape::Bool => "boolean".into(),
        Shape::Int | Shape::Number => "number".into(),
        Shape::Decimal => "alc.Decimal".into(),
        Shape::String | Shape::Date | Shape::Datetime => "string".into(),
        Shape::File => "alc.File".into(),
        Shape::List(item) if matches!(**item, Shape::Optional(_) | Shape::OneOf(_)) => {
            format!("({})[]", ty(item))
        }
        Shape::List(item) => format!("{}[]", ty(item)),
        // Unlike `Record`, this form may hold itself.
        Shape::Map(item) => format!("{{ [key: string]: {} }}", ty(item)),
        Shape::Optional(inner) => format!("{} | null", ty(inner)),
        Shape::Tuple(items) => format!("[{}]", Vec::from_iter(items.iter().map(ty)).join(", ")),
        Shape::OneOf(cases) => Vec::from_iter(cases.iter().map(|it| literal(it))).join(" | "),
        Shape::Named(name) => name.clone(),
    }
}

/// The engine fills in what is left out, so a record that the host only receives lacks nothing.
fn member(field: &Field, is_sent: bool) -> Member {
    let is_word = field.key.starts_with(|c: char| c.is_ascii_alphabetic())
        && field.key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let key = if is_word { field.key.clone() } else { literal(&field.key) };
    let (may_lack, default) = match &field.absent {
        Absent::Refused | Absent::Tag(_) => (false, String::new()),
        Absent::StaysOut => (true, String::new()),
        Absent::Null => (is_sent, String::new()),
        Absent::Default(value) => (is_sent, format!("By default, {}.", value.preview())),
    };
    let form = match field.shape {
        Shape::Date => "A date, such as 2027-02-28.",
        Shape::Datetime => "A time with its offset, such as 2027-02-28T09:30:00+01:00.",
        _ => "",
    };
    Member {
        declaration: format!("{key}{}: {}", if may_lack { "?" } else { "" }, ty(&field.shape)),
        docs: doc_comment(&format!("{} {form} {default}", field.docs)),
    }
}

/// The names of the types that can be part of an input, of deps or of a tool's result.
fn sent(module: &Module) -> HashSet<&str> {
    let forms: HashMap<_, _> = module.definitions.iter().map(|it| (&*it.name, &it.form)).collect();
    let of_entries = module.entries.iter().flat_map(|it| it.input.iter().chain(&it.deps));
    let mut shapes = Vec::from_iter(of_entries.chain(module.tools.iter().map(|it| &it.output)));
    let (mut names, mut seen) = (Vec::<&str>::new(), HashSet::new());
    loop {
        match shapes.pop() {
            Some(Shape::List(it) | Shape::Map(it) | Shape::Optional(it)) => shapes.push(it),
            Some(Shape::Tuple(items)) => shapes.extend(items),
            Some(Shape::Named(name)) => names.push(name),
            Some(_) => {}
            None => match names.pop().map(|name| seen.insert(name).then(|| forms[name])) {
                None => return seen,
                Some(None) => {}
                Some(Some(Form::Record { fields, .. })) => {
                    shapes.extend(fields.iter().map(|it| &it.shape))
                }
                Some(Some(Form::Tagged { base, .. })) => names.push(base),
                Some(Some(Form::Union { cases, .. })) => {
                    names.extend(cases.iter().map(String::as_str))
                }
                Some(Some(Form::Alias { shape, .. })) => shapes.push(shape),
            },
        }
    }
}

fn declared(Definition { name, docs, form }: &Definition, is_sent: bool) -> Declared {
    let (ty, members) = match form {
        Form::Record { fields, keeps_others } => {
            let others =
                || Member { declaration: "[other: string]: unknown".into(), docs: Vec::new() };
            let members = fields.iter().map(|field| member(field, is_sent));
            ("Record<string, never>".into(), members.chain(keeps_others.then(others)).collect())
        }
        Form::Tagged { base, tag } => {
            (format!("{base} & {{ {} }}", member(tag, is_sent).declaration), Vec::new())
        }
        Form::Union { cases, .. } => (cases.join(" | "), Vec::new()),
        Form::Alias { shape, .. } => (ty(shape), Vec::new()),
    };
    Declared { name: name.clone(), docs: doc_comment(docs), ty, members }
}

/// The program's name for each tool that has no body, and the name of its method.
pub fn tool_methods(program: &Program) -> Vec<(&str, String)> {
    let keys = Vec::from_iter(externals(program).into_keys());
    let names =
        Namespace::avoiding(Case::LowerCamel, &[OF_OBJECTS]).claim_all(keys.iter().copied());
    keys.into_iter().zip(names).collect()
}

pub(crate) fn facade(program: &Program, name: Option<&str>) -> Facade {
    let module = Module::of(program, name, &[""], Namespace::avoiding(Case::Camel, &[OF_MODULE]));
    let sent = sent(&module);
    let tools =
        tool_methods(program).into_iter().zip(&module.tools).map(|((_, name), tool)| Method {
            name,
            key: literal(&tool.key),
            docs: doc_comment(&tool.docs),
            input: Some(ty(&tool.input)),
            options: String::new(),
            output: ty(&tool.output),
        });
    let names = Namespace::avoiding(Case::LowerCamel, &[OF_OBJECTS, OF_CLIENTS])
        .claim_all(module.entries.iter().map(|entry| entry.key.as_str()));
    let entries = names.into_iter().zip(&module.entries).map(|(name, entry)| Method {
        name,
        key: literal(&entry.key),
        docs: doc_comment(&entry.docs),
        input: entry.input.as_ref().map(ty),
        options: match entry.deps.as_ref().map(ty) {
            Some(deps) if entry.needs_deps => {
                format!("options: alc.RunOptions & {{ deps: {deps} }}")
            }
            Some(deps) => format!("options?: alc.RunOptions & {{ deps?: {deps} }}"),
            None => "options?: alc.RunOptions".into(),
        },
        output: ty(&entry.output),
    });
    Facade {
        fingerprint: crate::fingerprint::NAME,
        api_version: super::API_VERSION,
        docs: doc_comment(&format!("The agents and workflows of `{}`.", module.source)),
        types: module.definitions.iter().map(|it| declared(it, sent.contains(&*it.name))).collect(),
        tools: tools.collect(),
        entries: entries.collect(),
        class: module.classes.concat(),
        bundle: json_literals(&program.to_bundle()),
    }
}
