//! The journals of one store. Everyone in a process who reads or advances a run shares one copy
//! of it, and the store is asked only for the records that the copy lacks.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, Weak};

use alc_ir::{Failure, Loaded, sha256_hex};
use alc_ports::{NewRun, SharedText, Status, Store};

use crate::journal::{lock, size};
use crate::{History, Journal, Writer};

/// An unfinished run with this many records stays in memory, since someone will soon be back.
const LONG: usize = 32;
const MOST_KEPT: usize = 64;
const MOST_KEPT_BYTES: usize = 32 << 20;

/// Hears of each record that this process appends: the run's id, its number, and any new status.
type Listener = dyn Fn(&str, u64, Option<Status>) + Send + Sync;

/// Its clones share everything.
#[derive(Clone)]
pub struct Journals {
    store: Arc<dyn Store>,
    copies: Arc<Mutex<Copies>>,
    listener: Option<Arc<Listener>>,
}

#[derive(Default)]
struct Copies {
    in_use: HashMap<String, Weak<Journal>>,
    /// How many were in use when the dead were last cleared out.
    swept: usize,
    /// The latest last.
    kept: VecDeque<Arc<Journal>>,
}

impl Copies {
    fn insert(&mut self, id: &str, journal: &Arc<Journal>) {
        if self.in_use.len() > 2 * self.swept + 16 {
            self.in_use.retain(|_, journal| journal.strong_count() > 0);
            self.swept = self.in_use.len();
        }
        self.in_use.insert(id.to_owned(), Arc::downgrade(journal));
    }

    fn forget(&mut self, id: &str, journal: &Arc<Journal>) {
        self.kept.retain(|kept| !Arc::ptr_eq(kept, journal));
        if self.in_use.get(id).is_some_and(|it| it.as_ptr() == Arc::as_ptr(journal)) {
            self.in_use.remove(id);
        }
    }
}

impl Journals {
    pub fn new(store: Arc<dyn Store>) -> Journals {
        Journals { store, copies: Arc::default(), listener: None }
    }

    #[must_use]
    pub fn telling(
        self,
        listener: impl Fn(&str, u64, Option<Status>) + Send + Sync + 'static,
    ) -> Self {
        Journals { listener: Some(Arc::new(listener)), ..self }
    }

    pub fn store(&self) -> &Arc<dyn Store> {
        &self.store
    }

    pub(crate) fn tell(&self, id: &str, seq: u64, status: Option<Status>) {
        self.listener.iter().for_each(|listener| listener(id, seq, status));
    }

    pub(crate) fn keep_if_long(&self, journal: &Arc<Journal>) {
        let is_due = {
            let history = journal.history();
            history.records.len() >= LONG && !history.status().is_finished()
        };
        let kept = &mut lock(&self.copies).kept;
        kept.retain(|other| !Arc::ptr_eq(other, journal));
        kept.extend(is_due.then(|| journal.clone()));
        let bytes =
            |kept: &VecDeque<Arc<Journal>>| kept.iter().map(|it| it.bytes.load(SeqCst)).sum();
        while kept.len() > MOST_KEPT || (kept.len() > 1 && MOST_KEPT_BYTES < bytes(kept)) {
            kept.pop_front();
        }
    }

    async fn current(&self, id: &str, is_holder: bool) -> Result<Arc<Journal>, Failure> {
        loop {
            let copy = lock(&self.copies).in_use.get(id).and_then(Weak::upgrade);
            if let Some(copy) = copy {
                let caught_up = copy.catch_up(&*self.store, is_holder).await;
                if caught_up == Ok(true) {
                    return Ok(copy);
                }
                lock(&self.copies).forget(id, &copy);
                caught_up?;
            }
            let stored = self.store.read(id).await?;
            let journal = Arc::new(Journal::new(History::decode(&stored)?.into(), stored.bundle));
            let shared: usize = stored.texts.iter().map(|text| text.len()).sum();
            journal.bytes.store(size(&stored.records) + shared + journal.bundle().len(), SeqCst);
            // Whoever got there first may hold the run by now.
            let mut copies = lock(&self.copies);
            if copies.in_use.get(id).is_none_or(|other| other.strong_count() == 0) {
                copies.insert(id, &journal);
                return Ok(journal);
            }
        }
    }

    /// A run as it stands, held or not.
    pub async fn read(&self, id: &str) -> Result<Arc<Journal>, Failure> {
        self.current(id, false).await.inspect(|journal| self.keep_if_long(journal))
    }

    pub async fn hold(&self, id: &str) -> Result<Writer, Failure> {
        let lease = self.store.acquire(id).await?;
        match self.current(id, true).await {
            Ok(journal) => Ok(Writer::new(self, journal, lease)),
            Err(failure) => {
                lease.release().await;
                Err(failure)
            }
        }
    }

    /// Adds a new run, a fork or an imported run to the store, and holds it.
    pub async fn create(&self, loaded: &Loaded, history: History) -> Result<Writer, Failure> {
        let ((records, pieces), summary) = (history.encode(), history.summary());
        let hashes = Vec::from_iter(pieces.iter().map(sha256_hex));
        let texts = hashes.iter().zip(&pieces).map(|(hash, text)| SharedText { hash, text });
        let (texts, digest) = (Vec::from_iter(texts), history.digest());
        let new = NewRun {
            summary: &summary,
            digest: digest.as_ref(),
            labels: &history.labels(),
            costs: history.costs(),
            // A fork may repeat side effects, so it waits for whoever made it.
            due: history.due().filter(|_| history.start().forked_from.is_none()),
            bundle: SharedText { hash: loaded.hash(), text: loaded.bundle() },
            texts: &texts,
            records: &records,
        };
        let lease = self.store.create(new).await?;
        let journal = Arc::new(Journal::new(history.into(), loaded.bundle().clone()));
        journal.bytes.store(size(&records) + pieces.iter().map(String::len).sum::<usize>(), SeqCst);
        lock(&self.copies).insert(&summary.id, &journal);
        Ok(Writer::new(self, journal, lease))
    }
}
