//! Summaries of what a node can reach, each made once from those below it.

use std::rc::Rc;

use alc_ir::{Expr, ExprId, Program};

/// A summary keeps no more keys, so that a long chain of calls stays linear.
pub(crate) const MAX_FEW: usize = 256;

/// A sorted set of keys, each with a node that shows it. Copies share their storage.
#[derive(Clone)]
pub(crate) struct Few<K>(Option<Rc<Vec<(K, ExprId)>>>);

impl<K: Ord + Clone> Few<K> {
    pub(crate) const NONE: Self = Few(None);

    pub(crate) fn entries(&self) -> &[(K, ExprId)] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = K> {
        self.entries().iter().map(|entry| entry.0.clone())
    }

    pub(crate) fn is_full(&self) -> bool {
        self.entries().len() == MAX_FEW
    }

    fn add(&mut self, key: &K, at: ExprId) {
        if let Err(index) = self.entries().binary_search_by(|entry| entry.0.cmp(key))
            && !self.is_full()
        {
            Rc::make_mut(self.0.get_or_insert_default()).insert(index, (key.clone(), at));
        }
    }

    pub(crate) fn with(mut self, keys: impl IntoIterator<Item = K>, at: ExprId) -> Self {
        keys.into_iter().for_each(|key| self.add(&key, at));
        self
    }

    pub(crate) fn union(sets: &[Self]) -> Self {
        let largest = sets.iter().rev().max_by_key(|set| set.entries().len());
        let mut all = largest.cloned().unwrap_or(Few::NONE);
        for set in sets {
            if !all.is_full() && !std::ptr::eq(set.entries(), all.entries()) {
                set.entries().iter().for_each(|(key, at)| all.add(key, *at));
            }
        }
        all
    }
}

/// `combine` gets the summaries of a node's children, then of its callees' bodies. Elaboration
/// emits both before the node, so one pass is enough.
pub(crate) fn bottom_up<T: Clone>(
    program: &Program,
    mut combine: impl FnMut(ExprId, &Expr, &[T]) -> T,
) -> Vec<T> {
    let (mut all, mut below) = (Vec::<T>::with_capacity(program.nodes.len()), Vec::new());
    for (index, node) in program.nodes.iter().enumerate() {
        let bodies = program.callees(&node.expr).into_iter().map(|callee| program[callee].body);
        below.clear();
        node.expr.for_each_child(|child| below.push(all[child.index()].clone()));
        below.extend(bodies.map(|body| all[body.index()].clone()));
        all.push(combine(ExprId(index as u32), &node.expr, &below));
    }
    all
}
