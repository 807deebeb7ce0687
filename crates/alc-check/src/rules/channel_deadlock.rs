//! A `receive` that no `send` can reach.
//!
//! It follows each entry point as hopefully as it can: every branch is taken, and a channel that
//! may have had a value always has one. A `receive` that waits even then waits in every run.

use std::collections::{BTreeSet, HashMap, HashSet};

use alc_ir::{Expr, ExprId};
use alc_syntax::Diagnostic;

use super::summary::bottom_up;
use crate::checker::Checker;

struct Hope<'c, 'a> {
    checker: &'c Checker<'a>,
    /// For each node, whether it can send or receive.
    exchanges: Vec<bool>,
    /// The channels that may have been sent on, each by the node that makes it.
    fed: HashSet<ExprId>,
    waiting: BTreeSet<ExprId>,
    /// Whether a node can finish, and how many channels were fed when that was worked out.
    known: HashMap<ExprId, (usize, bool)>,
}

pub(super) fn check(checker: &Checker) {
    let (program, makers) = (&checker.program, &checker.notes.makers);
    // What was reported may have been the `send`.
    if makers.is_empty() || checker.errors.get() > 0 {
        return;
    }
    let exchanges = bottom_up(program, |_, expr, below| {
        matches!(expr, Expr::Send { .. } | Expr::Receive(_)) || below.contains(&true)
    });
    let (fed, waiting, known) = Default::default();
    let mut hope = Hope { checker, exchanges, fed, waiting, known };
    let tests = program.tests.iter().map(|test| test.run);
    for function in program.entries.iter().map(|entry| entry.function).chain(tests) {
        hope.finishes(program[function].body);
    }
    let sends = makers.iter().filter(|(node, _)| matches!(program[**node].expr, Expr::Send { .. }));
    let mut first_sends = HashMap::new();
    for (send, maker) in sends {
        let first = first_sends.entry(maker).or_insert(*send);
        *first = (*first).min(*send);
    }
    for receive in hope.waiting {
        let (maker, at) = (makers[&receive], checker.span(receive));
        let waits =
            Diagnostic::new("ERR_CHANNEL_DEADLOCK", at, "no `send` can reach this `receive`")
                .label("this waits for ever");
        checker.report_at(
            receive,
            match first_sends.get(&maker) {
                Some(send) => waits
                    .related(checker.span(*send), "this cannot run until a wait has ended")
                    .hint("send first, or send from another branch of a `parallel`"),
                None => waits
                    .related(checker.span(maker), "nothing sends on this channel")
                    .hint("add a `send`, before this or in another branch of a `parallel`"),
            },
        );
    }
}

impl Hope<'_, '_> {
    fn finishes(&mut self, id: ExprId) -> bool {
        if !self.exchanges[id.index()] {
            return true;
        }
        let fed = self.fed.len();
        if let Some(&(_, finishes)) = self.known.get(&id).filter(|known| known.0 == fed) {
            return finishes;
        }
        let finishes = crate::deeper(|| self.follow(id));
        self.known.insert(id, (fed, finishes));
        finishes
    }

    fn in_order(&mut self, parts: &[ExprId]) -> bool {
        parts.iter().all(|part| self.finishes(*part))
    }

    /// Parts that run at once, or again and again, so that each may feed any other.
    fn together(&mut self, parts: &[ExprId]) -> Vec<bool> {
        loop {
            let fed = self.fed.len();
            let finished = parts.iter().map(|part| self.finishes(*part)).collect();
            if fed == self.fed.len() {
                return finished;
            }
        }
    }

    fn follow(&mut self, id: ExprId) -> bool {
        let checker = self.checker;
        let expr = &checker.program[id].expr;
        let mut parts = expr.children();
        let callees = checker.program.callees(expr).into_iter();
        parts.extend(callees.map(|callee| checker.program[callee].body));
        match expr {
            Expr::Send { .. } | Expr::Receive(_) if !self.in_order(&parts) => false,
            Expr::Send { .. } => {
                self.fed.extend(checker.notes.makers.get(&id));
                true
            }
            Expr::Receive(_) => {
                let is_fed = checker.notes.makers.get(&id).is_none_or(|c| self.fed.contains(c));
                if is_fed {
                    self.waiting.remove(&id)
                } else {
                    self.waiting.insert(id)
                };
                is_fed
            }
            Expr::If { .. } | Expr::Route { .. } => {
                self.finishes(parts[0]) && self.together(&parts[1..]).contains(&true)
            }
            Expr::Loop { vars, .. } => {
                let (start, rest) = parts.split_at(vars.len());
                // Its `:else` may never run, so that need not finish.
                self.in_order(start) && self.together(&rest[..1])[0] && self.together(rest)[0]
            }
            Expr::Parallel(_) => !self.together(&parts).contains(&false),
            Expr::Race(_)
            | Expr::Map(_)
            | Expr::Filter(_)
            | Expr::Fold { .. }
            | Expr::Guard { .. }
            | Expr::Try { .. }
            | Expr::WithHooks { .. }
            | Expr::Agent { .. } => {
                self.together(&parts);
                true
            }
            _ => self.in_order(&parts),
        }
    }
}
