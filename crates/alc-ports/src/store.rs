//! Where journals and memory are kept. A store never looks inside a record.

use std::sync::Arc;

use alc_ir::Value;
use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::Failure;

#[async_trait]
pub trait Store: Memory {
    /// Adds a run with its first records, durably and all at once, and holds it.
    /// Fails with `RunExists`.
    async fn create(&self, run: NewRun<'_>) -> Result<Box<dyn Lease>, Failure>;

    /// Holds a run. It never waits: it fails with `RunBusy` or `UnknownRun`.
    async fn acquire(&self, id: &str) -> Result<Box<dyn Lease>, Failure>;

    /// A run as it stands, held or not. Fails with `UnknownRun`.
    async fn read(&self, id: &str) -> Result<StoredRun, Failure>;

    /// Every run, the newest first.
    async fn list(&self) -> Result<Vec<RunSummary>, Failure>;

    /// Fails with `RunBusy` or `UnknownRun`.
    async fn delete(&self, id: &str) -> Result<(), Failure>;
}

/// The right to append to one run. Dropping it frees the run too, though perhaps not at once.
#[async_trait]
pub trait Lease: Send {
    /// Greater than that of every earlier holder.
    fn fence(&self) -> u64;

    /// Appends the next record and, in the same step, sets the run's status if one is given.
    /// Fails with `RunBusy` if the lease was lost.
    async fn append(
        &mut self,
        record: &StoredRecord,
        status: Option<Status>,
        durability: Durability,
    ) -> Result<(), Failure>;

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
    /// Many runs share one, so a store may keep it once, by its hash.
    pub bundle: &'a str,
    pub bundle_hash: &'a str,
    pub records: &'a [StoredRecord],
}

#[derive(Clone, Debug)]
pub struct StoredRun {
    pub summary: RunSummary,
    pub bundle: Arc<str>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    pub fn name(self) -> &'static str {
        match self {
            Status::Pending => "pending",
            Status::Success => "success",
            Status::Failed => "failed",
            Status::HumanRequired => "human_required",
        }
    }

    pub fn named(name: &str) -> Option<Status> {
        let all = [Status::Pending, Status::Success, Status::Failed, Status::HumanRequired];
        all.into_iter().find(|status| status.name() == name)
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

    /// Remembers `value` with no limits, unless the entry is no longer `expected`.
    async fn replace(
        &self,
        space: &str,
        key: &str,
        expected: Option<&Value>,
        value: &Value,
    ) -> Result<bool, Failure>;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryLimits {
    /// When this entry stops being recalled, in milliseconds since 1970.
    pub expires_at: Option<u64>,
    /// The most entries in the space. Those written longest ago go first.
    pub capacity: Option<u64>,
}
