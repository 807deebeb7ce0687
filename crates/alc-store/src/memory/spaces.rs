//! Key-value memory that lasts as long as the process.

use std::collections::BTreeMap;

use alc_ir::Value;
use alc_ports::{Failure, Memory, MemoryEntry, MemoryLimits, Replacement, Span};
use async_trait::async_trait;

use super::MemoryStore;

#[derive(Default)]
pub(super) struct Space {
    entries: BTreeMap<String, Entry>,
    /// The keys, in the order in which they were written.
    keys: BTreeMap<u64, String>,
}

struct Entry {
    value: Value,
    expires_at: Option<u64>,
    written: u64,
}

impl Entry {
    fn has_expired(&self, now: u64) -> bool {
        self.expires_at.is_some_and(|end| end <= now)
    }
}

impl Space {
    fn put(&mut self, key: &str, value: &Value, limits: MemoryLimits) {
        let Space { entries, keys } = self;
        let written = keys.last_key_value().map_or(0, |(last, _)| last + 1);
        let entry = Entry { value: value.clone(), expires_at: limits.expires_at, written };
        if let Some(replaced) = entries.insert(key.into(), entry) {
            keys.remove(&replaced.written);
        }
        keys.insert(written, key.into());
        while limits.capacity.is_some_and(|capacity| keys.len() as u64 > capacity)
            && let Some((_, oldest)) = keys.pop_first()
        {
            entries.remove(&oldest);
        }
    }

    fn remove(&mut self, key: &str) {
        self.entries.remove(key).and_then(|gone| self.keys.remove(&gone.written));
    }
}

/// Whatever its limit.
fn within<'a, T>(
    all: &'a BTreeMap<String, T>,
    span: Span<'a>,
) -> impl Iterator<Item = (&'a String, &'a T)> {
    all.range(span.first()..).take_while(move |(name, _)| name.starts_with(span.prefix))
}

impl MemoryStore {
    /// A space with no entries is not kept.
    fn in_space<T>(&self, name: &str, work: impl FnOnce(&mut Space) -> T) -> T {
        let spaces = &mut self.contents().spaces;
        let space = spaces.entry(name.into()).or_default();
        let result = work(space);
        if space.entries.is_empty() {
            spaces.remove(name);
        }
        result
    }
}

#[async_trait]
impl Memory for MemoryStore {
    async fn recall(&self, space: &str, key: &str, now: u64) -> Result<Option<Value>, Failure> {
        Ok(self.in_space(space, |space| {
            if space.entries.get(key)?.has_expired(now) {
                space.remove(key);
            }
            space.entries.get(key).map(|entry| entry.value.clone())
        }))
    }

    async fn remember(
        &self,
        space: &str,
        key: &str,
        value: &Value,
        limits: MemoryLimits,
    ) -> Result<(), Failure> {
        self.in_space(space, |space| space.put(key, value, limits));
        Ok(())
    }

    async fn replace(&self, replacement: Replacement<'_>) -> Result<bool, Failure> {
        let Replacement { space, key, expected, value, limits, receipt } = replacement;
        let spaces = &mut self.contents().spaces;
        let held = spaces.get(space).and_then(|space| space.entries.get(key));
        if held.map(|entry| &entry.value) != expected {
            return Ok(false);
        }
        spaces.entry(space.into()).or_default().put(key, value, limits);
        if let Some(receipt) = receipt {
            let receipts = spaces.entry(Replacement::RECEIPTS.into()).or_default();
            receipts.put(receipt, value, MemoryLimits::default());
        }
        Ok(true)
    }

    async fn forget(&self, space: &str, key: &str) -> Result<(), Failure> {
        self.in_space(space, |space| space.remove(key));
        Ok(())
    }

    async fn spaces(&self, names: Span<'_>) -> Result<Vec<String>, Failure> {
        let spaces = &self.contents().spaces;
        Ok(within(spaces, names).take(names.limit).map(|(name, _)| name.clone()).collect())
    }

    async fn entries(
        &self,
        space: &str,
        keys: Span<'_>,
        now: u64,
    ) -> Result<Vec<MemoryEntry>, Failure> {
        let listed = |(key, Entry { value, expires_at, .. }): (&String, &Entry)| MemoryEntry {
            key: key.clone(),
            value: value.clone(),
            expires_at: *expires_at,
        };
        Ok(self.in_space(space, |space| {
            let live = within(&space.entries, keys).filter(|(_, entry)| !entry.has_expired(now));
            live.take(keys.limit).map(listed).collect()
        }))
    }

    async fn forget_all(&self, space: &str, prefix: &str) -> Result<u64, Failure> {
        Ok(self.in_space(space, |space| {
            let keys = within(&space.entries, Span::starting(prefix)).map(|(key, _)| key.clone());
            let keys = Vec::from_iter(keys);
            keys.iter().for_each(|key| space.remove(key));
            keys.len() as u64
        }))
    }
}
