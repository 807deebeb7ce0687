//! Resolves the types that users write.

mod constraints;
mod named;

use std::rc::Rc;
use std::sync::Arc;

use alc_syntax::Span;

use super::checker::Checker;
use super::env::Env;
use crate::diagnostics::{invalid_type, invalid_value, limit_exceeded};
use crate::tree::{FieldExpr, Keys, Setting, TypeExpr, TypeForm};
use crate::types::{Cases, Field, Ty, Union};

pub(super) use named::OpenTypes;

fn primitive(name: &str) -> Option<Ty> {
    let name = name.strip_suffix('?').unwrap_or(name);
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) && !name.ends_with('?') {
        return primitive(&name.to_ascii_lowercase());
    }
    Some(match name {
        "string" | "str" | "text" => Ty::String,
        "int" | "integer" => Ty::Int,
        "number" | "float" | "real" | "double" => Ty::Number,
        "decimal" => Ty::Decimal,
        "date" => Ty::Date,
        "datetime" | "date-time" => Ty::Datetime,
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
    pub(super) fn ty(&mut self, written: &'a TypeExpr<'a>) -> Ty {
        self.report_shape(written.errors);
        let mut inner = |ty| crate::deeper(|| self.ty(ty));
        let ty = match written.form {
            TypeForm::Named(name) => {
                return self.named_type(name, written.datum.span).unwrap_or(Ty::Unknown);
            }
            TypeForm::List(item) => Ty::list(inner(item)),
            TypeForm::Optional(present) => Ty::optional(inner(present)),
            TypeForm::Tuple(items) => Ty::Tuple(items.iter().map(inner).collect()),
            TypeForm::Record(fields) => {
                let mut all = Vec::with_capacity(fields.len());
                all.extend(fields.iter().filter_map(|field| crate::deeper(|| self.field(field))));
                Ty::record(all)
            }
            TypeForm::Enum(cases) => {
                let cases = cases.iter().map(|case| Arc::from(*case)).collect();
                Ty::Enum(Rc::new(Cases { name: None, cases, inferred: false }))
            }
            TypeForm::Map(item) => Ty::Map(inner(item).into()),
            TypeForm::Primitive(name) => primitive(name).unwrap_or(Ty::Unknown),
            TypeForm::Constrained(base, keys) => {
                let base = inner(base);
                self.constrained(base, keys)
            }
            TypeForm::Where { base, test, message } => {
                let base = inner(base);
                self.tested(base, test, message)
            }
            TypeForm::Union(cases, keys) => crate::deeper(|| self.union(cases, keys)),
            TypeForm::Schema(path, name) => self.schema(path, name).unwrap_or(Ty::Unknown),
            TypeForm::Malformed => Ty::Unknown,
        };
        self.limited(ty, written.datum.span)
    }

    pub(super) fn limited(&mut self, ty: Ty, span: Span) -> Ty {
        if ty.is_within_limits() {
            return ty;
        }
        self.report(limit_exceeded::type_too_large(span));
        Ty::Unknown
    }

    fn union(&mut self, written: &'a [(&'a str, &'a TypeExpr<'a>)], keys: &Keys<'a>) -> Ty {
        let tag: Arc<str> = self.read(keys, "tag", |c, it| c.name(it)).unwrap_or("kind").into();
        let mut cases = Vec::new();
        for (name, written) in written {
            let case = (Arc::from(*name), self.ty(written));
            self.check_case(&tag, &case, written.datum.span);
            cases.push(case);
        }
        Ty::Union(Union { name: None, tag, cases }.into())
    }

    fn check_case(&mut self, tag: &Arc<str>, (name, ty): &(Arc<str>, Ty), at: Span) {
        let own_tag = ty.field(tag).filter(|own| !Ty::case(name.clone()).fits(&own.ty));
        match (ty.bare(), own_tag) {
            (Ty::Itself(open), _) => self.open_types.check_later(tag, name, open, at),
            (_, Some(own)) => self.report(invalid_type::tag_taken(at, own, name)),
            (Ty::Record(_) | Ty::Unknown, _) => {}
            _ => self.report(invalid_type::case_is_no_record(at, ty)),
        }
    }

    fn schema(&mut self, path: &'a Setting<'a>, name: &str) -> Option<Ty> {
        let file = self.text(path)?;
        let text = self.read_beside(&file, path)?;
        match alc_schema::import(&text, name) {
            Ok(ty) => Some(Ty::lift(&ty)),
            Err(why) => self.refuse(invalid_type::schema(path.span, &file, &why)),
        }
    }

    /// As [`Checker::ty`], and its own fields may be secrets.
    pub(super) fn deps_type(&mut self, written: &'a TypeExpr<'a>) -> Ty {
        let TypeForm::Record(fields) = written.form else { return self.ty(written) };
        self.report_shape(written.errors);
        let fields = Vec::from_iter(fields.iter().filter_map(|field| self.dep_field(field)));
        self.limited(Ty::record(fields), written.datum.span)
    }

    fn secret_mark(&mut self, field: &'a FieldExpr<'a>) -> Option<Span> {
        self.read(&field.keys, "secret", |c, datum| c.flag(datum)?.then_some(datum.span))
    }

    fn dep_field(&mut self, written: &'a FieldExpr<'a>) -> Option<Field> {
        let field = self.unmarked_field(written)?;
        if let Some(at) = self.secret_mark(written) {
            if !matches!(field.ty.present(), Ty::String | Ty::Unknown) || field.default.is_some() {
                self.report(invalid_value::secret_is_no_string(at));
            }
            if !self.is_secret_dep(&field.name) {
                self.out.program.secret_deps.push(field.name.to_string());
            }
        }
        Some(field)
    }

    fn field(&mut self, field: &'a FieldExpr<'a>) -> Option<Field> {
        if let Some(at) = self.secret_mark(field) {
            self.report(invalid_value::secret_outside_deps(at));
        }
        self.unmarked_field(field)
    }

    fn unmarked_field(&mut self, field: &'a FieldExpr<'a>) -> Option<Field> {
        let ty = field.ty.as_ref().map_or(Ty::Any, |ty| self.ty(ty));
        let untrusted = self.read(&field.keys, "untrusted", Self::flag) == Some(true);
        let doc = field
            .doc
            .and_then(|doc| self.static_text(doc, &Env::default(), "a field's description"));
        let default = self.read(&field.keys, "default", |c, value| c.default(&ty, value));
        Some(Field {
            doc: doc.unwrap_or_default(),
            untrusted,
            private: self.read(&field.keys, "private", Self::flag) == Some(true),
            default,
            ..Field::new(field.name?, ty)
        })
    }
}
