//! What a host's module declares, in no language's syntax. Only the names of types are identifiers.

use std::collections::HashMap;

use alc_ir::{Others, Presence, Program, Type, Union, Value};

use crate::externals::externals;
use crate::facade::{purpose, source_of};
use crate::names::Namespace;
use crate::rules;
use crate::shapes::{is_empty_record, is_recursive, named_layer, source_names};

#[derive(Clone, PartialEq)]
pub(super) enum Shape {
    Any,
    Bool,
    Int,
    Number,
    Decimal,
    String,
    Date,
    Datetime,
    File,
    List(Box<Shape>),
    Map(Box<Shape>),
    Optional(Box<Shape>),
    Tuple(Vec<Shape>),
    OneOf(Vec<String>),
    Named(String),
}

pub(super) struct Field {
    pub(super) key: String,
    pub(super) docs: String,
    pub(super) shape: Shape,
    pub(super) absent: Absent,
}

/// What it means to leave a field out.
pub(super) enum Absent {
    Refused,
    Null,
    Default(Value),
    StaysOut,
    /// It is a union's tag, and has this case's name.
    Tag(String),
}

pub(super) enum Form {
    Record {
        fields: Vec<Field>,
        keeps_others: bool,
    },
    /// A named record as a case of a union, which gives it a tag.
    Tagged {
        base: String,
        tag: Field,
    },
    /// Each case is the name of a `Record` or a `Tagged`.
    Union {
        tag: String,
        cases: Vec<String>,
    },
    Alias {
        shape: Shape,
        is_recursive: bool,
    },
}

pub(super) struct Definition {
    pub(super) name: String,
    pub(super) docs: String,
    pub(super) form: Form,
}

pub(super) struct Tool {
    pub(super) key: String,
    pub(super) docs: String,
    pub(super) input: Shape,
    pub(super) output: Shape,
}

pub(super) struct Entry {
    pub(super) key: String,
    pub(super) docs: String,
    /// None for a record with no fields.
    pub(super) input: Option<Shape>,
    pub(super) deps: Option<Shape>,
    pub(super) needs_deps: bool,
    pub(super) output: Shape,
}

pub(super) struct Module {
    pub(super) source: String,
    /// One for each suffix that was asked for.
    pub(super) classes: Vec<String>,
    /// Each comes after those that it uses, unless it is part of a cycle.
    pub(super) definitions: Vec<Definition>,
    pub(super) tools: Vec<Tool>,
    pub(super) entries: Vec<Entry>,
}

impl Module {
    /// Its classes are called `name` and a suffix, and give way to the source's own names.
    pub(super) fn of(
        program: &Program,
        name: Option<&str>,
        suffixes: &[&str],
        mut names: Namespace,
    ) -> Module {
        let (source, stem) = source_of(program);
        let externals = externals(program);
        let of_entries = program.entries.iter().flat_map(|e| [&e.input, &e.output, &e.deps]);
        let of_tools = externals.values().flat_map(|tool| [tool.input, tool.output]);
        let named = source_names(of_entries.chain(of_tools), &mut names);
        let class = |suffix| names.claim(&format!("{} {suffix}", name.unwrap_or(stem)));
        let classes = suffixes.iter().map(class).collect();
        let mut types = Types { names, named, definitions: Vec::new() };
        let mut part = |ty: &Type, owner: &str, part: &str| {
            types.shape(ty, &format!("{owner} {part}"), &format!("the {part} of `{owner}`"))
        };
        let entries = program.entries.iter().map(|entry| Entry {
            key: entry.name.clone(),
            docs: purpose(entry),
            input: (!is_empty_record(&entry.input))
                .then(|| part(&entry.input, &entry.name, "input")),
            deps: (!entry.deps.fields().is_empty()).then(|| part(&entry.deps, &entry.name, "deps")),
            needs_deps: entry.deps.fields().iter().any(alc_ir::Field::is_required),
            output: part(&entry.output, &entry.name, "output"),
        });
        let entries = entries.collect();
        let tools = externals.iter().map(|(key, tool)| Tool {
            key: (*key).to_owned(),
            docs: format!("The tool `{key}`.\n\n{}", tool.description),
            input: part(tool.input, key, "input"),
            output: part(tool.output, key, "output"),
        });
        let tools = tools.collect();
        Module { source: source.into(), classes, definitions: types.definitions, tools, entries }
    }
}

struct Types<'a> {
    names: Namespace,
    /// The types that the source names, and whether each has its definition yet.
    named: HashMap<&'a Type, (String, bool)>,
    definitions: Vec<Definition>,
}

impl Types<'_> {
    /// A record or a union with no name of its own gets `name`, and is documented as `role`.
    fn shape(&mut self, ty: &Type, name: &str, role: &str) -> Shape {
        match self.source_name(ty) {
            Some(ident) => Shape::Named(ident),
            None => self.unnamed(ty, name, role),
        }
    }

    fn source_name(&mut self, ty: &Type) -> Option<String> {
        let layer = named_layer(ty)?;
        let (ident, defined) = self.named.get_mut(layer)?;
        let ident = ident.clone();
        if !std::mem::replace(defined, true) {
            self.define(layer, &ident, &format!("the type `{layer}`"), None);
        }
        Some(ident)
    }

    fn unnamed(&mut self, ty: &Type, name: &str, role: &str) -> Shape {
        let mut item_of =
            |ty| Box::new(self.shape(ty, &format!("{name} item"), &format!("an item of {role}")));
        match ty.bare() {
            // No bare type is one of the last three.
            Type::Any | Type::Refined(_) | Type::Recursive(_) | Type::Itself(_) => Shape::Any,
            Type::Bool => Shape::Bool,
            Type::Int => Shape::Int,
            Type::Number => Shape::Number,
            Type::Decimal => Shape::Decimal,
            Type::String => Shape::String,
            Type::Date => Shape::Date,
            Type::Datetime => Shape::Datetime,
            Type::Dict => Shape::Map(Box::new(Shape::Any)),
            Type::Image | Type::File => Shape::File,
            Type::List(item) => Shape::List(item_of(item)),
            Type::Map(item) => Shape::Map(item_of(item)),
            Type::Optional(inner) => match self.shape(inner, name, role) {
                Shape::Any => Shape::Any,
                inner => Shape::Optional(Box::new(inner)),
            },
            Type::Tuple(items) => {
                let part = |(i, ty)| {
                    self.shape(ty, &format!("{name} {i}"), &format!("part {i} of {role}"))
                };
                Shape::Tuple(items.iter().enumerate().map(part).collect())
            }
            Type::Enum { cases, .. } => Shape::OneOf(cases.to_vec()),
            Type::Record { .. } | Type::Union(_) => {
                let ident = self.names.claim(name);
                self.define(ty, &ident, role, None);
                Shape::Named(ident)
            }
        }
    }

    /// A record gets `tag` in place of any field of that name.
    fn define(&mut self, ty: &Type, name: &str, role: &str, tag: Option<Field>) {
        let form = match ty.bare() {
            Type::Record { fields, others, .. } => {
                let own =
                    fields.iter().filter(|it| tag.as_ref().is_none_or(|tag| tag.key != it.name));
                let own = Vec::from_iter(own.map(|field| self.field(name, field)));
                let fields = tag.into_iter().chain(own).collect();
                Form::Record { fields, keeps_others: *others == Others::Kept }
            }
            Type::Union(union) => {
                let cases = union.cases.iter().map(|case| self.case(union, case, name)).collect();
                Form::Union { tag: union.tag.clone(), cases }
            }
            _ => {
                Form::Alias { shape: self.unnamed(ty, name, role), is_recursive: is_recursive(ty) }
            }
        };
        self.add(name, role, &rules::at_definition(ty), form);
    }

    fn add(&mut self, name: &str, role: &str, rules: &str, form: Form) {
        let (first, rest) = role.split_at(1);
        let docs = format!("{}{rest}.\n\n{rules}", first.to_uppercase());
        self.definitions.push(Definition { name: name.into(), docs, form });
    }

    fn field(&mut self, record: &str, field: &alc_ir::Field) -> Field {
        let role = format!("the field `{}` of `{record}`", field.name);
        let absent = match &field.default {
            _ if field.is_required() => Absent::Refused,
            Some(default) => Absent::Default(default.clone()),
            None if field.presence == Presence::Omissible => Absent::StaysOut,
            None => Absent::Null,
        };
        Field {
            key: field.name.clone(),
            docs: format!("{}\n\n{}", field.doc, rules::at_use(&field.ty)),
            shape: self.shape(&field.ty, &format!("{record} {}", field.name), &role),
            absent,
        }
    }

    fn case(&mut self, union: &Union, case: &alc_ir::Case, owner: &str) -> String {
        let only = [case.name.clone()];
        let has_tag = case.ty.field(&union.tag).is_some_and(|field| {
            let is_only = matches!(field.ty.bare(), Type::Enum { cases, .. } if **cases == only);
            is_only && field.presence != Presence::Omissible
        });
        let base = self.source_name(&case.ty);
        if let Some(base) = base.clone().filter(|_| has_tag) {
            return base;
        }
        let name = self.names.claim(&format!("{owner} {}", case.name));
        let role = format!("the case `{}` of `{owner}`", case.name);
        let tag = Field {
            key: union.tag.clone(),
            docs: String::new(),
            shape: Shape::OneOf(only.to_vec()),
            absent: Absent::Tag(case.name.clone()),
        };
        match base {
            Some(base) => {
                self.add(&name, &role, &rules::at_use(&case.ty), Form::Tagged { base, tag })
            }
            None => self.define(&case.ty, &name, &role, Some(tag)),
        }
        name
    }
}
