//! A store that tells the hub of each record that this process appends.

use std::sync::Arc;

use alc_engine::{Error, RunSummary, Status, Value};
use alc_ports::{Durability, Lease, Memory, MemoryLimits, NewRun, Store, StoredRecord, StoredRun};
use async_trait::async_trait;

use crate::hub::Hub;

pub(crate) struct WatchedStore {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) hub: Arc<Hub>,
}

struct WatchedLease {
    id: String,
    lease: Box<dyn Lease>,
    hub: Arc<Hub>,
}

impl WatchedStore {
    fn watch(&self, id: &str, lease: Box<dyn Lease>) -> Box<dyn Lease> {
        Box::new(WatchedLease { id: id.to_owned(), lease, hub: self.hub.clone() })
    }
}

#[async_trait]
impl Store for WatchedStore {
    async fn create(&self, run: NewRun<'_>) -> Result<Box<dyn Lease>, Error> {
        Ok(self.watch(&run.summary.id, self.store.create(run).await?))
    }

    async fn acquire(&self, id: &str) -> Result<Box<dyn Lease>, Error> {
        Ok(self.watch(id, self.store.acquire(id).await?))
    }

    async fn read(&self, id: &str) -> Result<StoredRun, Error> {
        self.store.read(id).await
    }

    async fn list(&self) -> Result<Vec<RunSummary>, Error> {
        self.store.list().await
    }

    async fn delete(&self, id: &str) -> Result<(), Error> {
        self.store.delete(id).await
    }
}

#[async_trait]
impl Memory for WatchedStore {
    async fn recall(&self, space: &str, key: &str, now: u64) -> Result<Option<Value>, Error> {
        self.store.recall(space, key, now).await
    }

    async fn remember(
        &self,
        space: &str,
        key: &str,
        value: &Value,
        limits: MemoryLimits,
    ) -> Result<(), Error> {
        self.store.remember(space, key, value, limits).await
    }

    async fn replace(
        &self,
        space: &str,
        key: &str,
        expected: Option<&Value>,
        value: &Value,
    ) -> Result<bool, Error> {
        self.store.replace(space, key, expected, value).await
    }
}

#[async_trait]
impl Lease for WatchedLease {
    fn fence(&self) -> u64 {
        self.lease.fence()
    }

    async fn append(
        &mut self,
        record: &StoredRecord,
        status: Option<Status>,
        durability: Durability,
    ) -> Result<(), Error> {
        self.lease.append(record, status, durability).await?;
        let comes_to_rest = status.is_some_and(|status| status != Status::Pending);
        self.hub.appended(&self.id, record.seq, comes_to_rest);
        Ok(())
    }

    async fn release(self: Box<Self>) {
        self.lease.release().await;
    }
}
