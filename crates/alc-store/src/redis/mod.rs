//! The store that several machines can share.

mod counts;
mod durability;
mod lease;
mod migration;
mod server;
mod settings;

use std::sync::Arc;

use alc_ir::Value;
use alc_ports::Failure;
use alc_ports::{
    Digest, Lease, Listing, Memory, MemoryLimits, NewRun, Replacement, RunQuery, RunSummary,
    Status, Store, StoredRecord, StoredRun,
};
use async_trait::async_trait;

use crate::refusal;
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

/// The most runs that one script looks at, so that it holds the server up for a millisecond or two.
const MOST_AT_ONCE: usize = 250;

/// What is missing is empty.
fn digest_fields(digest: Option<&Digest>) -> (&str, &str) {
    digest.map_or(("", ""), |digest| (&digest.row, digest.words.as_deref().unwrap_or_default()))
}

fn standing_fields(status: Status, digest: Option<&Digest>) -> (&'static str, bool, (&str, &str)) {
    (status.name(), status.is_finished(), digest_fields(digest))
}

fn encode(record: &StoredRecord) -> String {
    format!("{} {}", record.fence, record.body)
}

fn decode((seq, text): (u64, String)) -> Option<StoredRecord> {
    let (fence, body) = text.split_once(' ')?;
    Some(StoredRecord { seq, fence: fence.parse().ok()?, body: body.into() })
}

impl RedisStore {
    /// Writes nothing to a new store: the version key arrives with the first run or memory.
    pub(crate) async fn open(url: &str) -> Result<RedisStore, Failure> {
        let server = Arc::new(Server::new(Settings::parse(url)?));
        let store = RedisStore { server, holder: Arc::new(Holder::new()) };
        store.migrate().await.map(|()| store)
    }

    fn decoded(
        &self,
        id: &str,
        first: u64,
        records: Vec<String>,
    ) -> Result<Vec<StoredRecord>, Failure> {
        (first..).zip(records).map(decode).collect::<Option<_>>().ok_or_else(|| self.incomplete(id))
    }

    fn incomplete(&self, id: &str) -> Failure {
        refusal::incomplete(&self.server.settings.name, id)
    }

    fn summary_of(
        &self,
        id: String,
        (agent, status, start): Summary,
    ) -> Result<RunSummary, Failure> {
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
        let texts = [&run.bundle].into_iter().chain(run.texts).map(|it| (it.hash, it.text));
        let (standing, texts) = (standing_fields(*status, run.digest), Vec::from_iter(texts));
        let arguments = (agent_name, started_at, standing, texts.len(), texts, records);
        let fence = lease.claim.run("create", arguments).await?;
        Ok(lease.granted(fence))
    }

    async fn acquire(&self, id: &str) -> Result<Box<dyn Lease>, Failure> {
        let lease = self.holder.claim(&self.server, id).ok_or_else(|| refusal::busy(id))?;
        let fence = lease.claim.run("acquire", NO_ARGUMENTS).await?;
        Ok(lease.granted(fence))
    }

    async fn read(&self, id: &str) -> Result<StoredRun, Failure> {
        let (summary, bundle, texts, records): (Summary, String, Vec<String>, Vec<String>) =
            self.server.run("read", id, "", NO_ARGUMENTS).await?;
        Ok(StoredRun {
            summary: self.summary_of(id.into(), summary)?,
            bundle: bundle.into(),
            texts: texts.into_iter().map(Into::into).collect(),
            records: self.decoded(id, 0, records)?,
        })
    }

    async fn summary(&self, id: &str) -> Result<RunSummary, Failure> {
        self.summary_of(id.into(), self.server.run("summary", id, "", NO_ARGUMENTS).await?)
    }

    async fn records(&self, id: &str, first: u64) -> Result<Vec<StoredRecord>, Failure> {
        self.decoded(id, first, self.server.run("records", id, "", first).await?)
    }

    async fn list(&self, query: &RunQuery) -> Result<Vec<Listing>, Failure> {
        let status = query.status.map_or("", Status::name);
        let agent = query.agent.as_ref().map(|name| format!("={name}")).unwrap_or_default();
        let first = query.after.as_ref().map(|(at, id)| format!("({at:020}{id}"));
        let (mut next, mut runs) = (first.or(Some("+".to_owned())), Vec::new());
        while let Some(from) = next.filter(|_| runs.len() < query.limit) {
            let wanted = (query.limit - runs.len()).min(MOST_AT_ONCE);
            let looked_at = if query.words.is_empty() { wanted } else { MOST_AT_ONCE };
            let asked = (status, &agent, from, looked_at, wanted, query.with_rows, &query.words);
            let found: Vec<(String, Summary, Option<String>)>;
            (next, found) = self.server.run("list", "", "", asked).await?;
            for (id, summary, row) in found {
                runs.push(Listing { summary: self.summary_of(id, summary)?, row });
            }
        }
        Ok(runs)
    }

    async fn probe(&self) -> Result<(), Failure> {
        self.server.run("probe", "", "", NO_ARGUMENTS).await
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
        let value = json.as_deref().map(alc_ir::from_stored_json).transpose();
        value.map_err(|error| refusal::damaged(&self.server.settings.name, error))
    }

    async fn remember(
        &self,
        space: &str,
        key: &str,
        value: &Value,
        limits: MemoryLimits,
    ) -> Result<(), Failure> {
        self.server.run("remember", space, "", entry(key, value, limits)).await
    }

    async fn replace(&self, replacement: Replacement<'_>) -> Result<bool, Failure> {
        let Replacement { space, key, expected, value, limits, receipt } = replacement;
        let expected = expected.map(Value::to_json).unwrap_or_default();
        let receipt = (Replacement::RECEIPTS, receipt.unwrap_or_default());
        self.server.run("replace", space, "", (entry(key, value, limits), expected, receipt)).await
    }

    async fn forget(&self, space: &str, key: &str) -> Result<(), Failure> {
        self.server.run("forget", space, "", key).await
    }
}

fn entry<'k>(key: &'k str, value: &Value, limits: MemoryLimits) -> (&'k str, String, u64, u64) {
    let [expires_at, capacity] =
        [limits.expires_at, limits.capacity].map(|limit| limit.unwrap_or(u64::MAX));
    (key, value.to_json(), expires_at, capacity)
}
