//! Wires a run to its models, tools and store. `alc-agent` names the part of this that is stable.

mod backends;
mod bindings;
mod engine;
pub mod erasing;
mod externals;
mod file;
pub mod listing;
pub mod memory;
mod migration;
mod options;
mod outcome;
mod overrides;
mod policy;
mod preflight;
mod sandboxes;
mod secret_deps;
mod servers;
mod telemetry;
mod testing;
mod typed_text;
mod wiring;
pub mod words;

pub use alc_ir::{Answerer, Quantity, Unattended};
pub use alc_ir::{Budget, ErrorClass, Program, Usd, Value};
pub use alc_journal::trace::{self, Trace};
pub use alc_journal::{Answer, Breach, ForkPoint, Pending, Question, Rollback, SideEffect};
pub use alc_ports::{Amount, Code, Failure as Error, WireRequest};
pub use alc_ports::{Grouping, RunSummary, Status};
pub use alc_runtime::{Advanced, cancel};
pub use alc_runtime::{Difference, Replay};
pub use alc_runtime::{Observer, Progress};
pub use alc_store::is_on_a_server;
pub use engine::held::Held;
pub use engine::mending::{Mended, Selection};
pub use engine::migrating::Move;
pub use engine::requests::Sent;
pub use engine::starting::Prepared;
pub use engine::{Engine, Forked};
pub use erasing::Erased;
pub use externals::{Call, Externals, ToolError};
pub use file::File;
pub use listing::{Cost, Filter, Found, Group};
pub use options::Without;
pub use options::{Options, check_user};
pub use outcome::{Outcome, Run};
pub use secret_deps::without_secrets;
pub use telemetry::export_spans;
pub use telemetry::flush_telemetry;
#[cfg(feature = "hostile")]
pub use testing::hostile;
pub use testing::{Suite, TestReport};
pub use typed_text::{from_text, with_files};

/// Conversations, as people and tools read them.
pub mod sessions {
    pub use alc_journal::sessions::{Call, Listed, Page, Round as Exchange, Session};
}

pub fn fresh_run_id() -> String {
    use alc_ports::{Clock, SystemClock};
    alc_journal::fresh_run_id(SystemClock.now())
}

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
