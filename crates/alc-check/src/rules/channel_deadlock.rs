//! A `receive` that no `send` can reach.
//!
//! It follows each entry point as hopefully as it can: every branch is taken, and a channel that
//! may have had a value always has one. A `receive` that waits even then waits in every run.

use std::collections::BTreeSet;

use alc_ir::{Expr, ExprId};
use alc_syntax::{Code, Diagnostic};

use crate::checked::summary::bottom_up;
use crate::checked::{Checked, Soundness};
use crate::hash::{HashMap, HashSet};

struct Hope<'c> {
    checked: &'c Checked,
    /// For each node, whether it can send or receive.
    exchanges: Vec<bool>,
    /// The channels that may have been sent on, each by the node that makes it.
    fed: HashSet<ExprId>,
    waiting: BTreeSet<ExprId>,
    /// Whether a node can finish, and how many channels were fed when that was worked out.
    known: HashMap<ExprId, (usize, bool)>,
}

pub(super) fn check(checked: &Checked, found: &mut Vec<Diagnostic>) {
    let program = &checked.program;
    let nodes = || (0..program.nodes.len() as u32).map(ExprId);
    // What was reported may have been the `send`.
    let has_errors =
        checked.soundness != Soundness::Sound || found.iter().any(Diagnostic::is_error);
    if has_errors || !nodes().any(|id| matches!(program[id].expr, Expr::Receive(_))) {
        return;
    }
    let exchanges = bottom_up(program, |_, expr, below| {
        matches!(expr, Expr::Send { .. } | Expr::Receive(_)) || below.contains(&true)
    });
    let (fed, waiting, known) = Default::default();
    let mut hope = Hope { checked, exchanges, fed, waiting, known };
    let tests = program.tests.iter().map(|test| test.run);
    for function in program.entries.iter().map(|entry| entry.function).chain(tests) {
        hope.finishes(program[function].body);
    }
    let sends = nodes().rev().filter(|id| matches!(program[*id].expr, Expr::Send { .. }));
    let first_sends: HashMap<_, _> =
        sends.filter_map(|send| Some((checked.maker(send)?, send))).collect();
    for receive in hope.waiting {
        let (Some(maker), at) = (checked.maker(receive), checked.span(receive)) else { continue };
        let waits =
            Diagnostic::new(Code::ChannelDeadlock, at, "no `send` can reach this `receive`")
                .label("this waits for ever");
        found.push(
            checked.in_owner_of(
                receive,
                match first_sends.get(&maker) {
                    Some(send) => waits
                        .related(checked.span(*send), "this cannot run until a wait has ended")
                        .hint("send first, or send from another branch of a `parallel`"),
                    None => waits
                        .related(checked.span(maker), "nothing sends on this channel")
                        .hint("add a `send`, before this or in another branch of a `parallel`"),
                },
            ),
        );
    }
}

impl Hope<'_> {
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
        let checked = self.checked;
        let expr = &checked.program[id].expr;
        let mut parts = expr.children();
        let callees = checked.program.callees(expr).into_iter();
        parts.extend(callees.map(|callee| checked.program[callee].body));
        match expr {
            Expr::Send { .. } | Expr::Receive(_) if !self.in_order(&parts) => false,
            Expr::Send { .. } => {
                self.fed.extend(checked.maker(id));
                true
            }
            Expr::Receive(_) => {
                let is_fed = checked.maker(id).is_none_or(|c| self.fed.contains(&c));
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
