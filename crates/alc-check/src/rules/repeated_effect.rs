//! A tool that cannot be undone and is not idempotent, in a `guard` or a `solve` that retries.

use alc_ir::{Effect, Expr, ExprId, Program};
use alc_syntax::Diagnostic;

use super::summary::tools_inside;
use crate::checker::Checker;

/// `solve` is a loop that ends, when it gives up, by emitting its `provenance`.
fn is_of_solve(program: &Program, otherwise: ExprId) -> bool {
    let steps =
        std::iter::successors(Some(otherwise), |id| program[*id].expr.children().first().copied());
    steps
        .take(3)
        .any(|id| matches!(&program[id].expr, Expr::Emit { kind, .. } if kind == "provenance"))
}

pub(super) fn check(checker: &Checker) {
    let program = &checker.program;
    tools_inside(
        checker,
        |_, expr| match expr {
            Expr::Guard { body, check, retries: 1.., .. } => Some(vec![*body, *check]),
            Expr::Loop { body, max: 2.., otherwise: Some(otherwise), .. } => {
                is_of_solve(program, *otherwise).then(|| vec![*body])
            }
            _ => None,
        },
        |tool| tool.effect == Effect::NonRevertible && !tool.idempotent,
        |guard, tool, at| {
            let form =
                if let Expr::Guard { .. } = program[guard].expr { "guard" } else { "`solve`" };
            let message = format!("each retry of this {form} may run {tool} again");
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
