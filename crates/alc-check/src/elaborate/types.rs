//! Resolves the types that users write.

use std::rc::Rc;
use std::sync::Arc;

use alc_syntax::Span;

use super::checker::Checker;
use super::env::Env;
use crate::checked::Referent;
use crate::diagnostics::limit_exceeded;
use crate::tree::{FieldExpr, Item, ItemKind, TypeExpr, TypeForm};
use crate::types::{Cases, Field, NAMES, Record, Ty};

fn primitive(name: &str) -> Option<Ty> {
    let name = name.strip_suffix('?').unwrap_or(name);
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) && !name.ends_with('?') {
        return primitive(&name.to_ascii_lowercase());
    }
    Some(match name {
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

    pub(super) fn named_type(&mut self, name: &str, span: Span) -> Option<Ty> {
        let Some((index, item @ &Item { kind: ItemKind::Type(written), .. })) =
            self.names.types.find(name)
        else {
            let found = primitive(name);
            if found.is_none() && !self.tree.is_damaged {
                let known = self.names.types.names().chain(NAMES.iter().copied());
                self.report(self.unknown("type", name, span, known));
            }
            return found;
        };
        let found = self.once(
            |c| &mut c.names.types.decls[index].progress,
            item.name,
            span,
            |c| {
                let (name, written) = (Some(Arc::from(item.name)), c.shaped(written)?);
                Some(match c.ty(written) {
                    Ty::Record(record) if record.name.is_none() => {
                        Ty::Record(Rc::new(Record::new(name, record.fields.clone())))
                    }
                    Ty::Enum(own) if own.name.is_none() => {
                        Ty::Enum(Rc::new(Cases { name, cases: own.cases.clone(), inferred: false }))
                    }
                    ty => ty,
                })
            },
        );
        self.note_use(span, item.written, found.clone().map_or(Referent::Other, Referent::Type));
        found
    }

    fn field(&mut self, field: &'a FieldExpr<'a>) -> Option<Field> {
        let ty = field.ty.as_ref().map_or(Ty::Any, |ty| self.ty(ty));
        let untrusted = self.read(&field.keys, "untrusted", Self::flag) == Some(true);
        let doc = field
            .doc
            .and_then(|doc| self.static_text(doc, &Env::default(), "a field's description"));
        Some(Field { name: field.name?.into(), ty, doc: doc.unwrap_or_default(), untrusted })
    }
}
