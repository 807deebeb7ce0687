//! The size of a collection, kept as it changes. Sharing lets a small heap hold a huge value.

use super::Value;

/// A collection with more items than this is persistent, so that a changed copy shares the rest.
/// A smaller one is a slice, which takes a tenth of the memory.
pub(super) const MOST_FLAT: usize = 32;

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    /// Of the items, as JSON.
    bytes: usize,
    /// The depth of the deepest items, and how many those are.
    depth: u32,
    deepest: u32,
}

impl Size {
    /// Each item comes with the bytes of JSON that go with it.
    pub(super) fn of<'a>(items: impl Iterator<Item = (usize, &'a Value)>) -> Size {
        let mut size = Size::default();
        items.for_each(|(overhead, item)| size.add(overhead, item));
        size
    }

    pub(super) fn add(&mut self, overhead: usize, item: &Value) {
        self.bytes = self.bytes.saturating_add(overhead).saturating_add(item.bytes());
        let depth = item.depth() as u32;
        if depth > self.depth {
            (self.depth, self.deepest) = (depth, 0);
        }
        self.deepest += u32::from(depth == self.depth);
    }

    pub(super) fn remove(&mut self, overhead: usize, item: &Value) {
        self.bytes = self.bytes.saturating_sub(overhead).saturating_sub(item.bytes());
        self.deepest -= u32::from(item.depth() as u32 == self.depth);
    }

    /// The last of the deepest items has gone, so the collection must be measured again.
    pub(super) fn is_stale(self) -> bool {
        self.deepest == 0 && self.depth > 0
    }

    pub(super) fn bytes(self) -> usize {
        self.bytes.saturating_add(2)
    }

    pub(super) fn depth(self) -> usize {
        self.depth as usize + 1
    }
}
