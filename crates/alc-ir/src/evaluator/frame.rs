//! The variables of one call of a function.

use crate::{Slot, Value};

#[derive(Clone, Default)]
pub struct Frame {
    slots: Vec<Option<Value>>,
    /// What a `recur` has just handed to its loop. It is in tail position, so nothing comes between.
    pub(super) next_round: Option<Vec<Value>>,
}

impl Frame {
    pub fn of(args: Vec<Value>) -> Frame {
        Frame { slots: args.into_iter().map(Some).collect(), next_round: None }
    }

    pub fn get(&self, slot: Slot) -> Option<&Value> {
        self.slots.get(slot.index())?.as_ref()
    }

    pub fn set(&mut self, slot: Slot, value: Value) {
        if self.slots.len() <= slot.index() {
            self.slots.resize(slot.index() + 1, None);
        }
        self.slots[slot.index()] = Some(value);
    }

    /// A copy, with one more variable.
    #[must_use]
    pub fn with(&self, slot: Slot, value: Value) -> Frame {
        let mut frame = self.clone();
        frame.set(slot, value);
        frame
    }
}
