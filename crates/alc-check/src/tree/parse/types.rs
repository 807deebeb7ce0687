//! Parses types, and lists of fields.

use alc_syntax::{Datum, Span};

use super::Parser;
use crate::diagnostics::unknown_name;
use crate::hash::HashMap;
use crate::suggest::nearest;
use crate::tree::keys::Shape;
use crate::tree::{FieldExpr, ShapeErrors, TypeExpr, TypeForm, tables};

const COMPOUNDS: &[&str] = &["list", "record", "enum", "optional", "tuple"];

impl<'a> Parser<'a> {
    pub(super) fn ty(&mut self, datum: &'a Datum) -> TypeExpr<'a> {
        let (form, errors) = self.node(|p| match (datum.as_name(), datum.as_form()) {
            (Some(name), _) => Some(TypeForm::Named(name)),
            (_, Some((head, parts))) => crate::deeper(|| p.compound(head, parts, datum)),
            _ => p.invalid(datum, "a type, such as `string` or `(list int)`"),
        });
        TypeExpr { datum, form: form.unwrap_or(TypeForm::Malformed), errors }
    }

    /// A type, or a bare list of fields, as `:input` and `:output` take.
    pub(in crate::tree) fn type_or_fields(&mut self, datum: &'a Datum) -> &'a TypeExpr<'a> {
        let ty = match datum.as_list() {
            Some(fields) if fields.first().is_none_or(|first| first.as_list().is_some()) => {
                self.fields(datum, fields)
            }
            _ => self.ty(datum),
        };
        self.alloc(ty)
    }

    pub(super) fn fields(&mut self, datum: &'a Datum, fields: &'a [Datum]) -> TypeExpr<'a> {
        let (form, errors) = self.node(|p| p.record_type(fields));
        TypeExpr { datum, form, errors }
    }

    /// Reads a leading `-> type`.
    pub(super) fn arrow(&mut self, parts: &'a [Datum]) -> (Option<&'a TypeExpr<'a>>, &'a [Datum]) {
        match parts {
            [arrow, ty, rest @ ..] if arrow.as_symbol().is_some_and(|s| &*s.name == "->") => {
                (Some(self.type_or_fields(ty)), rest)
            }
            _ => (None, parts),
        }
    }

    fn compound(&mut self, head: &str, parts: &'a [Datum], whole: &Datum) -> Option<TypeForm<'a>> {
        let mut inner = |usage| {
            let ty = self.only(parts, whole.span, usage).map(|only| self.ty(only))?;
            Some(self.alloc(ty))
        };
        Some(match head {
            "list" | "listof" => TypeForm::List(inner("(list type)")?),
            "optional" => TypeForm::Optional(inner("(optional type)")?),
            "tuple" => TypeForm::Tuple(self.each(parts, Self::ty)),
            "record" => self.record_type(parts),
            "enum" if parts.is_empty() => return self.invalid(whole, "at least one case"),
            "enum" => {
                let mut seen = HashMap::default();
                let cases = self.each(parts, |p, case| {
                    p.fresh_name("case", case, &mut seen).unwrap_or_default()
                });
                (seen.len() == cases.len()).then_some(TypeForm::Enum(cases))?
            }
            _ => {
                let (at, meant) =
                    (whole.as_list()?[0].span, nearest(head, COMPOUNDS.iter().copied()));
                let unknown = unknown_name::unknown("kind of type", head, at, meant);
                return self
                    .refuse(unknown.hint("fields go in a list of their own: `((name type) …)`"));
            }
        })
    }

    fn record_type(&mut self, fields: &'a [Datum]) -> TypeForm<'a> {
        let mut seen = HashMap::default();
        TypeForm::Record(self.each(fields, |p, field| p.field(field, &mut seen)))
    }

    fn field(&mut self, datum: &'a Datum, seen: &mut HashMap<&'a str, Span>) -> FieldExpr<'a> {
        const FORM: &str = "a field: `(name type)` or `(name type \"what it is\")`";
        let (name, ty, more) = match datum.as_list() {
            Some([name, ty, more @ ..]) => (Some(name), Some(self.ty(ty)), more),
            None if datum.as_name().is_some() => (Some(datum), None, &[][..]),
            parts => {
                self.invalid::<()>(datum, FORM);
                let ty =
                    TypeExpr { datum, form: TypeForm::Malformed, errors: ShapeErrors::default() };
                (parts.and_then(<[_]>::first), Some(ty), &[][..])
            }
        };
        let (keys, rest) = self.keys_and_rest(&tables::FIELD, more);
        let doc = match rest {
            [] => None,
            [doc] => Some(self.setting(Shape::Expr, doc)),
            [_, extra, ..] => self.invalid(extra, FORM),
        };
        FieldExpr {
            name: name.and_then(|name| self.fresh_name("field", name, seen)),
            ty,
            doc,
            keys,
        }
    }
}
