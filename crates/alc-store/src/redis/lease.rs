//! A hold on a run in Redis, which lasts for as long as a background task renews it.

use std::sync::Arc;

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
use crate::remote::Claim;

/// Runs scripts in the name of one claim.
#[derive(Clone)]
pub(super) struct Caller {
    server: Arc<Server>,
    id: String,
    token: String,
}

impl Caller {
    pub(super) async fn run<T: FromRedisValue>(
        &self,
        operation: &str,
        arguments: impl ToRedisArgs,
    ) -> Result<T, Failure> {
        self.server.run(operation, &self.id, &self.token, arguments).await
    }

    async fn keep_renewing(self) {
        loop {
            tokio::time::sleep(self.server.settings.options.lease / 3).await;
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
    _claim: Claim,
    caller: Caller,
    fence: u64,
    /// Until it is released.
    renewal: Option<AbortHandle>,
}

impl RedisLease {
    pub(super) fn granted(server: &Arc<Server>, claim: Claim, fence: u64) -> Box<dyn Lease> {
        let caller =
            Caller { server: server.clone(), id: claim.id.clone(), token: claim.token.clone() };
        let renewal = Some(tokio::spawn(caller.clone().keep_renewing()).abort_handle());
        Box::new(RedisLease { _claim: claim, caller, fence, renewal })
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
            self.caller.server.check_durability().await?;
        }
        let standing =
            standing.map(|it| standing_fields(it.status, it.digest.as_ref(), &it.costs, it.due));
        let arguments = (record.seq, encode(record), own, standing);
        let refusal: Option<Vec<u128>> = self.caller.run(operation, arguments).await?;
        Ok(refusal.map(quantities).map_or(Counted::Appended, Counted::Refused))
    }

    fn stop_renewing(&mut self) -> Option<Caller> {
        self.renewal.take()?.abort();
        Some(self.caller.clone())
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
        let encoder = Encoder::of(&self.caller).await?;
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
        let limits = Encoder::of(&self.caller).await?.limits(limits, now_millis);
        self.caller.run("used", limits).await.map(quantities)
    }

    async fn release(mut self: Box<Self>) {
        if let Some(caller) = self.stop_renewing() {
            caller.release().await;
        }
    }
}

impl Drop for RedisLease {
    fn drop(&mut self) {
        if let Some(caller) = self.stop_renewing()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(caller.release());
        }
    }
}
