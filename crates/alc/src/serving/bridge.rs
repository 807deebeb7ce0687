//! `alc bridge`, which a host package starts.

use std::path::PathBuf;
use std::time::Duration;

use alc_engine::Options;

use super::allow_many_files;
use crate::console::{Ended, io_error, stop_signal};
use crate::running::{EnvFlag, StoreFlag};

/// How long the end may wait for the processes of tools to be ended.
const LAST_CHORES: Duration = Duration::from_millis(500);

#[derive(clap::Args, Debug)]
pub(crate) struct BridgeArgs {
    #[arg(long, value_name = "FILE", env = "ALC_POLICY")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    store: StoreFlag,
    #[command(flatten)]
    env: EnvFlag,
}

pub(crate) fn bridge(args: &BridgeArgs) -> Ended {
    allow_many_files();
    let defaults = alc_bridge::Defaults {
        options: args.policy.iter().fold(args.env.apply(args.store.options()), Options::policy),
        run_token: args.env.get("ALC_RUN_TOKEN"),
        approve_token: args.env.get("ALC_APPROVE_TOKEN"),
    };
    // A terminal or a supervisor signals the host too, which decides when its engine stops.
    let ignore_signals = async {
        loop {
            stop_signal().await;
        }
    };
    let runtime = tokio::runtime::Runtime::new().map_err(io_error("start", "the engine"))?;
    let served = runtime.block_on(async {
        tokio::select! {
            biased;
            served = ignore_signals => served,
            served = alc_bridge::serve(defaults) => served,
        }
    });
    runtime.shutdown_timeout(LAST_CHORES);
    alc_engine::flush_telemetry();
    Ok(served?)
}
