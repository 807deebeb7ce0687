//! The counts that rules keep across runs.

use alc_ir::Quantity;
use serde::{Deserialize, Serialize};

/// One limit on one count. A count is a list of calls, each with its time and its amount.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CountLimit {
    /// Names the count. It may be made from a customer's name, so a store keeps only a keyed hash.
    pub key: String,
    /// A call is within it until this long after its time. `None` is for ever.
    pub window_millis: Option<u64>,
    /// Below [`Quantity::MOST_COUNTED`]. `None` if a person has let this call pass it.
    pub most: Option<Quantity>,
    /// What this call adds: at most [`Quantity::MOST_COUNTED`], and the same wherever the key is.
    pub amount: Quantity,
}

impl CountLimit {
    /// Whether this call fits beside what the window already holds.
    pub fn admits(&self, used: Quantity) -> bool {
        self.most.is_none_or(|most| used + self.amount <= most)
    }
}

/// What a record changes in the counts, in the same atomic step as it is appended.
#[derive(Clone, Copy, Debug)]
pub enum Counting<'a> {
    /// If every limit admits the call, it is added to each of their counts, once. It stays there
    /// for the longest window that names the count here, whatever becomes of its run.
    Add { call: &'a str, limits: &'a [CountLimit], now_millis: u64 },
    /// Takes the call out of those of these counts that hold it.
    GiveBack { call: &'a str, keys: &'a [String] },
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Counted {
    Appended,
    /// Nothing was counted or appended. It holds what each limit's window already holds, in order.
    Refused(Vec<Quantity>),
}
