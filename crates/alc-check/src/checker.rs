//! The state of one compilation, and the three things that every part of it does: report, emit a
//! node, and check a definition once, when it is first needed.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::mem::{replace, take};
use std::rc::Rc;

use alc_ir::{Expr, ExprId, FnId, Function, Program, Slot, Value};
use alc_syntax::{Diagnostic, Sources, Span};

use crate::Files;
use crate::decl::{Names, Notes};
use crate::expr::{Repeat, Specialisations, Typed};
use crate::rules::{limit_exceeded, unbounded};
use crate::shape::tails;
use crate::types::Ty;

/// How many definitions may wait on one another. The IR allows no deeper calls.
const MAX_CHAIN: usize = 20_000;

pub(crate) struct Checker<'a> {
    pub sources: &'a Sources,
    pub files: &'a dyn Files,
    /// Also holds what was tried and dropped, until it is compacted.
    pub program: Program,
    /// One for each node.
    pub facts: Vec<Facts>,
    pub names: Names<'a>,
    pub notes: Notes<'a>,
    pub specialisations: Specialisations,
    pub frame: Frame,
    /// The agent or workflow that diagnostics belong to.
    pub owner: Option<&'a str>,
    /// The owner of each run of nodes, by its first.
    owners: Vec<(ExprId, Option<&'a str>)>,
    /// The definitions being checked, outermost first.
    pub chain: Vec<&'a str>,
    /// Of the current definition. Widening a loop's types takes some back.
    pub findings: RefCell<Vec<Finding>>,
    settled: Vec<Finding>,
    /// Only grows, so comparing it tells whether a step went wrong.
    pub errors: Cell<usize>,
    pub suggestions: Cell<usize>,
    /// Kept only for an editor.
    pub mentions: Option<RefCell<Vec<crate::editor::Mention>>>,
    fuel: Option<usize>,
}

pub(crate) enum Finding {
    One(Box<Diagnostic>),
    /// What a function's body gave for the types of one call. Calls with the same types share it.
    InCall(Rc<[Finding]>, Option<Span>),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Facts {
    pub span: Span,
    /// Whether evaluating it can go through the journal.
    pub effect: bool,
    /// Whether it stands for something that has been reported.
    pub broken: bool,
    /// Whether its type leaves no room for a stranger's text.
    pub narrow: bool,
    /// Whether it brings in a value with a field that is marked `:untrusted`.
    pub marked: bool,
    /// A `recur` in its tail.
    pub recurs: Option<ExprId>,
}

/// The function being built.
#[derive(Default)]
pub(crate) struct Frame {
    pub params: u32,
    /// For each slot, the expression that `let` gave it. No slot is used twice.
    pub definitions: Vec<Option<ExprId>>,
    pub loops: Vec<Repeat>,
    /// The lambdas being inlined, by the place of their source.
    pub inlining: Vec<usize>,
    /// A plain function may be inlined, to make constants of its parameters.
    pub may_inline: bool,
    pub must_inline: bool,
}

/// The result of checking a definition. `None` inside means that it was reported.
pub(crate) struct Memo<T>(RefCell<Progress<T>>);

#[derive(Clone)]
enum Progress<T> {
    Waiting,
    /// At this index of the chain.
    Started(usize),
    Done(Option<T>),
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Memo(RefCell::new(Progress::Waiting))
    }
}

impl<'a> Checker<'a> {
    pub(crate) fn new(sources: &'a Sources, files: &'a dyn Files, fuel: usize) -> Self {
        Checker {
            sources,
            files,
            program: Program::default(),
            facts: Vec::new(),
            names: Names::default(),
            notes: Notes::default(),
            specialisations: Specialisations::default(),
            frame: Frame::default(),
            owner: None,
            owners: Vec::new(),
            chain: Vec::new(),
            findings: RefCell::default(),
            settled: Vec::new(),
            errors: Cell::new(0),
            suggestions: Cell::new(0),
            mentions: None,
            fuel: Some(fuel),
        }
    }

    pub(crate) fn report(&self, mut diagnostic: Diagnostic) {
        // Once the work is cut short, what is missing says nothing about the program.
        if self.fuel.is_some() {
            self.errors.set(self.errors.get() + usize::from(diagnostic.is_error()));
            diagnostic.agent = diagnostic.agent.or(self.owner.map(str::to_owned));
            self.findings.borrow_mut().push(Finding::One(Box::new(diagnostic)));
        }
    }

    /// Reports for whichever agent or workflow holds the node.
    pub(crate) fn report_at(&self, node: ExprId, mut diagnostic: Diagnostic) {
        let later = self.owners.partition_point(|(first, _)| *first <= node);
        diagnostic.agent = self.owners[..later].last().and_then(|run| run.1).map(str::to_owned);
        self.report(diagnostic);
    }

    /// Reports, for a caller that then has nothing to give.
    pub(crate) fn refuse<T>(&self, diagnostic: Diagnostic) -> Option<T> {
        self.report(diagnostic);
        None
    }

    /// Whether the user typed it, rather than a macro or the library.
    pub(crate) fn is_users(&self, span: Span) -> bool {
        span.expansion == Default::default() && !self.sources.is_library(span.file)
    }

    /// Pays for work. Inlining and constants can grow without limit, so the supply is finite.
    pub(crate) fn spend(&mut self, steps: usize, span: Span) -> Option<()> {
        self.fuel = self.fuel?.checked_sub(steps);
        if self.fuel.is_none() {
            self.settled.push(Finding::One(Box::new(limit_exceeded::too_much_work(span))));
        }
        self.fuel.map(drop)
    }

    /// Checks a definition, unless that has been done. Needing it meanwhile is recursion.
    pub(crate) fn once<T: Clone>(
        &mut self,
        memo: &Memo<T>,
        name: &'a str,
        needed_at: Span,
        check: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        match &*memo.0.borrow() {
            Progress::Done(done) => return done.clone(),
            Progress::Started(from) => {
                return self.refuse(unbounded::recursion(&self.chain[*from..], needed_at));
            }
            Progress::Waiting => {}
        }
        memo.0.replace(Progress::Started(self.chain.len()));
        let (frame, owner) = (take(&mut self.frame), self.owner.take());
        let (done, findings) = self.apart(name, needed_at, check);
        (self.frame, self.owner) = (frame, owner);
        self.settled.extend(findings);
        memo.0.replace(Progress::Done(done.clone()));
        done
    }

    /// Runs `check` as the next link of the chain, and keeps its findings apart.
    pub(crate) fn apart<T>(
        &mut self,
        name: &'a str,
        needed_at: Span,
        check: impl FnOnce(&mut Self) -> Option<T>,
    ) -> (Option<T>, Vec<Finding>) {
        let outer = self.findings.take();
        self.chain.push(name);
        let done = if self.chain.len() > MAX_CHAIN {
            self.refuse(limit_exceeded::chain_too_long(needed_at, MAX_CHAIN))
        } else {
            crate::deeper(|| check(self))
        };
        self.chain.pop();
        (done, self.findings.replace(outer))
    }

    pub(crate) fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        fn gather(
            findings: &[Finding],
            call: Option<Span>,
            seen: &mut HashSet<*const Finding>,
            all: &mut Vec<Diagnostic>,
        ) {
            for finding in findings {
                match (finding, call) {
                    (Finding::One(one), Some(call)) if one.code == "ERR_TYPE_MISMATCH" => {
                        all.push(one.clone().related(call, "with the arguments of this call"));
                    }
                    (Finding::One(one), _) => all.push((**one).clone()),
                    (Finding::InCall(inner, at), _) if seen.insert(inner.as_ptr()) => {
                        crate::deeper(|| gather(inner, at.map(|at| call.unwrap_or(at)), seen, all));
                    }
                    (Finding::InCall(..), _) => {}
                }
            }
        }
        self.settled.extend(self.findings.take());
        let mut all = Vec::new();
        gather(&take(&mut self.settled), None, &mut HashSet::new(), &mut all);
        all
    }

    pub(crate) fn emit(&mut self, mut expr: Expr, span: Span) -> ExprId {
        let id = ExprId(self.facts.len() as u32);
        let mut facts = Facts { span, effect: expr.is_effect(), ..Facts::default() };
        for child in expr.children() {
            let below = self.facts[child.index()];
            facts.effect |= below.effect;
            match (below.recurs, &expr) {
                (None, _) => {}
                (_, Expr::Loop { body, .. }) if *body == child => {}
                (Some(recur), _) => {
                    if tails(&mut expr).iter().any(|tail| **tail == child) {
                        facts.recurs = Some(recur);
                    } else {
                        self.report(unbounded::misplaced_recur(self.span(recur), span));
                    }
                }
            }
        }
        match &expr {
            Expr::Recur(_) => facts.recurs = Some(id),
            Expr::Call { function, .. } => facts.effect |= self.has_effect(*function),
            _ => {}
        }
        if self.owners.last().is_none_or(|run| run.1 != self.owner) {
            self.owners.push((id, self.owner));
        }
        self.facts.push(facts);
        self.program.add_node(alc_ir::Node { expr, at: Default::default() })
    }

    pub(crate) fn typed(&mut self, expr: Expr, ty: Ty, span: Span) -> Typed {
        let is_arrival = matches!(expr, Expr::Agent { .. } | Expr::AskHuman { .. });
        let id = self.emit(expr, span);
        self.facts[id.index()].narrow = ty.is_narrow();
        self.facts[id.index()].marked = is_arrival && ty.has_mark();
        Typed { id, ty, from: None }
    }

    pub(crate) fn literal(&mut self, value: impl Into<Value>, span: Span) -> ExprId {
        self.emit(Expr::Const(value.into()), span)
    }

    /// Stands in for an expression that has been reported.
    pub(crate) fn broken(&mut self, span: Span) -> Typed {
        let typed = self.typed(Expr::Const(Value::Null), Ty::Unknown, span);
        self.facts[typed.id.index()].broken = true;
        typed
    }

    pub(crate) fn span(&self, id: ExprId) -> Span {
        self.facts[id.index()].span
    }

    pub(crate) fn has_effect(&self, function: FnId) -> bool {
        self.facts[self.program[function].body.index()].effect
    }

    pub(crate) fn slot(&mut self, definition: Option<ExprId>) -> Slot {
        self.frame.definitions.push(definition);
        Slot(self.frame.definitions.len() as u32 - 1)
    }

    /// Builds a function whose arguments arrive in the first `params` slots. Gives its result's type.
    pub(crate) fn function(
        &mut self,
        name: &str,
        params: u32,
        body: impl FnOnce(&mut Self) -> Typed,
    ) -> (FnId, Ty) {
        let frame = Frame { params, definitions: vec![None; params as usize], ..Frame::default() };
        let outer = replace(&mut self.frame, frame);
        let body = body(self);
        let slots = replace(&mut self.frame, outer).definitions.len() as u32;
        let function = Function { name: name.to_owned(), params, slots, body: body.id };
        (self.program.add_function(function), body.ty)
    }
}
