//! A tool that cannot be undone, in a branch that may lose a `race`.

use alc_ir::{Effect, Expr};
use alc_syntax::{Code, Diagnostic};

use super::reach::tools_inside;
use crate::checked::Checked;

pub(super) fn check(checked: &Checked, found: &mut Vec<Diagnostic>) {
    tools_inside(
        checked,
        found,
        |id, expr| matches!(expr, Expr::Race(_)).then(|| vec![id]),
        |tool| tool.effect == Effect::NonRevertible,
        |race, tool, at| {
            let message =
                format!("{tool} cannot be undone, and may run in a branch that loses this race");

            Diagnostic::new(Code::RacedEffect, checked.span(race), message)
                .label("only one result is kept")
                .related(at, "its effect stays either way")
                .hint("race the work that decides, and act on the winner afterwards")
                .hint("if the tool only reads, give it `:effect read`")
        },
    );
}
