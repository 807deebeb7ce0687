//! What a worker does for a workflow. Temporal may run an activity twice, even at once: the
//! store's lease lets one through.

// The SDK's macros make public items.
#![allow(unreachable_pub)]

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use alc_engine::{Code, Error};
use alc_ports::{Clock, SystemClock};
use serde::{Deserialize, Serialize};
use temporalio_macros::activities;
use temporalio_sdk::ApplicationFailure;
use temporalio_sdk::activities::{ActivityContext, ActivityError};

use crate::{Rest, Service};

/// A cancellation reaches an activity in the reply to a heartbeat.
pub(super) const HEARTBEAT: Duration = Duration::from_secs(2);
/// However often a run has been tried, it is taken soon after a dead worker's lease ends.
const WHILE_BUSY: Duration = Duration::from_secs(2);

/// [`Rest`], as a workflow's history stores it.
#[derive(Serialize, Deserialize)]
#[serde(tag = "standing", rename_all = "snake_case")]
pub enum Standing {
    Finished,
    Paused { deadline: Option<u64> },
    Interrupted,
}

pub struct Activities(pub(super) Service);

#[activities]
impl Activities {
    #[activity(name = "alc-advance-v1")]
    pub async fn advance(
        self: Arc<Self>,
        ctx: ActivityContext,
        id: String,
    ) -> Result<Standing, ActivityError> {
        match beating(&ctx, advance(&self.0, &ctx, &id)).await {
            Ok(Rest::Finished) => Ok(Standing::Finished),
            Ok(Rest::Paused { deadline }) => Ok(Standing::Paused { deadline }),
            Ok(Rest::Interrupted) => Ok(Standing::Interrupted),
            Err(error) => Err(failure(&id, &error)),
        }
    }

    #[activity(name = "alc-cancel-v1")]
    pub async fn cancel(
        self: Arc<Self>,
        ctx: ActivityContext,
        id: String,
    ) -> Result<(), ActivityError> {
        let cancelled = beating(&ctx, self.0.cancel(&id, "an operator of Temporal")).await;
        cancelled.map(drop).map_err(|error| failure(&id, &error))
    }
}

async fn beating<T>(ctx: &ActivityContext, work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    loop {
        if let Ok(result) = tokio::time::timeout(HEARTBEAT, &mut work).await {
            return result;
        }
        let _ = ctx.record_heartbeat(()).await;
    }
}

async fn advance(service: &Service, ctx: &ActivityContext, id: &str) -> Result<Rest, Error> {
    match service.rest(id).await? {
        Some(Rest::Interrupted) => {}
        Some(Rest::Paused { deadline: Some(time) }) if time <= SystemClock.now() => {}
        Some(rest) => return Ok(rest),
        None => return Err(Error::new(Code::UnknownRun, "no server began it")),
    }
    let job = service.take(id).await?;
    let interrupter = job.interrupter();
    let mut advancing = pin!(job.advance());
    tokio::select! {
        rest = &mut advancing => return rest,
        () = ctx.cancelled() => interrupter.cancel(),
    }
    advancing.await
}

/// Most errors are retried for ever, since another worker may have what this one lacks.
fn failure(id: &str, error: &Error) -> ActivityError {
    let is_passing = matches!(error.code, Code::RunBusy | Code::Draining);
    if !is_passing {
        tracing::warn!("the run {id} cannot go on: {error}");
    }
    let failure = ApplicationFailure::builder(error.clone())
        .type_name(error.code.to_string())
        .non_retryable(matches!(error.code, Code::UnknownRun | Code::NotCancellable))
        .maybe_next_retry_delay(is_passing.then_some(WHILE_BUSY));
    ActivityError::application(failure.build())
}
