//! A store that lasts as long as the process.

mod spaces;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_ir::Quantity;
use alc_ports::Failure;
use alc_ports::{
    Costs, CountLimit, Counted, Counting, Digest, Durability, Grouping, Lease, Listing, NewRun,
    Order, RunQuery, RunSummary, SharedText, Standing, Store, StoredRecord, StoredRun, Sums,
};
use async_trait::async_trait;
use rusqlite::Connection;

use crate::index::{add_to_sums, in_order};
use crate::refusal;
use crate::sqlite::counts;
use spaces::Space;

/// Keeps everything in memory. Its clones share what they keep.
#[derive(Clone, Default)]
pub struct MemoryStore(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    runs: HashMap<String, Run>,
    /// Each run's start and id.
    order: BTreeSet<(u64, String)>,
    /// When each run is due that ever will be, and its id.
    dues: BTreeSet<(u64, String)>,
    /// By hash, each with how many runs have it.
    texts: HashMap<String, (Arc<str>, usize)>,
    spaces: BTreeMap<String, Space>,
    /// SQLite's tables of counts, in memory. They are made when a rule first needs them.
    counts: Option<Connection>,
}

struct Run {
    stored: StoredRun,
    digest: Option<Digest>,
    labels: Vec<String>,
    costs: Costs,
    due: Option<u64>,
    hashes: Vec<String>,
    fence: u64,
    held: bool,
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
    fn may_have(&self, wanted: &[String]) -> bool {
        let words = self.digest.as_ref().and_then(|digest| digest.words.as_ref());
        words.is_none_or(|words| wanted.iter().all(|word| words.contains(word)))
    }
}

impl Contents {
    /// The newest first, whatever the query's words, its order and its page.
    fn found<'a>(
        &'a self,
        query: &'a RunQuery,
        before: Option<&(u64, String)>,
    ) -> impl Iterator<Item = &'a Run> + use<'a> {
        let (labels, last) = (query.labels(), (u64::MAX, String::new()));
        let places = self.order.range(..before.unwrap_or(&last)).rev();
        let ids = places.take_while(|(started_at, _)| *started_at >= query.since);
        ids.filter_map(|(_, id)| self.runs.get(id)).filter(move |run| {
            let summary = &run.stored.summary;
            query.agent.as_ref().is_none_or(|agent| *agent == summary.agent_name)
                && query.status.is_none_or(|status| status == summary.status)
                && labels.iter().all(|label| run.labels.contains(label))
        })
    }

    fn share(&mut self, SharedText { hash, text }: &SharedText<'_>) -> Arc<str> {
        let (text, users) = self.texts.entry((*hash).into()).or_insert_with(|| ((*text).into(), 0));
        *users += 1;
        text.clone()
    }

    fn run(&mut self, id: &str) -> Result<&mut Run, Failure> {
        self.runs.get_mut(id).ok_or_else(|| refusal::unknown(id))
    }

    fn set_due(&mut self, id: &str, due: Option<u64>) -> Result<(), Failure> {
        if let Some(earlier) = std::mem::replace(&mut self.run(id)?.due, due) {
            self.dues.remove(&(earlier, id.to_owned()));
        }
        self.dues.extend(due.map(|time| (time, id.to_owned())));
        Ok(())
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
        let (digest, labels, costs) = (run.digest.cloned(), run.labels.to_vec(), run.costs.clone());
        contents.dues.extend(run.due.map(|time| (time, id.clone())));
        let run =
            Run { stored, digest, labels, costs, due: run.due, hashes, fence: 0, held: false };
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
        let (contents, after) = (self.contents(), query.after.as_ref());
        let runs = contents.found(query, after.filter(|_| query.order == Order::Start));
        let runs = runs.filter(|run| run.may_have(&query.words)).map(|run| Listing {
            summary: run.stored.summary.clone(),
            cost: alc_ports::total(&run.costs),
            row: run.digest.as_ref().filter(|_| query.with_rows).map(|it| it.row.clone()),
        });
        if query.order == Order::Start {
            return Ok(runs.take(query.limit).collect());
        }
        let runs = runs.filter(|run| after.is_none_or(|after| run.place(query.order) < *after));
        Ok(in_order(runs.collect(), query.order, query.limit))
    }

    async fn sums(&self, query: &RunQuery, by: Grouping) -> Result<Sums, Failure> {
        let mut sums = Sums::new();
        for run in self.contents().found(query, None) {
            add_to_sums(&mut sums, by, &run.stored.summary, &run.costs);
        }
        Ok(sums)
    }

    async fn due(&self, agents: &[String], now_millis: u64) -> Result<Vec<String>, Failure> {
        let contents = self.contents();
        let is_wanted = |run: &Run| !run.held && agents.contains(&run.stored.summary.agent_name);
        let due = contents.dues.iter().take_while(|(time, _)| *time <= now_millis).map(|it| &it.1);
        Ok(due.filter(|id| contents.runs.get(*id).is_some_and(is_wanted)).cloned().collect())
    }

    async fn probe(&self) -> Result<(), Failure> {
        Ok(())
    }

    async fn delete(&self, id: &str) -> Result<(), Failure> {
        let mut contents = self.contents();
        let started_at = contents.free_run(id)?.stored.summary.started_at;
        contents.order.remove(&(started_at, id.to_owned()));
        contents.set_due(id, None)?;
        for hash in contents.runs.remove(id).into_iter().flat_map(|run| run.hashes) {
            match contents.texts.get_mut(&hash) {
                Some((_, users @ 2..)) => *users -= 1,
                _ => drop(contents.texts.remove(&hash)),
            }
        }
        Ok(())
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
            run.costs = standing.costs.clone();
            contents.set_due(&self.id, standing.due)?;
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
