//! The HTTP gateway, with the host's tools.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use alc_engine::{Error, Value};
use alc_host::{Gateway, Host, Users};
use alc_ir::Type;

use crate::local::Local;
use crate::outbox::Asked;
use crate::requests::Serve;

const PORT: u16 = 8000;

fn users(request: &Serve) -> Users {
    let mut users = request.jwks.iter().fold(Users::new(), Users::jwks);
    users = request.issuer.iter().fold(users, Users::issuer);
    users = request.audience.iter().fold(users, Users::audience);
    users = request.token_dep.iter().fold(users, Users::token_dep);
    users = request.claims.iter().flatten().fold(users, |it, (field, name)| it.claim(field, name));
    for (claim, values) in request.operators.iter().flatten() {
        let one = values.as_list().is_none().then_some(values);
        users =
            values.items().chain(one).fold(users, |it, value| it.operator(claim, value.to_text()));
    }
    users
}

impl Local {
    pub(crate) async fn serve(&self, request: Serve, asked: &Asked) -> Result<Value, Error> {
        let front_doors = self.program.front_doors().into_iter().map(|entry| entry.name.clone());
        let (mut host, users) =
            (Host::new().drafts(request.drafts.unwrap_or(true)), users(&request));
        host = request.user_budget_usd.into_iter().fold(host, Host::user_budget_usd);
        host = request.max_runs.into_iter().fold(host, |host, most| host.max_runs(most.get()));
        for name in request.entries.unwrap_or(front_doors.collect()) {
            let deps = self.program.entry(&name).map_or(&Type::Any, |entry| &entry.deps);
            host = host.add(self.engine(asked, deps, |it| it), &self.program, &[name])?;
        }
        let mut gateway = Gateway::new(host.open().await?).users(users).any_tokens(
            request.run_token.or(self.run_token.clone()),
            request.approve_token.or(self.approve_token.clone()),
        )?;
        for name in request.allow_hosts.iter().flatten() {
            gateway = gateway.allow_host(name)?;
        }
        for origin in request.allow_origins.iter().flatten() {
            gateway = gateway.allow_origin(origin)?;
        }
        let grace = request.grace.map(|seconds| Duration::from_secs(seconds.into()));
        let address = request.host.unwrap_or(Ipv4Addr::LOCALHOST.into());
        let address = SocketAddr::new(address, request.port.unwrap_or(PORT));
        let listening = grace.into_iter().fold(gateway, Gateway::grace).bind(address).await?;
        listening.warning().inspect(|warning| tracing::warn!("{warning} (`claims`)"));
        asked.note(Value::record([
            ("url", format!("http://{}", listening.address()).into()),
            ("token", listening.made_token().into()),
        ]));
        listening.serve(asked.stop.cancelled()).await;
        Ok(Value::Null)
    }
}
