//! What the Python template shows. Every string here is already valid Python for its place.

use std::collections::{BTreeSet, HashMap};

use alc_ir::{Program, Value};
use serde::Serialize;

use super::model::{Absent, Definition, Field, Form, Module, Shape};
use super::text::{escaped, json_literals, literal, wrapped};
use crate::names::{Case, Namespace};

const KEYWORDS: &str = "and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return self try while \
    with yield";
/// A member of such a name would hide it from the annotations after it.
const IN_ANNOTATIONS: &str = "alc bool dict float int list str tuple";
const OF_MODELS: &str = "construct copy from_orm json model_computed_fields model_config \
    model_construct model_copy model_dump model_dump_json model_extra model_fields model_fields_set \
    model_json_schema model_parametrized_name model_post_init model_rebuild model_validate \
    model_validate_json model_validate_strings mro parse_file parse_obj parse_raw register schema \
    schema_json update_forward_refs validate";
const OF_CLIENTS: &str = "batch cancel close delete_memory delete_session erase evaluate events \
    get get_session memory migrate migrate_all remote request resume retry retry_failed \
    rollback run runs serve sessions sums";
const OF_MODULE: &str = "Annotated Any Awaitable Decimal False Field Literal None Protocol Tools \
    True TypeAlias TypeAliasType Unpack";

#[derive(Serialize)]
pub(crate) struct Facade {
    fingerprint: &'static str,
    api_version: u32,
    docs: Vec<String>,
    /// The imported names that it uses.
    uses: BTreeSet<&'static str>,
    models: Vec<Model>,
    aliases: Vec<Alias>,
    tools: Vec<Method>,
    entries: Vec<Method>,
    /// The async one, and the blocking one.
    classes: Vec<String>,
    bundle: Vec<String>,
}

#[derive(Serialize)]
struct Model {
    name: String,
    bases: String,
    docs: Vec<String>,
    /// The fields that JSON leaves out when they are `None`, since it may not be null.
    omitted: Vec<String>,
    members: Vec<Member>,
}

#[derive(Serialize)]
struct Member {
    declaration: String,
    docs: Vec<String>,
}

type Alias = Member;

#[derive(Serialize)]
struct Method {
    name: String,
    key: String,
    docs: Vec<String>,
    input: Option<String>,
    deps: Option<String>,
    output: String,
}

fn docstring(text: &str) -> Vec<String> {
    let mut lines = wrapped(text, |word| escaped(word, &['"', '\\']));
    match &mut lines[..] {
        [] => {}
        [only] => *only = format!(r#""""{only}""""#),
        [first, ..] => {
            first.insert_str(0, r#"""""#);
            lines.push(r#"""""#.into());
        }
    }
    lines
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    Vec::from_iter(parts).join(", ")
}

/// The identifiers of a model's fields by their keys, and what it takes to add one.
fn field_names(fields: &[Field]) -> (Namespace, HashMap<&str, String>) {
    let mut names = Namespace::avoiding(Case::Snake, &[KEYWORDS, IN_ANNOTATIONS, OF_MODELS]);
    let keys = || fields.iter().map(|field| field.key.as_str());
    names.reserve_changed(keys());
    let idents = keys().zip(names.claim_all(keys())).collect();
    (names, idents)
}

struct Speller<'a> {
    forms: HashMap<&'a str, &'a Form>,
    uses: BTreeSet<&'static str>,
}

impl Speller<'_> {
    fn using(&mut self, name: &'static str) -> &'static str {
        self.uses.insert(name);
        name
    }

    fn ty(&mut self, shape: &Shape) -> String {
        match shape {
            Shape::Any => self.using("Any").into(),
            Shape::Bool => "bool".into(),
            Shape::Int => "int".into(),
            Shape::Number => "float".into(),
            Shape::Decimal => self.using("Decimal").into(),
            Shape::String => "str".into(),
            Shape::Date => format!("{}.date", self.using("_dt")),
            Shape::Datetime => format!("{}.datetime", self.using("_dt")),
            Shape::File => "alc.File".into(),
            Shape::List(item) => format!("list[{}]", self.ty(item)),
            Shape::Map(item) => format!("dict[str, {}]", self.ty(item)),
            Shape::Optional(inner) => format!("{} | None", self.ty(inner)),
            Shape::Tuple(items) if items.is_empty() => "tuple[()]".into(),
            Shape::Tuple(items) => format!("tuple[{}]", joined(items.iter().map(|it| self.ty(it)))),
            Shape::OneOf(cases) => {
                format!("{}[{}]", self.using("Literal"), joined(cases.iter().map(|it| literal(it))))
            }
            Shape::Named(name) => name.clone(),
        }
    }

    fn value(&mut self, value: &Value) -> String {
        match value {
            Value::Null => "None".into(),
            Value::Bool(flag) => if *flag { "True" } else { "False" }.into(),
            Value::Int(_) | Value::Number(_) => value.to_json(),
            Value::Decimal(digits) => format!("{}({})", self.using("Decimal"), literal(digits)),
            Value::Str(text) => literal(text),
            Value::List(_) => format!("[{}]", joined(value.items().map(|it| self.value(it)))),
            Value::Record(_) => {
                let field = |(key, it)| format!("{}: {}", literal(key), self.value(it));
                format!("{{{}}}", joined(value.fields().map(field)))
            }
        }
    }

    fn is_nullable(&self, shape: &Shape) -> bool {
        match shape {
            Shape::Named(name) => match self.forms[name.as_str()] {
                Form::Alias { shape, .. } => self.is_nullable(shape),
                _ => false,
            },
            _ => matches!(shape, Shape::Any | Shape::Optional(_)),
        }
    }

    fn is_omitted(&self, field: &Field) -> bool {
        matches!(field.absent, Absent::StaysOut) && !self.is_nullable(&field.shape)
    }

    fn member(&mut self, ident: &str, field: &Field) -> Member {
        let ty = self.ty(&field.shape) + if self.is_omitted(field) { " | None" } else { "" };
        let is_plain = matches!(
            field.shape,
            Shape::Bool | Shape::Int | Shape::Number | Shape::String | Shape::OneOf(_)
        );
        let (default, is_converted) = match &field.absent {
            Absent::Refused => (None, false),
            Absent::Null | Absent::StaysOut => (Some("None".to_owned()), false),
            Absent::Tag(case) => (Some(literal(case)), false),
            Absent::Default(value) => (Some(self.value(value)), !is_plain),
        };
        let mut settings = Vec::from_iter(is_converted.then(|| "validate_default=True".to_owned()));
        // With `alias`, a type checker would want the key as the argument's name.
        let key = literal(&field.key);
        settings.extend(
            (ident != field.key)
                .then(|| format!("validation_alias={key}, serialization_alias={key}")),
        );
        let value = match default {
            _ if settings.is_empty() => default,
            _ => {
                let all = default.map(|it| format!("default={it}")).into_iter().chain(settings);
                Some(format!("{}({})", self.using("Field"), joined(all)))
            }
        };
        let value = value.map(|value| format!(" = {value}")).unwrap_or_default();
        Member { declaration: format!("{ident}: {ty}{value}"), docs: docstring(&field.docs) }
    }

    /// The identifier of the field `key` in a model, or the one that it would get there.
    fn ident_in(&self, model: &str, key: &str) -> String {
        match self.forms[model] {
            Form::Tagged { base, .. } => self.ident_in(base, key),
            Form::Record { fields, .. } => {
                let (mut names, mut idents) = field_names(fields);
                idents.remove(key).unwrap_or_else(|| names.claim(key))
            }
            _ => key.to_owned(),
        }
    }

    fn model(&mut self, Definition { name, docs, form }: &Definition) -> Option<Model> {
        let (bases, omitted, members) = match form {
            Form::Record { fields, keeps_others } => {
                let (_, idents) = field_names(fields);
                let omitted = fields.iter().filter(|field| self.is_omitted(field));
                let omitted = omitted.map(|field| literal(&idents[&*field.key])).collect();
                let members = fields.iter().map(|it| self.member(&idents[&*it.key], it)).collect();
                let extra = if *keeps_others { r#", extra="allow""# } else { "" };
                (format!("alc.Model{extra}"), omitted, members)
            }
            Form::Tagged { base, tag } => {
                (base.clone(), Vec::new(), vec![self.member(&self.ident_in(base, &tag.key), tag)])
            }
            _ => return None,
        };
        Some(Model { name: name.clone(), bases, docs: docstring(docs), omitted, members })
    }

    fn alias(&mut self, Definition { name, docs, form }: &Definition) -> Option<Alias> {
        let value = match form {
            Form::Alias { shape, is_recursive: true } => {
                let (ty, make) = (literal(&self.ty(shape)), self.using("TypeAliasType"));
                let declaration = format!("{name} = {make}({}, {ty})", literal(name));
                return Some(Alias { declaration, docs: docstring(docs) });
            }
            Form::Alias { shape, .. } => self.ty(shape),
            Form::Union { tag, cases } => {
                let idents = BTreeSet::from_iter(cases.iter().map(|it| self.ident_in(it, tag)));
                match (&Vec::from_iter(idents)[..], cases.join(" | ")) {
                    // Without it Pydantic tries every case, at every level of a tree.
                    ([ident], all) if cases.len() > 1 => {
                        let (annotated, field) = (self.using("Annotated"), self.using("Field"));
                        format!("{annotated}[{all}, {field}(discriminator={})]", literal(ident))
                    }
                    (_, all) => all,
                }
            }
            _ => return None,
        };
        let declaration = format!("{name}: {} = {value}", self.using("TypeAlias"));
        Some(Alias { declaration, docs: docstring(docs) })
    }
}

pub(crate) fn facade(program: &Program, name: Option<&str>) -> Facade {
    let names = Namespace::avoiding(Case::Camel, &[OF_MODULE]);
    let Module { source, classes, definitions, tools, entries } =
        Module::of(program, name, &["", "sync"], names);
    let forms = definitions.iter().map(|it| (it.name.as_str(), &it.form)).collect();
    let mut speller = Speller { forms, uses: BTreeSet::from(["Unpack"]) };

    // A class comes after its base, and an alias after the classes that it names.
    let mut ordered = Vec::from_iter(&definitions);
    ordered.sort_by_key(|it| matches!(it.form, Form::Tagged { .. }));
    let models = ordered.iter().filter_map(|it| speller.model(it)).collect();
    let aliases = definitions.iter().filter_map(|it| speller.alias(it)).collect();

    speller.uses.extend((!tools.is_empty()).then_some("Protocol"));
    let names = Namespace::avoiding(Case::Snake, &[KEYWORDS, IN_ANNOTATIONS])
        .claim_all(tools.iter().map(|tool| tool.key.as_str()));
    let tools = names.into_iter().zip(&tools).map(|(name, tool)| Method {
        name,
        key: literal(&tool.key),
        docs: docstring(&tool.docs),
        input: Some(speller.ty(&tool.input)),
        deps: None,
        output: speller.ty(&tool.output),
    });
    let tools = tools.collect();
    let names = Namespace::avoiding(Case::Snake, &[KEYWORDS, IN_ANNOTATIONS, OF_CLIENTS])
        .claim_all(entries.iter().map(|entry| entry.key.as_str()));
    let entries = names.into_iter().zip(&entries).map(|(name, entry)| Method {
        name,
        key: literal(&entry.key),
        docs: docstring(&entry.docs),
        input: entry.input.as_ref().map(|shape| speller.ty(shape)),
        deps: (entry.deps.as_ref())
            .map(|it| speller.ty(it) + if entry.needs_deps { "" } else { " | None = None" }),
        output: speller.ty(&entry.output),
    });
    let entries = entries.collect();
    Facade {
        fingerprint: crate::fingerprint::NAME,
        api_version: super::API_VERSION,
        docs: docstring(&format!("The agents and workflows of `{source}`.")),
        uses: speller.uses,
        models,
        aliases,
        tools,
        entries,
        classes,
        bundle: json_literals(&program.to_bundle()),
    }
}
