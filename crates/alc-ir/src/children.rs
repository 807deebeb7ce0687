//! The places in a node that hold other nodes.

use smallvec::{SmallVec, smallvec};

use crate::{Expr, ExprId};

/// In the order of [`Expr::children`].
pub fn children_mut(expr: &mut Expr) -> SmallVec<[&mut ExprId; 4]> {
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
