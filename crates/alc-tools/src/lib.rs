//! Built-in, command, HTTP and MCP tools for the alc runtime.

mod check;
mod command;
mod config;
mod executors;
mod files;
mod git_push;
mod http;
mod mcp;
mod media;
mod output;
mod process;
mod request;
mod room;
mod sandbox;
mod shell;
#[cfg(test)]
mod tests;
mod toolbox;

pub use config::{Config, Env};
pub use media::media_type;
pub use shell::check_forbidden_command;
pub use toolbox::Toolbox;
