//! Evaluates a run's effects, and holds its agents in their harness. It reaches the world only
//! through [`Ports`], and puts all that it does in the journal.

mod bookmarks;
mod context;
mod eval;
mod harness;
mod machine;
mod ports;
mod replay;
mod rollback;
mod run;
mod session;
mod stalls;

use alc_ports::{Amount, Code, Failure};
pub use ports::{Observer, Ports, Progress};
pub use replay::{Difference, Met, Probe, Replay, Walk, call_pure, replay, walk};
pub use run::{Advanced, Run};
pub use session::cancel;
