//! The evaluator, the harness and the journal. It reaches the world only through [`ports`].

mod cancel;
mod context;
mod eval;
mod failure;
mod files;
mod harness;
mod journal;
mod ledger;
mod loaded;
mod machine;
pub mod ports;
mod post;
mod redact;
mod replay;
mod rollback;
mod run;
mod thread;
pub mod trace;

pub use cancel::cancel;
pub use failure::{Code, Failure};
pub use journal::{
    Answer, Fork, ForkPoint, History, JOURNAL_VERSION, Pending, Policy, Question, Start,
};
pub use ledger::{Amount, is_within};
pub use loaded::Loaded;
pub use redact::Redactor;
pub use replay::{Difference, Replay, replay};
pub use rollback::{Rollback, SideEffect};
pub use run::{Advanced, Run, call_pure, fresh_run_id};
pub use thread::Thread;
