//! A tool that cannot be undone and is not idempotent, in a `guard` or a `solve` that retries.

use alc_ir::{Effect, Expr, ExprId, Program};
use alc_syntax::{Code, Diagnostic};

use super::reach::tools_inside;
use crate::checked::Checked;

/// `solve` is a loop that ends, when it gives up, by emitting its `provenance`.
fn is_of_solve(program: &Program, otherwise: ExprId) -> bool {
    let steps =
        std::iter::successors(Some(otherwise), |id| program[*id].expr.children().first().copied());
    steps
        .take(3)
        .any(|id| matches!(&program[id].expr, Expr::Emit { kind, .. } if kind == "provenance"))
}

pub(super) fn check(checked: &Checked, found: &mut Vec<Diagnostic>) {
    let program = &checked.program;
    tools_inside(
        checked,
        found,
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

            Diagnostic::new(Code::RepeatedEffect, checked.span(guard), message)
                .label("this retries")
                .related(at, "this cannot be undone")
                .hint("guard the work that prepares the call, and make the call afterwards")
                .hint("if a second call changes nothing, give the tool `:idempotent #t`")
        },
    );
}
