//! The syntax tree, and the pass that makes it from expanded data. It resolves no name.
//!
//! An error of shape stays at its node, and is reported when elaboration reaches that node. Only
//! names can tell whether `(list x)` is the construct or a call of a function named `list`, so the
//! tree may hold both readings, and the one that is not meant must stay silent.

pub(crate) mod constructs;
mod expr;
mod item;
mod keys;
mod parse;
mod setting;
pub(crate) mod tables;
mod types;

use std::num::NonZeroU32;

use alc_syntax::Diagnostic;

pub(crate) use expr::{
    Binder, Case, CatchClause, Clause, Expr, ExprRef, Exprs, Form, Initialiser, Lambda, Let,
    ListWork, Loop,
};
pub(crate) use item::{ApiItem, FORMS, Item, ItemKind, ToolItem, WorkflowItem};
pub(crate) use keys::{Given, Key, Keys, Table};
pub(crate) use parse::parse;
pub(crate) use setting::{Content, Setting, ToolEntry};
pub(crate) use types::{FieldExpr, TypeExpr, TypeForm};

pub(crate) struct Tree<'a> {
    pub items: Vec<Item<'a>>,
    /// Of the forms that are no item.
    pub stray: ShapeErrors,
    /// Some definition could not be read, so an unknown name may be one of its own.
    pub is_damaged: bool,
    /// How many nodes it has, where 64 bytes of a string count as one.
    pub size: usize,
    errors: Vec<Vec<Diagnostic>>,
}

/// The errors at one node. There are none where the reader has reported the fault.
#[derive(Clone, Copy, Default)]
pub(crate) struct ShapeErrors(Option<NonZeroU32>);

/// A part of the tree, or why it could not be read.
pub(crate) type Shaped<T> = Result<T, ShapeErrors>;

impl Tree<'_> {
    pub(crate) fn errors(&self, errors: ShapeErrors) -> &[Diagnostic] {
        errors.0.map_or(&[], |number| &self.errors[number.get() as usize - 1])
    }
}
