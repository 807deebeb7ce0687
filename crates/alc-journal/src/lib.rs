//! The journal: every effect of a run, by an [`Address`] that depends only on the program.
//!
//! A [`Record`] is what is stored. A [`History`] is a run's records in memory, and all that follows
//! from them, such as its [`trace`]. [`Journals`] reads and writes them in a store.

mod address;
mod cancel;
mod decision;
mod digest;
mod files;
mod history;
mod journal;
mod journals;
pub mod ledger;
mod owner;
mod question;
mod record;
pub mod sessions;
mod thread;
pub mod trace;

pub use address::{Address, Scope, Step, order_of};
use alc_ports::{Amount, Code, Failure, Policy, Redactor};
pub use decision::{Breach, Tally};
pub use digest::Row;
pub use history::{Committed, Fork, ForkPoint, History, Migration, Rollback, SideEffect};
pub use journal::{Journal, Writer};
pub use journals::Journals;
pub use owner::Owner;
pub use question::{Answer, Pending, Question};
pub use record::{
    EXPIRED, Event, FINISHED, Intent, JOURNAL_VERSION, Record, Retry, Setback, Start, ToolOutcome,
};
pub use thread::{Carried, Ending, Exchange, KeptCall, Reader, Seen, Thread, View};

/// Random digits that no other process has.
pub fn fresh_seed() -> String {
    let mut bytes = [0; 16];
    getrandom::getrandom(&mut bytes).expect("the system gives a process random numbers");
    alc_ir::short_hash(bytes)
}

/// An id that sorts by the time when it was made.
pub fn fresh_run_id(now: u64) -> String {
    let time = jiff::Timestamp::from_millisecond(now as i64).unwrap_or_default();
    format!("{}-{}", time.strftime("%Y%m%d-%H%M%S"), &fresh_seed()[..8])
}
