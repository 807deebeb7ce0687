//! A tool that cannot be undone and is not idempotent, in a `guard` that retries.

use alc_ir::{Effect, Expr};
use alc_syntax::Diagnostic;

use super::summary::tools_inside;
use crate::checker::Checker;

pub(super) fn check(checker: &Checker) {
    tools_inside(
        checker,
        |_, expr| match expr {
            Expr::Guard { body, retries: 1.., .. } => Some(*body),
            _ => None,
        },
        |tool| tool.effect == Effect::NonRevertible && !tool.idempotent,
        |guard, tool, at| {
            let message = format!("each retry of this guard may run {tool} again");
            checker.report_at(
                guard,
                Diagnostic::new("WARN_REPEATED_EFFECT", checker.span(guard), message)
                    .label("this retries")
                    .related(at, "this cannot be undone")
                    .hint("guard the work that prepares the call, and make the call afterwards")
                    .hint("if a second call changes nothing, give the tool `:idempotent #t`"),
            );
        },
    );
}
