//! How every store lays out a count, so that a window of any length is summed in bounded work.
//!
//! A count's first [`FEW`] calls are read one by one, and most counts never have more. Each further
//! call is also added to one sum at each of [`LEVELS`] levels. At level `n`, a sum covers a slot of
//! `16ⁿ` milliseconds, so all that follows any moment is at most 15 slots of each level.

use alc_ir::Quantity;
use alc_ports::CountLimit;
use sha2::{Digest, Sha256};

// `redis/counts.lua` has these two as well.
pub(crate) const FEW: usize = 16;
pub(crate) const LEVELS: i64 = 11;
/// In the year 2527.
const LAST_STAMP: u64 = (1 << (4 * LEVELS)) - 1;

pub(crate) type Hash = [u8; 16];

pub(crate) fn fresh_secret() -> String {
    alc_journal::fresh_seed() + &alc_journal::fresh_seed()
}

/// The first half of HMAC-SHA256.
pub(crate) fn keyed_hash(secret: &str, text: &str) -> Hash {
    let padded = |pad: u8| -> [u8; 64] {
        std::array::from_fn(|place| secret.as_bytes().get(place).unwrap_or(&0) ^ pad)
    };
    let inner = Sha256::new().chain_update(padded(0x36)).chain_update(text).finalize();
    let outer = Sha256::new().chain_update(padded(0x5c)).chain_update(inner).finalize();
    std::array::from_fn(|place| outer[place])
}

/// A time, counted from 1, so that 0 is before every call.
pub(crate) fn stamp(millis: u64) -> i64 {
    millis.saturating_add(1).min(LAST_STAMP) as i64
}

/// The window holds the calls whose stamp is greater than this.
pub(crate) fn window_start(limit: &CountLimit, now_millis: u64) -> i64 {
    limit.window_millis.and_then(|window| now_millis.checked_sub(window)).map_or(0, stamp)
}

/// What a call adds to one count.
pub(crate) struct Addition<'a> {
    pub(crate) key: &'a str,
    pub(crate) amount: Quantity,
    /// The stamp from which it may be removed.
    pub(crate) expires: Option<i64>,
}

/// One for each key.
pub(crate) fn additions(limits: &[CountLimit], now_millis: u64) -> Vec<Addition<'_>> {
    let mut longest_first = Vec::from_iter(limits);
    longest_first.sort_by_key(|it| (&it.key, it.window_millis.map(std::cmp::Reverse)));
    longest_first.dedup_by_key(|it| &it.key);
    let additions = longest_first.into_iter().map(|limit| Addition {
        key: &limit.key,
        amount: limit.amount,
        expires: limit.window_millis.map(|window| stamp(now_millis.saturating_add(window))),
    });
    additions.collect()
}

/// How many expired calls, of any count, a new call removes: more than it adds.
pub(crate) fn most_swept(additions: &[Addition<'_>]) -> usize {
    additions.len() + 8
}
