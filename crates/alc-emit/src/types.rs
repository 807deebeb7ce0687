//! The Rust type for each type of the language, and the structs and enums that those need.

use std::collections::HashMap;

use alc_ir::{Field, Others, Presence, Type, Union};
use serde::Serialize;

use crate::names::{Case, Namespace};
use crate::rules;
use crate::shapes::{holds_in_place, is_empty_record, is_recursive, named_layer, source_names};
use crate::text::{doc_comment, literal};

/// What the template names, and the prelude, which `include!` would otherwise hide from its caller.
const RESERVED: &str = "Arc Call Deserialize Engine Error Externals Map Options Run Serialize \
    ToolError Tools Value AsMut AsRef AsyncFn AsyncFnMut AsyncFnOnce Box Clone Copy Debug Default \
    DoubleEndedIterator Drop Eq Err ExactSizeIterator Extend Fn FnMut FnOnce From FromIterator \
    Future Into IntoFuture IntoIterator Iterator None Ok Option Ord PartialEq PartialOrd Result \
    Send Sized Some String Sync ToOwned ToString TryFrom TryInto Unpin Vec";

/// The standard traits stop at tuples of this length.
const LONGEST_TUPLE: usize = 12;

const MAP: &str = "::std::collections::BTreeMap";

#[derive(Serialize)]
pub(crate) struct Definition {
    name: String,
    docs: Vec<String>,
    #[serde(flatten)]
    form: Form,
}

#[derive(Serialize)]
#[serde(tag = "form", rename_all = "snake_case")]
enum Form {
    Struct {
        members: Vec<Member>,
        /// Whether serde's own reading would do. If not, each member says how it is read.
        is_derived: bool,
    },
    Enum {
        members: Vec<Member>,
    },
    Union {
        /// As a literal.
        tag: String,
        members: Vec<Member>,
    },
    /// For a list, a map or an optional that holds itself, which an alias cannot.
    Newtype {
        ty: String,
    },
    Alias {
        ty: String,
    },
}

/// A field, or a case.
#[derive(Default, Serialize)]
struct Member {
    name: String,
    docs: Vec<String>,
    /// Its name in JSON, as a literal.
    key: String,
    /// What goes in each `#[serde(…)]`.
    attributes: Vec<String>,
    ty: Option<String>,
    /// The call of `alc_agent::json::Fields` that reads it.
    read: String,
}

impl Member {
    fn new(name: String, json_name: &str) -> Member {
        let key = literal(json_name);
        let is_renamed = name.trim_start_matches("r#") != json_name;
        let attributes = Vec::from_iter(is_renamed.then(|| format!("rename = {key}")));
        Member { name, key, attributes, ..Member::default() }
    }
}

pub(crate) struct Types<'a> {
    pub(crate) names: Namespace,
    /// The types that the source names, and whether each has its definition yet.
    named: HashMap<&'a Type, (String, bool)>,
    pub(crate) definitions: Vec<Definition>,
}

impl<'a> Types<'a> {
    /// The types that the source names, within `roots`, get their names before any that we name.
    pub(crate) fn new(roots: impl Iterator<Item = &'a Type>) -> Types<'a> {
        let mut names = Namespace::new(Case::Camel, RESERVED);
        let named = source_names(roots, &mut names);
        Types { names, named, definitions: Vec::new() }
    }

    /// A struct or an enum with no name of its own gets `name`, and is documented as `role`.
    pub(crate) fn rust(&mut self, ty: &Type, name: &str, role: &str) -> String {
        self.within(None, ty, name, role)
    }

    /// `owner` is the type whose size would take in this one's.
    fn within(&mut self, owner: Option<&Type>, ty: &Type, name: &str, role: &str) -> String {
        let named = named_layer(ty).and_then(|layer| Some((layer, self.named.get_mut(layer)?)));
        let Some((layer, (ident, defined))) = named else {
            return self.unnamed(owner, ty, name, role);
        };
        let ident = ident.clone();
        if !std::mem::replace(defined, true) {
            self.define(layer, &ident, &format!("the type `{layer}`"));
        }
        let is_endless = is_recursive(ty) && owner.is_some_and(|owner| holds_in_place(ty, owner));
        if is_endless { format!("Box<{ident}>") } else { ident }
    }

    fn unnamed(&mut self, owner: Option<&Type>, ty: &Type, name: &str, role: &str) -> String {
        let mut item_of =
            |ty| self.rust(ty, &format!("{name} item"), &format!("an item of {role}"));
        match ty.bare() {
            // No bare type is one of the last three.
            Type::Any | Type::Refined(_) | Type::Recursive(_) | Type::Itself(_) => "Value".into(),
            Type::Bool => "bool".into(),
            Type::Int => "i64".into(),
            Type::Number => "f64".into(),
            Type::Decimal => "::alc_agent::Decimal".into(),
            Type::String => "String".into(),
            Type::Date => "::alc_agent::Date".into(),
            Type::Datetime => "::alc_agent::Datetime".into(),
            Type::Dict => "Map<String, Value>".into(),
            Type::Image | Type::File => "::alc_agent::File".into(),
            Type::List(item) => format!("Vec<{}>", item_of(item)),
            Type::Map(item) => format!("{MAP}<String, {}>", item_of(item)),
            Type::Optional(inner) => format!("Option<{}>", self.within(owner, inner, name, role)),
            Type::Tuple(items) if (1..=LONGEST_TUPLE).contains(&items.len()) => {
                let parts: Vec<String> = (items.iter().enumerate())
                    .map(|(i, ty)| {
                        let role = format!("part {i} of {role}");
                        self.within(owner, ty, &format!("{name} {i}"), &role)
                    })
                    .collect();
                format!("({}{})", parts.join(", "), if parts.len() == 1 { "," } else { "" })
            }
            Type::Tuple(_) => "Vec<Value>".into(),
            Type::Record { .. } | Type::Enum { .. } | Type::Union(_) => {
                let ident = self.names.claim(name);
                self.define(ty, &ident, role);
                ident
            }
        }
    }

    fn define(&mut self, ty: &Type, name: &str, role: &str) {
        let form = match ty.bare() {
            Type::Enum { cases, .. } => {
                Form::Enum { members: variants(cases.iter().map(String::as_str)) }
            }
            Type::Record { fields, others, .. } => self.record(ty, fields, *others, name),
            Type::Union(union) => self.union(ty, union, name),
            _ if is_recursive(ty) => Form::Newtype { ty: self.unnamed(Some(ty), ty, name, role) },
            _ => Form::Alias { ty: self.unnamed(None, ty, name, role) },
        };
        let (first, rest) = role.split_at(1);
        let docs = format!("{}{rest}.\n\n{}", first.to_uppercase(), rules::at_definition(ty));
        self.definitions.push(Definition { name: name.into(), docs: doc_comment(&docs), form });
    }

    fn record(&mut self, owner: &Type, fields: &[Field], others: Others, name: &str) -> Form {
        let mut names = Namespace::new(Case::Snake, "");
        let idents = names.claim_all(fields.iter().map(|field| field.name.as_str()));
        let members = idents.into_iter().zip(fields);
        let mut members: Vec<_> = members.map(|it| self.field(owner, name, it.0, it.1)).collect();
        members.extend((others == Others::Kept).then(|| Member {
            name: names.claim("others"),
            docs: doc_comment("The fields that the type does not name."),
            attributes: vec!["flatten".into()],
            ty: Some(format!("{MAP}<String, ::alc_agent::Value>")),
            read: "others()".into(),
            ..Member::default()
        }));
        let is_plain = |it: &Field| it.default.is_none() && it.presence != Presence::Omissible;
        Form::Struct { members, is_derived: others != Others::Kept && fields.iter().all(is_plain) }
    }

    fn field(&mut self, owner: &Type, record: &str, ident: String, field: &Field) -> Member {
        let mut member = Member::new(ident, &field.name);
        let role = format!("the field `{}` of `{record}`", field.name);
        let mut ty =
            self.within(Some(owner), &field.ty, &format!("{record} {}", field.name), &role);
        let (key, mut notes) = (&member.key, rules::at_use(&field.ty));
        member.read = match &field.default {
            _ if field.is_required() => format!("required({key})"),
            Some(default) => {
                notes += &format!(" If JSON leaves it out, it is {}.", default.preview());
                format!("or({key}, {})", literal(&default.to_json()))
            }
            None if field.presence == Presence::Omissible => {
                ty = format!("Option<{ty}>");
                member.attributes.push(r#"skip_serializing_if = "Option::is_none""#.into());
                format!("omissible({key})")
            }
            None => format!(r#"or({key}, "null")"#),
        };
        Member { docs: doc_comment(&format!("{}\n\n{notes}", field.doc)), ty: Some(ty), ..member }
    }

    fn union(&mut self, owner: &Type, union: &Union, name: &str) -> Form {
        let tag = literal(&union.tag);
        let mut members = variants(union.cases.iter().map(|case| case.name.as_str()));
        for (member, case) in members.iter_mut().zip(&union.cases) {
            let role = format!("the case `{}` of `{name}`", case.name);
            member.docs = doc_comment(&rules::at_use(&case.ty));
            member.ty = (!is_empty_record(&case.ty)).then(|| {
                self.within(Some(owner), &case.ty, &format!("{name} {}", case.name), &role)
            });
            member.read = match case.ty.field(&union.tag) {
                Some(_) => "record()".into(),
                None => format!("without({tag}).record()"),
            };
        }
        Form::Union { tag, members }
    }
}

fn variants<'a>(cases: impl Iterator<Item = &'a str> + Clone) -> Vec<Member> {
    let idents = Namespace::new(Case::Camel, "").claim_all(cases.clone());
    idents.into_iter().zip(cases).map(|(ident, case)| Member::new(ident, case)).collect()
}
