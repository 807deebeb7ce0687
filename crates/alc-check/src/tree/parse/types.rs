//! Parses types, and lists of fields.

use alc_syntax::{Datum, Span};

use super::Parser;
use crate::diagnostics::unknown_name;
use crate::hash::HashMap;
use crate::suggest::nearest;
use crate::tree::keys::Shape;
use crate::tree::{FieldExpr, ShapeErrors, Table, TypeExpr, TypeForm, tables};

const COMPOUNDS: &[&str] = &[
    "list", "record", "enum", "optional", "tuple", "dict", "union", "where", "int", "number",
    "decimal", "string",
];

/// The form that says what another language's form would.
fn instead_of(head: &str) -> Option<&'static str> {
    Some(match head.to_ascii_lowercase().as_str() {
        "map" | "hash" | "hashof" | "hashmap" | "mapping" | "object" => {
            "a map is `(dict T)`, whose keys are strings"
        }
        "or" | "or/c" | "either" | "one-of" | "oneof" | "any-of" | "anyof" | "u" | "variant" => {
            "one of several records is `(union (case T) …)`; one of several words is `(enum a b)`; a value or null is `(optional T)`"
        }
        "maybe" | "option" | "nullable" => "a value or null is `(optional T)`",
        "array" | "vector" | "vec" | "set" => "a list is `(list T)`",
        "date" | "datetime" => "a rule for one is `(where T test message)`",
        _ => return None,
    })
}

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

    fn compound(
        &mut self,
        head: &'a str,
        parts: &'a [Datum],
        whole: &'a Datum,
    ) -> Option<TypeForm<'a>> {
        let mut inner = |usage| {
            let ty = self.only(parts, whole.span, usage).map(|only| self.ty(only))?;
            Some(self.alloc(ty))
        };
        Some(match head {
            "list" | "listof" if parts.iter().any(|part| part.as_keyword().is_some()) => {
                let (keys, rest) = self.keys_and_rest(&tables::LIST_TYPE, parts);
                let [item] = rest else {
                    let usage = "(list type :min-length N :max-length N)";
                    return if keys.damaged {
                        None
                    } else {
                        self.misshapen(parts, whole.span, usage)
                    };
                };
                let item = self.ty(item);
                TypeForm::Constrained(
                    self.part(whole, TypeForm::List(self.alloc(item))),
                    self.alloc(keys),
                )
            }
            "list" | "listof" => TypeForm::List(inner("(list type)")?),
            "dict" => TypeForm::Map(inner("(dict type)")?),
            "int" | "integer" | "number" => {
                self.constrained(&tables::NUMBER_TYPE, head, parts, whole)
            }
            "decimal" => self.constrained(&tables::DECIMAL_TYPE, head, parts, whole),
            "string" => self.constrained(&tables::STRING_TYPE, head, parts, whole),
            "union" => self.union(parts, whole)?,
            "where" => {
                let [base, test, message] = parts else {
                    return self.misshapen(
                        parts,
                        whole.span,
                        "(where type test \"what must hold\")",
                    );
                };
                let (base, test) = (self.type_or_fields(base), self.boxed(test));
                TypeForm::Where { base, test, message: self.setting(Shape::Expr, message) }
            }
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
                let hint = instead_of(head);
                let meant = nearest(head, COMPOUNDS.iter().copied()).filter(|_| hint.is_none());
                let at = whole.as_list()?[0].span;
                let hint = hint.unwrap_or("fields go in a list of their own: `((name type) …)`");
                return self
                    .refuse(unknown_name::unknown("kind of type", head, at, meant).hint(hint));
            }
        })
    }

    /// A type within a form, which has no text of its own.
    pub(super) fn part(&self, datum: &'a Datum, form: TypeForm<'a>) -> &'a TypeExpr<'a> {
        self.alloc(TypeExpr { datum, form, errors: ShapeErrors::default() })
    }

    fn constrained(
        &mut self,
        table: &Table,
        base: &'a str,
        parts: &'a [Datum],
        whole: &'a Datum,
    ) -> TypeForm<'a> {
        let (keys, _) = self.keys_and_rest(table, parts);
        TypeForm::Constrained(self.part(whole, TypeForm::Primitive(base)), self.alloc(keys))
    }

    fn union(&mut self, parts: &'a [Datum], whole: &Datum) -> Option<TypeForm<'a>> {
        let (keys, written) = self.keys_and_rest(&tables::UNION_TYPE, parts);
        if written.is_empty() {
            return self.invalid(whole, "at least one case");
        }
        let mut seen = HashMap::default();
        let cases = self.each(written, |p, datum| {
            let (name, ty) = match datum.as_list() {
                Some([name, ty]) => (name, p.type_or_fields(ty)),
                Some([name]) => (name, p.part(datum, TypeForm::Record(&[]))),
                None if datum.as_name().is_some() => (*datum, p.type_or_fields(datum)),
                _ => {
                    return p
                        .invalid(datum, "a case: `(name type)`")
                        .unwrap_or(("", p.part(datum, TypeForm::Malformed)));
                }
            };
            (p.fresh_name("case", name, &mut seen).unwrap_or_default(), ty)
        });
        (seen.len() == cases.len()).then(|| TypeForm::Union(cases, self.alloc(keys)))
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
