//! The requests of OAuth. A server names where they go, so each address is checked.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use alc_ports::{Code, Failure};
use oauth2::{HttpRequest, HttpResponse};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{ACCEPT, WWW_AUTHENTICATE};
use reqwest::{ClientBuilder, StatusCode, Url, redirect};
use rmcp::transport::auth::{
    AuthorizationMetadata, OAuthAddressPolicy, OAuthHttpClient, OAuthHttpClientError as BoxError,
    OAuthHttpClientFuture, OAuthHttpRedirectPolicy, OAuthHttpRequest,
};
use tokio::net::lookup_host;

use super::denied;
use crate::{fault, http};

const PATIENCE: Duration = Duration::from_secs(30);
const MAX_BODY: usize = 1 << 20;

/// Whether what is sent there is hidden from the network.
pub(super) fn is_private(url: &Url) -> bool {
    alc_net::Url::parse(url.as_str()).is_ok_and(|url| url.is_https() || url.is_loopback())
}

pub(super) fn explain(error: impl std::error::Error) -> Failure {
    let causes = std::iter::successors(error.source(), |it| it.source());
    denied(causes.fold(error.to_string(), |said, cause| match cause.to_string() {
        cause if said.contains(&cause) => said,
        cause => format!("{said}: {cause}"),
    }))
}

fn builder(url: &Url) -> Result<ClientBuilder, BoxError> {
    Ok(alc_net::for_reqwest::builder(&alc_net::Url::parse(url.as_str())?)?.timeout(PATIENCE))
}

/// A public server may name only public ones, and a private one none on loopback.
pub(super) struct Network(OAuthAddressPolicy);

/// Any other name that it is asked for is a proxy's.
struct Resolver {
    policy: OAuthAddressPolicy,
    host: String,
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let (policy, is_proxy) = (self.policy, name.as_str() != self.host);
        Box::pin(async move {
            let found = lookup_host((name.as_str(), 0)).await?;
            let allowed =
                Vec::from_iter(found.filter(|it| is_proxy || policy.allows_resolved_ip(it.ip())));
            if allowed.is_empty() {
                return Err(too_near(name.as_str()));
            }
            Ok(Box::new(allowed.into_iter()) as Addrs)
        })
    }
}

fn too_near(host: &str) -> BoxError {
    format!("{host} is a private address, to which this MCP server may not send alc").into()
}

impl Network {
    pub(super) async fn around(server: &Url) -> Network {
        let policy = OAuthAddressPolicy::new(server);
        let found = lookup_host((server.host_str().unwrap_or_default(), 0)).await;
        let found: Vec<IpAddr> = found.into_iter().flatten().map(|it| it.ip()).collect();
        let is_inside = !found.is_empty() && found.iter().all(|it| !policy.allows_resolved_ip(*it));
        Network(if is_inside { policy.allowing_private_addresses() } else { policy })
    }

    /// The `WWW-Authenticate` with which the server turns away a caller that has no token.
    pub(super) async fn challenge(&self, server: &Url) -> Result<Option<String>, Failure> {
        let unreachable = |why| Failure::new(Code::Io, format!("cannot reach {server}: {why}"));
        let client = builder(server).and_then(|builder| Ok(builder.build()?));
        let client = client.map_err(|error| unreachable(error.to_string()))?;
        let listing = serde_json::json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"});
        let request = client.post(server.clone()).header(ACCEPT, http::ACCEPTED).json(&listing);
        let response = request.send().await.map_err(|error| unreachable(fault::explain(error)))?;
        let challenge = http::header(&response, WWW_AUTHENTICATE).unwrap_or_default();
        Ok((response.status() == StatusCode::UNAUTHORIZED).then_some(challenge))
    }

    /// `None` if there is no description of an authorization server at `url`.
    pub(super) async fn metadata(
        &self,
        url: &str,
    ) -> Result<Option<AuthorizationMetadata>, Failure> {
        let request = oauth2::http::Request::get(url).body(Vec::new()).map_err(explain)?;
        let found = self.send(request, OAuthHttpRedirectPolicy::Follow).await.map_err(denied)?;
        Ok(serde_json::from_slice(found.body()).ok())
    }

    pub(super) async fn send(
        &self,
        request: HttpRequest,
        redirects: OAuthHttpRedirectPolicy,
    ) -> Result<HttpResponse, BoxError> {
        let request = reqwest::Request::try_from(request)?;
        let (url, host) = (request.url(), request.url().host_str().unwrap_or_default());
        if !is_private(url) {
            return Err(format!("{host} is not on HTTPS").into());
        } else if !self.0.allows_url(url) {
            return Err(too_near(host));
        }
        let resolver = Resolver { policy: self.0, host: host.to_owned() };
        let mut client = builder(url)?.dns_resolver(Arc::new(resolver));
        if redirects == OAuthHttpRedirectPolicy::Stop {
            client = client.redirect(redirect::Policy::none());
        }
        let response = client.build()?.execute(request).await.map_err(fault::explain)?;
        let mut whole = HttpResponse::default();
        (*whole.status_mut(), *whole.headers_mut()) =
            (response.status(), response.headers().clone());
        let body = http::body(response, MAX_BODY).await.map_err(fault::explain)?;
        *whole.body_mut() = body.ok_or("the reply is over 1 MiB")?;
        Ok(whole)
    }
}

impl OAuthHttpClient for Network {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(self.send(request.request, request.redirect_policy))
    }
}
