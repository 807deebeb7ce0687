//! A list of values. To add an item at either end, or to drop one, does not copy the others.

use std::sync::{Arc, LazyLock};

use imbl::Vector;

use super::Value;
use super::size::{MOST_FLAT, Size};

/// The comma after an item.
const OVERHEAD: usize = 1;

pub struct List {
    items: Items,
    pub(super) size: Size,
}

enum Items {
    Flat(Box<[Value]>),
    Tree(Box<Vector<Value>>),
}

type Iter<'a> = either::Either<std::slice::Iter<'a, Value>, TreeIter<'a>>;
type TreeIter<'a> = imbl::vector::Iter<'a, Value, imbl::shared_ptr::DefaultSharedPtr>;

impl List {
    pub(super) fn new(items: Vec<Value>) -> List {
        let size = Size::of(items.iter().map(|item| (OVERHEAD, item)));
        let items = match items.len() {
            ..=MOST_FLAT => Items::Flat(items.into()),
            _ => Items::Tree(Box::new(items.into_iter().collect())),
        };
        List { items, size }
    }

    pub fn len(&self) -> usize {
        match &self.items {
            Items::Flat(items) => items.len(),
            Items::Tree(items) => items.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, index: usize) -> Option<&Value> {
        match &self.items {
            Items::Flat(items) => items.get(index),
            Items::Tree(items) => items.get(index),
        }
    }

    pub fn first(&self) -> Option<&Value> {
        self.get(0)
    }

    pub fn iter(&self) -> Iter<'_> {
        match &self.items {
            Items::Flat(items) => Iter::Left(items.iter()),
            Items::Tree(items) => Iter::Right(items.iter()),
        }
    }

    pub fn to_vec(&self) -> Vec<Value> {
        self.iter().cloned().collect()
    }

    pub fn followed_by(&self, item: &Value) -> Value {
        self.between(std::iter::empty(), std::iter::once(item))
    }

    /// With items before it and after it.
    pub(crate) fn between<'a>(
        &'a self,
        before: impl DoubleEndedIterator<Item = &'a Value>,
        after: impl Iterator<Item = &'a Value>,
    ) -> Value {
        let Items::Tree(tree) = &self.items else {
            return Value::list(before.chain(self).chain(after).cloned());
        };
        let (mut tree, mut size) = (tree.clone(), self.size);
        for item in before.rev() {
            size.add(OVERHEAD, item);
            tree.push_front(item.clone());
        }
        for item in after {
            size.add(OVERHEAD, item);
            tree.push_back(item.clone());
        }
        Value::List(Arc::new(List { items: Items::Tree(tree), size }))
    }

    /// Less its first `count` items. It takes as long as the shorter part.
    pub(crate) fn after(&self, count: usize) -> Value {
        let left = self.len().saturating_sub(count);
        if let (Items::Tree(tree), true) = (&self.items, left > count.max(MOST_FLAT)) {
            let (mut tree, mut size) = (tree.clone(), self.size);
            (0..count).map_while(|_| tree.pop_front()).for_each(|it| size.remove(OVERHEAD, &it));
            if !size.is_stale() {
                return Value::List(Arc::new(List { items: Items::Tree(tree), size }));
            }
        }
        Value::list((count..self.len()).filter_map(|index| self.get(index).cloned()))
    }
}

impl<'a> IntoIterator for &'a List {
    type Item = &'a Value;
    type IntoIter = Iter<'a>;

    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}

impl PartialEq for List {
    fn eq(&self, other: &List) -> bool {
        self.len() == other.len() && self.iter().eq(other)
    }
}

impl Default for &List {
    fn default() -> Self {
        static EMPTY: LazyLock<List> = LazyLock::new(|| List::new(Vec::new()));
        &EMPTY
    }
}
