//! A store that lasts as long as the process.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_ir::Value;
use alc_ports::Failure;
use alc_ports::{
    Durability, Lease, Memory, MemoryLimits, NewRun, RunSummary, Status, Store, StoredRecord,
    StoredRun,
};
use async_trait::async_trait;

use crate::{newest_first, refusal};

/// Keeps everything in memory. Its clones share what they keep.
#[derive(Clone, Default)]
pub struct MemoryStore(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    runs: HashMap<String, Run>,
    bundles: HashMap<String, Arc<str>>,
    spaces: HashMap<String, Space>,
}

struct Run {
    stored: StoredRun,
    fence: u64,
    held: bool,
}

#[derive(Default)]
struct Space {
    entries: HashMap<String, Entry>,
    /// The keys, in the order in which they were written.
    keys: BTreeMap<u64, String>,
}

struct Entry {
    value: Value,
    expires_at: Option<u64>,
    written: u64,
}

impl MemoryStore {
    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn hold(&self, run: &mut Run) -> Box<dyn Lease> {
        run.held = true;
        run.fence += 1;
        let id = run.stored.summary.id.clone();
        Box::new(MemoryLease { store: self.clone(), id, fence: run.fence })
    }
}

impl Contents {
    fn run(&mut self, id: &str) -> Result<&mut Run, Failure> {
        self.runs.get_mut(id).ok_or_else(|| refusal::unknown(id))
    }

    fn free_run(&mut self, id: &str) -> Result<&mut Run, Failure> {
        let run = self.run(id)?;
        if run.held { Err(refusal::busy(id)) } else { Ok(run) }
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn create(&self, run: NewRun<'_>) -> Result<Box<dyn Lease>, Failure> {
        let mut contents = self.contents();
        let id = &run.summary.id;
        if contents.runs.contains_key(id) {
            return Err(refusal::exists(id));
        }
        let bundle = contents.bundles.entry(run.bundle_hash.into());
        let bundle = bundle.or_insert_with(|| run.bundle.into()).clone();
        let stored =
            StoredRun { summary: run.summary.clone(), bundle, records: run.records.to_vec() };
        let run = Run { stored, fence: 0, held: false };
        Ok(self.hold(contents.runs.entry(id.clone()).or_insert(run)))
    }

    async fn acquire(&self, id: &str) -> Result<Box<dyn Lease>, Failure> {
        Ok(self.hold(self.contents().free_run(id)?))
    }

    async fn read(&self, id: &str) -> Result<StoredRun, Failure> {
        Ok(self.contents().run(id)?.stored.clone())
    }

    async fn list(&self) -> Result<Vec<RunSummary>, Failure> {
        let contents = self.contents();
        Ok(newest_first(contents.runs.values().map(|run| run.stored.summary.clone()).collect()))
    }

    async fn delete(&self, id: &str) -> Result<(), Failure> {
        let mut contents = self.contents();
        contents.free_run(id)?;
        contents.runs.remove(id);
        contents.bundles.retain(|_, bundle| Arc::strong_count(bundle) > 1);
        Ok(())
    }
}

#[async_trait]
impl Memory for MemoryStore {
    async fn recall(&self, space: &str, key: &str, now: u64) -> Result<Option<Value>, Failure> {
        let mut contents = self.contents();
        let Some(Space { entries, keys }) = contents.spaces.get_mut(space) else { return Ok(None) };
        if entries.get(key).is_some_and(|entry| entry.expires_at.is_some_and(|end| end <= now)) {
            entries.remove(key).and_then(|expired| keys.remove(&expired.written));
        }
        Ok(entries.get(key).map(|entry| entry.value.clone()))
    }

    async fn remember(
        &self,
        space: &str,
        key: &str,
        value: &Value,
        limits: MemoryLimits,
    ) -> Result<(), Failure> {
        self.contents().spaces.entry(space.into()).or_default().put(key, value, limits);
        Ok(())
    }

    async fn replace(
        &self,
        space: &str,
        key: &str,
        expected: Option<&Value>,
        value: &Value,
    ) -> Result<bool, Failure> {
        let mut contents = self.contents();
        let space = contents.spaces.entry(space.into()).or_default();
        let is_same = space.entries.get(key).map(|entry| &entry.value) == expected;
        if is_same {
            space.put(key, value, MemoryLimits::default());
        }
        Ok(is_same)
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
}

struct MemoryLease {
    store: MemoryStore,
    id: String,
    fence: u64,
}

#[async_trait]
impl Lease for MemoryLease {
    fn fence(&self) -> u64 {
        self.fence
    }

    async fn append(
        &mut self,
        record: &StoredRecord,
        status: Option<Status>,
        _: Durability,
    ) -> Result<(), Failure> {
        let mut contents = self.store.contents();
        let StoredRun { summary, records, .. } = &mut contents.run(&self.id)?.stored;
        if record.seq == records.len() as u64 {
            records.push(record.clone());
        } else if records.last() != Some(record) {
            return Err(refusal::out_of_order(&self.id, record.seq));
        }
        summary.status = status.unwrap_or(summary.status);
        Ok(())
    }

    async fn release(self: Box<Self>) {}
}

impl Drop for MemoryLease {
    fn drop(&mut self) {
        if let Ok(run) = self.store.contents().run(&self.id) {
            run.held = false;
        }
    }
}
