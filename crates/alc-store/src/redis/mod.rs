//! The store that several machines can share.

mod durability;
mod lease;
mod server;
mod settings;

use std::sync::Arc;

use alc_ir::Value;
use alc_ports::Failure;
use alc_ports::{
    Lease, Memory, MemoryLimits, NewRun, RunSummary, Status, Store, StoredRecord, StoredRun,
};
use async_trait::async_trait;

use crate::{newest_first, refusal};
use lease::Holder;
use server::NO_ARGUMENTS;
use server::Server;
use settings::Settings;

pub(crate) struct RedisStore {
    server: Arc<Server>,
    holder: Arc<Holder>,
}

/// The agent's name, the status, and when the run started.
type Summary = (String, String, u64);

fn status_fields(status: Status) -> (&'static str, bool) {
    (status.name(), status.is_finished())
}

fn encode(record: &StoredRecord) -> String {
    format!("{} {}", record.fence, record.body)
}

fn decode((seq, text): (u64, String)) -> Option<StoredRecord> {
    let (fence, body) = text.split_once(' ')?;
    Some(StoredRecord { seq, fence: fence.parse().ok()?, body: body.into() })
}

impl RedisStore {
    /// Writes nothing: the version key arrives with the first run or memory.
    pub(crate) async fn open(url: &str) -> Result<RedisStore, Failure> {
        let server = Server::new(Settings::parse(url)?);
        server.run::<()>("check_version", "", "", NO_ARGUMENTS).await?;
        Ok(RedisStore { server: Arc::new(server), holder: Arc::new(Holder::new()) })
    }

    fn incomplete(&self, id: &str) -> Failure {
        refusal::incomplete(&self.server.settings.name, id)
    }

    fn summary(&self, id: String, (agent, status, start): Summary) -> Result<RunSummary, Failure> {
        let status = Status::named(&status).ok_or_else(|| self.incomplete(&id))?;
        Ok(RunSummary::new(id, agent, status, start))
    }
}

#[async_trait]
impl Store for RedisStore {
    async fn create(&self, run: NewRun<'_>) -> Result<Box<dyn Lease>, Failure> {
        let RunSummary { id, agent_name, status, started_at, .. } = run.summary;
        let lease = self.holder.claim(&self.server, id).ok_or_else(|| refusal::exists(id))?;
        let records: Vec<String> = run.records.iter().map(encode).collect();
        let arguments =
            (agent_name, started_at, status_fields(*status), run.bundle_hash, run.bundle, records);
        let fence = lease.claim.run("create", arguments).await?;
        Ok(lease.granted(fence))
    }

    async fn acquire(&self, id: &str) -> Result<Box<dyn Lease>, Failure> {
        let lease = self.holder.claim(&self.server, id).ok_or_else(|| refusal::busy(id))?;
        let fence = lease.claim.run("acquire", NO_ARGUMENTS).await?;
        Ok(lease.granted(fence))
    }

    async fn read(&self, id: &str) -> Result<StoredRun, Failure> {
        let (summary, bundle, records): (Summary, String, Vec<String>) =
            self.server.run("read", id, "", NO_ARGUMENTS).await?;
        let records: Option<_> = (0..).zip(records).map(decode).collect();
        Ok(StoredRun {
            summary: self.summary(id.into(), summary)?,
            bundle: bundle.into(),
            records: records.ok_or_else(|| self.incomplete(id))?,
        })
    }

    async fn list(&self) -> Result<Vec<RunSummary>, Failure> {
        let runs: Vec<(String, Summary)> = self.server.run("list", "", "", NO_ARGUMENTS).await?;
        let runs = runs.into_iter().map(|(id, summary)| self.summary(id, summary));
        runs.collect::<Result<_, _>>().map(newest_first)
    }

    async fn delete(&self, id: &str) -> Result<(), Failure> {
        let lease = self.holder.claim(&self.server, id).ok_or_else(|| refusal::busy(id))?;
        lease.claim.run("delete", NO_ARGUMENTS).await
    }
}

#[async_trait]
impl Memory for RedisStore {
    async fn recall(&self, space: &str, key: &str, now: u64) -> Result<Option<Value>, Failure> {
        let json: Option<String> = self.server.run("recall", space, "", (key, now)).await?;
        let value = json.as_deref().map(Value::from_json).transpose();
        value.map_err(|error| refusal::damaged(&self.server.settings.name, error))
    }

    async fn remember(
        &self,
        space: &str,
        key: &str,
        value: &Value,
        limits: MemoryLimits,
    ) -> Result<(), Failure> {
        let [expires_at, capacity] =
            [limits.expires_at, limits.capacity].map(|limit| limit.unwrap_or(u64::MAX));
        let arguments = (key, value.to_json(), expires_at, capacity);
        self.server.run("remember", space, "", arguments).await
    }

    async fn replace(
        &self,
        space: &str,
        key: &str,
        expected: Option<&Value>,
        value: &Value,
    ) -> Result<bool, Failure> {
        let expected = expected.map(Value::to_json).unwrap_or_default();
        let arguments = (key, value.to_json(), u64::MAX, u64::MAX, expected);
        self.server.run("replace", space, "", arguments).await
    }
}
