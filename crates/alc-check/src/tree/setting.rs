//! The value of a key, read in the shape that its table gives.

use std::ops::Deref;

use alc_syntax::Datum;

use super::tables::EXECUTORS;
use super::{ApiItem, ExprRef, Keys, ShapeErrors, Shaped, ToolItem, TypeExpr};

/// It dereferences to the data that it was read from, for its span and for messages.
pub(crate) struct Setting<'a> {
    pub datum: &'a Datum,
    pub content: Content<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Content<'a> {
    /// Its reader may take a bare word or plain data as it stands.
    Expr(ExprRef<'a>),
    Type(&'a TypeExpr<'a>),
    Keys(&'a Keys<'a>),
    List(&'a [Setting<'a>]),
    Pair(&'a Setting<'a>, &'a Setting<'a>),
    /// `name`, or `(name key …)`.
    Headed(&'a Datum, &'a Keys<'a>),
    /// With the harness that it extends.
    Harness(Option<&'a Datum>, &'a Keys<'a>),
    /// Its kind may be a constant, so it has its keys as each of [`super::tables::EXECUTORS`] takes them.
    Executor(&'a Setting<'a>, &'a [Keys<'a>; EXECUTORS.len()]),
    /// A server's address, its name for the tool, and the keys for reaching it.
    ServerTool(&'a Setting<'a>, &'a Setting<'a>, &'a Keys<'a>),
    Tools(&'a [ToolEntry<'a>]),
    /// `(scoped-worker name key …)`
    Worker(&'a Datum, &'a Keys<'a>),
    Malformed(ShapeErrors),
}

/// An entry of `(:tools …)`.
pub(crate) enum ToolEntry<'a> {
    Named(&'a Datum),
    Builtins(&'a [Datum]),
    Defined(&'a ToolItem<'a>),
    Api(&'a ApiItem<'a>),
    Server(&'a Setting<'a>, &'a Keys<'a>),
    Index(&'a Setting<'a>, &'a Keys<'a>),
    Malformed(ShapeErrors),
}

impl Deref for Setting<'_> {
    type Target = Datum;

    fn deref(&self) -> &Datum {
        self.datum
    }
}

/// These give what the key's [`super::keys::Shape`] promises. To ask for anything else is a fault
/// of the compiler, whatever the source says.
impl<'a> Setting<'a> {
    pub(crate) fn expr(&self) -> ExprRef<'a> {
        let Content::Expr(expr) = self.content else { self.is_not("an expression") };
        expr
    }

    pub(crate) fn ty(&self) -> &'a TypeExpr<'a> {
        let Content::Type(ty) = self.content else { self.is_not("a type") };
        ty
    }

    pub(crate) fn keys(&self) -> Shaped<&'a Keys<'a>> {
        match self.content {
            Content::Keys(keys) => Ok(keys),
            Content::Malformed(errors) => Err(errors),
            _ => self.is_not("keys"),
        }
    }

    pub(crate) fn items(&self) -> Shaped<&'a [Setting<'a>]> {
        match self.content {
            Content::List(items) => Ok(items),
            Content::Malformed(errors) => Err(errors),
            _ => self.is_not("a list"),
        }
    }

    pub(crate) fn pair(&self) -> Shaped<(&'a Setting<'a>, &'a Setting<'a>)> {
        match self.content {
            Content::Pair(first, second) => Ok((first, second)),
            Content::Malformed(errors) => Err(errors),
            _ => self.is_not("a pair"),
        }
    }

    #[track_caller]
    pub(crate) fn is_not(&self, wanted: &str) -> ! {
        unreachable!("the key's table does not read `{}` as {wanted}", self.datum)
    }
}
