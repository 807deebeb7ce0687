//! Checks of the whole program. Each reads a [`Checked`], and has its `explain` page beside it or in
//! `diagnostics/`.

mod channel_deadlock;
mod concurrent_comparison;
mod flow;
mod no_total;
mod private_flow;
mod raced_effect;
mod reach;
mod repeated_effect;
mod unguarded_tool;
mod untrusted_flow;
mod unused_gate;
mod weak_gate;

use alc_syntax::Diagnostic;

use crate::checked::{Checked, Soundness};

/// A rule adds to what the rules before it have found.
type Rule = fn(&Checked, &mut Vec<Diagnostic>);

const RULES: &[Rule] = &[
    unguarded_tool::check,
    raced_effect::check,
    repeated_effect::check,
    concurrent_comparison::check,
    unused_gate::check,
    channel_deadlock::check,
    untrusted_flow::check,
    private_flow::check,
    no_total::check,
];

pub(crate) fn check(checked: &Checked) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    if checked.soundness != Soundness::CutShort {
        RULES.iter().for_each(|rule| rule(checked, &mut found));
    }
    found
}
