//! The store in a schema of Postgres, which any number of machines can share.

mod counts;
mod index;
mod layout;
mod lease;
mod memory;
mod pool;
mod settings;
mod statement;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_ports::{
    Failure, Grouping, Lease, Listing, NewRun, RunQuery, RunSummary, SharedText, Store,
    StoredRecord, StoredRun, Sums,
};
use async_trait::async_trait;
use serde_json::json;

use crate::{refusal, signed};
use index::SUMMARY;
use lease::{Hold, Leases};
use pool::Pool;
use settings::Settings;
use statement::{Cells, Statement, Unreadable, escaped, unescaped};

const MOST_HASHES_KNOWN: usize = 4096;

/// Of the run `$1`, three lists of its records from the one numbered `$2` on.
const RUN_WITH_RECORDS: &str = "alc.runs, LATERAL (
        SELECT array_agg(seq ORDER BY seq) AS numbers, array_agg(fence ORDER BY seq) AS fences,
            array_agg(body ORDER BY seq) AS bodies
        FROM alc.records WHERE run = key AND seq >= $2
    ) AS journal WHERE id = $1";

pub(crate) struct PostgresStore {
    pool: Arc<Pool>,
    leases: Leases,
    /// Of texts that the store had lately, so that a program is not sent with each of its runs.
    known: Mutex<HashSet<String>>,
}

/// `None` if there is a gap.
fn journal(cells: &mut Cells<'_>, first: u64) -> Result<Option<Vec<StoredRecord>>, Unreadable> {
    let numbers = cells.take::<Option<Vec<i64>>>()?.unwrap_or_default();
    let fences = cells.take::<Option<Vec<i64>>>()?.unwrap_or_default();
    let bodies = cells.take::<Option<Vec<String>>>()?.unwrap_or_default();
    let records =
        (first..).zip(numbers).zip(fences).zip(bodies).map(|(((seq, number), fence), body)| {
            (seq == number as u64).then(|| StoredRecord {
                seq,
                fence: fence as u64,
                body: unescaped(body),
            })
        });
    Ok(records.collect())
}

fn refused(name: &str, id: &str) -> Failure {
    match name {
        "held" => refusal::busy(id),
        "exists" => refusal::exists(id),
        _ => refusal::unknown(id),
    }
}

impl PostgresStore {
    /// None if there is no store yet, and `create` is false.
    pub(crate) async fn open(url: &str, create: bool) -> Result<Option<PostgresStore>, Failure> {
        let pool = Arc::new(Pool::new(Settings::parse(url)?));
        let exists = layout::open(&pool, create).await?;
        Ok(exists.then(|| PostgresStore {
            leases: Leases::new(pool.clone()),
            pool,
            known: Mutex::default(),
        }))
    }

    fn known(&self) -> MutexGuard<'_, HashSet<String>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn creating(&self, run: NewRun<'_>, token: &str, given: &[&SharedText<'_>]) -> Statement {
        let RunSummary { id, agent_name, status, started_at, user, session, .. } = run.summary;
        let hashes = [&run.bundle].into_iter().chain(run.texts).map(|it| escaped(it.hash));
        let mut columns = index::standing(*status, run.due, run.digest, run.costs);
        for (name, value) in [
            ("id", json!(escaped(id))),
            ("agent_name", json!(escaped(agent_name))),
            ("user_name", json!(user.as_deref().map(escaped))),
            ("session", json!(session.as_deref().map(escaped))),
            ("started_at", json!(signed(*started_at))),
            ("texts", hashes.collect()),
            ("labels", json!(run.labels)),
        ] {
            columns[name] = value;
        }
        Statement::new("SELECT * FROM alc.create_run($1::jsonb, $2, $3, $4, $5, $6, $7)")
            .with(Some(columns))
            .with(token)
            .with(self.pool.settings.lease_millis())
            .with(Vec::from_iter(given.iter().map(|it| it.hash)))
            .with(Vec::from_iter(given.iter().map(|it| it.text)))
            .with(Vec::from_iter(run.records.iter().map(|it| it.fence)))
            .with(Vec::from_iter(run.records.iter().map(|it| &*it.body)))
    }

    async fn rarest_label(&self, query: &RunQuery) -> Result<Option<String>, Failure> {
        let mut labels = query.labels();
        if labels.len() > 1 {
            labels = self.pool.rows(&index::rarest(&labels), |cells| cells.text()).await?;
        }
        Ok(labels.pop())
    }

    /// What `read` makes of the run's one row, which is `None` if part of the run is missing.
    async fn of_run<T>(
        &self,
        id: &str,
        statement: Statement,
        read: impl Fn(&mut Cells<'_>) -> Result<Option<T>, Unreadable>,
    ) -> Result<T, Failure> {
        let found =
            self.pool.rows(&statement, read).await?.pop().ok_or_else(|| refusal::unknown(id))?;
        found.ok_or_else(|| refusal::incomplete(&self.pool.settings.name, id))
    }
}

#[async_trait]
impl Store for PostgresStore {
    async fn create(&self, run: NewRun<'_>) -> Result<Box<dyn Lease>, Failure> {
        let id = &run.summary.id;
        let claim = self.leases.holder.claim(id).ok_or_else(|| refusal::exists(id))?;
        let all = Vec::from_iter([&run.bundle].into_iter().chain(run.texts));
        let new = Vec::from_iter(all.iter().copied().filter(|it| !self.known().contains(it.hash)));
        let mut hold = self.pool.row(&self.creating(run, &claim.token, &new), Hold::read).await?;
        if hold.as_ref().is_err_and(|refusal| refusal == "texts") {
            hold = self.pool.row(&self.creating(run, &claim.token, &all), Hold::read).await?;
        }
        let (hold, mut known) = (hold.map_err(|name| refused(&name, id))?, self.known());
        if known.len() > MOST_HASHES_KNOWN {
            known.clear();
        }
        known.extend(new.iter().map(|it| it.hash.to_owned()));
        Ok(self.leases.granted(claim, hold))
    }

    async fn acquire(&self, id: &str) -> Result<Box<dyn Lease>, Failure> {
        let claim = self.leases.holder.claim(id).ok_or_else(|| refusal::busy(id))?;
        let acquire = Statement::new("SELECT * FROM alc.acquire_run($1, $2, $3)")
            .with(id)
            .with(&*claim.token)
            .with(self.pool.settings.lease_millis());
        let hold = self.pool.row(&acquire, Hold::read).await?.map_err(|name| refused(&name, id))?;
        Ok(self.leases.granted(claim, hold))
    }

    async fn read(&self, id: &str) -> Result<StoredRun, Failure> {
        let sql = format!(
            "SELECT {SUMMARY}, journal.*, ARRAY(
                 SELECT (SELECT body FROM alc.texts WHERE hash = wanted)
                 FROM unnest(runs.texts) WITH ORDINALITY AS used (wanted, place) ORDER BY place
             ) FROM {RUN_WITH_RECORDS}"
        );
        let read = |cells: &mut Cells<'_>| {
            let (summary, records) = (index::summary(cells)?, journal(cells, 0)?);
            let texts = cells.take::<Vec<Option<String>>>()?.into_iter();
            let texts: Option<Vec<Arc<str>>> =
                texts.map(|it| Some(unescaped(it?).into())).collect();
            Ok(records.zip(texts).and_then(|(records, texts)| {
                let (bundle, texts) = texts.split_first()?;
                Some(StoredRun { summary, bundle: bundle.clone(), texts: texts.to_vec(), records })
            }))
        };
        self.of_run(id, Statement::new(sql).with(id).with(0_u64), read).await
    }

    async fn summary(&self, id: &str) -> Result<RunSummary, Failure> {
        let summary = Statement::new(format!("SELECT {SUMMARY} FROM alc.runs WHERE id = $1"));
        self.of_run(id, summary.with(id), |cells| index::summary(cells).map(Some)).await
    }

    async fn records(&self, id: &str, first: u64) -> Result<Vec<StoredRecord>, Failure> {
        let records = Statement::new(format!("SELECT journal.* FROM {RUN_WITH_RECORDS}"));
        self.of_run(id, records.with(id).with(first), |cells| journal(cells, first)).await
    }

    async fn list(&self, query: &RunQuery) -> Result<Vec<Listing>, Failure> {
        let list = index::list(query, self.rarest_label(query).await?.as_deref());
        self.pool.rows(&list, index::listing).await
    }

    async fn sums(&self, query: &RunQuery, by: Grouping) -> Result<Sums, Failure> {
        let sums = index::sums(query, self.rarest_label(query).await?.as_deref(), by);
        Ok(Sums::from_iter(self.pool.rows(&sums, index::sum).await?))
    }

    async fn due(&self, agents: &[String], now_millis: u64) -> Result<Vec<String>, Failure> {
        let due = Statement::new(
            "SELECT id FROM alc.runs WHERE due <= $1 AND agent_name = ANY ($2) AND NOT EXISTS (
                 SELECT FROM alc.leases WHERE run = key AND ends > now() AND split_part(token, '/', 1) <> $3
             ) ORDER BY due",
        );
        let (holder, agents) =
            (&self.leases.holder, Vec::from_iter(agents.iter().map(String::as_str)));
        let due = due.with(now_millis).with(agents).with(&*holder.id);
        Ok(holder.without_own(self.pool.rows(&due, |cells| cells.text()).await?))
    }

    async fn probe(&self) -> Result<(), Failure> {
        self.pool.execute(&Statement::new("SELECT alc.touch(false)")).await
    }

    async fn delete(&self, id: &str) -> Result<(), Failure> {
        let claim = self.leases.holder.claim(id).ok_or_else(|| refusal::busy(id))?;
        let mut delete =
            Statement::new("SELECT alc.delete_run($1, $2)").with(id).with(&*claim.token);
        delete.is_sent_once = true;
        let refusal = self.pool.row(&delete, |cells| cells.maybe_text()).await?;
        refusal.map_or(Ok(()), |name| Err(refused(&name, id)))
    }

    /// So that no crash of the server brings back what was deleted.
    async fn scrub(&self) -> Result<(), Failure> {
        self.pool.execute(&Statement::new("SELECT alc.touch(true)")).await
    }
}
