//! Where journals and memory are kept. A store never looks inside a record.

use std::sync::Arc;

use alc_ir::{Quantity, Value};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{CountLimit, Counted, Counting, Failure};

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

    /// The newest first, by start and then by id.
    async fn list(&self, query: &RunQuery) -> Result<Vec<Listing>, Failure>;

    /// Fails if a record could not be added now.
    async fn probe(&self) -> Result<(), Failure>;

    /// Fails with `RunBusy` or `UnknownRun`.
    async fn delete(&self, id: &str) -> Result<(), Failure>;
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
    /// It survives the death of the process.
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
}

/// What a list needs of a run, so that it reads no journal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Digest {
    pub row: String,
    /// What a search looks in. `None` if that is too long to keep.
    pub words: Option<String>,
}

#[derive(Clone, Debug)]
pub struct RunQuery {
    pub agent: Option<String>,
    pub status: Option<Status>,
    /// Only runs that come after this start and this id in the list.
    pub after: Option<(u64, String)>,
    /// Leaves out the runs whose digest has words, and lacks any of these among them.
    pub words: Vec<String>,
    pub limit: usize,
    pub with_rows: bool,
}

impl Default for RunQuery {
    fn default() -> RunQuery {
        let (agent, status, after, words) = Default::default();
        RunQuery { agent, status, after, words, limit: usize::MAX, with_rows: false }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub summary: RunSummary,
    /// From its digest, if it has one and the query asks for it.
    pub row: Option<String>,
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
}

impl RunSummary {
    pub fn new(id: String, agent_name: String, status: Status, started_at: u64) -> RunSummary {
        RunSummary { id, agent_name, status, started_at }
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
