//! The local store: one SQLite database in WAL mode, and a lock file for each run that is held.

mod database;
mod rescue;
mod run_lock;
mod setup;
mod tables;

use std::path::PathBuf;
use std::sync::Arc;

use alc_ir::Value;
use alc_ports::Failure;
use alc_ports::{
    Durability, Lease, Memory, MemoryLimits, NewRun, RunSummary, Status, Store, StoredRecord,
    StoredRun,
};
use async_trait::async_trait;

use crate::location::Local;
use crate::{newest_first, refusal};
use database::Database;
use run_lock::RunLock;
use tables::Hold;

pub(crate) struct SqliteStore {
    database: Database,
    locks: PathBuf,
}

impl SqliteStore {
    /// None if there is no store yet, and `create` is false.
    pub(crate) async fn open(local: Local, create: bool) -> Result<Option<SqliteStore>, Failure> {
        let name = format!("`{}`", local.database.display());
        database::blocking(name.into(), move |name| {
            let connection = setup::connect(&local, create)?;
            Ok(connection.map(|connection| SqliteStore {
                locks: local.locks(),
                database: Database::new(name.clone(), connection, local),
            }))
        })
        .await
    }

    fn lock(&self, id: &str, if_held: fn(&str) -> Failure) -> Result<Arc<RunLock>, Failure> {
        match RunLock::take(&self.locks, id) {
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
        let hash = run.bundle_hash.to_owned();
        let run = StoredRun {
            summary: run.summary.clone(),
            bundle: run.bundle.into(),
            records: run.records.to_vec(),
        };
        let create = lock.guard(move |tables, _| tables::create(tables, &run, &hash));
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

    async fn list(&self) -> Result<Vec<RunSummary>, Failure> {
        self.database.read(tables::list).await.map(newest_first)
    }

    async fn delete(&self, id: &str) -> Result<(), Failure> {
        let lock = self.lock_existing(id).await?;
        self.database.write(Durability::Written, lock.guard(tables::delete)).await
    }
}

#[async_trait]
impl Memory for SqliteStore {
    async fn recall(&self, space: &str, key: &str, now: u64) -> Result<Option<Value>, Failure> {
        let (space, key) = (space.to_owned(), key.to_owned());
        let recall = move |tables: &_| tables::recall(tables, &space, &key, now);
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
        let remember = move |tables: &_| tables::remember(tables, &space, &key, &json, limits);
        self.database.write(Durability::Written, remember).await
    }

    async fn replace(
        &self,
        space: &str,
        key: &str,
        expected: Option<&Value>,
        value: &Value,
    ) -> Result<bool, Failure> {
        let (space, key, json) = (space.to_owned(), key.to_owned(), value.to_json());
        let expected = expected.cloned();
        let replace = move |tables: &_| {
            let is_same = tables::recall(tables, &space, &key, 0)? == expected;
            if is_same {
                tables::remember(tables, &space, &key, &json, MemoryLimits::default())?;
            }
            Ok(is_same)
        };
        self.database.write(Durability::Written, replace).await
    }
}

struct SqliteLease {
    database: Database,
    lock: Arc<RunLock>,
    hold: Hold,
}

#[async_trait]
impl Lease for SqliteLease {
    fn fence(&self) -> u64 {
        self.hold.fence as u64
    }

    async fn append(
        &mut self,
        record: &StoredRecord,
        status: Option<Status>,
        durability: Durability,
    ) -> Result<(), Failure> {
        let (hold, record) = (self.hold, record.clone());
        let append =
            self.lock.guard(move |tables, id| tables::append(tables, id, hold, &record, status));
        self.database.write(durability, append).await
    }

    async fn release(self: Box<Self>) {}
}
