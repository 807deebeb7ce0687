//! `alc mcp`.

use std::time::Duration;

use alc_engine::Value;
use alc_host::McpServer;

use super::flags::HostFlags;
use super::lifetime::on_every_core;
use crate::console::{Ended, Exit, io_error, stop_signal, usage};

#[derive(clap::Args, Debug)]
pub(crate) struct McpArgs {
    #[command(flatten)]
    flags: HostFlags,
    /// The values of the program's `:deps`, as an object
    #[arg(long, value_name = "JSON", default_value = "{}", hide_default_value = true)]
    deps: String,
    /// Whose runs they are
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
}

#[cfg(unix)]
fn as_file(stream: impl std::os::fd::AsFd) -> std::io::Result<tokio::fs::File> {
    Ok(std::fs::File::from(stream.as_fd().try_clone_to_owned()?).into())
}

#[cfg(windows)]
fn as_file(stream: impl std::os::windows::io::AsHandle) -> std::io::Result<tokio::fs::File> {
    Ok(std::fs::File::from(stream.as_handle().try_clone_to_owned()?).into())
}

pub(crate) fn mcp(args: &McpArgs) -> Ended {
    on_every_core(async {
        let deps = Value::from_json(args.deps.trim_start_matches('\u{feff}'))
            .map_err(|error| usage(format!("`--deps` is not JSON: {error}")))?;
        let service = args.flags.host()?.drafts(false).open().await?;
        let own =
            args.user.as_deref().map_or(Ok(service.clone()), |name| service.for_user(name))?;
        let server = McpServer::new(own).deps(deps).store_flag(args.flags.store.suffix());
        let input = as_file(std::io::stdin()).map_err(io_error("read", "stdin"))?;
        let output = as_file(std::io::stdout()).map_err(io_error("write", "stdout"))?;
        let served = tokio::select! {
            served = server.serve(input, output) => served,
            () = stop_signal() => Ok(()),
        };
        tokio::select! {
            () = service.drain(Duration::ZERO) => Ok(served?),
            () = stop_signal() => Err(Exit::interrupted()),
        }
    })
}
