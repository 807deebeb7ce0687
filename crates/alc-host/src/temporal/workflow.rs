//! One workflow to a run: it decides when the run is advanced.
//!
//! Histories outlive a release, and are replayed against this code. Changing the order of its
//! commands takes `ctx.patched`, or a new name.

// The SDK's macros make public items.
#![allow(unreachable_pub)]

use std::pin::pin;
use std::time::{Duration, UNIX_EPOCH};

use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::workflows::select;
use temporalio_sdk::{
    ActivityCancellationType, ActivityOptions, CancellableFuture, ContinueAsNewOptions,
    SyncWorkflowContext, WorkflowCancellationToken, WorkflowContext, WorkflowResult,
    WorkflowTermination,
};

use super::activities::{Activities, Standing};

/// A worker that is silent for this long is taken for dead.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(10);
/// Temporal wants a limit. The run's own limits end it long before, and else it is retried.
const LONGEST_STRETCH: Duration = Duration::from_secs(30 * 24 * 3600);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// How long a halted run is left alone, for whoever cancels it to take hold of it.
const HALT: Duration = Duration::from_secs(2);
/// So that a worker whose clock is behind is not asked about a deadline without pause.
const SHORTEST_WAIT: Duration = Duration::from_secs(1);
/// A paused run can be finished behind Temporal's back, as by `alc approve`.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);

#[workflow]
#[derive(Default)]
pub struct RunWorkflow {
    woken: bool,
    halted: bool,
}

type Context = WorkflowContext<RunWorkflow>;

#[workflow_methods]
impl RunWorkflow {
    #[run(name = "alc-run-v1")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, id: String) -> WorkflowResult<()> {
        let ended = see_through(ctx, &id).await;
        if ended.is_ok() || !ctx.cancellation_token().is_cancelled() {
            return ended;
        }
        let mut options = activity_options();
        options.cancellation_token = Some(WorkflowCancellationToken::new());
        ctx.execute_activity(Activities::cancel, id, options).await?;
        ended
    }

    /// The run is new, or an answer is on record.
    #[signal(name = "wake")]
    pub fn wake(&mut self, _ctx: &mut SyncWorkflowContext<Self>, _input: ()) {
        self.woken = true;
    }

    /// The run is about to be cancelled.
    #[signal(name = "halt")]
    pub fn halt(&mut self, _ctx: &mut SyncWorkflowContext<Self>, _input: ()) {
        self.halted = true;
    }
}

async fn see_through(ctx: &Context, id: &str) -> WorkflowResult<()> {
    loop {
        while ctx.state_mut(|state| std::mem::take(&mut state.halted)) {
            ctx.timer(HALT).await;
        }
        if ctx.cancellation_token().is_cancelled() {
            return Err(WorkflowTermination::cancelled());
        }
        if ctx.continue_as_new_suggested() {
            ctx.continue_as_new(id.to_owned(), ContinueAsNewOptions::default())?;
        }
        ctx.state_mut(|state| state.woken = false);
        match advance(ctx, id).await? {
            Standing::Finished => return Ok(()),
            Standing::Paused { deadline } => wait(ctx, deadline).await,
            Standing::Interrupted => {}
        }
    }
}

fn activity_options() -> ActivityOptions {
    ActivityOptions::with_start_to_close_timeout(LONGEST_STRETCH)
        .heartbeat_timeout(HEARTBEAT_TIMEOUT)
        .retry_policy(RetryPolicy::builder().maximum_interval(LONGEST_BACKOFF).build())
        .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
        .build()
}

async fn advance(ctx: &Context, id: &str) -> WorkflowResult<Standing> {
    let mut activity =
        pin!(ctx.execute_activity(Activities::advance, id.to_owned(), activity_options()));
    select! {
        standing = activity.as_mut() => return Ok(standing?),
        _ = ctx.wait_condition(|state| state.halted) => {}
    }
    activity.cancel();
    Ok(activity.await.unwrap_or(Standing::Interrupted))
}

async fn wait(ctx: &Context, deadline: Option<u64>) {
    let now = ctx.workflow_time().and_then(|now| now.duration_since(UNIX_EPOCH).ok());
    let left = deadline.map_or(LONGEST_WAIT, |deadline| {
        Duration::from_millis(deadline).saturating_sub(now.unwrap_or_default())
    });
    let mut timer = pin!(ctx.timer(left.clamp(SHORTEST_WAIT, LONGEST_WAIT)));
    select! {
        _ = timer.as_mut() => {}
        _ = ctx.wait_condition(|state| state.woken || state.halted) => timer.cancel(),
    }
}
