//! The places in a node that hold other nodes, for passes that rewrite them.

use alc_ir::{Expr, ExprId, Slot};
use smallvec::{SmallVec, smallvec};

/// The variable that takes the value, or the items, of a node's child.
pub(crate) fn receiver(expr: &Expr, child: usize) -> Option<Slot> {
    match (expr, child) {
        (Expr::Let { bindings: vars, .. } | Expr::Loop { vars, .. }, _) => {
            vars.get(child).map(|var| var.0)
        }
        (Expr::Map(each) | Expr::Filter(each), 0) | (Expr::Fold { each, .. }, 1) => Some(each.item),
        (Expr::Fold { acc: slot, .. }, _) | (Expr::Guard { value: slot, .. }, 0) => Some(*slot),
        _ => None,
    }
}

/// The children whose value is the node's own.
pub(crate) fn tails(expr: &mut Expr) -> Vec<&mut ExprId> {
    match expr {
        Expr::Let { .. } | Expr::Seq(_) => children(expr).pop().into_iter().collect(),
        Expr::If { .. } | Expr::Route { .. } | Expr::Try { .. } => {
            children(expr).drain(1..).collect()
        }
        _ => Vec::new(),
    }
}

/// In the order of [`Expr::children`].
pub(crate) fn children(expr: &mut Expr) -> SmallVec<[&mut ExprId; 4]> {
    fn seconds<T>(pairs: &mut [(T, ExprId)]) -> impl Iterator<Item = &mut ExprId> {
        pairs.iter_mut().map(|pair| &mut pair.1)
    }
    use Expr::*;
    match expr {
        Const(_) | Local(_) | Deps | Earlier(_) | Now => SmallVec::new(),
        SharedMemory { .. } | Channel { .. } => SmallVec::new(),
        Seq(ids) | List(ids) | Recur(ids) | Parallel(ids) | Race(ids) => ids.iter_mut().collect(),
        Prim { args, .. } | Call { args, .. } => args.iter_mut().collect(),
        Record(fields) => seconds(fields).collect(),
        Let { bindings, body } => seconds(bindings).chain([body]).collect(),
        If { test, then, otherwise } => smallvec![test, then, otherwise],
        Route { value, cases, otherwise } => {
            [value].into_iter().chain(seconds(cases)).chain(otherwise).collect()
        }
        Loop { vars, body, otherwise, .. } => {
            seconds(vars).chain([body]).chain(otherwise).collect()
        }
        Map(each) | Filter(each) => smallvec![&mut each.list, &mut each.body],
        Fold { each, init, .. } => smallvec![init, &mut each.list, &mut each.body],
        Guard { body, check, otherwise, .. } => {
            [body, check].into_iter().chain(otherwise).collect()
        }
        Try { body, catches } => {
            [body].into_iter().chain(catches.iter_mut().map(|catch| &mut catch.body)).collect()
        }
        WithHooks { hooks, body } => hooks.iter_mut().map(|h| &mut h.body).chain([body]).collect(),
        WithMemory { store: a, body: b, .. }
        | Remember { key: a, value: b }
        | Update { key: a, body: b, .. }
        | Send { channel: a, value: b } => smallvec![a, b],
        Fail(id) | Sleep(id) | Recall(id) | Forget(id) | Receive(id) => smallvec![id],
        Timeout { body, .. } | Scoped { body, .. } | WithModel { body, .. } => smallvec![body],
        Cast { value, .. } | Emit { value, .. } => smallvec![value],
        Get { record: id, .. } | AskHuman { question: id, .. } => smallvec![id],
        Agent { message: id, .. } | Tool { args: id, .. } => smallvec![id],
    }
}
