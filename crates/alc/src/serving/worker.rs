//! `alc worker`.

use super::flags::HostFlags;
use super::runner::QueueFlag;
use crate::console::Ended;

#[derive(clap::Args, Debug)]
#[command(after_help = "Give it the files and flags of the server. A run keeps the model, the \
                        settings, the policy and the budget that its server gave it.")]
pub(crate) struct WorkerArgs {
    #[command(flatten)]
    flags: HostFlags,
    #[command(flatten)]
    queue: QueueFlag,
    /// How long runs get to finish after SIGTERM
    #[arg(long, value_name = "SECONDS", default_value = "20")]
    grace: u32,
}

#[cfg(feature = "temporal")]
pub(crate) fn worker(args: &WorkerArgs) -> Ended {
    use super::lifetime::{on_every_core, until_stopped};

    on_every_core(async {
        let host = args.flags.host()?;
        let temporal = args.queue.connect(&args.flags).await?;
        let service = host.runner(temporal.clone()).open().await?;
        let names: Vec<&str> = service.agents().iter().map(alc_host::Agent::name).collect();
        let greeting = format!(
            "working on {} from the task queue {}",
            names.join(", "),
            args.queue.task_queue
        );
        let grace = std::time::Duration::from_secs(args.grace.into());
        until_stopped(greeting, args.grace, async |stop| {
            Ok(temporal.work(service, grace, async { drop(stop.await) }).await?)
        })
        .await
    })
}

#[cfg(not(feature = "temporal"))]
pub(crate) fn worker(_: &WorkerArgs) -> Ended {
    Err(super::runner::not_installed().into())
}
