//! The top-level definitions.

use alc_syntax::{Datum, Span};

use super::{Expr, ExprRef, Keys, Lambda, Setting, Shaped, TypeExpr};
use crate::expand::{Imported, Origin};

/// The heads of top-level forms. Expansion leaves only the first ten.
pub(crate) const FORMS: &[&str] = &[
    "define-type",
    "define-tool",
    "define-harness",
    "define-agent",
    "define-workflow",
    "define",
    "define-test",
    "define-eval",
    "import-schema",
    "import-openapi",
    "define-skill",
    "define-skill-pack",
    "define-macro",
    "define-pattern",
    "import",
];

pub(crate) struct Item<'a> {
    pub name: &'a str,
    /// The name, where it is written.
    pub written: &'a Datum,
    pub span: Span,
    pub origin: Origin,
    pub kind: ItemKind<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum ItemKind<'a> {
    Type(Shaped<&'a TypeExpr<'a>>),
    Tool(&'a ToolItem<'a>),
    /// One of the import's operations.
    Operation(&'a ApiItem<'a>, &'a Imported),
    Harness(&'a Setting<'a>),
    Agent(&'a Keys<'a>),
    Workflow(Shaped<&'a WorkflowItem<'a>>),
    Constant(Shaped<ExprRef<'a>>),
    Function(Shaped<&'a Lambda<'a>>),
    Test(&'a Keys<'a>),
    Eval(&'a Keys<'a>),
}

pub(crate) struct ToolItem<'a> {
    pub written: &'a Datum,
    pub keys: Keys<'a>,
    /// Each by its key, or in the short form's order.
    pub input: Option<&'a TypeExpr<'a>>,
    pub output: Option<&'a TypeExpr<'a>>,
}

/// `(import-openapi …)`
pub(crate) struct ApiItem<'a> {
    /// Of its path.
    pub at: Span,
    pub keys: &'a Keys<'a>,
    pub operations: &'a [Imported],
}

pub(crate) struct WorkflowItem<'a> {
    pub input: TypeExpr<'a>,
    pub output: Option<&'a TypeExpr<'a>>,
    pub keys: Keys<'a>,
    pub body: &'a [Expr<'a>],
}
