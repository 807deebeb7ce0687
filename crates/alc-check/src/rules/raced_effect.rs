//! A tool that cannot be undone, in a branch that may lose a `race`.

use alc_ir::{Effect, Expr};
use alc_syntax::Diagnostic;

use super::summary::tools_inside;
use crate::checker::Checker;

pub(super) fn check(checker: &Checker) {
    tools_inside(
        checker,
        |id, expr| matches!(expr, Expr::Race(_)).then(|| vec![id]),
        |tool| tool.effect == Effect::NonRevertible,
        |race, tool, at| {
            let message =
                format!("{tool} cannot be undone, and may run in a branch that loses this race");
            checker.report_at(
                race,
                Diagnostic::new("ERR_RACED_EFFECT", checker.span(race), message)
                    .label("only one result is kept")
                    .related(at, "its effect stays either way")
                    .hint("race the work that decides, and act on the winner afterwards")
                    .hint("if the tool only reads, give it `:effect read`"),
            );
        },
    );
}
