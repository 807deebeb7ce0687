//! The two ends of a mismatch: what a callee or a node gives, and what a place needs.

use std::rc::Rc;

use alc_ir::{ExprId, FnId, ToolId};
use alc_syntax::Span;

use super::{Field, Ty};

/// An agent, a workflow or a tool, as its callers see it.
pub(crate) struct Signature {
    pub name: String,
    pub description: String,
    pub input: Ty,
    pub output: Ty,
    /// Where each is declared, or else the name.
    pub input_at: Span,
    pub output_at: Span,
    pub target: Target,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    Function(FnId),
    Tool(ToolId),
}

impl Signature {
    pub(crate) fn wants<'w>(&'w self, ty: &'w Ty) -> Want<'w> {
        Want { ty, by: Some((&self.name, self.input_at)) }
    }

    /// Whether a lone argument can only be meant as the whole input.
    pub(crate) fn takes_one_whole(&self) -> bool {
        !self.input.is_record() || self.input.fields().iter().skip(1).any(Field::is_required)
    }

    pub(crate) fn tool(&self) -> Option<ToolId> {
        if let Target::Tool(tool) = self.target { Some(tool) } else { None }
    }
}

#[derive(Clone)]
pub(crate) struct Typed {
    pub id: ExprId,
    pub ty: Ty,
    /// The agent, workflow or tool that gave it.
    pub from: Option<Rc<Signature>>,
}

/// The type that a place needs.
#[derive(Clone, Copy)]
pub(crate) struct Want<'w> {
    pub ty: &'w Ty,
    /// The name that needs it, and where that is declared.
    pub by: Option<(&'w str, Span)>,
}

impl<'w> From<&'w Ty> for Want<'w> {
    fn from(ty: &'w Ty) -> Self {
        Want { ty, by: None }
    }
}
