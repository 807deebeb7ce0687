//! Where runs are advanced.

use alc_engine::{Code, Error};
use alc_host::Host;

use super::flags::HostFlags;

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Runner {
    /// In this process
    Direct,
    /// In `alc worker` processes
    Temporal,
}

#[derive(clap::Args, Debug)]
pub(super) struct RunnerFlags {
    /// Where runs are executed
    #[arg(long, env = "AGENTLISP_RUNNER", default_value = "direct", ignore_case = true)]
    runner: Runner,
    #[command(flatten)]
    queue: QueueFlag,
}

#[derive(clap::Args, Debug)]
pub(super) struct QueueFlag {
    /// Temporal's task queue; all who share one must share a store
    #[arg(long, value_name = "NAME", env = "ALC_TASK_QUEUE", default_value = "alc")]
    #[arg(value_parser = queue_name)]
    pub(super) task_queue: String,
}

/// It starts each workflow's id, whose length Temporal limits.
fn queue_name(text: &str) -> Result<String, String> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    if (1..=200).contains(&text.len()) && text.chars().all(is_plain) {
        return Ok(text.to_owned());
    }
    Err("expected 1 to 200 bytes of letters, digits, `-`, `_` and `.`".to_owned())
}

impl RunnerFlags {
    #[cfg_attr(not(feature = "temporal"), expect(unused_variables))]
    pub(super) async fn apply(&self, host: Host, flags: &HostFlags) -> Result<Host, Error> {
        match self.runner {
            Runner::Direct => Ok(host),
            #[cfg(feature = "temporal")]
            Runner::Temporal => Ok(host.runner(self.queue.connect(flags).await?)),
            #[cfg(not(feature = "temporal"))]
            Runner::Temporal => Err(not_installed()),
        }
    }
}

#[cfg(feature = "temporal")]
impl QueueFlag {
    pub(super) async fn connect(&self, flags: &HostFlags) -> Result<alc_host::Temporal, Error> {
        if !flags.store.is_on_a_server() {
            let message = "a server and its workers must share a store: give each the \
                           same --store postgres://… or --store redis://…";
            return Err(Error::new(Code::Usage, message));
        }
        alc_host::Temporal::connect(&self.task_queue).await
    }
}

#[cfg(not(feature = "temporal"))]
pub(super) fn not_installed() -> Error {
    Error::new(
        Code::FeatureNotInstalled,
        "this build lacks the Cargo feature `temporal`: in alc's checkout, run \
         `cargo install --locked --path crates/alc --features temporal`",
    )
}
