//! A store that lasts as long as the process.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_ir::{Quantity, Value};
use alc_ports::Failure;
use alc_ports::{
    CountLimit, Counted, Counting, Digest, Durability, Lease, Listing, Memory, MemoryLimits,
    NewRun, Replacement, RunQuery, RunSummary, SharedText, Standing, Store, StoredRecord,
    StoredRun,
};
use async_trait::async_trait;
use rusqlite::Connection;

use crate::refusal;
use crate::sqlite::counts;

/// Keeps everything in memory. Its clones share what they keep.
#[derive(Clone, Default)]
pub struct MemoryStore(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    runs: HashMap<String, Run>,
    /// Each run's start and id.
    order: BTreeSet<(u64, String)>,
    /// By hash, each with how many runs have it.
    texts: HashMap<String, (Arc<str>, usize)>,
    spaces: HashMap<String, Space>,
    /// SQLite's tables of counts, in memory. They are made when a rule first needs them.
    counts: Option<Connection>,
}

struct Run {
    stored: StoredRun,
    digest: Option<Digest>,
    hashes: Vec<String>,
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

impl Run {
    fn answers(&self, query: &RunQuery) -> bool {
        let (run, words) =
            (&self.stored.summary, self.digest.as_ref().and_then(|it| it.words.as_ref()));
        query.agent.as_ref().is_none_or(|agent| *agent == run.agent_name)
            && query.status.is_none_or(|status| status == run.status)
            && words.is_none_or(|words| query.words.iter().all(|word| words.contains(word)))
    }
}

impl Contents {
    fn share(&mut self, SharedText { hash, text }: &SharedText<'_>) -> Arc<str> {
        let (text, users) = self.texts.entry((*hash).into()).or_insert_with(|| ((*text).into(), 0));
        *users += 1;
        text.clone()
    }

    fn run(&mut self, id: &str) -> Result<&mut Run, Failure> {
        self.runs.get_mut(id).ok_or_else(|| refusal::unknown(id))
    }

    /// One transaction on the counts.
    fn with_counts<T>(
        &mut self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Failure> {
        let transact = || {
            let connection = match &mut self.counts {
                Some(connection) => connection,
                missing => {
                    let connection = Connection::open_in_memory()?;
                    connection.execute_batch(counts::TABLES)?;
                    missing.insert(connection)
                }
            };
            let tables = connection.transaction()?;
            let result = work(&tables)?;
            tables.commit().map(|()| result)
        };
        transact().map_err(|error| refusal::unavailable("`memory`", error))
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
        let stored = StoredRun {
            summary: run.summary.clone(),
            bundle: contents.share(&run.bundle),
            texts: run.texts.iter().map(|text| contents.share(text)).collect(),
            records: run.records.to_vec(),
        };
        contents.order.insert((run.summary.started_at, id.clone()));
        let hashes = run.texts.iter().chain([&run.bundle]).map(|it| it.hash.to_owned()).collect();
        let run = Run { stored, digest: run.digest.cloned(), hashes, fence: 0, held: false };
        Ok(self.hold(contents.runs.entry(id.clone()).or_insert(run)))
    }

    async fn acquire(&self, id: &str) -> Result<Box<dyn Lease>, Failure> {
        Ok(self.hold(self.contents().free_run(id)?))
    }

    async fn read(&self, id: &str) -> Result<StoredRun, Failure> {
        Ok(self.contents().run(id)?.stored.clone())
    }

    async fn summary(&self, id: &str) -> Result<RunSummary, Failure> {
        Ok(self.contents().run(id)?.stored.summary.clone())
    }

    async fn records(&self, id: &str, first: u64) -> Result<Vec<StoredRecord>, Failure> {
        Ok(self
            .contents()
            .run(id)?
            .stored
            .records
            .get(first as usize..)
            .unwrap_or_default()
            .to_vec())
    }

    async fn list(&self, query: &RunQuery) -> Result<Vec<Listing>, Failure> {
        let (contents, last) = (self.contents(), (u64::MAX, String::new()));
        let ids = contents.order.range(..query.after.as_ref().unwrap_or(&last)).rev();
        let runs = ids.filter_map(|(_, id)| contents.runs.get(id)).filter(|run| run.answers(query));
        let listing = |run: &Run| Listing {
            summary: run.stored.summary.clone(),
            row: run.digest.as_ref().filter(|_| query.with_rows).map(|it| it.row.clone()),
        };
        Ok(runs.take(query.limit).map(listing).collect())
    }

    async fn probe(&self) -> Result<(), Failure> {
        Ok(())
    }

    async fn delete(&self, id: &str) -> Result<(), Failure> {
        let mut contents = self.contents();
        let started_at = contents.free_run(id)?.stored.summary.started_at;
        contents.order.remove(&(started_at, id.to_owned()));
        for hash in contents.runs.remove(id).into_iter().flat_map(|run| run.hashes) {
            match contents.texts.get_mut(&hash) {
                Some((_, users @ 2..)) => *users -= 1,
                _ => drop(contents.texts.remove(&hash)),
            }
        }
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

    async fn replace(&self, replacement: Replacement<'_>) -> Result<bool, Failure> {
        let Replacement { space, key, expected, value, limits, receipt } = replacement;
        let mut contents = self.contents();
        let space = contents.spaces.entry(space.into()).or_default();
        if space.entries.get(key).map(|entry| &entry.value) != expected {
            return Ok(false);
        }
        space.put(key, value, limits);
        if let Some(receipt) = receipt {
            let receipts = contents.spaces.entry(Replacement::RECEIPTS.into()).or_default();
            receipts.put(receipt, value, MemoryLimits::default());
        }
        Ok(true)
    }

    async fn forget(&self, space: &str, key: &str) -> Result<(), Failure> {
        if let Some(Space { entries, keys }) = self.contents().spaces.get_mut(space) {
            entries.remove(key).and_then(|forgotten| keys.remove(&forgotten.written));
        }
        Ok(())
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

impl MemoryLease {
    fn write(
        &self,
        record: &StoredRecord,
        standing: Option<&Standing>,
        counting: Option<Counting<'_>>,
    ) -> Result<Counted, Failure> {
        let mut contents = self.store.contents();
        let records = &contents.run(&self.id)?.stored.records;
        if record.seq == records.len() as u64 {
            if let Some(counting) = counting
                && let refused @ Counted::Refused(_) =
                    contents.with_counts(|tables| counts::apply(tables, &counting.into()))?
            {
                return Ok(refused);
            }
            contents.run(&self.id)?.stored.records.push(record.clone());
        } else if records.last() != Some(record) {
            return Err(refusal::out_of_order(&self.id, record.seq));
        }
        if let Some(standing) = standing {
            let run = contents.run(&self.id)?;
            (run.stored.summary.status, run.digest) = (standing.status, standing.digest.clone());
        }
        Ok(Counted::Appended)
    }
}

#[async_trait]
impl Lease for MemoryLease {
    fn fence(&self) -> u64 {
        self.fence
    }

    async fn append(
        &mut self,
        record: &StoredRecord,
        standing: Option<&Standing>,
        _: Durability,
    ) -> Result<(), Failure> {
        self.write(record, standing, None).map(drop)
    }

    async fn append_counting(
        &mut self,
        record: &StoredRecord,
        standing: Option<&Standing>,
        _: Durability,
        counting: Counting<'_>,
    ) -> Result<Counted, Failure> {
        self.write(record, standing, Some(counting))
    }

    async fn used(
        &mut self,
        limits: &[CountLimit],
        now_millis: u64,
    ) -> Result<Vec<Quantity>, Failure> {
        self.store.contents().with_counts(|tables| counts::used(tables, limits, now_millis))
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
