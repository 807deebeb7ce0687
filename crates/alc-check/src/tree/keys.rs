//! What keys and blocks a form accepts, and those that it was given.

use alc_syntax::Span;

use super::{ExprRef, Setting, ShapeErrors, TypeExpr};

/// What a form accepts. It drives the checker, the suggestions and the reference.
pub(crate) struct Table {
    /// As a message names the form.
    pub title: &'static str,
    pub keys: &'static [Key],
    /// Whether it also takes values that follow no key.
    pub positional: bool,
    /// Whether an unknown key only warns, because older files hold free-form ones.
    pub open: bool,
}

pub(crate) struct Key {
    pub name: &'static str,
    pub shape: Shape,
    /// That shape, as the reference names it.
    pub value: &'static str,
    pub doc: &'static str,
    /// Written `(:name …)` rather than `:name value`.
    pub block: bool,
    pub repeats: bool,
}

/// How the value of a key is parsed.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Expr,
    /// A type, or a bare list of fields.
    Type,
    Keys(&'static Table),
    /// What a message calls the list, and the shape of its items. It may be quoted.
    List(&'static str, &'static Shape),
    /// A list of strings, or a constant.
    Words,
    Pair,
    /// `((name value) …)`, or a `#hash`.
    Pairs,
    /// `name`, or `(name key …)`.
    Headed(&'static Table),
    BoolOr(&'static Shape),
    /// Keys if it is a list.
    KeysOrWord(&'static Table),
    /// Keys if it is a list that starts with one.
    KeysOrExpr(&'static Table),
    /// `"provider/name"`, or `(:model …)`.
    Model,
    Command,
    Examples,
    Executor,
    /// `(address "tool" key …)`
    ServerTool,
    Harness,
    Tools,
    Worker,
    Wrapper,
}

/// A key whose value is an expression.
pub(crate) const fn key(name: &'static str, value: &'static str, doc: &'static str) -> Key {
    Key { name, shape: Shape::Expr, value, doc, block: false, repeats: false }
}

pub(crate) const fn block(name: &'static str, doc: &'static str) -> Key {
    Key { block: true, ..key(name, "…", doc) }
}

pub(crate) const fn table(title: &'static str, keys: &'static [Key]) -> Table {
    Table { title, keys, positional: false, open: false }
}

impl Key {
    pub(crate) const fn holds(self, shape: Shape) -> Key {
        Key { shape, ..self }
    }

    pub(crate) fn spelling(&self) -> String {
        if self.block { format!("(:{} …)", self.name) } else { format!(":{}", self.name) }
    }
}

impl Table {
    pub(crate) const fn positional(self) -> Table {
        Table { positional: true, ..self }
    }

    pub(crate) fn find(&self, name: &str) -> Option<&'static Key> {
        self.keys.iter().find(|key| key.name == name)
    }
}

pub(crate) struct Given<'a> {
    pub key: &'static Key,
    /// Of the keyword.
    pub at: Span,
    /// A key's value, or the whole of a block.
    pub value: Setting<'a>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Keys<'a> {
    /// In source order.
    pub given: &'a [Given<'a>],
    /// Something could not be read, so a key that seems to be missing may be there.
    pub damaged: bool,
    pub errors: ShapeErrors,
}

impl<'a> Keys<'a> {
    pub(crate) fn find(&self, name: &str) -> Option<&'a Given<'a>> {
        self.given.iter().find(|given| given.key.name == name)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&'a Setting<'a>> {
        self.find(name).map(|given| &given.value)
    }

    pub(crate) fn expr(&self, name: &str) -> Option<ExprRef<'a>> {
        self.get(name).map(Setting::expr)
    }

    pub(crate) fn ty(&self, name: &str) -> Option<&'a TypeExpr<'a>> {
        self.get(name).map(Setting::ty)
    }
}
