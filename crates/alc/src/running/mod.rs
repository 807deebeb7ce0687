//! The commands that start runs, take them further and look at them.

mod answering;
mod asking;
mod cancel;
mod chat;
mod driver;
mod env_file;
mod erase;
mod flags;
mod input;
mod inspect;
mod listing;
mod login;
mod memory;
mod mending;
mod progress;
mod revisit;
mod sessions;
mod start;
mod tree;

pub(crate) use answering::{ApproveArgs, RejectArgs, ResumeArgs, approve, reject, resume};
pub(crate) use cancel::{CancelArgs, cancel};
pub(crate) use chat::{ChatArgs, chat};
pub(crate) use env_file::EnvFlag;
pub(crate) use erase::{EraseArgs, erase};
pub(crate) use flags::{Continue, ProgramFlags, StoreFlag, TuningFlags, pair};
pub(crate) use input::from_json;
pub(crate) use inspect::{RunsArgs, TraceArgs, runs, trace};
pub(crate) use login::{LoginArgs, LogoutArgs, login, logout};
pub(crate) use memory::{MemoryArgs, memory};
pub(crate) use mending::{MigrateArgs, RetryArgs, migrate, retry};
pub(crate) use revisit::{ForkArgs, ReplayArgs, fork, replay, rollback};
pub(crate) use sessions::{SessionsArgs, sessions};
pub(crate) use start::{RunArgs, run};
pub(crate) use tree::tree;
