//! Runs a program on many rows.
//!
//! A [`Batch`] writes each row's result to a file. An [`Evaluation`] scores each, and gives a
//! [`Report`]. Both read their rows alike, and hand them to one scheduler, which keeps a [`Pace`].
//! A row's run id comes from what the row says, so a later start finds the same runs.

mod batch;
mod eval;
mod limits;
mod rows;
mod scheduler;

use std::path::Path;

use alc_engine::{Code, Error};
pub use batch::{Batch, Files, Tally};
pub use eval::{Contest, Evaluation, McNemar, Report, Scored, Side, Summary, Verdict};
pub use scheduler::{Left, Pace};

fn io_error(verb: &str, path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |error| Error::new(Code::Io, format!("cannot {verb} {}: {error}", path.display()))
}
