//! Runs alc programs. It is the one dependency of generated code, and the command line uses it too.
//!
//! An [`Engine`] starts a run from a bundle, and gives it back done, failed or paused. Every effect
//! goes through a journal, so the same engine, or one in another process, can take the run further.

mod a2a;
mod context;
mod engine;
mod externals;
mod file;
mod options;
mod outcome;
mod overrides;
mod policy;
mod preflight;
mod sandboxes;
mod servers;
mod telemetry;
mod testing;
mod typed_text;
mod wiring;

pub use alc_ir::{Budget, ErrorClass, Usd, Value};
pub use alc_runtime::ports::{Observer, Progress, RunSummary, Status};
pub use alc_runtime::trace::{self, Trace};
pub use alc_runtime::{
    Amount, Answer, Code, Difference, Failure as Error, ForkPoint, Pending, Question, Replay,
    Rollback, SideEffect,
};
pub use engine::{Engine, Forked};
pub use externals::{Call, Externals, ToolError};
pub use file::File;
pub use options::Options;
pub use outcome::{Outcome, Run};
pub use telemetry::flush_telemetry;
pub use {serde, serde_json};

/// What alc's own command line needs beyond the stable API. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::engine::held::{Held, served_request, session_of};
    pub use crate::engine::starting::Prepared;
    pub use crate::telemetry::export_spans;
    pub use crate::testing::{TestReport, run_test};
    pub use crate::typed_text::from_text;

    pub fn fresh_run_id() -> String {
        use alc_runtime::ports::{Clock, SystemClock};
        alc_runtime::fresh_run_id(SystemClock.now())
    }
}

/// Rises when generated code comes to need something new of this crate.
pub const API_VERSION: u32 = 1;

/// Runs a future to its end, for a program that has no async runtime of its own.
///
/// # Panics
///
/// If it is called from within a Tokio runtime, or the system cannot give it one.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.expect("the system gives a process an event loop");
    let result = runtime.block_on(future);
    runtime.shutdown_background();
    flush_telemetry();
    result
}
