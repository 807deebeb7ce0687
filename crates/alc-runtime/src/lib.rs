//! The evaluator, the harness and the journal. It reaches the world only through [`Ports`].

mod cancel;
mod context;
mod eval;

mod files;
mod harness;
mod journal;
mod ledger;
mod loaded;
mod machine;

mod ports;
mod post;

mod replay;
mod rollback;
mod run;
mod thread;
pub mod trace;

pub use alc_ports::{Amount, Code, Failure, Policy, Redactor, is_within};
pub use cancel::cancel;
pub use journal::{Answer, Fork, ForkPoint, History, JOURNAL_VERSION, Pending, Question, Start};

pub use loaded::Loaded;

pub use ports::{Observer, Ports, Progress};
pub use replay::{Difference, Replay, replay};
pub use rollback::{Rollback, SideEffect};
pub use run::{Advanced, Run, call_pure, fresh_run_id};
pub use thread::Thread;
