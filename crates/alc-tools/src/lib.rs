//! Built-in, command, HTTP and A2A tools for the alc runtime.
//!
//! The public modules are what `alc-mcp` and `alc-sandbox` share with these tools, so that every
//! result has the same caps and redaction, and every child the same confinement.

mod a2a;
#[cfg(feature = "commands")]
mod check;
#[cfg(feature = "commands")]
mod command;
mod config;
#[cfg(feature = "commands")]
pub mod enclosure;
#[cfg(feature = "executors")]
mod executors;
#[cfg(feature = "files")]
mod files;
#[cfg(feature = "commands")]
mod git_push;
mod http;
pub mod media;
pub mod output;
#[cfg(feature = "commands")]
mod process;
pub mod request;
pub mod room;
#[cfg(all(test, feature = "executors"))]
mod tests;
mod toolbox;

#[cfg(feature = "commands")]
pub use alc_shell::check_forbidden_command;
pub use config::{Config, Env, logins_folder};
#[cfg(feature = "files")]
pub use files::{env_files, of_the_run, protected};
pub use http::template;
pub use media::media_type;
#[cfg(feature = "commands")]
pub use process::{CALL_KEY, Host};
pub use toolbox::Toolbox;
