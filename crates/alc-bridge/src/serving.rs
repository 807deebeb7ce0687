//! The HTTP gateway, with the host's tools.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use alc_engine::{Error, Value};
use alc_host::{Gateway, Host};
use alc_ir::Type;

use crate::local::Local;
use crate::outbox::Asked;
use crate::requests::Serve;

const PORT: u16 = 8000;

impl Local {
    pub(crate) async fn serve(&self, request: Serve, asked: &Asked) -> Result<Value, Error> {
        let front_doors = self.program.front_doors().into_iter().map(|entry| entry.name.clone());
        let mut host = Host::new().drafts(request.drafts.unwrap_or(true));
        host = request.max_runs.into_iter().fold(host, |host, most| host.max_runs(most.get()));
        for name in request.entries.unwrap_or(front_doors.collect()) {
            let deps = self.program.entry(&name).map_or(&Type::Any, |entry| &entry.deps);
            host = host.add(self.engine(asked, deps, |it| it), &self.program, &[name])?;
        }
        let mut gateway = Gateway::new(host.open().await?).any_tokens(
            request.run_token.or(self.run_token.clone()),
            request.approve_token.or(self.approve_token.clone()),
        )?;
        for name in request.allow_hosts.iter().flatten() {
            gateway = gateway.allow_host(name)?;
        }
        let grace = request.grace.map(|seconds| Duration::from_secs(seconds.into()));
        let address = request.host.unwrap_or(Ipv4Addr::LOCALHOST.into());
        let address = SocketAddr::new(address, request.port.unwrap_or(PORT));
        let listening = grace.into_iter().fold(gateway, Gateway::grace).bind(address).await?;
        asked.note(Value::record([
            ("url", format!("http://{}", listening.address()).into()),
            ("token", listening.made_token().into()),
        ]));
        listening.serve(asked.stop.cancelled()).await;
        Ok(Value::Null)
    }
}
