//! The places in a node that hold other nodes, for passes that rewrite them.

pub(crate) use alc_ir::children_mut as children;
use alc_ir::{Expr, ExprId, Slot};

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
