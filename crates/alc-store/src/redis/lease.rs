//! A hold on a run in Redis, which lasts for as long as a background task renews it.

use std::collections::HashSet;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_ports::{Code, Failure};
use alc_ports::{Durability, Lease, Standing, StoredRecord};
use async_trait::async_trait;
use redis::{FromRedisValue, ToRedisArgs};
use tokio::task::AbortHandle;

use super::server::Server;
use super::{NO_ARGUMENTS, encode, standing_fields};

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

    fn stop_renewing(&mut self) -> Option<Claim> {
        self.renewal.take()?.abort();
        Some(self.claim.clone())
    }
}

#[async_trait]
impl Lease for RedisLease {
    fn fence(&self) -> u64 {
        self.fence
    }

    /// How durable a reply makes a record is the server's setting, `appendfsync`.
    async fn append(
        &mut self,
        record: &StoredRecord,
        standing: Option<&Standing>,
        durability: Durability,
    ) -> Result<(), Failure> {
        if durability == Durability::BeforeEffect {
            self.claim.server.check_durability().await?;
        }
        let standing = standing.map(|it| standing_fields(it.status, it.digest.as_ref()));
        let arguments = (record.seq, encode(record), standing);
        self.claim.run("append", arguments).await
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
