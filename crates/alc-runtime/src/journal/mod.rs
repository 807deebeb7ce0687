//! The journal: every effect of a run, by an address that depends only on the program.

mod address;
mod history;
mod question;
mod record;
mod retry;
mod transfer;
mod writer;

pub(crate) use address::{Scope, is_under, parent, structural_order};
pub use history::History;
pub use question::{Answer, Pending, Question};
pub(crate) use record::{Event, Intent, Record, Retry, Setback, ToolOutcome};
pub use record::{JOURNAL_VERSION, Start};
pub use transfer::{Fork, ForkPoint};
pub(crate) use writer::Journal;
