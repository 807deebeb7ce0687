//! Where journals and memory are kept. A store never looks inside a record.

use std::sync::Arc;

use alc_ir::{Quantity, Value};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{Costs, CountLimit, Counted, Counting, Failure, Grouping, Listing, RunQuery, Sums};

#[async_trait]
pub trait Store: Memory {
    /// Adds a run with its first records, durably and all at once, and holds it.
    /// Fails with `RunExists`.
    async fn create(&self, run: NewRun<'_>) -> Result<Box<dyn Lease>, Failure>;

    /// Holds a run. It never waits: it fails with `RunBusy` or `UnknownRun`.
    async fn acquire(&self, id: &str) -> Result<Box<dyn Lease>, Failure>;

    /// A run as it stands, held or not. Fails with `UnknownRun`.
    async fn read(&self, id: &str) -> Result<StoredRun, Failure>;

    /// Fails with `UnknownRun`.
    async fn summary(&self, id: &str) -> Result<RunSummary, Failure>;

    /// A run's records from the one numbered `first` on. Fails with `UnknownRun`.
    async fn records(&self, id: &str, first: u64) -> Result<Vec<StoredRecord>, Failure>;

    async fn list(&self, query: &RunQuery) -> Result<Vec<Listing>, Failure>;

    /// Of all the runs that the query finds, whatever its words, its order and its page.
    async fn sums(&self, query: &RunQuery, by: Grouping) -> Result<Sums, Failure>;

    /// The ids of these agents' runs that are [due](Standing::due) by then, and that nobody holds.
    /// Those that have been due for longest come first.
    async fn due(&self, agents: &[String], now_millis: u64) -> Result<Vec<String>, Failure>;

    /// Fails if a record could not be added now.
    async fn probe(&self) -> Result<(), Failure>;

    /// Fails with `RunBusy` or `UnknownRun`.
    async fn delete(&self, id: &str) -> Result<(), Failure>;

    /// Leaves nothing that was deleted in any file that alc writes. A server's files are its own.
    async fn scrub(&self) -> Result<(), Failure> {
        Ok(())
    }
}

/// The right to append to one run. Dropping it frees the run too, though perhaps not at once.
#[async_trait]
pub trait Lease: Send {
    /// Greater than that of every earlier holder.
    fn fence(&self) -> u64;

    /// Appends the next record and, in the same step, sets where the run stands, if that is given.
    /// Fails with `RunBusy` if the lease was lost.
    async fn append(
        &mut self,
        record: &StoredRecord,
        standing: Option<&Standing>,
        durability: Durability,
    ) -> Result<(), Failure>;

    /// As `append`, and the counts change in the same step. After a refusal, the same number is
    /// still the next. A call that a count already holds is admitted by it, and not added again.
    async fn append_counting(
        &mut self,
        record: &StoredRecord,
        standing: Option<&Standing>,
        durability: Durability,
        counting: Counting<'_>,
    ) -> Result<Counted, Failure>;

    /// What each limit's window holds, in order.
    async fn used(
        &mut self,
        limits: &[CountLimit],
        now_millis: u64,
    ) -> Result<Vec<Quantity>, Failure>;

    async fn release(self: Box<Self>);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// It survives the death of the process, and a power cut that comes a second later.
    Written,
    /// It survives a power cut, and so does all before it.
    Synced,
    /// As `Synced`, and a side effect follows. A store that cannot promise that refuses it.
    BeforeEffect,
}

#[derive(Clone, Copy, Debug)]
pub struct NewRun<'a> {
    pub summary: &'a RunSummary,
    /// For a run that is at rest.
    pub digest: Option<&'a Digest>,
    /// See [`labels`](crate::labels). They never change.
    pub labels: &'a [String],
    pub costs: &'a Costs,
    /// As [`Standing::due`].
    pub due: Option<u64>,
    pub bundle: SharedText<'a>,
    /// What its first record leaves out.
    pub texts: &'a [SharedText<'a>],
    pub records: &'a [StoredRecord],
}

/// Many runs may have the same, so a store keeps it once, for as long as any of them.
#[derive(Clone, Copy, Debug)]
pub struct SharedText<'a> {
    pub hash: &'a str,
    pub text: &'a str,
}

#[derive(Clone, Debug)]
pub struct Standing {
    pub status: Status,
    /// It takes the place of the last, also if there is none.
    pub digest: Option<Digest>,
    /// They take the place of the last.
    pub costs: Costs,
    /// From when a server should advance the run, in milliseconds since 1970.
    pub due: Option<u64>,
}

/// What a list needs of a run, so that it reads no journal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Digest {
    pub row: String,
    /// What a search looks in. `None` if that is too long to keep.
    pub words: Option<String>,
}

#[derive(Clone, Debug)]
pub struct StoredRun {
    pub summary: RunSummary,
    pub bundle: Arc<str>,
    pub texts: Vec<Arc<str>>,
    /// In order.
    pub records: Vec<StoredRecord>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredRecord {
    /// From 0, with no gaps.
    pub seq: u64,
    /// That of the lease that wrote it; 0 for a run's first records.
    pub fence: u64,
    pub body: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunSummary {
    pub id: String,
    pub agent_name: String,
    pub status: Status,
    /// Milliseconds since 1970.
    pub started_at: u64,
    pub user: Option<String>,
    pub session: Option<String>,
}

impl RunSummary {
    pub fn new(id: String, agent_name: String, status: Status, started_at: u64) -> RunSummary {
        RunSummary { id, agent_name, status, started_at, user: None, session: None }
    }

    #[must_use]
    pub fn owned(self, user: Option<String>, session: Option<String>) -> RunSummary {
        RunSummary { user, session, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// Running, or stopped by a crash.
    Pending,
    Success,
    Failed,
    HumanRequired,
}

impl Status {
    pub const ALL: [Status; 4] =
        [Status::Pending, Status::Success, Status::Failed, Status::HumanRequired];

    pub fn name(self) -> &'static str {
        match self {
            Status::Pending => "pending",
            Status::Success => "success",
            Status::Failed => "failed",
            Status::HumanRequired => "human_required",
        }
    }

    pub fn named(name: &str) -> Option<Status> {
        Status::ALL.into_iter().find(|status| status.name() == name)
    }

    pub fn is_finished(self) -> bool {
        matches!(self, Status::Success | Status::Failed)
    }
}

/// Key-value memory that outlives a run.
#[async_trait]
pub trait Memory: Send + Sync {
    async fn recall(
        &self,
        space: &str,
        key: &str,
        now_millis: u64,
    ) -> Result<Option<Value>, Failure>;

    async fn remember(
        &self,
        space: &str,
        key: &str,
        value: &Value,
        limits: MemoryLimits,
    ) -> Result<(), Failure>;

    /// False, with nothing written, if the entry is no longer the one expected.
    async fn replace(&self, replacement: Replacement<'_>) -> Result<bool, Failure>;

    async fn forget(&self, space: &str, key: &str) -> Result<(), Failure>;

    /// The names of spaces that hold an entry, if only one that has expired.
    async fn spaces(&self, names: Span<'_>) -> Result<Vec<String>, Failure>;

    /// The entries that have not expired by `now_millis`. With 0, all that are still stored.
    async fn entries(
        &self,
        space: &str,
        keys: Span<'_>,
        now_millis: u64,
    ) -> Result<Vec<MemoryEntry>, Failure>;

    /// Forgets each entry whose key starts with `prefix`, and gives how many those were.
    async fn forget_all(&self, space: &str, prefix: &str) -> Result<u64, Failure>;
}

/// A page of names, in the order of their bytes.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    pub prefix: &'a str,
    /// The last name of the page before.
    pub after: Option<&'a str>,
    pub limit: usize,
}

impl<'a> Span<'a> {
    pub fn starting(prefix: &'a str) -> Span<'a> {
        Span { prefix, after: None, limit: usize::MAX }
    }

    /// The least name that it may hold.
    pub fn first(&self) -> String {
        let after = self.after.filter(|after| *after >= self.prefix);
        after.map_or_else(|| self.prefix.to_owned(), |after| format!("{after}\0"))
    }

    /// Bytes that come after every name with the prefix, and before any later one. No text has 255.
    pub fn end(&self) -> Vec<u8> {
        [self.prefix.as_bytes(), &[255]].concat()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct MemoryEntry {
    pub key: String,
    pub value: Value,
    pub expires_at: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Replacement<'a> {
    pub space: &'a str,
    pub key: &'a str,
    pub expected: Option<&'a Value>,
    pub value: &'a Value,
    pub limits: MemoryLimits,
    /// A key under which the value is also remembered in [`Replacement::RECEIPTS`], in the same
    /// step. A run that was killed before it could note the change learns from it that it was made.
    pub receipt: Option<&'a str>,
}

impl Replacement<'_> {
    pub const RECEIPTS: &'static str = "\u{1}receipts";
}

#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryLimits {
    /// When this entry stops being recalled, in milliseconds since 1970.
    pub expires_at: Option<u64>,
    /// The most entries in the space. Those written longest ago go first.
    pub capacity: Option<u64>,
}
