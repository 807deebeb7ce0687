//! A hold on a run in Postgres. One statement renews all that a store has.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use alc_ir::Quantity;
use alc_ports::{
    CountLimit, Counted, Counting, Durability, Failure, Lease, Standing, StoredRecord,
};
use async_trait::async_trait;

use super::pool::{Pool, Task};
use super::statement::{Cells, Statement, Unreadable};
use super::{counts, index};
use crate::refusal;
use crate::remote::{self, Claim, Holder};

const NEEDED: &str = "`fsync = on`, `full_page_writes = on` and logged tables";

pub(super) struct Leases {
    pool: Arc<Pool>,
    pub(super) holder: Arc<Holder>,
    /// It runs for as long as there is a lease.
    renewal: Mutex<Weak<Task>>,
}

/// What `create_run` and `acquire_run` grant.
pub(super) struct Hold {
    run: u64,
    fence: u64,
    /// Read with each run, so that a store which was laid out anew never has two in use.
    secret: String,
}

impl Hold {
    /// Or else the name of a refusal.
    pub(super) fn read(cells: &mut Cells<'_>) -> Result<Result<Hold, String>, Unreadable> {
        Ok(match cells.maybe_text()? {
            Some(refusal) => Err(refusal),
            None => {
                Ok(Hold { run: cells.number()?, fence: cells.number()?, secret: cells.text()? })
            }
        })
    }
}

async fn keep_renewing(pool: Arc<Pool>, holder: Arc<Holder>) {
    let mut ticks = tokio::time::interval(pool.settings.options.lease / 3);
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    ticks.tick().await;
    loop {
        ticks.tick().await;
        let mut renew = Statement::new("SELECT alc.renew_leases($1, $2)")
            .with(Vec::from_iter(holder.held().values().map(String::as_str)))
            .with(pool.settings.lease_millis());
        renew.is_urgent = true;
        let _ = pool.execute(&renew).await;
    }
}

impl Leases {
    pub(super) fn new(pool: Arc<Pool>) -> Leases {
        Leases { pool, holder: Holder::new(), renewal: Mutex::default() }
    }

    pub(super) fn granted(&self, claim: Claim, hold: Hold) -> Box<dyn Lease> {
        let mut current = self.renewal.lock().unwrap_or_else(PoisonError::into_inner);
        let renewal = current.upgrade().unwrap_or_else(|| {
            let renewing = keep_renewing(self.pool.clone(), self.holder.clone());
            Arc::new(Task(tokio::spawn(renewing).abort_handle()))
        });
        *current = Arc::downgrade(&renewal);
        Box::new(PostgresLease { pool: self.pool.clone(), claim, hold, renewal: Some(renewal) })
    }
}

struct PostgresLease {
    pool: Arc<Pool>,
    claim: Claim,
    hold: Hold,
    /// Until it is released.
    renewal: Option<Arc<Task>>,
}

impl PostgresLease {
    async fn write(
        &self,
        record: &StoredRecord,
        standing: Option<&Standing>,
        durability: Durability,
        counting: Option<Counting<'_>>,
    ) -> Result<Counted, Failure> {
        let (settings, id) = (&self.pool.settings, &self.claim.id);
        let sql = "SELECT * FROM alc.append_record($1, $2, $3, $4, $5, $6, $7, $8, $9::jsonb, $10::jsonb)";
        let append = Statement::new(sql)
            .with(self.hold.run)
            .with(&*self.claim.token)
            .with(settings.lease_millis())
            .with(record.seq)
            .with(record.fence)
            .with(&*record.body)
            .with(durability != Durability::Written)
            .with(durability == Durability::BeforeEffect && !settings.options.accepts_loss)
            .with(
                standing
                    .map(|it| index::standing(it.status, it.due, it.digest.as_ref(), &it.costs)),
            )
            .with(counting.map(|it| counts::counting(&self.hold.secret, it)));
        let read = |cells: &mut Cells<'_>| {
            let (refusal, details): (Option<&str>, Option<Vec<String>>) =
                (cells.take()?, cells.take()?);
            let details = details.unwrap_or_default();
            Ok(match refusal {
                None => Ok(Counted::Appended),
                Some("limit") => Ok(Counted::Refused(counts::quantities(&details)?)),
                Some("lost") => Err(refusal::lost(id)),
                Some("unsafe") => Err(remote::may_forget(
                    &settings.name,
                    &format!("has {}", details.concat()),
                    NEEDED,
                )),
                Some(_) => Err(refusal::out_of_order(id, record.seq)),
            })
        };
        self.pool.row(&append, read).await?
    }

    /// If that fails, the lease lapses by itself.
    fn releasing(&mut self) -> Option<impl Future<Output = ()> + use<>> {
        self.renewal.take()?;
        let release = Statement::new("SELECT alc.release_run($1, $2)");
        let (release, pool) =
            (release.with(self.hold.run).with(&*self.claim.token), self.pool.clone());
        Some(async move { drop(pool.execute(&release).await) })
    }
}

#[async_trait]
impl Lease for PostgresLease {
    fn fence(&self) -> u64 {
        self.hold.fence
    }

    async fn append(
        &mut self,
        record: &StoredRecord,
        standing: Option<&Standing>,
        durability: Durability,
    ) -> Result<(), Failure> {
        self.write(record, standing, durability, None).await.map(drop)
    }

    async fn append_counting(
        &mut self,
        record: &StoredRecord,
        standing: Option<&Standing>,
        durability: Durability,
        counting: Counting<'_>,
    ) -> Result<Counted, Failure> {
        self.write(record, standing, durability, Some(counting)).await
    }

    async fn used(
        &mut self,
        limits: &[CountLimit],
        now_millis: u64,
    ) -> Result<Vec<Quantity>, Failure> {
        let limits = counts::limits(&self.hold.secret, limits, now_millis);
        let used = Statement::new("SELECT alc.used($1::jsonb)").with(Some(limits));
        self.pool.row(&used, |cells| counts::quantities(&cells.take::<Vec<String>>()?)).await
    }

    async fn release(mut self: Box<Self>) {
        if let Some(releasing) = self.releasing() {
            releasing.await;
        }
    }
}

impl Drop for PostgresLease {
    fn drop(&mut self) {
        if let Some(releasing) = self.releasing()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(releasing);
        }
    }
}
