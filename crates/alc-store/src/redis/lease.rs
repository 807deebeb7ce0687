//! A hold on a run in Redis, which lasts for as long as a background task renews it.

use std::collections::HashSet;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_ir::Quantity;
use alc_ports::{Code, Failure};
use alc_ports::{CountLimit, Counted, Counting, Durability, Lease, Standing, StoredRecord};
use async_trait::async_trait;
use redis::{FromRedisValue, ToRedisArgs};
use tokio::task::AbortHandle;

use super::counts::Encoder;
use super::server::Server;
use super::{NO_ARGUMENTS, encode, standing_fields};
use crate::counts::{additions, most_swept, stamp};

/// The runs that one store object holds.
///
/// Redis excludes other stores, and this set excludes our own tasks. So a lease of ours that we
/// could not release, because Redis was away, never stands in our way.
pub(super) struct Holder {
    id: String,
    claims: AtomicU64,
    held: Mutex<HashSet<String>>,
}

impl Holder {
    pub(super) fn new() -> Holder {
        Holder { id: alc_journal::fresh_seed(), claims: AtomicU64::new(0), held: Mutex::default() }
    }

    fn held(&self) -> MutexGuard<'_, HashSet<String>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// None if one of our own tasks holds the run.
    pub(super) fn claim(self: &Arc<Self>, server: &Arc<Server>, id: &str) -> Option<RedisLease> {
        self.held().insert(id.into()).then(|| {
            let token = format!("{}/{}", self.id, self.claims.fetch_add(1, Ordering::Relaxed));
            RedisLease {
                holder: Arc::clone(self),
                claim: Claim { server: Arc::clone(server), id: id.into(), token },
                fence: 0,
                renewal: None,
            }
        })
    }
}

#[derive(Clone)]
pub(super) struct Claim {
    server: Arc<Server>,
    id: String,
    token: String,
}

impl Claim {
    pub(super) async fn run<T: FromRedisValue>(
        &self,
        operation: &str,
        arguments: impl ToRedisArgs,
    ) -> Result<T, Failure> {
        self.server.run(operation, &self.id, &self.token, arguments).await
    }

    async fn keep_renewing(self) {
        loop {
            tokio::time::sleep(self.server.settings.lease / 3).await;
            let renewed = self.run::<()>("renew", NO_ARGUMENTS).await;
            if renewed.is_err_and(|failure| failure.code == Code::RunBusy) {
                return;
            }
        }
    }

    /// If this fails, the lease lapses by itself.
    async fn release(self) {
        let _ = self.run::<()>("release", NO_ARGUMENTS).await;
    }
}

pub(super) struct RedisLease {
    holder: Arc<Holder>,
    pub(super) claim: Claim,
    fence: u64,
    /// Some from when Redis grants the claim until it is released.
    renewal: Option<AbortHandle>,
}

impl RedisLease {
    pub(super) fn granted(mut self, fence: u64) -> Box<dyn Lease> {
        self.fence = fence;
        self.renewal = Some(tokio::spawn(self.claim.clone().keep_renewing()).abort_handle());
        Box::new(self)
    }

    /// How durable a reply makes a record is the server's setting, `appendfsync`.
    async fn write(
        &self,
        (operation, own): (&str, impl ToRedisArgs),
        record: &StoredRecord,
        standing: Option<&Standing>,
        durability: Durability,
    ) -> Result<Counted, Failure> {
        if durability == Durability::BeforeEffect {
            self.claim.server.check_durability().await?;
        }
        let standing = standing.map(|it| standing_fields(it.status, it.digest.as_ref(), &it.costs));
        let arguments = (record.seq, encode(record), own, standing);
        let refusal: Option<Vec<u128>> = self.claim.run(operation, arguments).await?;
        Ok(refusal.map(quantities).map_or(Counted::Appended, Counted::Refused))
    }

    fn stop_renewing(&mut self) -> Option<Claim> {
        self.renewal.take()?.abort();
        Some(self.claim.clone())
    }
}

fn quantities(billionths: Vec<u128>) -> Vec<Quantity> {
    billionths.into_iter().map(Quantity).collect()
}

#[async_trait]
impl Lease for RedisLease {
    fn fence(&self) -> u64 {
        self.fence
    }

    async fn append(
        &mut self,
        record: &StoredRecord,
        standing: Option<&Standing>,
        durability: Durability,
    ) -> Result<(), Failure> {
        self.write(("append", NO_ARGUMENTS), record, standing, durability).await.map(drop)
    }

    async fn append_counting(
        &mut self,
        record: &StoredRecord,
        standing: Option<&Standing>,
        durability: Durability,
        counting: Counting<'_>,
    ) -> Result<Counted, Failure> {
        let encoder = Encoder::of(&self.claim).await?;
        match counting {
            Counting::Add { call, limits, now_millis: now } => {
                let additions = additions(limits, now);
                let (limits, added) =
                    (encoder.limits(limits, now), encoder.additions(&additions, now));
                let own = (encoder.hash(call), limits, added, stamp(now), most_swept(&additions));
                self.write(("append_adding", own), record, standing, durability).await
            }
            Counting::GiveBack { call, keys } => {
                let own = (encoder.hash(call), encoder.keys(keys));
                self.write(("append_giving_back", own), record, standing, durability).await
            }
        }
    }

    async fn used(
        &mut self,
        limits: &[CountLimit],
        now_millis: u64,
    ) -> Result<Vec<Quantity>, Failure> {
        let limits = Encoder::of(&self.claim).await?.limits(limits, now_millis);
        self.claim.run("used", limits).await.map(quantities)
    }

    async fn release(mut self: Box<Self>) {
        if let Some(claim) = self.stop_renewing() {
            claim.release().await;
        }
    }
}

impl Drop for RedisLease {
    fn drop(&mut self) {
        self.holder.held().remove(&self.claim.id);
        if let Some(claim) = self.stop_renewing()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(claim.release());
        }
    }
}
