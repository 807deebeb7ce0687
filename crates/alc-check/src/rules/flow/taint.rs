//! What a value may hold, and where a function may put it.

use std::rc::Rc;
use std::sync::Arc;

use alc_ir::{ExprId, ToolId};
use alc_syntax::{Diagnostic, Span};

/// A longer trail gains no more steps, which keeps a long chain of calls linear.
const LONGEST_TRAIL: usize = 64;

/// A message leaves out the middle of a longer trail.
const MOST_SHOWN: usize = 8;

/// The way that some text took, from its source on.
#[derive(Clone, Default)]
pub(crate) struct Trail(Rc<Vec<(Span, Rc<str>)>>);

impl Trail {
    pub(crate) fn shown_in(&self, diagnostic: Diagnostic) -> Diagnostic {
        let is_shown = |n: usize| n <= MOST_SHOWN / 2 || n + MOST_SHOWN / 2 > self.0.len();
        let shown = (1..).zip(self.0.iter()).filter(|step| is_shown(step.0));
        shown.fold(diagnostic, |diagnostic, (n, (at, what))| {
            diagnostic.related(*at, format!("{n}. {what}"))
        })
    }

    pub(super) fn steps(&self) -> Vec<(Span, Rc<str>)> {
        self.0.to_vec()
    }

    pub(super) fn then(&self, at: Span, what: String) -> Trail {
        self.followed_by(&Trail(Rc::new(vec![(at, what.into())])))
    }

    pub(super) fn followed_by(&self, rest: &Trail) -> Trail {
        if self.0.len() + rest.0.len() > LONGEST_TRAIL {
            return self.clone();
        }
        Trail(Rc::new([&self.0[..], &rest.0[..]].concat()))
    }
}

#[derive(Clone, Default)]
pub(super) struct Taint {
    /// It holds marked text, whatever the function is called with.
    pub source: Option<Trail>,
    /// A bit for each parameter that it holds.
    pub params: u64,
    /// The way from those parameters.
    pub via: Trail,
}

impl Taint {
    /// Stands for what the caller's hooks tell every agent.
    pub(super) const NOTES: u64 = 1 << 63;

    /// The last bit stands for all from there on.
    pub(super) fn bit(param: usize) -> u64 {
        1 << param.min(62)
    }

    pub(super) fn of_params(params: u64) -> Taint {
        Taint { params, ..Taint::default() }
    }

    pub(super) fn from(at: Span, what: String) -> Taint {
        Taint { source: Some(Trail::default().then(at, what)), ..Taint::default() }
    }

    pub(super) fn rank(&self) -> (bool, u64) {
        (self.source.is_some(), self.params)
    }

    pub(super) fn and(&self, other: &Taint) -> Taint {
        Taint {
            source: self.source.clone().or_else(|| other.source.clone()),
            params: self.params | other.params,
            via: if self.params == 0 { other } else { self }.via.clone(),
        }
    }

    pub(super) fn all<'t>(taints: impl IntoIterator<Item = &'t Taint>) -> Taint {
        taints.into_iter().fold(Taint::default(), |all, taint| all.and(taint))
    }

    pub(super) fn then(&self, at: Span, what: String) -> Taint {
        self.followed_by(&Trail::default().then(at, what))
    }

    fn followed_by(&self, rest: &Trail) -> Taint {
        let source = self.source.as_ref().map(|trail| trail.followed_by(rest));
        Taint { source, params: self.params, via: self.via.followed_by(rest) }
    }

    /// What a callee's value holds, for one call.
    pub(super) fn given(&self, args: &[Taint], notes: &Taint) -> Taint {
        let bits = (0..).map(Taint::bit).zip(args).chain([(Taint::NOTES, notes)]);
        let held = Taint::all(bits.filter(|arg| self.params & arg.0 != 0).map(|arg| arg.1));
        Taint { source: self.source.clone(), ..Taint::default() }.and(&held.followed_by(&self.via))
    }
}

/// A place where one part of a program leaves text for another, or for a later run.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Mailbox {
    /// By the node that makes it.
    Channel(ExprId),
    /// A key in any memory; `None` for one that is computed.
    Key(Option<Arc<str>>),
    /// A Markdown memory, by its path.
    Notebook(String),
}

/// A call that marked text must not reach.
#[derive(Clone)]
pub(crate) struct Call {
    pub tool: ToolId,
    /// The arguments are followed one by one if some rule has an `:origin` for the tool.
    pub argument: Option<Arc<str>>,
    pub node: ExprId,
    pub at: Span,
    /// The innermost harness lets it run unattended. Until one does, it would ask.
    pub is_unattended: bool,
    pub is_strict: bool,
}

#[derive(Clone)]
pub(super) enum Sink {
    Call(Call),
    Mailbox(Mailbox),
}
