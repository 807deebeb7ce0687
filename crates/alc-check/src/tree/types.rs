//! Types, as they are written.

use alc_syntax::Datum;

use super::{Keys, Setting, ShapeErrors};

pub(crate) struct TypeExpr<'a> {
    pub datum: &'a Datum,
    pub form: TypeForm<'a>,
    pub errors: ShapeErrors,
}

pub(crate) enum TypeForm<'a> {
    /// A primitive type, or one that `define-type` names.
    Named(&'a str),
    List(&'a TypeExpr<'a>),
    Optional(&'a TypeExpr<'a>),
    Tuple(&'a [TypeExpr<'a>]),
    Record(&'a [FieldExpr<'a>]),
    Enum(&'a [&'a str]),
    Malformed,
}

pub(crate) struct FieldExpr<'a> {
    /// `None` if it is no name, or an earlier field has it.
    pub name: Option<&'a str>,
    /// A bare name is a field of any type.
    pub ty: Option<TypeExpr<'a>>,
    pub doc: Option<&'a Setting<'a>>,
    pub keys: Keys<'a>,
}
