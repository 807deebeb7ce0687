//! The store that several machines can share.

mod counts;
mod durability;
mod lease;
mod listing;
mod memory;
mod migration;
mod server;
mod settings;

use std::sync::Arc;

use alc_ir::Value;
use alc_ports::Failure;
use alc_ports::{
    Costs, Digest, Grouping, Lease, Listing, NewRun, RunQuery, RunSummary, Status, Store,
    StoredRecord, StoredRun, Sums,
};
use async_trait::async_trait;

use crate::refusal;
use crate::remote::{Claim, Holder};
use lease::RedisLease;
use server::NO_ARGUMENTS;
use server::Server;
use settings::Settings;

pub(crate) struct RedisStore {
    server: Arc<Server>,
    holder: Arc<Holder>,
}

/// The agent's name, the status, when the run started, its user and its session.
type Summary = (String, String, u64, Option<String>, Option<String>);

/// The most runs that one script looks at, so that it holds the server up for a millisecond or two.
const MOST_AT_ONCE: usize = 250;

/// The status, whether it is an end, the digest's row and words, the dollars, the costs, and when
/// it is due. What is missing is empty.
fn standing_fields<'a>(
    status: Status,
    digest: Option<&'a Digest>,
    costs: &Costs,
    due: Option<u64>,
) -> (&'static str, bool, (&'a str, &'a str), u64, String, String) {
    let digest = digest.map_or(("", ""), |it| (&it.row, it.words.as_deref().unwrap_or_default()));
    let json = Value::of(costs).unwrap_or_default().to_json();
    let due = due.map(|time| time.to_string()).unwrap_or_default();
    (status.name(), status.is_finished(), digest, alc_ports::total(costs).usd.0, json, due)
}

/// The user, the session and the labels. A name that is there has `=` before it.
fn owner_fields(run: &RunSummary, labels: &[String]) -> (String, String, String) {
    let marked =
        |name: &Option<String>| name.as_ref().map(|it| format!("={it}")).unwrap_or_default();
    (marked(&run.user), marked(&run.session), labels.join(","))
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
        let store = RedisStore { server, holder: Holder::new() };
        store.migrate().await.map(|()| store)
    }

    async fn run_as<T: redis::FromRedisValue>(
        &self,
        claim: &Claim,
        operation: &str,
        arguments: impl redis::ToRedisArgs,
    ) -> Result<T, Failure> {
        self.server.run(operation, &claim.id, &claim.token, arguments).await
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
        (agent, status, start, user, session): Summary,
    ) -> Result<RunSummary, Failure> {
        let status = Status::named(&status).ok_or_else(|| self.incomplete(&id))?;
        let unmarked = |name: Option<String>| Some(name?.strip_prefix('=')?.to_owned());
        Ok(RunSummary::new(id, agent, status, start).owned(unmarked(user), unmarked(session)))
    }
}

#[async_trait]
impl Store for RedisStore {
    async fn create(&self, run: NewRun<'_>) -> Result<Box<dyn Lease>, Failure> {
        let RunSummary { id, agent_name, status, started_at, .. } = run.summary;
        let claim = self.holder.claim(id).ok_or_else(|| refusal::exists(id))?;
        let records: Vec<String> = run.records.iter().map(encode).collect();
        let texts = [&run.bundle].into_iter().chain(run.texts).map(|it| (it.hash, it.text));
        let (owner, texts) = (owner_fields(run.summary, run.labels), Vec::from_iter(texts));
        let standing = standing_fields(*status, run.digest, run.costs, run.due);
        let arguments = (agent_name, started_at, owner, standing, texts.len(), texts, records);
        let fence = self.run_as(&claim, "create", arguments).await?;
        Ok(RedisLease::granted(&self.server, claim, fence))
    }

    async fn acquire(&self, id: &str) -> Result<Box<dyn Lease>, Failure> {
        let claim = self.holder.claim(id).ok_or_else(|| refusal::busy(id))?;
        let fence = self.run_as(&claim, "acquire", NO_ARGUMENTS).await?;
        Ok(RedisLease::granted(&self.server, claim, fence))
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
        self.listed(query).await
    }

    async fn sums(&self, query: &RunQuery, by: Grouping) -> Result<Sums, Failure> {
        self.summed(query, by).await
    }

    async fn due(&self, agents: &[String], now_millis: u64) -> Result<Vec<String>, Failure> {
        let mut due = Vec::new();
        for skipped in (0_usize..).step_by(MOST_AT_ONCE) {
            let asked = (now_millis, skipped, MOST_AT_ONCE);
            let (looked_at, free): (usize, Vec<(String, String)>) =
                self.server.run("due", "", &self.holder.id, asked).await?;
            due.extend(free.into_iter().filter(|run| agents.contains(&run.1)).map(|run| run.0));
            if looked_at < MOST_AT_ONCE {
                break;
            }
        }
        Ok(self.holder.without_own(due))
    }

    async fn probe(&self) -> Result<(), Failure> {
        self.server.run("probe", "", "", NO_ARGUMENTS).await
    }

    async fn delete(&self, id: &str) -> Result<(), Failure> {
        let claim = self.holder.claim(id).ok_or_else(|| refusal::busy(id))?;
        self.run_as(&claim, "delete", NO_ARGUMENTS).await
    }
}
