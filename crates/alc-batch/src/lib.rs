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

use alc_engine::words::io_error;
pub use alc_ir::Program;
pub use batch::{Batch, Files, Tally};
pub use eval::{
    Contest, Evaluation, McNemar, Report, Rival, Scored, Summary, Verdict, findings, html, measures,
};
pub use scheduler::{Left, Pace};
