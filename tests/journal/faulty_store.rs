//! A store that fails where a test says, and keeps what a real one would have kept.

use std::sync::{Arc, Mutex};

use alc_agent::{Code, Error, RunSummary, Value};
use alc_ir::Quantity;
use alc_ports::{
    CountLimit, Counted, Counting, Durability, Grouping, Lease, Listing, Memory, MemoryEntry,
    MemoryLimits, NewRun, RunQuery, Span, Standing, Store, StoredRecord, StoredRun, Sums,
};
use async_trait::async_trait;
use tokio::sync::Notify;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// The write fails, as on a full disk.
    Refused,
    /// The write succeeds, and the reply is lost.
    Unacknowledged,
    /// The process dies just before the write.
    DeathBefore,
    DeathAfter,
}

pub(super) const FAULTS: [Fault; 4] =
    [Fault::Refused, Fault::Unacknowledged, Fault::DeathBefore, Fault::DeathAfter];

/// Takes the number of a write, from 0.
type Plan = Box<dyn FnMut(usize) -> Option<Fault> + Send>;

struct State {
    plan: Plan,
    writes: usize,
    faults: usize,
}

#[derive(Clone)]
pub(super) struct FaultyStore {
    inner: Arc<dyn Store>,
    state: Arc<Mutex<State>>,
    died: Arc<Notify>,
}

impl FaultyStore {
    pub(super) fn new(plan: impl FnMut(usize) -> Option<Fault> + Send + 'static) -> FaultyStore {
        let state = State { plan: Box::new(plan), writes: 0, faults: 0 };
        FaultyStore {
            inner: Arc::new(alc_store::MemoryStore::default()),
            state: Arc::new(Mutex::new(state)),
            died: Arc::default(),
        }
    }

    pub(super) fn once(fault: Fault, at: usize) -> FaultyStore {
        FaultyStore::new(move |write| (write == at).then_some(fault))
    }

    /// One write in five fails, so recovery itself is cut short too.
    pub(super) fn storm(seed: u64) -> FaultyStore {
        let mut random = fastrand::Rng::with_seed(seed);
        FaultyStore::new(move |_| FAULTS.get(random.usize(..20)).copied())
    }

    pub(super) fn writes(&self) -> usize {
        self.state.lock().unwrap().writes
    }

    pub(super) fn faults(&self) -> usize {
        self.state.lock().unwrap().faults
    }

    /// `None` if the process died, which drops all that it was doing.
    pub(super) async fn process<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.died.notified() => None,
            result = work => Some(result),
        }
    }

    async fn write<T>(&self, write: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        // A real write takes time, in which other branches move.
        tokio::task::yield_now().await;
        let fault = {
            let state = &mut *self.state.lock().unwrap();
            let fault = (state.plan)(state.writes);
            state.writes += 1;
            state.faults += usize::from(fault.is_some());
            fault
        };
        let Some(fault) = fault else { return write.await };
        if matches!(fault, Fault::Unacknowledged | Fault::DeathAfter) {
            write.await?;
        }
        if matches!(fault, Fault::DeathBefore | Fault::DeathAfter) {
            self.died.notify_waiters();
            return std::future::pending().await;
        }
        Err(Error::new(Code::Store, "the disk is full"))
    }
}

#[async_trait]
impl Store for FaultyStore {
    async fn create(&self, run: NewRun<'_>) -> Result<Box<dyn Lease>, Error> {
        Ok(Box::new(FaultyLease(self.write(self.inner.create(run)).await?, self.clone())))
    }

    async fn acquire(&self, id: &str) -> Result<Box<dyn Lease>, Error> {
        Ok(Box::new(FaultyLease(self.inner.acquire(id).await?, self.clone())))
    }

    async fn read(&self, id: &str) -> Result<StoredRun, Error> {
        self.inner.read(id).await
    }

    async fn summary(&self, id: &str) -> Result<RunSummary, Error> {
        self.inner.summary(id).await
    }

    async fn records(&self, id: &str, first: u64) -> Result<Vec<StoredRecord>, Error> {
        self.inner.records(id, first).await
    }

    async fn due(&self, agents: &[String], now: u64) -> Result<Vec<String>, Error> {
        self.inner.due(agents, now).await
    }

    async fn probe(&self) -> Result<(), Error> {
        self.inner.probe().await
    }

    async fn list(&self, query: &RunQuery) -> Result<Vec<Listing>, Error> {
        self.inner.list(query).await
    }

    async fn sums(&self, query: &RunQuery, by: Grouping) -> Result<Sums, Error> {
        self.inner.sums(query, by).await
    }

    async fn delete(&self, id: &str) -> Result<(), Error> {
        self.inner.delete(id).await
    }
}

#[async_trait]
impl Memory for FaultyStore {
    async fn recall(&self, space: &str, key: &str, now: u64) -> Result<Option<Value>, Error> {
        self.inner.recall(space, key, now).await
    }

    async fn remember(
        &self,
        space: &str,
        key: &str,
        value: &Value,
        limits: MemoryLimits,
    ) -> Result<(), Error> {
        self.write(self.inner.remember(space, key, value, limits)).await
    }

    async fn replace(&self, replacement: alc_ports::Replacement<'_>) -> Result<bool, Error> {
        self.write(self.inner.replace(replacement)).await
    }

    async fn forget(&self, space: &str, key: &str) -> Result<(), Error> {
        self.write(self.inner.forget(space, key)).await
    }

    async fn spaces(&self, names: Span<'_>) -> Result<Vec<String>, Error> {
        self.inner.spaces(names).await
    }

    async fn entries(
        &self,
        space: &str,
        keys: Span<'_>,
        now: u64,
    ) -> Result<Vec<MemoryEntry>, Error> {
        self.inner.entries(space, keys, now).await
    }

    async fn forget_all(&self, space: &str, prefix: &str) -> Result<u64, Error> {
        self.write(self.inner.forget_all(space, prefix)).await
    }
}

struct FaultyLease(Box<dyn Lease>, FaultyStore);

#[async_trait]
impl Lease for FaultyLease {
    fn fence(&self) -> u64 {
        self.0.fence()
    }

    async fn append(
        &mut self,
        record: &StoredRecord,
        standing: Option<&Standing>,
        durability: Durability,
    ) -> Result<(), Error> {
        self.1.write(self.0.append(record, standing, durability)).await
    }

    async fn append_counting(
        &mut self,
        record: &StoredRecord,
        standing: Option<&Standing>,
        durability: Durability,
        counting: Counting<'_>,
    ) -> Result<Counted, Error> {
        self.1.write(self.0.append_counting(record, standing, durability, counting)).await
    }

    async fn used(
        &mut self,
        limits: &[CountLimit],
        now_millis: u64,
    ) -> Result<Vec<Quantity>, Error> {
        self.0.used(limits, now_millis).await
    }

    async fn release(self: Box<Self>) {
        self.0.release().await;
    }
}
