//! Adds nodes and functions to the program, and computes those that are constant.

use std::mem::replace;
use std::sync::Arc;

use alc_ir::{Expr, ExprId, FnId, Function, Slot, Value};
use alc_syntax::Span;
use smallvec::SmallVec;

use super::checker::Checker;
use super::expr::Repeat;
use crate::checked::NodeInfo;
use crate::children::tails;
use crate::constants::{Constants, Flags, Stop};
use crate::diagnostics::unbounded;
use crate::types::{Field, Ty, Typed};

/// The function being built.
#[derive(Default)]
pub(super) struct Frame<'a> {
    pub params: u32,
    /// For each slot, the expression that `let` gave it. No slot is used twice.
    pub definitions: Vec<Option<ExprId>>,
    pub loops: Vec<Repeat<'a>>,
    /// The lambdas being inlined, by the place of their source.
    pub inlining: Vec<usize>,
    /// A plain function may be inlined, to make constants of its parameters.
    pub may_inline: bool,
    pub must_inline: bool,
}

impl Checker<'_> {
    pub(super) fn next_id(&self) -> ExprId {
        ExprId(self.flags.len() as u32)
    }

    pub(super) fn emit(&mut self, mut expr: Expr, ty: Ty, span: Span) -> ExprId {
        let id = self.next_id();
        let mut flags = Flags { effect: expr.is_effect(), ..Flags::default() };
        let mut children = SmallVec::<[ExprId; 8]>::new();
        expr.for_each_child(|child| children.push(child));
        for child in children {
            let below = self.flags[child.index()];
            flags.effect |= below.effect;
            match (below.recurs, &expr) {
                (None, _) => {}
                (_, Expr::Loop { body, .. }) if *body == child => {}
                (Some(recur), _) => {
                    if tails(&mut expr).iter().any(|tail| **tail == child) {
                        flags.recurs = Some(recur);
                    } else {
                        self.report(unbounded::misplaced_recur(self.span(recur), span));
                    }
                }
            }
        }
        match &expr {
            Expr::Recur(_) => flags.recurs = Some(id),
            Expr::Call { function, .. } => flags.effect |= self.has_effect(*function),
            _ => {}
        }
        if self.out.owners.last().is_none_or(|run| run.1.as_deref() != self.owner) {
            self.out.owners.push((id, self.owner.map(Arc::from)));
        }
        self.flags.push(flags);
        self.out.nodes.push(NodeInfo { span, ty });
        self.out.program.add_node(alc_ir::Node { expr, at: Default::default() })
    }

    pub(super) fn typed(&mut self, expr: Expr, ty: Ty, span: Span) -> Typed {
        Typed { id: self.emit(expr, ty.clone(), span), ty, from: None }
    }

    /// A node whose value is that of `inner`.
    pub(super) fn enclose(&mut self, expr: Expr, inner: Typed, span: Span) -> Typed {
        Typed { id: self.emit(expr, inner.ty.clone(), span), ..inner }
    }

    pub(super) fn literal(&mut self, value: impl Into<Value>, span: Span) -> ExprId {
        let value = value.into();
        let ty = if let Value::Str(_) = value { Ty::String } else { Ty::of_quoted(&value) };
        self.emit(Expr::Const(value), ty, span)
    }

    /// A field of the function's one argument.
    pub(super) fn input_field(&mut self, input: &Ty, field: &Field, span: Span) -> Typed {
        let record = self.emit(Expr::Local(Slot(0)), input.clone(), span);
        let expr = self.field_of(record, input, &field.name, span);
        self.typed(expr, field.ty.clone(), span)
    }

    /// Reads a field of a record of this type. One that may be left out is then null.
    pub(super) fn field_of(&mut self, record: ExprId, ty: &Ty, name: &str, span: Span) -> Expr {
        let may_lack = |ty: &Ty| ty.field(name).is_some_and(Field::may_be_absent);
        let may_be_absent = match ty.bare() {
            Ty::Union(union) => union.cases.iter().any(|case| may_lack(&case.1)),
            _ => may_lack(ty),
        };
        match may_be_absent {
            true => Expr::prim(alc_ir::Prim::Lookup, vec![record, self.literal(name, span)]),
            false => Expr::Get { record, field: name.to_owned() },
        }
    }

    /// Stands in for an expression that has been reported.
    pub(super) fn broken(&mut self, span: Span) -> Typed {
        let typed = self.typed(Expr::Const(Value::Null), Ty::Unknown, span);
        self.mark_broken(typed.id);
        typed
    }

    pub(super) fn mark_broken(&mut self, id: ExprId) {
        self.flags[id.index()].broken = true;
        // The evaluator reads these two without asking its world, which is what refuses a broken node.
        if let leaf @ (Expr::Const(_) | Expr::Local(_)) =
            &mut self.out.program.nodes[id.index()].expr
        {
            *leaf = Expr::Seq(Vec::new());
        }
    }

    pub(super) fn span(&self, id: ExprId) -> Span {
        self.out.span(id)
    }

    pub(super) fn has_effect(&self, function: FnId) -> bool {
        self.flags[self.out.program[function].body.index()].effect
    }

    pub(super) fn slot(&mut self, definition: Option<ExprId>) -> Slot {
        self.frame.definitions.push(definition);
        Slot(self.frame.definitions.len() as u32 - 1)
    }

    /// Builds a function whose arguments arrive in the first `params` slots. Gives its result's type.
    pub(super) fn function(
        &mut self,
        name: &str,
        params: u32,
        body: impl FnOnce(&mut Self) -> Typed,
    ) -> (FnId, Ty) {
        let frame = Frame { params, definitions: vec![None; params as usize], ..Frame::default() };
        let outer = replace(&mut self.frame, frame);
        let body = body(self);
        let slots = replace(&mut self.frame, outer).definitions.len() as u32;
        let function = Function { name: name.to_owned(), params, slots, body: body.id };
        (self.out.program.add_function(function), body.ty)
    }

    pub(super) fn note_input(&mut self, function: FnId, input: &Ty, at: Span) {
        self.out.inputs.insert(function, (input.clone(), at));
    }

    /// The value of a node of the function being built, given the values of some slots.
    pub(super) fn evaluate(&mut self, id: ExprId, given: &[(Slot, Value)]) -> Result<Value, Stop> {
        let (program, definitions) = (&self.out.program, &self.frame.definitions);
        let constants = Constants { program, flags: &self.flags, definitions };
        let result = constants.value(id, given, &mut self.steps_left);
        if let Err(Stop::OutOfSteps(at)) = result {
            self.spend(usize::MAX, self.span(at));
        }
        result
    }
}
