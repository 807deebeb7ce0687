//! Types, as they are written.

use alc_syntax::Datum;

use super::{ExprRef, Keys, Setting, ShapeErrors};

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
    Map(&'a TypeExpr<'a>),
    /// With the keys that bound it, such as `:min`.
    Constrained(&'a TypeExpr<'a>, &'a Keys<'a>),
    Where {
        base: &'a TypeExpr<'a>,
        test: ExprRef<'a>,
        message: &'a Setting<'a>,
    },
    Union(&'a [(&'a str, &'a TypeExpr<'a>)], &'a Keys<'a>),
    /// The path of a JSON Schema, and the name that it is imported under.
    Schema(&'a Setting<'a>, &'a str),
    /// The one that the language has, whatever the program defines.
    Primitive(&'a str),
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
