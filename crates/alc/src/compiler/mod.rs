//! The commands that need only the compiler: `alc -i`, `alc check`, `alc fmt` and `alc explain`.

mod check;
mod compile;
mod explain;
mod fmt;
mod load;
mod report;

pub(crate) use check::{CheckArgs, check};
pub(crate) use compile::{Args, compile};
pub(crate) use explain::{ExplainArgs, explain};
pub(crate) use fmt::{FmtArgs, fmt};
pub(crate) use load::load;
pub(crate) use report::refuse_usage;
