//! `alc serve`.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use alc_host::{Agent, Gateway};

use super::flags::HostFlags;
use crate::console::{Ended, Exit, io_error, note, stop_signal, usage};

#[derive(clap::Args, Debug)]
pub(crate) struct ServeArgs {
    #[command(flatten)]
    flags: HostFlags,
    /// The port; 0 takes any that is free
    #[arg(long, value_name = "N", default_value = "8000")]
    port: u16,
    /// The address to listen on. Any but loopback needs ALC_RUN_TOKEN and ALC_APPROVE_TOKEN
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = address)]
    host: IpAddr,
    /// A name by which clients reach the server; it may be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Send no `delta` events, so that clients see no reply before the harness has
    #[arg(long)]
    no_drafts: bool,
    /// How long runs get to finish after SIGTERM
    #[arg(long, value_name = "SECONDS", default_value = "20")]
    grace: u32,
}

fn address(text: &str) -> Result<IpAddr, String> {
    let text = if text.eq_ignore_ascii_case("localhost") { "127.0.0.1" } else { text };
    let parsed = text.trim_matches(['[', ']']).parse();
    parsed.map_err(|_| "expected an IP address, such as 127.0.0.1 or 0.0.0.0".to_owned())
}

/// A streaming run takes three descriptors, and a shell's soft limit is often 256 or 1,024.
fn allow_many_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let Rlimit { current: Some(current), maximum } = getrlimit(Resource::Nofile) else {
            return;
        };
        // macOS refuses more than 10,240, whatever its hard limit says.
        let mut wanted = [65_536, 10_240].into_iter().map(|n| maximum.map_or(n, |max| max.min(n)));
        let raise = |n| setrlimit(Resource::Nofile, Rlimit { current: Some(n), maximum }).is_ok();
        wanted.any(|n| n <= current || raise(n));
    }
}

pub(crate) fn serve(args: &ServeArgs) -> Ended {
    allow_many_files();
    let runtime = tokio::runtime::Runtime::new().map_err(io_error("start", "the server"))?;
    let ended = runtime.block_on(serve_until_stopped(args));
    runtime.shutdown_background();
    ended
}

async fn serve_until_stopped(args: &ServeArgs) -> Ended {
    let service = args.flags.host()?.drafts(!args.no_drafts).open().await?;
    let mut gateway = Gateway::new(service.clone()).grace(Duration::from_secs(args.grace.into()));
    gateway = args.allow_host.iter().try_fold(gateway, |gateway, name| gateway.allow_host(name))?;
    let token = |name| std::env::var_os(name).map(|token| token.to_string_lossy().into_owned());
    gateway = match (token("ALC_RUN_TOKEN"), token("ALC_APPROVE_TOKEN")) {
        (Some(run), Some(approve)) => gateway.tokens(&run, &approve)?,
        (None, None) => gateway,
        _ => return Err(usage("set both ALC_RUN_TOKEN and ALC_APPROVE_TOKEN, or neither").into()),
    };
    let listening = gateway.bind(SocketAddr::new(args.host, args.port)).await?;
    let names: Vec<&str> = service.agents().iter().map(Agent::name).collect();
    let greeting = format!("serving {} at http://{}", names.join(", "), listening.address());
    let (stop, stopped) = tokio::sync::oneshot::channel();
    let signals = async {
        stop_signal().await;
        note(format!("stopping: runs have {} s to finish; Ctrl-C again stops now", args.grace));
        let _ = stop.send(());
        stop_signal().await;
    };
    // The greeting comes once a signal would be heard.
    let serving = async {
        note(greeting);
        listening.serve(async { drop(stopped.await) }).await;
    };
    tokio::select! {
        biased;
        () = signals => Err(Exit::interrupted()),
        () = serving => Ok(()),
    }
}
