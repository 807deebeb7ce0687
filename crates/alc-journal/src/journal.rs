//! A run's history as one process shares it, and the right to add to it.

use std::any::Any;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_ir::{Code, Failure, Quantity};
use alc_ports::{CountLimit, Counted, Counting, Durability, Lease, Store, StoredRecord};

use crate::trace::Feed;
use crate::{History, Journals, Record};

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Journal {
    history: Mutex<Arc<History>>,
    bundle: Arc<str>,
    feed: Mutex<Feed>,
    /// What the last holder left for the next, to spare it work.
    kept: Mutex<Option<Box<dyn Any + Send>>>,
    /// While it has a writer, the store holds nothing that it lacks.
    writers: AtomicUsize,
    /// Of its records, as stored.
    pub(crate) bytes: AtomicUsize,
}

pub(crate) fn size(records: &[StoredRecord]) -> usize {
    records.iter().map(|record| record.body.len()).sum()
}

impl Journal {
    pub fn new(history: Arc<History>, bundle: Arc<str>) -> Journal {
        let (feed, kept, writers, bytes) = Default::default();
        Journal { history: Mutex::new(history), bundle, feed, kept, writers, bytes }
    }

    pub fn history(&self) -> MutexGuard<'_, Arc<History>> {
        lock(&self.history)
    }

    /// The history as it is now. To add a record while this is held is to copy it all.
    pub fn snapshot(&self) -> Arc<History> {
        self.history().clone()
    }

    pub fn bundle(&self) -> &Arc<str> {
        &self.bundle
    }

    /// Reads the run's updates, once any new records are folded in.
    pub fn with_feed<T>(&self, read: impl FnOnce(&Feed, &History) -> T) -> T {
        let (history, mut feed) = (self.history(), lock(&self.feed));
        feed.catch_up(&history);
        read(&feed, &history)
    }

    pub fn keep(&self, it: impl Any + Send) {
        *lock(&self.kept) = Some(Box::new(it));
    }

    pub fn take_kept<T: Any>(&self) -> Option<T> {
        lock(&self.kept).take()?.downcast().ok().map(|it| *it)
    }

    /// Adds what others have stored. False if the store's run is no longer this one.
    pub(crate) async fn catch_up(
        &self,
        store: &dyn Store,
        is_holder: bool,
    ) -> Result<bool, Failure> {
        let is_current = || !is_holder && self.writers.load(SeqCst) > 0;
        if is_current() {
            return Ok(true);
        }
        let (id, seq, last) = {
            let history = self.history();
            let seq = history.records.len() - 1;
            (history.start().run_id.clone(), seq, history.records[seq].to_json())
        };
        let stored = store.records(&id, seq as u64).await?;
        if stored.first().is_none_or(|same| same.body != last) {
            return Ok(false);
        }
        let mut history = self.history();
        let news = stored.get(history.records.len() - seq..).unwrap_or_default();
        if !news.is_empty() && !is_current() {
            self.bytes.fetch_add(size(news), SeqCst);
            Arc::make_mut(&mut history).extend(news)?;
        }
        Ok(true)
    }
}

/// Appends to a run that this process holds.
pub struct Writer {
    journal: Arc<Journal>,
    journals: Journals,
    /// After one append fails none is tried again, so that the journal has no gap.
    lease: tokio::sync::Mutex<Result<Box<dyn Lease>, Failure>>,
}

impl Writer {
    pub(crate) fn new(journals: &Journals, journal: Arc<Journal>, lease: Box<dyn Lease>) -> Writer {
        journal.writers.fetch_add(1, SeqCst);
        Writer { journal, journals: journals.clone(), lease: Ok(lease).into() }
    }

    pub fn journal(&self) -> &Arc<Journal> {
        &self.journal
    }

    pub async fn append(&self, record: Record, durability: Durability) -> Result<(), Failure> {
        self.append_counting(record, durability, None).await.map(drop)
    }

    /// What each limit's window holds, in the store.
    pub async fn used(&self, limits: &[CountLimit], now: u64) -> Result<Vec<Quantity>, Failure> {
        let mut held = self.lease.lock().await;
        held.as_mut().map_err(|failure| failure.clone())?.used(limits, now).await
    }

    /// Appends the record and changes the store's counts in one step, or does neither.
    pub async fn append_counting(
        &self,
        record: Record,
        durability: Durability,
        counting: Option<Counting<'_>>,
    ) -> Result<Counted, Failure> {
        let mut held = self.lease.lock().await;
        let lease = held.as_mut().map_err(|failure| failure.clone())?;
        let (start, seq, standing) = {
            let history = self.journal.history();
            (history.start().clone(), history.records.len(), history.standing_after(&record))
        };
        let stored = StoredRecord { seq: seq as u64, fence: lease.fence(), body: record.to_json() };
        let appended = match counting {
            Some(it) => lease.append_counting(&stored, standing.as_ref(), durability, it).await,
            None => lease
                .append(&stored, standing.as_ref(), durability)
                .await
                .map(|()| Counted::Appended),
        };
        if let Err(failure) = &appended {
            self.give_up(&mut held, failure.clone()).await;
        }
        if appended != Ok(Counted::Appended) {
            return appended;
        }
        Arc::make_mut(&mut self.journal.history()).push(Arc::new(record));
        self.journal.bytes.fetch_add(stored.body.len(), SeqCst);
        self.journals.tell(&start.run_id, stored.seq, standing.map(|it| it.status));
        appended
    }

    async fn give_up(&self, held: &mut Result<Box<dyn Lease>, Failure>, why: Failure) {
        if let Ok(lease) = std::mem::replace(held, Err(why)) {
            self.journal.writers.fetch_sub(1, SeqCst);
            lease.release().await;
        }
    }

    pub async fn release(self) {
        self.journals.keep_if_long(&self.journal);
        let released = Failure::new(Code::RunBusy, "the run has been let go");
        self.give_up(&mut *self.lease.lock().await, released).await;
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if self.lease.get_mut().is_ok() {
            self.journal.writers.fetch_sub(1, SeqCst);
        }
    }
}
