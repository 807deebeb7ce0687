//! `(:verify :check f)`, as an expression that gives the answer back or fails.

use alc_ir::{Expr, ExprId, Hook, HookPoint, Prim, Slot};

use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::elaborate::expr::Callable;
use crate::tree::ExprRef;
use crate::types::{Ty, Typed};

impl<'a> Checker<'a> {
    /// An agent's call, whose failed answers go back to its model. The message is made outside the
    /// hook, which would otherwise check the answers of any model that makes it.
    pub(super) fn checking_agent(
        &mut self,
        check: ExprRef<'a>,
        input: &Ty,
        message: ExprId,
        call: impl FnOnce(&mut Self, ExprId) -> Typed,
    ) -> Typed {
        let (made, param, span) = (self.slot(None), self.slot(None), check.span);
        let local = self.emit(Expr::Local(made), self.out.ty(message).clone(), span);
        let agent = call(self, local);
        let body = self.checked_answer(check, param, &agent.ty, input);
        let hooks = vec![Hook { point: HookPoint::BeforeAnswer, param, body }];
        let hooked = self.enclose(Expr::WithHooks { hooks, body: agent.id }, agent, span);
        self.enclose(Expr::Let { bindings: vec![(made, message)], body: hooked.id }, hooked, span)
    }

    /// A workflow's body, which has nobody to send a failure back to.
    pub(super) fn checking_workflow(
        &mut self,
        check: ExprRef<'a>,
        body: ExprId,
        output: &Ty,
        input: &Ty,
    ) -> ExprId {
        let slot = self.slot(None);
        let checked = self.checked_answer(check, slot, output, input);
        self.emit(
            Expr::Let { bindings: vec![(slot, body)], body: checked },
            output.clone(),
            check.span,
        )
    }

    fn checked_answer(
        &mut self,
        check: ExprRef<'a>,
        answer: Slot,
        output: &Ty,
        input: &Ty,
    ) -> ExprId {
        let (callable, span) = (self.callable(check, &Env::default()), check.span);
        let takes = callable.arity().unwrap_or(1);
        let local = |c: &mut Self, slot, ty: &Ty| c.typed(Expr::Local(slot), ty.clone(), span);
        let args = [(answer, output), (Slot(0), input)].into_iter().take(takes.max(1));
        let args = Vec::from_iter(args.map(|(slot, ty)| local(self, slot, ty)));
        let verdict = self.verdict(&callable, args, check);

        let (slot, node) = (self.slot(None), |c: &mut Self, expr, ty| c.emit(expr, ty, span));
        let is = |c: &mut Self, flag: bool| {
            let args = vec![local(c, slot, &Ty::Any).id, c.literal(flag, span)];
            node(c, Expr::prim(Prim::Equal, args), Ty::Bool)
        };
        let (test, then) =
            (is(self, false), self.literal("the answer did not pass its check", span));
        let otherwise = local(self, slot, &Ty::Any).id;
        let why = node(self, Expr::If { test, then, otherwise }, Ty::Any);
        let otherwise = node(self, Expr::Fail(why), Ty::Never);
        let (test, then) = (is(self, true), local(self, answer, output).id);
        let body = node(self, Expr::If { test, then, otherwise }, output.clone());
        node(self, Expr::Let { bindings: vec![(slot, verdict)], body }, output.clone())
    }

    /// Its branches may be bools and strings, which share no type but `any`.
    fn verdict(&mut self, callable: &Callable<'a>, args: Vec<Typed>, check: ExprRef<'a>) -> ExprId {
        let verdict = self.apply_to(callable.inlined(), args, check.span, Some((&Ty::Any).into()));
        if !verdict.ty.fits(&Ty::Bool) && !verdict.ty.fits(&Ty::String) {
            self.invalid::<()>(
                check,
                "a function that gives `#t`, `#f`, or a string that says what is wrong",
            );
        }
        self.must_have_no_effect(verdict.id, "a `:check`, unlike a `:reviewer-agent`,");
        verdict.id
    }
}
