//! `alc cancel`.

use alc_engine::Engine;

use super::StoreFlag;
use crate::console::{Ended, print};

#[derive(clap::Args, Debug)]
pub(crate) struct CancelArgs {
    /// The run
    run_id: String,
    #[command(flatten)]
    store: StoreFlag,
}

pub(crate) async fn cancel(args: CancelArgs) -> Ended {
    Engine::new(args.store.options()).cancel(&args.run_id, "an operator").await?;
    print(format!("cancelled {}", args.run_id))
}
