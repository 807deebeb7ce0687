//! The commands that need only the compiler: `alc -i`, `check`, `fmt`, `import`, `lint`, `explain`.

mod check;
mod compile;
mod explain;
mod fmt;
mod import;
mod lint;
mod load;
mod report;

pub(crate) use check::{CheckArgs, check};
pub(crate) use compile::{Args, compile};
pub(crate) use explain::{ExplainArgs, explain};
pub(crate) use fmt::{FmtArgs, fmt};
pub(crate) use import::{ImportArgs, import};
pub(crate) use lint::{LintArgs, lint};
pub(crate) use load::load;
pub(crate) use report::refuse_usage;
