//! HTTP clients, each built when first needed. None retries, redirects or reuses a connection.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use reqwest::{Client, ClientBuilder, Url, redirect, retry};

use super::address::{self, PublicOnly};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Route {
    tls: bool,
    public_only: bool,
    direct: bool,
}

impl Route {
    fn to(url: &Url, public_only: bool) -> Route {
        let is_local = url.host_str() == Some("localhost")
            || address::literal(url).is_some_and(|a| a.is_loopback());
        // A proxy would resolve the name itself, out of the guard's sight.
        Route { tls: url.scheme() == "https", public_only, direct: public_only || is_local }
    }
}

#[derive(Default)]
pub(crate) struct Clients(Mutex<HashMap<Route, Client>>);

impl Clients {
    pub(super) fn for_url(&self, url: &Url, public_only: bool) -> reqwest::Result<Client> {
        let route = Route::to(url, public_only);
        let mut clients = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(client) = clients.get(&route) {
            return Ok(client.clone());
        }
        let client = builder(route).build()?;
        clients.insert(route, client.clone());
        Ok(client)
    }
}

/// For an address that the program's author chose.
pub(crate) fn builder_for(url: &Url) -> ClientBuilder {
    builder(Route::to(url, false))
}

fn builder(route: Route) -> ClientBuilder {
    // This fails only where the host program has chosen a provider, which then serves.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds without cmake")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let mut builder = Client::builder()
        .user_agent(concat!("alc/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .retry(retry::never())
        .pool_max_idle_per_host(0)
        .connect_timeout(CONNECT_TIMEOUT);
    if !route.tls {
        builder = builder.tls_certs_only([]);
    }
    if route.direct {
        builder = builder.no_proxy();
    }
    if route.public_only {
        builder = builder.dns_resolver(PublicOnly);
    }
    builder
}
