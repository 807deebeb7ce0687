//! The state of elaboration, and two things that every part of it does: report, and check a
//! definition once, when it is first needed.

use std::borrow::Borrow;
use std::mem::{replace, take};

use alc_ir::{ExprId, FnId, HarnessId};
use alc_syntax::{Diagnostic, Sources, Span};

use super::decl::{AgentState, ToolTable};
use super::emit::Frame;
use super::expr::Specialisations;
use super::names::Names;
use super::reporter::{Finding, Reporter};
use super::types::OpenTypes;
use crate::Files;
use crate::checked::Checked;
use crate::constants::Flags;
use crate::diagnostics::{limit_exceeded, unbounded};
use crate::hash::HashMap;
use crate::tree::{ShapeErrors, Tree};

/// How many definitions may wait on one another. The IR allows no deeper calls.
const MAX_CHAIN: usize = 20_000;

pub(super) struct Checker<'a> {
    pub tree: &'a Tree<'a>,
    pub sources: &'a Sources,
    pub files: &'a dyn Files,
    pub keeps_uses: bool,

    /// The result so far.
    pub out: Checked,
    /// One for each of its nodes.
    pub flags: Vec<Flags>,
    pub reporter: Reporter,

    pub names: Names<'a>,
    pub open_types: OpenTypes,
    /// Workers too.
    pub agents: Vec<AgentState<'a>>,
    pub tools: ToolTable<'a>,
    pub specialisations: Specialisations,
    /// For each entry point's function, its harness.
    pub entry_harnesses: HashMap<FnId, Option<HarnessId>>,
    /// For a function's body, the indices of the deps that it declares.
    pub declared_deps: HashMap<ExprId, Vec<usize>>,
    /// The one that every `llm` shares.
    pub llm_harness: Option<HarnessId>,

    pub frame: Frame<'a>,
    /// The agent or workflow that diagnostics and nodes belong to.
    pub owner: Option<&'a str>,
    /// The definitions being checked, outermost first.
    pub chain: Vec<&'a str>,
    /// Inlining and constants can grow without limit, so the supply is finite.
    pub steps_left: u64,
}

/// How far the checking of a definition has come.
#[derive(Default)]
pub(super) enum Progress<T> {
    #[default]
    Waiting,
    /// At this index of the chain.
    Started(usize),
    /// `None` if it was reported.
    Done(Option<T>),
}

impl<'a> Checker<'a> {
    pub(super) fn new(
        tree: &'a Tree<'a>,
        sources: &'a Sources,
        files: &'a dyn Files,
        keeps_uses: bool,
    ) -> Self {
        // Growing these would copy them, and leave holes in the heap.
        let (mut out, nodes) = (Checked::default(), tree.size / 2);
        out.program.nodes.reserve(nodes);
        out.nodes.reserve(nodes);
        out.inputs.reserve(tree.items.len() / 2);
        out.harness_sites.reserve(tree.items.len() / 2);
        Checker {
            tree,
            sources,
            files,
            keeps_uses,
            out,
            flags: Vec::with_capacity(nodes),
            reporter: Reporter::default(),
            names: Names::default(),
            open_types: OpenTypes::default(),
            agents: Vec::new(),
            tools: ToolTable::default(),
            specialisations: Specialisations::default(),
            entry_harnesses: HashMap::default(),
            declared_deps: HashMap::default(),
            llm_harness: None,
            frame: Frame::default(),
            owner: None,
            chain: Vec::new(),
            // Room for a small program to inline and compute freely, and for any to be checked in full.
            steps_left: 500_000 + 10 * tree.size as u64,
        }
    }

    pub(super) fn report(&mut self, mut diagnostic: Diagnostic) {
        diagnostic.agent = diagnostic.agent.or(self.owner.map(str::to_owned));
        self.reporter.report(diagnostic);
    }

    /// Reports, for a caller that then has nothing to give.
    pub(super) fn refuse<T>(&mut self, diagnostic: impl Into<Option<Diagnostic>>) -> Option<T> {
        self.report(diagnostic.into()?);
        None
    }

    pub(super) fn report_shape(&mut self, errors: ShapeErrors) {
        self.tree.errors(errors).iter().for_each(|error| self.report(error.clone()));
    }

    /// A part of the tree, unless it could not be read, which is then reported.
    pub(super) fn shaped<T>(&mut self, part: Result<T, impl Borrow<ShapeErrors>>) -> Option<T> {
        part.map_err(|errors| self.report_shape(*errors.borrow())).ok()
    }

    /// Whether the user typed it, rather than a macro or the library.
    pub(super) fn is_users(&self, span: Span) -> bool {
        span.expansion == Default::default() && !self.sources.is_library(span.file)
    }

    /// Pays for work.
    pub(super) fn spend(&mut self, steps: usize, span: Span) -> Option<()> {
        let left = self.steps_left.checked_sub(steps as u64);
        self.steps_left = left.unwrap_or(0);
        if left.is_none() {
            self.reporter.cut_short(limit_exceeded::too_much_work(span));
        }
        left.map(drop)
    }

    /// Checks a definition, unless that has been done. Needing it meanwhile is recursion.
    pub(super) fn once<T: Clone>(
        &mut self,
        progress: impl Fn(&mut Self) -> &mut Progress<T>,
        name: &'a str,
        needed_at: Span,
        check: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        match *progress(self) {
            Progress::Done(ref done) => return done.clone(),
            Progress::Started(from) => {
                return self.refuse(unbounded::recursion(&self.chain[from..], needed_at));
            }
            Progress::Waiting => {}
        }
        *progress(self) = Progress::Started(self.chain.len());
        let done = self.afresh(name, needed_at, check);
        *progress(self) = Progress::Done(done.clone());
        done
    }

    /// Checks a definition, with nothing left over from the one that needed it.
    pub(super) fn afresh<T>(
        &mut self,
        name: &'a str,
        needed_at: Span,
        check: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let (frame, owner) = (take(&mut self.frame), self.owner.take());
        let (done, findings) = self.apart(name, needed_at, check);
        (self.frame, self.owner) = (frame, owner);
        self.reporter.settled.extend(findings);
        done
    }

    /// Runs `check` as the next link of the chain, and keeps its findings apart.
    pub(super) fn apart<T>(
        &mut self,
        name: &'a str,
        needed_at: Span,
        check: impl FnOnce(&mut Self) -> Option<T>,
    ) -> (Option<T>, Vec<Finding>) {
        let outer = take(&mut self.reporter.current);
        self.chain.push(name);
        let done = if self.chain.len() > MAX_CHAIN {
            self.refuse(limit_exceeded::chain_too_long(needed_at, MAX_CHAIN))
        } else {
            crate::deeper(|| check(self))
        };
        self.chain.pop();
        (done, replace(&mut self.reporter.current, outer))
    }
}
