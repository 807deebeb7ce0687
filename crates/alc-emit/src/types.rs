//! The Rust type for each type of the language, and the structs and enums that those need.

use std::collections::HashMap;

use alc_ir::Type;
use serde::Serialize;

use crate::names::{Case, Namespace};
use crate::text::{doc_comment, literal};

/// What the template names, and the prelude, which `include!` would otherwise hide from its caller.
const RESERVED: &str = "Arc Call Deserialize Engine Error Externals Map Options Run Serialize \
    ToolError Tools Value AsMut AsRef AsyncFn AsyncFnMut AsyncFnOnce Box Clone Copy Debug Default \
    DoubleEndedIterator Drop Eq Err ExactSizeIterator Extend Fn FnMut FnOnce From FromIterator \
    Future Into IntoFuture IntoIterator Iterator None Ok Option Ord PartialEq PartialOrd Result \
    Send Sized Some String Sync ToOwned ToString TryFrom TryInto Unpin Vec";

/// The standard traits stop at tuples of this length.
const LONGEST_TUPLE: usize = 12;

#[derive(Serialize)]
pub(crate) struct Definition {
    name: String,
    docs: Vec<String>,
    is_enum: bool,
    members: Vec<Member>,
}

/// A field, or a case.
#[derive(Serialize)]
struct Member {
    name: String,
    docs: Vec<String>,
    /// Its name in JSON, as a literal, where that differs.
    rename: Option<String>,
    ty: Option<String>,
}

impl Member {
    fn new(name: String, json_name: &str, doc: &str, ty: Option<String>) -> Member {
        let rename = (name.trim_start_matches("r#") != json_name).then(|| literal(json_name));
        Member { name, docs: doc_comment(doc), rename, ty }
    }
}

pub(crate) struct Types<'a> {
    pub(crate) names: Namespace,
    /// The types that the source names, and whether each has its definition yet.
    named: HashMap<&'a Type, (String, bool)>,
    pub(crate) definitions: Vec<Definition>,
}

fn source_name(ty: &Type) -> Option<&str> {
    match ty {
        Type::Record { name, .. } | Type::Enum { name, .. } => name.as_deref(),
        _ => None,
    }
}

impl<'a> Types<'a> {
    /// The types that the source names, within `roots`, get their names before any that we name.
    pub(crate) fn new(roots: impl Iterator<Item = &'a Type>) -> Types<'a> {
        let mut pending: Vec<&Type> = roots.collect();
        let (mut named, mut found) = (HashMap::new(), Vec::new());
        while let Some(ty) = pending.pop() {
            if let Some(name) = source_name(ty) {
                if named.insert(ty, (String::new(), false)).is_some() {
                    continue;
                }
                found.push((ty, name));
            }
            match ty {
                Type::List(inner) | Type::Optional(inner) => pending.push(inner),
                Type::Tuple(items) => pending.extend(items.iter()),
                _ => pending.extend(ty.fields().iter().map(|field| &field.ty)),
            }
        }
        let mut names = Namespace::new(Case::Camel, RESERVED);
        let idents = names.claim_all(found.iter().map(|(_, name)| *name));
        named.extend(found.iter().zip(idents).map(|((ty, _), ident)| (*ty, (ident, false))));
        Types { names, named, definitions: Vec::new() }
    }

    /// A record or an enum with no name of its own gets `name`, and is documented as `role`.
    pub(crate) fn rust(&mut self, ty: &Type, name: &str, role: &str) -> String {
        match ty {
            Type::Any => "Value".into(),
            Type::Bool => "bool".into(),
            Type::Int => "i64".into(),
            Type::Number => "f64".into(),
            Type::String => "String".into(),
            Type::Dict => "Map<String, Value>".into(),
            Type::Image | Type::File => "::alc_agent::File".into(),
            Type::Optional(inner) => format!("Option<{}>", self.rust(inner, name, role)),
            Type::List(item) => {
                let role = format!("an item of {role}");
                format!("Vec<{}>", self.rust(item, &format!("{name} item"), &role))
            }
            Type::Tuple(items) if (1..=LONGEST_TUPLE).contains(&items.len()) => {
                let parts: Vec<String> = (items.iter().enumerate())
                    .map(|(i, ty)| {
                        self.rust(ty, &format!("{name} {i}"), &format!("part {i} of {role}"))
                    })
                    .collect();
                format!("({}{})", parts.join(", "), if parts.len() == 1 { "," } else { "" })
            }
            Type::Tuple(_) => "Vec<Value>".into(),
            Type::Decimal
            | Type::Date
            | Type::Datetime
            | Type::Map(_)
            | Type::Union(_)
            | Type::Refined(_)
            | Type::Recursive(_)
            | Type::Itself(_) => "Value".into(),
            Type::Record { .. } | Type::Enum { .. } => match self.named.get_mut(ty) {
                Some((ident, true)) => ident.clone(),
                Some((ident, defined)) => {
                    *defined = true;
                    let ident = ident.clone();
                    self.define(ty, ident, &format!("the type `{ty}`"))
                }
                None => {
                    let ident = self.names.claim(name);
                    self.define(ty, ident, role)
                }
            },
        }
    }

    fn define(&mut self, ty: &Type, name: String, role: &str) -> String {
        let members = if let Type::Enum { cases, .. } = ty {
            let idents =
                Namespace::new(Case::Camel, "").claim_all(cases.iter().map(String::as_str));
            idents
                .into_iter()
                .zip(cases.iter())
                .map(|(i, case)| Member::new(i, case, "", None))
                .collect()
        } else {
            let names = ty.fields().iter().map(|field| field.name.as_str());
            let idents = Namespace::new(Case::Snake, "").claim_all(names);
            (idents.into_iter().zip(ty.fields()))
                .map(|(ident, field)| {
                    let role = format!("the field `{}` of `{name}`", field.name);
                    let ty = self.rust(&field.ty, &format!("{name} {}", field.name), &role);
                    Member::new(ident, &field.name, &field.doc, Some(ty))
                })
                .collect()
        };
        let (first, rest) = role.split_at(1);
        self.definitions.push(Definition {
            name: name.clone(),
            docs: doc_comment(&format!("{}{rest}.", first.to_uppercase())),
            is_enum: matches!(ty, Type::Enum { .. }),
            members,
        });
        name
    }
}
