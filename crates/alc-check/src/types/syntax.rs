//! Reads types, and lists of fields, as users write them.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use alc_syntax::{Datum, Span};

use super::{Cases, Field, Record, Ty};
use crate::checker::Checker;
use crate::env::Env;
use crate::rules::{duplicate_name, limit_exceeded};
use crate::tables;

pub(crate) const NAMES: &[&str] =
    &["string", "int", "number", "bool", "any", "dict", "list", "image", "file"];
const COMPOUNDS: &[&str] = &["list", "record", "enum", "optional", "tuple"];

fn primitive(name: &str) -> Option<Ty> {
    Some(match name.strip_suffix('?').unwrap_or(name).to_ascii_lowercase().as_str() {
        "string" | "str" | "text" => Ty::String,
        "int" | "integer" => Ty::Int,
        "number" | "float" | "real" | "double" => Ty::Number,
        "bool" | "boolean" => Ty::Bool,
        "any" | "any/c" | "json" => Ty::Any,
        "dict" | "hash" | "object" => Ty::Dict,
        "image" => Ty::Image,
        "file" => Ty::File,
        "list" | "array" => Ty::list(Ty::Any),
        _ => return None,
    })
}

impl<'a> Checker<'a> {
    pub(crate) fn ty(&mut self, datum: &'a Datum) -> Ty {
        let ty = match (datum.as_name(), datum.as_form()) {
            (Some(name), _) => self.named_type(name, datum.span),
            (_, Some((head, parts))) => crate::deeper(|| self.compound_type(head, parts, datum)),
            _ => self.invalid(datum, "a type, such as `string` or `(list int)`"),
        };
        self.limited(ty.unwrap_or(Ty::Unknown), datum.span)
    }

    /// A type, or a bare list of fields, as `:input` and `:output` take.
    pub(crate) fn shape(&mut self, datum: &'a Datum) -> Ty {
        match datum.as_list() {
            Some(fields) if fields.first().is_none_or(|first| first.as_list().is_some()) => {
                self.record_type(fields, datum.span)
            }
            _ => self.ty(datum),
        }
    }

    pub(crate) fn limited(&mut self, ty: Ty, span: Span) -> Ty {
        if ty.is_within_limits() {
            return ty;
        }
        self.report(limit_exceeded::type_too_large(span));
        Ty::Unknown
    }

    pub(crate) fn named_type(&mut self, name: &str, span: Span) -> Option<Ty> {
        if let Some(decl) = self.names.types.get(name).cloned() {
            let found = self.once(&decl.memo, decl.name, span, |c| {
                let name = Some(Arc::from(decl.name));
                Some(match c.shape(c.only(decl.items, decl.span, "(define-type name type)")?) {
                    Ty::Record(record) if record.name.is_none() => {
                        Ty::Record(Rc::new(Record { name, fields: record.fields.clone() }))
                    }
                    Ty::Enum(own) if own.name.is_none() => {
                        Ty::Enum(Rc::new(Cases { name, cases: own.cases.clone(), inferred: false }))
                    }
                    ty => ty,
                })
            });
            self.mention(name, span, decl.at, || found.as_ref().map(Ty::spelled_out));
            return found;
        }
        let found = primitive(name);
        if found.is_none() && !self.names.damaged {
            let known = self.names.types.keys().chain(NAMES).copied();
            self.report(self.unknown("type", name, span, known));
        }
        found
    }

    fn compound_type(&mut self, head: &str, parts: &'a [Datum], whole: &Datum) -> Option<Ty> {
        Some(match head {
            "list" | "listof" => Ty::list(self.ty(self.only(parts, whole.span, "(list type)")?)),
            "optional" => Ty::optional(self.ty(self.only(parts, whole.span, "(optional type)")?)),
            "tuple" => Ty::Tuple(parts.iter().map(|part| self.ty(part)).collect()),
            "record" => self.record_type(parts, whole.span),
            "enum" if parts.is_empty() => return self.invalid(whole, "at least one case"),
            "enum" => {
                let mut seen = HashMap::new();
                let cases: Vec<_> =
                    parts.iter().map(|case| self.fresh_name("case", case, &mut seen)).collect();
                let cases = cases.into_iter().map(|case| case.map(Arc::from));
                let cases = cases.collect::<Option<_>>()?;
                Ty::Enum(Rc::new(Cases { name: None, cases, inferred: false }))
            }
            _ => {
                let at = whole.as_list()?[0].span;
                let unknown = self.unknown("kind of type", head, at, COMPOUNDS.iter().copied());
                self.report(unknown.hint("fields go in a list of their own: `((name type) …)`"));
                return None;
            }
        })
    }

    /// A bare name is a field of any type.
    pub(crate) fn record_type(&mut self, fields: &'a [Datum], span: Span) -> Ty {
        let mut seen = HashMap::new();
        let fields: Vec<_> = fields.iter().filter_map(|f| self.field(f, &mut seen)).collect();
        self.limited(Ty::record(fields), span)
    }

    fn field(&mut self, datum: &'a Datum, seen: &mut HashMap<&'a str, Span>) -> Option<Field> {
        const FORM: &str = "a field: `(name type)` or `(name type \"what it is\")`";
        let (name, ty, more) = match datum.as_list() {
            Some([name, ty, more @ ..]) => (name, self.ty(ty), more),
            Some([name]) => (name, self.invalid(datum, FORM).unwrap_or(Ty::Unknown), &[][..]),
            None if datum.as_name().is_some() => (datum, Ty::Any, &[][..]),
            _ => return self.invalid(datum, FORM),
        };
        let keys = self.keys(&tables::FIELD, more);
        let untrusted = self.read(&keys, "untrusted", Self::flag) == Some(true);
        self.notes.has_marks |= untrusted;
        let doc = match keys.rest[..] {
            [] => None,
            [doc] => self.static_text(doc, &Env::default(), "a field's description"),
            [_, extra, ..] => self.invalid(extra, FORM),
        };
        let name = self.fresh_name("field", name, seen)?;
        Some(Field { name: name.into(), ty, doc: doc.unwrap_or_default(), untrusted })
    }

    /// A name that `seen` does not hold yet.
    pub(crate) fn fresh_name(
        &mut self,
        what: &str,
        datum: &'a Datum,
        seen: &mut HashMap<&'a str, Span>,
    ) -> Option<&'a str> {
        let name = self.name(datum)?;
        if let Some(first) = seen.get(name) {
            self.report(duplicate_name::twice(what, name, datum.span, *first));
            return None;
        }
        seen.insert(name, datum.span);
        Some(name)
    }
}
