//! The same rules on a `reqwest` client, for a library that takes no other.

use std::sync::Arc;

use reqwest::redirect::{Attempt, Policy};
use reqwest::{Client, ClientBuilder, retry};

use crate::client::{TOOL_CONNECT_TIMEOUT, is_followed};
use crate::proxy::Proxies;
use crate::{BoxError, USER_AGENT, Url, tls};

/// For requests to the origin of `url`. It follows redirects as [`crate::Client::for_apis`] does,
/// and neither retries nor reuses a connection.
pub fn builder(url: &Url) -> Result<ClientBuilder, BoxError> {
    let proxy = Proxies::from_env().to(&url.origin().parse()?);
    let tls = if url.is_https() || proxy.iter().any(|it| it.uri().scheme_str() == Some("https")) {
        Arc::unwrap_or_clone(tls::config()?)
    } else {
        tls::builder()?.with_root_certificates(rustls::RootCertStore::empty()).with_no_client_auth()
    };
    let builder = Client::builder()
        .tls_backend_preconfigured(tls)
        .user_agent(USER_AGENT)
        .redirect(Policy::custom(redirect))
        .retry(retry::never())
        .pool_max_idle_per_host(0)
        .connect_timeout(TOOL_CONNECT_TIMEOUT);
    // Left alone, `reqwest` reads the same variables with the same matcher.
    Ok(if proxy.is_some() { builder } else { builder.no_proxy() })
}

fn redirect(attempt: Attempt<'_>) -> reqwest::redirect::Action {
    let earlier = attempt.previous();
    let stays = earlier.iter().all(|url| url.origin() == attempt.url().origin());
    if stays && is_followed(attempt.status(), earlier.len()) {
        attempt.follow()
    } else {
        attempt.stop()
    }
}
