//! The limits that make every expansion end, and soon.

use std::collections::HashSet;

use alc_syntax::{Datum, ExpansionId, Kind, MAX_DEPTH, Span};

use crate::diagnostics::limit_exceeded;
use crate::expand::context::Context;

const MAX_NODES: usize = 1_000_000;
const MAX_STEPS: usize = 5_000_000;
/// What each use in the user's own text gives back, so that using a macro often is no error.
const STEPS_PER_USE: usize = 50_000;
/// A string counts as one node for each so many bytes, since later passes copy it.
pub(super) const BYTES_PER_NODE: usize = 32;

/// What is left for the whole program.
pub(in crate::expand) struct Budget {
    steps: usize,
    nodes: usize,
    refunded: HashSet<Span>,
    /// A limit has been reported, and no macro runs any more.
    is_spent: bool,
}

impl Budget {
    pub(in crate::expand) fn new() -> Budget {
        Budget { steps: MAX_STEPS, nodes: MAX_NODES, refunded: HashSet::new(), is_spent: false }
    }

    pub(super) fn allow_for(&mut self, call: Span) {
        if call.expansion == ExpansionId::default() && self.refunded.insert(call) {
            self.steps = MAX_STEPS.min(self.steps + STEPS_PER_USE);
        }
    }
}

pub(super) enum Excess {
    Size,
    Depth(Span),
}

/// Adds a datum's nodes to `count`. It gives up past `cap`, since sharing can make a tree huge.
pub(super) fn measure(
    datum: &Datum,
    room: usize,
    count: &mut usize,
    cap: usize,
) -> Result<(), Excess> {
    *count += 1 + datum.as_name().map_or(0, |text| text.len() / BYTES_PER_NODE);
    if *count > cap {
        return Err(Excess::Size);
    }
    let mut part =
        |part| measure(part, room.checked_sub(1).ok_or(Excess::Depth(datum.span))?, count, cap);
    match &datum.kind {
        Kind::List(items) => items.iter().try_for_each(part),
        Kind::Quote(quoted) => part(quoted),
        Kind::Pair(pair) => [&pair.0, &pair.1].into_iter().try_for_each(part),
        Kind::Hash(entries) => {
            entries.iter().flat_map(|(key, value)| [key, value]).try_for_each(part)
        }
        _ => Ok(()),
    }
}

impl Context<'_> {
    /// Reports a limit, unless one has been reported.
    pub(in crate::expand) fn exhaust(&mut self, span: Span, message: &str) {
        if !std::mem::replace(&mut self.budget.is_spent, true) {
            self.report(limit_exceeded::expansion(span, message));
        }
    }

    pub(in crate::expand) fn too_deep(&mut self, span: Span) {
        self.exhaust(span, &format!("the expansion nests more than {MAX_DEPTH} levels deep"));
    }

    /// Whether a finished form nests within the limit.
    pub(in crate::expand) fn check_depth(&mut self, form: &Datum) -> bool {
        let outcome = measure(form, MAX_DEPTH, &mut 0, usize::MAX);
        if let Err(Excess::Depth(span)) = outcome {
            self.too_deep(span);
        }
        outcome.is_ok()
    }

    /// False once the steps have run out.
    pub(super) fn spend_steps(&mut self, steps: usize, span: Span) -> bool {
        match self.budget.steps.checked_sub(steps) {
            Some(left) => self.budget.steps = left,
            None => self.exhaust(span, "expanding this takes more steps than macros are allowed"),
        }
        !self.budget.is_spent
    }

    /// False once the nodes have run out.
    pub(in crate::expand) fn spend_nodes(&mut self, nodes: usize, span: Span) -> bool {
        match self.budget.nodes.checked_sub(nodes) {
            Some(left) => self.budget.nodes = left,
            None => self.exhaust(span, "macros have written more than 1,000,000 nodes"),
        }
        !self.budget.is_spent
    }

    /// The nodes of a datum, at a step each. `None` once it passes a limit.
    pub(in crate::expand) fn weigh(&mut self, datum: &Datum, span: Span) -> Option<usize> {
        let mut count = 0;
        if let Err(Excess::Depth(_)) = measure(datum, MAX_DEPTH, &mut count, self.budget.steps) {
            self.too_deep(span);
        }
        self.spend_steps(count, span).then_some(count)
    }
}
