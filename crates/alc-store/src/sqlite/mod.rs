//! The local store: one SQLite database in WAL mode, and a folder with the names of the runs that
//! are held.

pub(crate) mod counts;
mod database;
mod fault;
mod index;
mod late_sync;
mod layout;
mod link;
mod listing;
mod memory;
mod queue;
mod reserve;
mod run_lock;
mod setup;
mod tables;
mod writer;

use std::sync::Arc;

use alc_ir::{Quantity, Value};
use alc_ports::Failure;
use alc_ports::{
    CountLimit, Counted, Counting, Durability, Grouping, Lease, Listing, Memory, MemoryEntry,
    MemoryLimits, NewRun, Replacement, RunQuery, RunSummary, Span, Standing, Store, StoredRecord,
    StoredRun, Sums,
};
use async_trait::async_trait;

use crate::location::Local;
use crate::refusal;
use database::Database;
use run_lock::{Locks, RunLock};
use tables::Hold;

pub(crate) struct SqliteStore {
    database: Database,
    locks: Locks,
}

impl SqliteStore {
    /// None if there is no store yet, and `create` is false.
    pub(crate) async fn open(local: Local, create: bool) -> Result<Option<SqliteStore>, Failure> {
        let database = Database::new(local.clone());
        if create {
            database.with_writer(|writer| writer.connect().map(drop)).await?;
        }
        let exists = create || database.is_laid_out().await?;
        Ok(exists.then(|| SqliteStore { locks: Locks::new(local.locks()), database }))
    }

    fn lock(&self, id: &str, if_held: fn(&str) -> Failure) -> Result<Arc<RunLock>, Failure> {
        match self.locks.take(id, self.database.expect_writes()) {
            Ok(lock) => lock.map(Arc::new).ok_or_else(|| if_held(id)),
            Err(error) => Err(refusal::unavailable(self.database.name(), error)),
        }
    }

    /// An unknown id takes no lock, which would make its creation look like a repeat.
    async fn lock_existing(&self, id: &str) -> Result<Arc<RunLock>, Failure> {
        let wanted = id.to_owned();
        self.database.read(move |tables| tables::find(tables, &wanted)).await?;
        self.lock(id, refusal::busy)
    }

    fn lease(&self, lock: Arc<RunLock>, hold: Hold) -> Box<dyn Lease> {
        Box::new(SqliteLease { database: self.database.clone(), lock, hold })
    }
}

#[async_trait]
impl Store for SqliteStore {
    async fn create(&self, run: NewRun<'_>) -> Result<Box<dyn Lease>, Failure> {
        let lock = self.lock(&run.summary.id, refusal::exists)?;
        let run = tables::Created::from(run);
        let create = lock.guard(move |tables, _| tables::create(tables, &run));
        let hold = self.database.write(Durability::Synced, create).await?;
        Ok(self.lease(lock, hold))
    }

    async fn acquire(&self, id: &str) -> Result<Box<dyn Lease>, Failure> {
        let lock = self.lock_existing(id).await?;
        let hold = self.database.write(Durability::Written, lock.guard(tables::acquire)).await?;
        Ok(self.lease(lock, hold))
    }

    async fn read(&self, id: &str) -> Result<StoredRun, Failure> {
        let id = id.to_owned();
        self.database.read(move |tables| tables::read(tables, &id)).await
    }

    async fn summary(&self, id: &str) -> Result<RunSummary, Failure> {
        let id = id.to_owned();
        self.database.read(move |tables| tables::summary_of(tables, &id)).await
    }

    async fn records(&self, id: &str, first: u64) -> Result<Vec<StoredRecord>, Failure> {
        let id = id.to_owned();
        self.database.read(move |tables| tables::records(tables, &id, first)).await
    }

    async fn list(&self, query: &RunQuery) -> Result<Vec<Listing>, Failure> {
        let query = query.clone();
        let list =
            move |it: &_| layout::stand_in_for_index(it).and_then(|()| listing::list(it, &query));
        self.database.read(list).await
    }

    async fn sums(&self, query: &RunQuery, by: Grouping) -> Result<Sums, Failure> {
        let query = query.clone();
        let sums = move |it: &_| {
            layout::stand_in_for_index(it).and_then(|()| listing::sums(it, &query, by))
        };
        self.database.read(sums).await
    }

    async fn due(&self, agents: &[String], now_millis: u64) -> Result<Vec<String>, Failure> {
        let mut due = self.database.read(move |tables| Ok(index::due(tables, now_millis)?)).await?;
        due.retain(|(id, agent)| agents.contains(agent) && !self.locks.is_held(id));
        Ok(due.into_iter().map(|(id, _)| id).collect())
    }

    async fn probe(&self) -> Result<(), Failure> {
        self.database.with_writer(writer::Writer::probe).await
    }

    async fn delete(&self, id: &str) -> Result<(), Failure> {
        let lock = self.lock_existing(id).await?;
        self.database.with_writer(move |writer| writer.delete(lock.id())).await
    }

    async fn scrub(&self) -> Result<(), Failure> {
        self.database.with_writer(writer::Writer::scrub).await
    }
}

#[async_trait]
impl Memory for SqliteStore {
    async fn recall(&self, space: &str, key: &str, now: u64) -> Result<Option<Value>, Failure> {
        let (space, key) = (space.to_owned(), key.to_owned());
        let recall = move |tables: &_| memory::recall(tables, &space, &key, now);
        self.database.write(Durability::Written, recall).await
    }

    async fn remember(
        &self,
        space: &str,
        key: &str,
        value: &Value,
        limits: MemoryLimits,
    ) -> Result<(), Failure> {
        let (space, key, json) = (space.to_owned(), key.to_owned(), value.to_json());
        let remember = move |tables: &_| memory::remember(tables, &space, &key, &json, limits);
        self.database.write(Durability::Written, remember).await
    }

    async fn replace(&self, replacement: Replacement<'_>) -> Result<bool, Failure> {
        let Replacement { space, key, expected, value, limits, receipt } = replacement;
        let (space, key, json) = (space.to_owned(), key.to_owned(), value.to_json());
        let (expected, receipt) = (expected.cloned(), receipt.map(str::to_owned));
        let replace = move |tables: &_| {
            if memory::recall(tables, &space, &key, 0)? != expected {
                return Ok(false);
            }
            memory::remember(tables, &space, &key, &json, limits)?;
            if let Some(key) = &receipt {
                memory::remember(
                    tables,
                    Replacement::RECEIPTS,
                    key,
                    &json,
                    MemoryLimits::default(),
                )?;
            }
            Ok(true)
        };
        self.database.write(Durability::Written, replace).await
    }

    async fn forget(&self, space: &str, key: &str) -> Result<(), Failure> {
        let (space, key) = (space.to_owned(), key.to_owned());
        let forget = move |tables: &_| memory::forget(tables, &space, &key);
        self.database.write(Durability::Written, forget).await
    }

    async fn spaces(&self, names: Span<'_>) -> Result<Vec<String>, Failure> {
        let names = memory::Names::from(names);
        self.database.read(move |tables| memory::spaces(tables, &names)).await
    }

    async fn entries(
        &self,
        space: &str,
        keys: Span<'_>,
        now: u64,
    ) -> Result<Vec<MemoryEntry>, Failure> {
        let (space, keys) = (space.to_owned(), memory::Names::from(keys));
        self.database.read(move |tables| memory::entries(tables, &space, &keys, now)).await
    }

    async fn forget_all(&self, space: &str, prefix: &str) -> Result<u64, Failure> {
        let (space, keys) = (space.to_owned(), memory::Names::from(Span::starting(prefix)));
        let forget = move |tables: &_| memory::forget_all(tables, &space, &keys);
        self.database.write(Durability::Written, forget).await
    }
}

struct SqliteLease {
    database: Database,
    lock: Arc<RunLock>,
    hold: Hold,
}

impl SqliteLease {
    async fn write(
        &self,
        record: &StoredRecord,
        standing: Option<&Standing>,
        durability: Durability,
        change: Option<counts::Change>,
    ) -> Result<Counted, Failure> {
        let (hold, record, standing) = (self.hold, record.clone(), standing.cloned());
        let append = self.lock.guard(move |tables, id| {
            tables::append(tables, id, hold, &record, standing.as_ref(), change.as_ref())
        });
        self.database.write(durability, append).await
    }
}

#[async_trait]
impl Lease for SqliteLease {
    fn fence(&self) -> u64 {
        self.hold.fence as u64
    }

    async fn append(
        &mut self,
        record: &StoredRecord,
        standing: Option<&Standing>,
        durability: Durability,
    ) -> Result<(), Failure> {
        self.write(record, standing, durability, None).await.map(drop)
    }

    async fn append_counting(
        &mut self,
        record: &StoredRecord,
        standing: Option<&Standing>,
        durability: Durability,
        counting: Counting<'_>,
    ) -> Result<Counted, Failure> {
        self.write(record, standing, durability, Some(counting.into())).await
    }

    async fn used(
        &mut self,
        limits: &[CountLimit],
        now_millis: u64,
    ) -> Result<Vec<Quantity>, Failure> {
        let limits = limits.to_vec();
        self.database.read(move |tables| Ok(counts::used(tables, &limits, now_millis)?)).await
    }

    async fn release(self: Box<Self>) {}
}
