//! An approval that looks at one call at a time, so that many small calls pass it.

use std::collections::BTreeMap;

use alc_ir::{Bounds, Constraints, OpenThreshold, Quantity};
use alc_syntax::{Code, Diagnostic};

use crate::checked::{Checked, Soundness};

pub(super) fn check(checked: &Checked, found: &mut Vec<Diagnostic>) {
    let program = &checked.program;
    let mut approvals = program.harnesses.iter().flat_map(|harness| &harness.constrain.approvals);
    if checked.soundness != Soundness::Sound || !approvals.any(|approval| approval.when.is_some()) {
        return;
    }
    let (mut bounds, mut worst) = (Bounds::new(program).with_side_effects(&[]), BTreeMap::new());
    // An entry point that another calls may get its total from that one.
    for entry in program.front_doors() {
        for tool in bounds.unattended(entry.function, &Constraints::default()) {
            for open in tool.open_thresholds {
                let at = checked.span(program[open.test].body);
                let place = (at.file.0, at.start, tool.tool.clone(), open.argument.clone());
                let known: &mut OpenThreshold = worst.entry(place).or_insert_with(|| open.clone());
                known.calls = known.calls.max(open.calls);
            }
        }
    }
    found.extend(worst.iter().map(|((_, _, tool, _), open)| no_total(checked, tool, open)));
}

fn no_total(checked: &Checked, tool: &str, open: &OpenThreshold) -> Diagnostic {
    let OpenThreshold { test, argument, most, calls } = open;
    let (test, total) = (checked.program[*test].body, most.times(*calls));
    let message = format!(
        "with nobody asked, `{argument}` can sum to {total:#} in one run: {:#} calls of `{tool}`, each of {most:#}",
        Quantity::whole(*calls)
    );
    let diagnostic = Diagnostic::new(Code::NoTotal, checked.span(test), message)
        .label("this sees one call at a time")
        .hint(format!("in `:constrain`, add `:rules (({tool} :max-total ({argument} {most})))`, with the total that you mean"));
    checked.in_owner_of(test, diagnostic)
}
