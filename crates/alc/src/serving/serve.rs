//! `alc serve`.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use alc_host::{Agent, Gateway};

use super::flags::HostFlags;
use super::lifetime::{on_every_core, until_stopped};
use super::runner::RunnerFlags;
use crate::console::Ended;

#[derive(clap::Args, Debug)]
pub(crate) struct ServeArgs {
    #[command(flatten)]
    flags: HostFlags,
    #[command(flatten)]
    runner: RunnerFlags,
    /// The port; 0 takes any that is free
    #[arg(long, value_name = "N", default_value = "8000")]
    port: u16,
    /// The address to listen on. Any but loopback needs --jwks, or ALC_RUN_TOKEN and ALC_APPROVE_TOKEN
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = address)]
    host: IpAddr,
    /// A name by which clients reach the server; it may be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Send no `delta` or `partial` events
    #[arg(long)]
    no_drafts: bool,
    /// How long runs get to finish after SIGTERM
    #[arg(long, value_name = "SECONDS", default_value = "20")]
    grace: u32,
    #[command(flatten)]
    users: super::users::UserFlags,
}

fn address(text: &str) -> Result<IpAddr, String> {
    let text = if text.eq_ignore_ascii_case("localhost") { "127.0.0.1" } else { text };
    let parsed = text.trim_matches(['[', ']']).parse();
    parsed.map_err(|_| "expected an IP address, such as 127.0.0.1 or 0.0.0.0".to_owned())
}

pub(crate) fn serve(args: &ServeArgs) -> Ended {
    on_every_core(serve_until_stopped(args))
}

async fn serve_until_stopped(args: &ServeArgs) -> Ended {
    let host = args.runner.apply(args.flags.host()?, &args.flags).await?;
    let service = host.drafts(!args.no_drafts).open().await?;
    let mut gateway = Gateway::new(service.clone()).grace(Duration::from_secs(args.grace.into()));
    gateway = args.allow_host.iter().try_fold(gateway, |gateway, name| gateway.allow_host(name))?;
    let token = |name| args.flags.env.get(name);
    gateway = gateway.any_tokens(token("ALC_RUN_TOKEN"), token("ALC_APPROVE_TOKEN"))?;
    let listening = args.users.apply(gateway)?.bind(SocketAddr::new(args.host, args.port)).await?;
    let names: Vec<&str> = service.agents().iter().map(Agent::name).collect();
    let mut greeting = format!("serving {} at http://{}", names.join(", "), listening.address());
    greeting.extend(listening.made_token().map(|token| {
        format!("\nthe console, for its operator: http://{}/#token={token}", listening.address())
    }));
    greeting.extend(listening.warning().map(|it| format!("\nwarning: {it} (`--claim`)")));
    until_stopped(greeting, args.grace, async |stop| {
        listening.serve(async { drop(stop.await) }).await;
        Ok(())
    })
    .await
}
