//! Collects diagnostics, some of which are taken back or shared between calls.

use std::rc::Rc;

use alc_syntax::{Code, Diagnostic, Span};

use crate::checked::Soundness;
use crate::hash::HashSet;

/// Each suggestion scans every name, so a file of nothing but slips gets only this many.
const MAX_SUGGESTIONS: usize = 100;

#[derive(Default)]
pub(super) struct Reporter {
    /// Of the current definition. Widening a loop's types takes some back.
    pub current: Vec<Finding>,
    pub settled: Vec<Finding>,
    errors: usize,
    slips: usize,
    is_cut_short: bool,
}

pub(super) enum Finding {
    One(Box<Diagnostic>),
    /// What a function's body gave for the types of one call. Calls with the same types share it.
    InCall(Rc<[Finding]>, Option<Span>),
}

impl Reporter {
    pub(super) fn report(&mut self, diagnostic: Diagnostic) {
        self.slips += usize::from(matches!(diagnostic.code, Code::UnknownName | Code::Unbound));
        if !self.is_cut_short {
            self.errors += usize::from(diagnostic.is_error());
            self.current.push(Finding::One(Box::new(diagnostic)));
        }
    }

    /// Reports why the work ends. What is missing after that says nothing about the program.
    pub(super) fn cut_short(&mut self, why: Diagnostic) {
        if !std::mem::replace(&mut self.is_cut_short, true) {
            self.settled.push(Finding::One(Box::new(why)));
        }
    }

    /// Takes back the current findings after the first `kept`.
    pub(super) fn take_back(&mut self, kept: usize) {
        let is_error = |it: &Finding| matches!(it, Finding::One(found) if found.is_error());
        self.errors -= self.current.drain(kept..).filter(is_error).count();
    }

    /// Comparing it tells whether a step went wrong.
    pub(super) fn errors(&self) -> usize {
        self.errors
    }

    pub(super) fn may_suggest(&self) -> bool {
        self.slips < MAX_SUGGESTIONS && !self.is_cut_short
    }

    pub(super) fn soundness(&self) -> Soundness {
        match self.errors {
            _ if self.is_cut_short => Soundness::CutShort,
            0 => Soundness::Sound,
            _ => Soundness::HasErrors,
        }
    }

    pub(super) fn finish(mut self) -> Vec<Diagnostic> {
        self.settled.extend(self.current);
        let mut all = Vec::new();
        gather(&self.settled, None, &mut HashSet::default(), &mut all);
        all
    }
}

fn gather(
    findings: &[Finding],
    call: Option<Span>,
    seen: &mut HashSet<*const Finding>,
    all: &mut Vec<Diagnostic>,
) {
    for finding in findings {
        match (finding, call) {
            (Finding::One(one), Some(call)) if one.code == Code::TypeMismatch => {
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
