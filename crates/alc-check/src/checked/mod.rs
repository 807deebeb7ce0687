//! What elaboration gives: the program, each node's type and span, and each name's uses. Rules and
//! the editor read it, and nothing changes it.

pub(crate) mod summary;

use std::rc::Rc;
use std::sync::Arc;

use alc_ir::{Expr, ExprId, FnId, Program};
use alc_syntax::{Diagnostic, Span};

use crate::hash::HashMap;
use crate::types::{Field, Signature, Ty};

/// The name of the stand-in for all the tools of a server that the program does not name.
pub(crate) const UNNAMED: &str = "*";

#[derive(Default)]
pub(crate) struct Checked {
    /// Until it is linked, it also holds what was tried and dropped, and what nothing reaches.
    pub program: Program,
    /// One for each of the program's nodes.
    pub nodes: Vec<NodeInfo>,
    /// The agent or workflow that holds each run of nodes, by the first of them.
    pub owners: Vec<(ExprId, Option<Arc<str>>)>,

    /// One for each of the program's tools.
    pub tools: Vec<Rc<Signature>>,
    /// The input of each agent, workflow and tool with a `:body`, and where it is declared.
    pub inputs: HashMap<FnId, (Ty, Span)>,
    /// By the `Agent` or `Scoped` node that puts the harness in force.
    pub harness_sites: HashMap<ExprId, HarnessSite>,
    /// Every field of every `:deps`, and where it is first declared.
    pub deps: Vec<(Field, Span)>,
    /// One for each of the program's tests.
    pub test_spans: Vec<Span>,
    /// Empty unless they were asked for. A name that is inlined twice is here twice.
    pub uses: Vec<Use>,
    pub soundness: Soundness,
}

pub(crate) struct NodeInfo {
    pub span: Span,
    pub ty: Ty,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Soundness {
    #[default]
    Sound,
    /// Some nodes stand for what has been reported.
    HasErrors,
    /// Elaboration ran out of steps, so what is missing says nothing about the program.
    CutShort,
}

/// An agent or a workflow, and where the parts of its harness are written.
#[derive(Clone)]
pub(crate) struct HarnessSite {
    pub owner: Arc<str>,
    pub at: Span,
    /// The `:constrain`, or else the `:harness`.
    pub block: Option<Span>,
    /// It has no constraint and no check.
    pub is_bare: bool,
    /// `:taint strict`.
    pub is_strict: bool,
    /// The harness has errors, so what it lacks proves nothing.
    pub damaged: bool,
    /// Where an agent lists each of its tools.
    pub tool_spans: Vec<Span>,
    /// The tools that the user's own gates name, if all the tools in reach are known.
    pub named_tools: Vec<NamedTool>,
}

/// A tool's name in a gate, and where it stands.
pub(crate) type NamedTool = (String, Span);

/// A name that has been resolved. A definition is a use of itself.
pub(crate) struct Use {
    pub at: Span,
    pub name: Arc<str>,
    pub defined: Span,
    pub referent: Referent,
}

#[derive(Clone)]
pub(crate) enum Referent {
    /// A variable or a constant.
    Value(Ty),
    Type(Ty),
    Callable(Rc<Signature>),
    /// It has no one type, or its definition tells it.
    Other,
}

impl Checked {
    pub(crate) fn span(&self, id: ExprId) -> Span {
        self.nodes[id.index()].span
    }

    pub(crate) fn ty(&self, id: ExprId) -> &Ty {
        &self.nodes[id.index()].ty
    }

    /// For a use of a channel or a shared memory, the node that makes it.
    pub(crate) fn maker(&self, id: ExprId) -> Option<ExprId> {
        let (Expr::Send { channel: used, .. }
        | Expr::Receive(used)
        | Expr::WithMemory { store: used, .. }) = self.program[id].expr
        else {
            return None;
        };
        match self.ty(used) {
            Ty::Channel(_, maker) | Ty::Memory(_, maker) => Some(*maker),
            _ => None,
        }
    }

    /// Gives the diagnostic to the agent or workflow that holds the node.
    pub(crate) fn in_owner_of(&self, node: ExprId, diagnostic: Diagnostic) -> Diagnostic {
        let later = self.owners.partition_point(|(first, _)| *first <= node);
        let owner = self.owners[..later].last().and_then(|run| run.1.as_deref());
        Diagnostic { agent: owner.map(str::to_owned), ..diagnostic }
    }
}
